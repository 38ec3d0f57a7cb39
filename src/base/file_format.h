/* Recognises a file's format from its first bytes, to tell a document from raw binary data. */
#pragma once
#include <stddef.h>

/* Returns a description such as "a PNG image" if `data` starts with a known signature, or NULL. */
const char *file_format_identify(const void *data, size_t bytes);

/* Returns whether `data` is text in UTF-8, in UTF-16 with a byte order mark, or in an ASCII-based
 * legacy encoding. */
bool file_format_is_text(const void *data, size_t bytes);

/* Returns whether the Perl-compatible `pattern` matches within the first 64 KiB of `data`. */
bool file_format_matches(const char *pattern, const void *data, size_t bytes);
