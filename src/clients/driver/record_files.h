/* The files of a recording's directory. Names are relative to it. No existing file is replaced,
 * and the first failure stops the recording. */
#pragma once
#include "clients/driver/image.h"

/* Saves the image's build line, with any source that is not on disk. Returns its @FILE's name. */
const char *record_save_build(const Image *image);

/* Creates an empty file. False if the name is taken. */
bool record_create_file(const char *name);
void record_append_text(const char *name, const char *text);

/* A launch's arguments in the syntax of `--arg`. Data is saved in the recording's directory. */
const char *record_format_value(Arena *arena, const ValueType *type, const char *value);
/* `type` is that of the argument's elements. */
const char *record_snapshot_buffer(Arena *arena, const ValueType *type, const Buffer *buffer);
