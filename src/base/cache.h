/* Compilation cache, kept between runs under $XDG_CACHE_HOME/stallcast.
 *
 * The cache is only an optimisation: an entry that is missing, corrupt or cannot be written is no
 * error. STALLCAST_NO_CACHE turns it off. */
#pragma once
#include <glib.h>

/* A key is a SHA-256, in hexadecimal, of every input that the result depends on. */

/* NULL if there is no valid entry. The caller frees it with g_bytes_unref. */
GBytes *cache_find(const char *key);
void cache_store(const char *key, const void *data, size_t bytes);
