/* A buffer as text: numbers in row-major order, separated by commas, semicolons or white space. */
#pragma once
#include "runtime/data/data_file.h"

/* Returns whether at least half of the first fields of `text` are numbers. */
bool text_data_is_numeric(const char *text);

/* Replaces the text in `file` with elements of `type`, which live as long as the arena. */
bool text_data_parse(Arena *arena, const char *path, char *text, const ValueType *type,
                     DataFile *file, Diagnostics *diags);

/* Returns one line for each element; text_data_parse restores the same values. The caller frees
 * the result. */
GString *text_data_format(const ValueType *type, const DataFile *file, const char *separator);
