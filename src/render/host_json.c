/* Merges the driver's reports into the result of `run`. */
#include <string.h>

#include "render/host_run.h"
#include "render/json_values.h"

static int compare_keys(const void *a, const void *b, void *)
{
    return strcmp(a, b);
}

HostRun *host_run_new(Arena *arena)
{
    HostRun *run = ARENA_NEW(arena, HostRun);
    run->reports = arena_adopt(arena, g_tree_new_full(compare_keys, NULL, g_free, g_free),
                               (GDestroyNotify)g_tree_unref);
    json_t *root = run->root = arena_adopt(arena, make_root(), (GDestroyNotify)json_decref);
    set_text(root, "status", "ok");
    set_count(root, "cycles", 0);
    set_real(root, "time_ms", 0);
    add_array(root, "kernels");
    run->summary = add_array(root, "summary");
    run->programs = add_array(root, "programs");
    set_member(root, "host", run->host = host_totals_to_json(&(HostTotals){0}));
    g_autoptr(Diagnostics) none = diag_new();
    add_diagnostics(root, none);
    return run;
}

/* The sum is null if either operand is. */
static void add_number(json_t *sum, const json_t *part, const char *key)
{
    const json_t *a = json_object_get(sum, key), *b = json_object_get(part, key);
    if (json_is_integer(a) && json_is_integer(b))
        set_member(sum, key, json_integer(json_integer_value(a) + json_integer_value(b)));
    else
        set_member(sum, key,
                   make_real_if(json_is_number(a) && json_is_number(b),
                                json_number_value(a) + json_number_value(b)));
}

/* Appends the elements of part[key] that root[key] lacks. */
static void add_new_elements(json_t *root, const json_t *part, const char *key)
{
    json_t *all = json_object_get(root, key), *more = json_object_get(part, key);
    for (size_t i = 0; i < json_array_size(more); i++) {
        bool is_new = true;
        for (size_t j = 0; is_new && j < json_array_size(all); j++)
            is_new = !json_equal(json_array_get(all, j), json_array_get(more, i));
        if (is_new)
            json_array_append(all, json_array_get(more, i));
    }
}

static void merge_diagnostics(json_t *root, const json_t *part)
{
    static const char *const keys[] = {"assumptions", "warnings", "notes", "errors"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        add_new_elements(root, part, keys[i]);
}

static void copy_key(json_t *to, const json_t *from, const char *key)
{
    json_object_set(to, key, json_object_get(from, key));
}

static void add_row(json_t *summary, json_t *row)
{
    json_t *sum = NULL;
    for (size_t i = 0; i < json_array_size(summary); i++)
        if (g_strcmp0(get_json_text(json_array_get(summary, i), "name"),
                      get_json_text(row, "name")) == 0)
            sum = json_array_get(summary, i);
    if (sum) {
        if (get_json_number(row, "time_ms") > get_json_number(sum, "time_ms"))
            copy_key(sum, row, "bottleneck");
        static const char *const keys[] = {"launches", "cycles", "time_ms", "memory_ms"};
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            add_number(sum, row, keys[i]);
    } else {
        json_array_append(summary, sum = row);
    }
    set_real(sum, "memory_pct",
             100 * get_json_number(sum, "memory_ms") / get_json_number(sum, "time_ms"));
}

/* Sums times and violations, and keeps the first failure. Other keys are the first program's. */
static void add_program(HostRun *run, json_t *program)
{
    static const char *const sums[] = {"cycles", "time_ms", "ideal_memory_cycles",
                                       "ideal_memory_time_ms", "launch_overhead_ms"};
    json_t *root = run->root;
    size_t index = json_array_size(run->programs);
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
        if (index > 0)
            add_number(root, program, sums[i]);
        else
            copy_key(root, program, sums[i]);
    if (index > 0)
        set_member(root, "time_range_ms", json_null());
    if (g_strcmp0(get_json_text(root, "status"), "ok") == 0) {
        copy_key(root, program, "status");
        copy_key(root, program, "failure");
        copy_key(root, program, "blocked");
    }
    if (index == 0)
        set_member(root, "broken_promises", json_copy(json_object_get(program, "broken_promises")));
    json_object_del(program, "kernels");
    json_object_update_missing(root, program);
    add_new_elements(root, program, "broken_promises");
    merge_diagnostics(root, program);
    json_array_append(run->programs, program);
}

void host_run_add_report(HostRun *run, const char *line)
{
    size_t key_length = strcspn(line, " ");
    g_tree_replace(run->reports, g_strndup(line, key_length), g_strdup(line + key_length));
}

static void add_process(HostRun *run, json_t *totals)
{
    for (void *at = json_object_iter(totals); at; at = json_object_iter_next(totals, at))
        add_number(run->host, totals, json_object_iter_key(at));
    run->process_count++;
}

static void add_launch(HostRun *run, json_t *launch)
{
    set_count(launch, "program", json_array_size(run->programs));
    json_array_append(json_object_get(run->root, "kernels"), launch);
}

/* `times` accumulates the times of the session whose program comes next. */
static void merge_report(HostRun *run, const json_t *report, json_t *times)
{
    merge_diagnostics(run->root, report);
    if (json_object_get(report, "host"))
        add_process(run, json_object_get(report, "host"));
    if (json_object_get(report, "launch"))
        add_launch(run, json_object_get(report, "launch"));
    if (json_object_get(report, "summary"))
        add_row(run->summary, json_object_get(report, "summary"));
    json_object_update(times, json_object_get(report, "times"));
    json_t *program = json_object_get(report, "program");
    if (program) {
        json_object_update(program, times);
        json_object_clear(times);
        add_program(run, program);
    }
}

void host_run_finish(HostRun *run, int exit_status)
{
    json_t *times = json_object();
    for (GTreeNode *node = g_tree_node_first(run->reports); node; node = g_tree_node_next(node)) {
        json_t *report = json_loads(g_tree_node_value(node), 0, NULL);
        merge_report(run, report, times);
        json_decref(report);
    }
    json_decref(times);
    g_tree_remove_all(run->reports);
    set_count(run->host, "exit_status", (uint64_t)exit_status);
}

bool host_run_has_silent_failure(const HostRun *run)
{
    for (size_t i = 0; i < json_array_size(run->programs); i++)
        if (g_strcmp0(get_json_text(json_array_get(run->programs, i), "status"), "overrun") == 0)
            return true;
    const json_t *violations = json_object_get(run->root, "broken_promises");
    for (size_t i = 0; i < json_array_size(violations); i++)
        if (affects_output(json_array_get(violations, i)))
            return true;
    return false;
}

bool host_run_has_failed_output(const HostRun *run)
{
    return get_json_number(run->host, "failed_outputs") > 0;
}

char *render_host_json(const HostRun *run)
{
    return finish_root(json_incref(run->root));
}
