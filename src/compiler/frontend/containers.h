/* GLib containers that are freed with an arena. */
#pragma once
#include "base/arena.h"

static inline GArray *create_array(Arena *arena, guint element_bytes)
{
    return arena_adopt(arena, g_array_new(false, true, element_bytes),
                       (GDestroyNotify)g_array_unref);
}

/* The table has string keys, and owns neither its keys nor its values. */
static inline GHashTable *create_string_table(Arena *arena)
{
    return arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal),
                       (GDestroyNotify)g_hash_table_unref);
}

static inline void free_string(void *string)
{
    g_string_free(string, true);
}

static inline GString *create_string(Arena *arena, const char *text)
{
    return arena_adopt(arena, g_string_new(text), free_string);
}
