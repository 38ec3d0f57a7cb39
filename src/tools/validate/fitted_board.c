#include "tools/validate/fitted_board.h"

#include <sys/stat.h>

#include "base/output_file.h"
#include "model/board_file.h"

#define NAME_SUFFIX "_calibrated"

bool fitted_board_check_path(const char *path, const char *start_board, Diagnostics *diags)
{
    struct stat status;
    bool has_contents = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    if (has_contents && file_is_same(path, start_board))
        return diag_fail(diags, NO_LOCATION,
                         "writing %s would overwrite the input %s: choose another path", path,
                         start_board);
    return output_check(path, OUTPUT_BOARD, diags);
}

static void add_fit(GKeyFile *keys, const Calibration *calibration)
{
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (parameter, calibration->parameters, calibration->parameter_count) {
        if (parameter->after == parameter->before)
            continue;
        g_autofree char *comment = g_strdup_printf(" Fitted; it was %g.", parameter->before);
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(text, sizeof text, "%.8g", parameter->after);
        g_key_file_set_value(keys, parameter->group, parameter->key, text);
        g_key_file_set_comment(keys, parameter->group, parameter->key, comment, NULL);
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", parameter->key);
    }
    g_autofree char *warning = g_strdup_printf(
        "This board was calibrated (%s) on %zu measurements. Its mean error on %zu others of the "
        "same table is %.1f%%.",
        names->str, calibration->fitted_after.count, calibration->unseen_after.count,
        calibration->unseen_after.mean_pct);
    g_key_file_set_value(keys, "board", "caveat", warning);
}

/* The initial board's name stays as an alias, since a source may test for its AOCL_BOARD_ macro. */
static BoardFile *make_board_file(Arena *arena, const Board *start, const char *path)
{
    BoardFile *file = board_file_create(arena, start, path);
    if (g_str_has_suffix(start->name, NAME_SUFFIX))
        return file;
    const char *name = board_file_get_text(arena, file, "name");
    const char *aliases = board_file_get_text(arena, file, "aliases");
    g_key_file_set_value(file->keys, "board", "name", arena_printf(arena, "%s" NAME_SUFFIX, name));
    g_key_file_set_value(file->keys, "board", "aliases",
                         *aliases ? arena_printf(arena, "%s; %s", name, aliases) : name);
    return file;
}

bool fitted_board_write(const char *path, const Calibration *calibration, Diagnostics *diags)
{
    g_autoptr(Arena) scratch = arena_new();
    BoardFile *file = make_board_file(scratch, calibration->board, path);
    if (calibration->helped)
        add_fit(file->keys, calibration);
    size_t bytes;
    g_autofree char *text = g_key_file_to_data(file->keys, &bytes, NULL);
    return board_file_read(scratch, file, diags) &&
           output_write(path, OUTPUT_BOARD, text, bytes, diags);
}
