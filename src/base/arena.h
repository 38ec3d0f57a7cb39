/* Arena allocator: memory that is freed all at once, zeroed and aligned for any type. */
#pragma once
#include <glib.h>
#include <stdint.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

void *arena_alloc(Arena *arena, size_t count, size_t element_bytes) G_GNUC_MALLOC;
void *arena_copy(Arena *arena, const void *elements, size_t count, size_t element_bytes);
char *arena_strdup(Arena *arena, const char *text); /* NULL stays NULL. */
char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
char *arena_format_count(Arena *arena, uint64_t value); /* "1,048,576" */

/* Calls `destroy(object)` when the arena is freed, in reverse order. Returns `object`. */
void *arena_adopt(Arena *arena, void *object, GDestroyNotify destroy);

/* An empty list that is freed with the arena. */
GPtrArray *arena_new_list(Arena *arena);

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc(arena, 1, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))
/* Points `item` at each of the `count` elements of `array`. Evaluates both in each iteration. */
/* NOLINTBEGIN(bugprone-macro-parentheses): declarations cannot have them. */
#define FOR_EACH(item, array, count) for (auto item = (array); item < (array) + (count); item++)
/* Sets `Type *item` to each element of an array of pointers, which may grow meanwhile. The inner
 * loop runs once, to declare `item`; a `break` leaves `_open` set, which ends the outer loop. */
#define FOR_EACH_POINTER(Type, item, array, count)                                         \
    for (size_t item##_index = 0, item##_open = 0; !item##_open && item##_index < (count); \
         item##_index++)                                                                   \
        for (Type *item = (item##_open = 1, (array)[item##_index]); item##_open; item##_open = 0)
#define FOR_EACH_IN_LIST(Type, item, list) FOR_EACH_POINTER (Type, item, (list)->pdata, (list)->len)
/* NOLINTEND(bugprone-macro-parentheses) */
/* A copy of the elements of a GArray. */
#define ARENA_FROM_ARRAY(arena, Type, array) \
    ((Type *)arena_copy(arena, (array)->data, (array)->len, sizeof(Type)))
