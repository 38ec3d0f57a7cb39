/* NumPy's .npy format (numpy.lib.format, versions 1 to 3). */
#pragma once
#include "runtime/data/data_file.h"

bool npy_has_magic(const DataFile *file);

/* Removes the header from `file`, and checks that the dtype represents `type`. With `is_stream`,
 * several items of another dtype may be packed into one element. */
bool npy_decode(Arena *arena, SourceLocation location, const ValueType *type, bool is_stream,
                DataFile *file, Diagnostics *diags);

/* The caller frees the result. */
GString *npy_encode(const ValueType *type, const DataFile *file);
