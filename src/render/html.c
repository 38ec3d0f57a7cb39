#include "render/html.h"

#include <string.h>

#include "base/embedded.h"
#include "base/text_file.h"
#include "render/host_run.h"
#include "render/json_values.h"

constexpr int MAX_SOURCE_BYTES = 1 << 20; /* Limit for all files together. */
constexpr int MAX_LAUNCHES = 2000;

extern const EmbeddedFile html_files[];

static void filter_keys(json_t *rows, const char *const *keys)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *kept = json_object(), *row = json_array_get(rows, i);
        for (const char *const *key = keys; *key; key++)
            json_object_set(kept, *key, json_object_get(row, *key));
        json_array_set_new(rows, i, kept);
    }
}

static void reduce_sweep(json_t *root)
{
    static const char *const keys[] = {"rank", "pick",   "source", "knobs",  "time_ms", "clock_mhz",
                                       "area", "pareto", "limit",  "status", "reason",  NULL};
    json_t *designs = json_object_get(root, "designs");
    for (size_t i = 0; i < json_array_size(designs); i++) {
        json_t *design = json_array_get(designs, i);
        json_object_set(design, "limit",
                        json_object_get(json_object_get(design, "bottleneck"), "kind"));
    }
    filter_keys(designs, keys);
    filter_keys(json_object_get(root, "rejected"), keys);
}

static void reduce_validation(json_t *root)
{
    static const char *const keys[] = {"row",       "values",     "measured_ms", "predicted_ms",
                                       "error_pct", "bottleneck", "reason",      NULL};
    filter_keys(json_object_get(root, "rows"), keys);
}

/* Every launch keeps its times. Only each kernel's longest keeps its loops and sites. */
static void reduce_launches(json_t *root)
{
    static const char *const keys[] = {"name",      "copy",    "start_cycle", "cycles",
                                       "breakdown", "program", NULL};
    json_t *all = json_object_get(root, "kernels"), *longest = json_object(), *kernel;
    size_t i;
    json_array_foreach (all, i, kernel) {
        g_autofree char *key = g_strdup_printf("%s %.0f", get_json_text(kernel, "name"),
                                               get_json_number(kernel, "copy"));
        json_t *best = json_object_get(longest, key);
        json_int_t launches = json_integer_value(json_object_get(best, "launches")) + 1;
        if (!best || get_json_number(kernel, "cycles") > get_json_number(best, "cycles"))
            json_object_set(longest, key, best = kernel);
        set_member(best, "launches", json_integer(launches));
    }
    json_t *launches = json_copy(all);
    while (json_array_size(launches) > MAX_LAUNCHES)
        json_array_remove(launches, json_array_size(launches) - 1);
    filter_keys(launches, keys);
    set_member(root, "launches", launches);
    json_array_clear(all);
    const char *key;
    json_object_foreach (longest, key, kernel)
        json_array_append(all, kernel);
    json_decref(longest);
}

static void add_source(json_t *sources, const char *path, size_t *free_bytes)
{
    if (!path || json_object_get(sources, path))
        return;
    g_autofree char *text = text_file_try_read(path);
    size_t bytes = text ? strlen(text) : 0;
    if (bytes == 0 || bytes > *free_bytes)
        return;
    *free_bytes -= bytes;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    set_member(sources, path, json_string(valid));
}

static json_t *read_sources(json_t *root)
{
    static const char *const lists[] = {"loops", "sites"};
    json_t *sources = json_object(), *kernel, *item;
    size_t free_bytes = MAX_SOURCE_BYTES, k, i;
    add_source(sources, get_json_text(json_object_get(root, "bottleneck"), "file"), &free_bytes);
    json_array_foreach (json_object_get(root, "kernels"), k, kernel) {
        add_source(sources, get_json_text(kernel, "file"), &free_bytes);
        for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
            json_array_foreach (json_object_get(kernel, lists[list]), i, item)
                add_source(sources, get_json_text(item, "file"), &free_bytes);
    }
    return sources;
}

/* Without a `<`, no text of the user's can end the element that holds it. */
static void append_data(GString *html, json_t *data)
{
    char *dump = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(7));
    for (const char *at = dump; *at; at++) {
        if (*at == '<')
            g_string_append(html, "\\u003c");
        else
            g_string_append_c(html, *at);
    }
    free(dump);
}

static void append_files(GString *html, const char *suffix)
{
    for (const EmbeddedFile *file = html_files; file->name; file++)
        if (g_str_has_suffix(file->name, suffix))
            g_string_append(html, file->data);
}

char *render_html(const char *command, const char *result_json, json_t *timeline)
{
    json_t *result = json_loads(result_json, JSON_ALLOW_NUL, NULL), *data = json_object();
    if (g_str_equal(command, "explore"))
        reduce_sweep(result);
    else if (g_str_equal(command, "validate"))
        reduce_validation(result);
    else if (!g_str_equal(command, "clock"))
        reduce_launches(result);
    set_text(data, "command", command);
    set_member(data, "result", result);
    /* The paths in a vendor's report are another machine's. */
    set_member(data, "sources",
               g_str_equal(command, "estimate") ? json_object() : read_sources(result));
    set_member(data, "timeline", timeline ? timeline : json_null());

    g_autoptr(GString) frame = g_string_new(NULL);
    append_files(frame, ".html");
    g_auto(GStrv) parts = g_strsplit(frame->str, "@@", 4);
    GString *html = g_string_new(parts[0]);
    append_files(html, ".css");
    g_string_append(html, parts[1]);
    append_data(html, data);
    g_string_append(html, parts[2]);
    append_files(html, ".js");
    json_decref(data);
    return g_string_free(g_string_append(html, parts[3]), false);
}
