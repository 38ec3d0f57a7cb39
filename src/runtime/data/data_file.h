/* Files that hold a buffer's data: raw bytes, NumPy's .npy, or numbers as text. */
#pragma once
#include "base/output_file.h"
#include "model/signature.h"

typedef struct {
    const void *data; /* Read-only, and without any header. */
    size_t bytes;
    const char *npy_shape; /* "1080, 1920", if that is its shape in numbers of the type. Or NULL. */
} DataFile;

/* Selects the format by the extension of `path` or, if that is unknown, by the contents. The data
 * live as long as the arena. */
bool data_file_read(Arena *arena, const char *path, const ValueType *type, DataFile *file,
                    Diagnostics *diags);
/* As data_file_read for an I/O channel, whose words may be packed from an array of a narrower
 * dtype. */
bool data_file_read_words(Arena *arena, const char *path, const ValueType *type, DataFile *file,
                          Diagnostics *diags);

/* Returns the format that the extension of `path` selects for data_file_write. */
OutputKind data_file_get_kind(const char *path);

/* Without a shape, .npy and text have a row for each element, with a column for each lane of a
 * vector or byte of a struct. */
bool data_file_write(const char *path, const ValueType *type, const DataFile *file,
                     Diagnostics *diags);
/* As data_file_write for an I/O channel, whose .npy file has a column for each byte of a word. */
bool data_file_write_words(const char *path, const ValueType *type, const DataFile *file,
                           Diagnostics *diags);
