#include "base/arena.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <string.h>

constexpr size_t CHUNK_BYTES = 65536;

typedef struct Finalizer {
    struct Finalizer *previous;
    void *object;
    GDestroyNotify destroy;
} Finalizer;

struct Arena {
    GPtrArray *chunks;
    char *next;
    size_t free_bytes;
    Finalizer *finalizers;
};

Arena *arena_new(void)
{
    Arena *arena = g_new0(Arena, 1);
    arena->chunks = g_ptr_array_new_with_free_func(g_free);
    return arena;
}

void arena_free(Arena *arena)
{
    if (!arena)
        return;
    for (Finalizer *finalizer = arena->finalizers; finalizer; finalizer = finalizer->previous)
        finalizer->destroy(finalizer->object);
    g_ptr_array_unref(arena->chunks);
    g_free(arena);
}

static char *add_chunk(Arena *arena, size_t count, size_t element_bytes)
{
    char *chunk = g_malloc0_n(count, element_bytes);
    g_ptr_array_add(arena->chunks, chunk);
    return chunk;
}

void *arena_alloc(Arena *arena, size_t count, size_t element_bytes)
{
    size_t bytes = 0;
    if (ckd_mul(&bytes, count, element_bytes) || bytes > CHUNK_BYTES / 4)
        return add_chunk(arena, count, element_bytes);
    bytes = (MAX(bytes, 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (bytes > arena->free_bytes) {
        arena->next = add_chunk(arena, 1, CHUNK_BYTES);
        arena->free_bytes = CHUNK_BYTES;
    }
    void *memory = arena->next;
    arena->next += bytes;
    arena->free_bytes -= bytes;
    return memory;
}

void *arena_copy(Arena *arena, const void *elements, size_t count, size_t element_bytes)
{
    void *copy = arena_alloc(arena, count, element_bytes);
    return count ? memcpy(copy, elements, count * element_bytes) : copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text) + 1, 1) : NULL;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_strdup(arena, text);
}

char *arena_format_count(Arena *arena, uint64_t value)
{
    if (value < 1000)
        return arena_printf(arena, "%u", (unsigned)value);
    return arena_printf(arena, "%s,%03u", arena_format_count(arena, value / 1000),
                        (unsigned)(value % 1000));
}

void *arena_adopt(Arena *arena, void *object, GDestroyNotify destroy)
{
    Finalizer *finalizer = ARENA_NEW(arena, Finalizer);
    *finalizer = (Finalizer){arena->finalizers, object, destroy};
    arena->finalizers = finalizer;
    return object;
}

GPtrArray *arena_new_list(Arena *arena)
{
    return arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}
