#include "compiler/frontend/marks.h"

#include "compiler/frontend/containers.h"

Marks *marks_new(Arena *arena)
{
    Marks *marks = ARENA_NEW(arena, Marks);
    *marks = (Marks){arena, create_array(arena, sizeof(Mark)),
                     create_array(arena, sizeof(SourceLocation)), create_string_table(arena)};
    return marks;
}

uint32_t marks_add(Marks *marks, const MarkRule *rule, SourceLocation location, const char *string)
{
    Mark mark = {.rule = rule, .location = location, .string = string};
    g_array_append_val(marks->marks, mark);
    return marks->marks->len - 1;
}

Mark *marks_get(const Marks *marks, uint32_t number)
{
    return number < marks->marks->len ? &g_array_index(marks->marks, Mark, number) : NULL;
}

uint32_t mark_get_value(const Mark *mark, uint32_t index, uint32_t otherwise)
{
    return index < mark->value_count ? (uint32_t)mark->values[index] : otherwise;
}
