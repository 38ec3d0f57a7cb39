#include "tools/diff/stored.h"

#include "base/file.h"
#include "base/text_file.h"

constexpr int MAX_PAIRS = 1 << 24; /* Longer lists are paired by position. */

static void add_member(json_t *sum, const json_t *part, const char *key)
{
    json_object_set_new(sum, key,
                        json_real(stored_get_number(sum, key) + stored_get_number(part, key)));
}

/* Lines count from the kernel's first, so that a moved kernel still matches. */
static void add_line_offsets(json_t *kernel, const char *list)
{
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(kernel, list), i, item)
        json_object_set_new(
            item, "offset",
            json_real(stored_get_number(item, "line") - stored_get_number(kernel, "line")));
}

static void fold_sites(json_t *kernel)
{
    json_t *folded = json_array(), *seen = json_object(), *site;
    size_t i;
    json_array_foreach (json_object_get(kernel, "sites"), i, site) {
        g_autofree char *key =
            g_strdup_printf("%s %s %.0f", stored_get_text(site, "kind"),
                            stored_get_text(site, "target"), stored_get_number(site, "line"));
        json_t *first = json_object_get(seen, key);
        if (!first) {
            json_object_set(seen, key, first = site);
            json_array_append(folded, site);
        }
        json_object_set_new(first, "count",
                            json_integer(json_integer_value(json_object_get(first, "count")) + 1));
        if (stored_get_number(site, "stall_pct") > stored_get_number(first, "stall_pct"))
            json_object_set(first, "stall_pct", json_object_get(site, "stall_pct"));
    }
    json_decref(seen);
    json_object_set_new(kernel, "sites", folded);
}

static void fold_launches(json_t *root)
{
    json_t *folded = json_array(), *seen = json_object(), *kernel, *cycles;
    size_t i;
    json_array_foreach (json_object_get(root, "kernels"), i, kernel) {
        g_autofree char *key = g_strdup_printf("%s %.0f", stored_get_text(kernel, "name"),
                                               stored_get_number(kernel, "copy"));
        json_t *first = json_object_get(seen, key);
        json_object_set_new(kernel, "launches", json_real(1));
        if (!first) {
            json_object_set(seen, key, kernel);
            json_array_append(folded, kernel);
            fold_sites(kernel);
            add_line_offsets(kernel, "loops");
            add_line_offsets(kernel, "sites");
            continue;
        }
        add_member(first, kernel, "launches");
        add_member(first, kernel, "cycles");
        const char *cause;
        json_object_foreach (json_object_get(kernel, "breakdown"), cause, cycles)
            add_member(json_object_get(first, "breakdown"), json_object_get(kernel, "breakdown"),
                       cause);
    }
    json_decref(seen);
    json_object_set_new(root, "kernels", folded);
}

/* Returns the key of a number or boolean that an editor has saved as a string, or NULL. */
static const char *find_quoted_number(json_t *value, const GRegex *numeric_keys)
{
    size_t index;
    const char *key, *found = NULL;
    json_t *member;
    json_array_foreach (value, index, member)
        found = found ? found : find_quoted_number(member, numeric_keys);
    json_object_foreach (value, key, member) {
        if (json_is_string(member) && g_regex_match(numeric_keys, key, 0, NULL))
            return key;
        found = found ? found : find_quoted_number(member, numeric_keys);
    }
    return found;
}

json_t *stored_read(Arena *arena, const char *path, Diagnostics *diags)
{
    g_autoptr(GBytes) file = file_read(path, diags);
    if (!file)
        return NULL;
    g_autoptr(GString) text = text_decode(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    json_error_t error;
    json_t *root = json_loadb(text->str, text->len, JSON_ALLOW_NUL, &error);
    arena_adopt(arena, root, (GDestroyNotify)json_decref);
    g_autoptr(GRegex) numeric_keys = g_regex_new(
        "(^|_)(ms|mhz|pct|bits|bytes|blocks|cycles|alms|count)$|^(schema|line|copy|ii|latency|"
        "depth|iterations|invocations|unroll_factor|simd|units|work_items|banks|replicates|compute|"
        "dependence|barrier|transfers|exit_status|fits|pipelined|interleaved|sampled|can_stall|"
        "affects_output)$",
        G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    const char *quoted_key = find_quoted_number(root, numeric_keys);
    if (!root)
        diag_fail(diags, LINE_LOCATION(path, (uint32_t)MAX(error.line, 0)),
                  "this is not UTF-8 JSON, as `stallcast sim --json` writes it: %s", error.text);
    else if (quoted_key)
        diag_fail(diags, LINE_LOCATION(path, 0),
                  "the value of \"%s\" is a string, where stallcast writes a number or a boolean: "
                  "remove its quotes",
                  quoted_key);
    else if (stored_get_number(root, "schema") > 1)
        diag_fail(diags, NO_LOCATION, "%s is from a later stallcast: its schema is %.0f, not 1",
                  path, stored_get_number(root, "schema"));
    else if (!json_is_array(json_object_get(root, "kernels")) || !stored_get_text(root, "status"))
        diag_fail(diags, NO_LOCATION, "%s is not a result of sim, run, estimate or analyze%s", path,
                  g_strcmp0(stored_get_text(root, "status"), "error") ? ""
                                                                      : ": it holds only errors");
    else
        fold_launches(root);
    return diag_has_errors(diags) ? NULL : root;
}

GArray *stored_align(const json_t *before, const json_t *after, Similarity *similarity)
{
    GArray *matches = g_array_new(false, false, sizeof(Match));
    size_t rows = json_array_size(before), columns = json_array_size(after), width = columns + 1;
    bool is_small = rows * columns <= MAX_PAIRS;
    g_autoptr(Arena) arena = arena_new();
    /* The highest total similarity of the suffixes from each pair of indices. */
    int *best = ARENA_ARRAY(arena, int, is_small ? (rows + 1) * width : 1);
    for (size_t r = rows; is_small && r-- > 0;)
        for (size_t c = columns; c-- > 0;) {
            int *cell = &best[r * width + c];
            int paired = similarity(json_array_get(before, r), json_array_get(after, c));
            *cell = MAX(MAX(cell[1], cell[width]), paired ? paired + cell[width + 1] : 0);
        }
    for (size_t r = 0, c = 0; r < rows || c < columns;) {
        Match match = {json_array_get(before, r), json_array_get(after, c)};
        if (is_small && match.before && match.after) {
            const int *cell = &best[r * width + c];
            int paired = similarity(match.before, match.after);
            if (!paired || *cell != paired + cell[width + 1])
                *(*cell == cell[width] ? &match.after : &match.before) = NULL;
        }
        r += match.before != NULL;
        c += match.after != NULL;
        g_array_append_val(matches, match);
    }
    return matches;
}
