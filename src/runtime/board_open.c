#include "runtime/board_open.h"

#include "base/file.h"
#include "vendor/board_spec.h"

static bool is_built_in(const char *name)
{
    g_autoptr(Arena) scratch = arena_new();
    for (const Board *const *board = board_list(scratch); *board; board++)
        if (board_is_named(*board, name))
            return true;
    return false;
}

const Board *board_open(Arena *arena, const char *name_or_path, Diagnostics *diags)
{
    if (!g_file_test(name_or_path, G_FILE_TEST_IS_REGULAR) || is_built_in(name_or_path))
        return board_load(arena, name_or_path, diags);
    g_autoptr(GBytes) bytes = file_read(name_or_path, diags);
    if (!bytes)
        return NULL;
    if (!board_spec_is_candidate(name_or_path, bytes))
        return board_load(arena, name_or_path, diags);
    const BoardSpec *spec = board_spec_read(arena, name_or_path, bytes, diags);
    return spec ? board_spec_complete(arena, spec, diags) : NULL;
}
