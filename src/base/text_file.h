/* Decoding of users' text files: encodings, byte order marks and line ends. */
#pragma once
#include "base/diag.h"

/* Returns whether `data` starts with a UTF-16 byte order mark. */
bool text_is_utf16(const void *data, size_t bytes);

/* Returns a copy of `data` in which UTF-16 is converted to UTF-8, byte order marks are removed, and
 * CR LF and CR are LF. Other bytes are kept, including NUL and invalid UTF-8. Line numbers are
 * preserved, but byte offsets are not. */
GString *text_decode(const void *data, size_t bytes);
GString *text_decode_bytes(GBytes *contents);

/* Returns the decoded contents of a regular file; the caller frees them. Fails if the file is
 * larger than `max_mib` or contains a NUL character. */
char *text_file_read(const char *path, unsigned max_mib, Diagnostics *diags);

/* Best-effort variant of text_file_read, with no size limit: the text ends at the first NUL.
 * Returns NULL if the file cannot be read. */
char *text_file_try_read(const char *path);
