/* An entry is an HMAC and then the data. The HMAC covers the key and the data, so it detects both
 * corruption and another key's entry. A key's first two digits name its file, and a new entry
 * replaces the old one. That bounds the cache with no index and no lock. */
#include "base/cache.h"

#include <string.h>

#include "base/file.h"

constexpr size_t HMAC_BYTES = 64;
constexpr size_t MAX_DATA_BYTES = 4 << 20;

static char *get_entry_path(const char *key)
{
    if (g_getenv("STALLCAST_NO_CACHE"))
        return NULL;
    return g_strdup_printf("%s/stallcast/%.2s", g_get_user_cache_dir(), key);
}

static char *compute_hmac(const char *key, const void *data, size_t bytes)
{
    return g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)key, strlen(key), data,
                                   bytes);
}

GBytes *cache_find(const char *key)
{
    g_autofree char *path = get_entry_path(key), *entry = NULL;
    gsize bytes = 0;
    if (!path || !g_file_get_contents(path, &entry, &bytes, NULL) || bytes < HMAC_BYTES)
        return NULL;
    g_autofree char *hmac = compute_hmac(key, entry + HMAC_BYTES, bytes - HMAC_BYTES);
    if (memcmp(hmac, entry, HMAC_BYTES) != 0)
        return NULL;
    return g_bytes_new(entry + HMAC_BYTES, bytes - HMAC_BYTES);
}

void cache_store(const char *key, const void *data, size_t bytes)
{
    g_autofree char *path = get_entry_path(key);
    if (!path || bytes > MAX_DATA_BYTES)
        return;
    g_autofree char *directory = g_path_get_dirname(path), *hmac = compute_hmac(key, data, bytes);
    g_autoptr(GString) entry = g_string_append_len(g_string_new(hmac), data, (gssize)bytes);
    g_autoptr(Diagnostics) ignored = diag_new();
    if (g_mkdir_with_parents(directory, 0700) == 0)
        file_write(path, entry->str, entry->len, ignored);
}
