#include "tools/diff/stored.h"

/* Smaller changes are omitted. */
constexpr double NOTABLE_STALL_PCT = 5;
constexpr double NOTABLE_SHARE = 0.01;

typedef struct {
    Arena *arena;
    GArray *changes;
    const char *kernel;
    /* The cause of cycles that changed most. */
    const char *dominant_text;
    double dominant_cycles;
} Differ;

static const char *format_value(Arena *arena, const json_t *value)
{
    double number = json_number_value(value);
    if (json_is_boolean(value))
        return json_is_true(value) ? "yes" : "no";
    if (!json_is_number(value))
        return json_string_value(value);
    return number >= 1000 && number < 1e19 ? arena_format_count(arena, (uint64_t)round(number))
                                           : arena_printf(arena, "%.4g", number);
}

static SourceLocation get_location(const json_t *item)
{
    double line = stored_get_number(item, "line");
    return LINE_LOCATION(stored_get_text(item, "file"),
                         line > 0 && line < 1e9 ? (uint32_t)line : 0);
}

static Match get_member(Match match, const char *key)
{
    return (Match){json_object_get(match.before, key), json_object_get(match.after, key)};
}

static double get_increase(Match match, const char *key)
{
    return stored_get_number(match.after, key) - stored_get_number(match.before, key);
}

/* Adds a change if both results have a value for `key`, and the values differ. */
static Change *compare_member(Differ *d, Match match, const char *key, const char *subject,
                              const char *why)
{
    Change change = {d->kernel,
                     key,
                     subject,
                     get_location(match.before),
                     get_location(match.after),
                     format_value(d->arena, get_member(match, key).before),
                     format_value(d->arena, get_member(match, key).after),
                     stored_get_number(match.before, key),
                     stored_get_number(match.after, key),
                     why};
    if (!change.before || !change.after || g_str_equal(change.before, change.after))
        return NULL;
    g_array_append_val(d->changes, change);
    return &g_array_index(d->changes, Change, d->changes->len - 1);
}

/* Returns whether both results have the item. */
static bool compare_presence(Differ *d, Match match, const char *what, const char *subject)
{
    Change change = {d->kernel,
                     what,
                     subject,
                     get_location(match.before),
                     get_location(match.after),
                     match.before ? "present" : NULL,
                     match.after ? "present" : NULL,
                     NAN,
                     NAN,
                     stored_get_text(match.after, "reason")};
    if (!match.before || !match.after)
        g_array_append_val(d->changes, change);
    return match.before && match.after;
}

static int score_loops(const json_t *a, const json_t *b)
{
    double work = stored_get_number(a, "iterations") * stored_get_number(a, "unroll_factor");
    return 1 + 3 * stored_is_equal(a, b, "depth") + 2 * stored_is_equal(a, b, "offset") +
           4 * (work ==
                stored_get_number(b, "iterations") * stored_get_number(b, "unroll_factor")) +
           stored_is_equal(a, b, "invocations") + stored_is_equal(a, b, "reason") +
           stored_is_equal(a, b, "latency");
}

static int score_sites(const json_t *a, const json_t *b)
{
    return stored_is_equal(a, b, "kind") && stored_is_equal(a, b, "target")
               ? 2 + stored_is_equal(a, b, "offset") + stored_is_equal(a, b, "used_bytes")
               : 0;
}

static int score_names(const json_t *a, const json_t *b)
{
    return stored_is_equal(a, b, "name") && stored_is_equal(a, b, "copy");
}

static void compare_loop(Differ *d, Match loop)
{
    if (!compare_presence(d, loop, "loop", NULL))
        return;
    const char *now = stored_get_text(loop.after, "reason"),
               *was = stored_get_text(loop.before, "reason");
    const char *why = now && was ? arena_printf(d->arena, "Now: %s Before: %s", now, was) : now;
    if (!compare_member(d, loop, "pipelined", "loop", why))
        compare_member(d, loop, "ii", "loop", why);
    compare_member(d, loop, "unroll_factor", "loop", NULL);
    compare_member(d, loop, "iterations", "loop", NULL);
}

static void compare_site(Differ *d, Match site)
{
    const json_t *either = site.after ? site.after : site.before;
    const char *kind = stored_get_text(either, "kind"), *target = stored_get_text(either, "target");
    const char *subject = g_strdelimit(arena_strdup(d->arena, kind ? kind : ""), "_", ' ');
    subject = arena_printf(d->arena, "%s %s", subject, target ? target : "");
    if (!compare_presence(d, site, "access", subject))
        return;
    compare_member(d, site, "unit", subject, stored_get_text(site.after, "reason"));
    compare_member(d, site, "width_bits", subject, NULL);
    compare_member(d, site, "count", subject, NULL);
    if (fabs(get_increase(site, "stall_pct")) >= NOTABLE_STALL_PCT)
        compare_member(d, site, "stall_pct", subject, NULL);
}

static void compare_memory(Differ *d, Match memory)
{
    static const char *const keys[] = {"storage", "can_stall", "banks", "replicates", "ram_blocks"};
    const char *why = stored_get_text(memory.after, "reason");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        why = compare_member(d, memory, keys[i], stored_get_text(memory.after, "name"), why) ? NULL
                                                                                             : why;
}

static void compare_channel(Differ *d, Match channel)
{
    const char *name = stored_get_text(channel.after ? channel.after : channel.before, "name");
    if (compare_presence(d, channel, "channel", name))
        compare_member(d, channel, "depth", name, NULL);
}

static void compare_lists(Differ *d, Match owner, const char *key, Similarity *similarity,
                          void (*compare_item)(Differ *, Match))
{
    g_autoptr(GArray) matches =
        stored_align(get_member(owner, key).before, get_member(owner, key).after, similarity);
    for (guint i = 0; i < matches->len; i++)
        compare_item(d, g_array_index(matches, Match, i));
}

static void compare_causes(Differ *d, Match kernel)
{
    Match causes = get_member(kernel, "breakdown");
    double notable = NOTABLE_SHARE * stored_get_number(kernel.before, "cycles");
    const char *cause;
    json_t *cycles;
    json_object_foreach (causes.after, cause, cycles) {
        double increase = get_increase(causes, cause);
        Change *change =
            fabs(increase) >= notable ? compare_member(d, causes, cause, cause, NULL) : NULL;
        if (!change)
            continue;
        change->what = "breakdown";
        /* A channel stall only reflects a change in another kernel. */
        double weight = fabs(increase) / (g_str_equal(cause, "channel") ? 1000 : 1);
        if (weight <= d->dominant_cycles)
            continue;
        d->dominant_cycles = weight;
        d->dominant_text = arena_printf(
            d->arena, "`%s` spends %s cycles on %s, where it spent %s.", d->kernel, change->after,
            g_strdelimit(arena_strdup(d->arena, cause), "_", ' '), change->before);
    }
}

static void compare_kernel(Differ *d, Match kernel)
{
    static const char *const keys[] = {"name",     "kind",       "simd",  "units",
                                       "launches", "work_items", "cycles"};
    const char *name = stored_get_text(kernel.after ? kernel.after : kernel.before, "name");
    d->kernel = name ? name : "";
    if (!compare_presence(d, kernel, "kernel", NULL))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        compare_member(d, kernel, keys[i], NULL, NULL);
    compare_causes(d, kernel);
    compare_lists(d, kernel, "loops", score_loops, compare_loop);
    compare_lists(d, kernel, "sites", score_sites, compare_site);
    compare_lists(d, kernel, "memories", score_names, compare_memory);
}

/* Pairs kernels by name, in any order. A single unpaired kernel on each side was renamed. */
static void compare_kernels(Differ *d, Match root)
{
    json_t *before = get_member(root, "kernels").before, *after = get_member(root, "kernels").after;
    for (size_t i = 0; i < json_array_size(before);) {
        size_t k = 0;
        while (k < json_array_size(after) &&
               !score_names(json_array_get(before, i), json_array_get(after, k)))
            k++;
        if (k == json_array_size(after)) {
            i++;
            continue;
        }
        Match kernel = {json_array_get(before, i), json_array_get(after, k)};
        compare_kernel(d, kernel);
        arena_adopt(d->arena, json_pack("[OO]", kernel.before, kernel.after),
                    (GDestroyNotify)json_decref);
        json_array_remove(before, i);
        json_array_remove(after, k);
    }
    if (json_array_size(before) == 1 && json_array_size(after) == 1)
        compare_kernel(d, (Match){json_array_get(before, 0), json_array_get(after, 0)});
    else
        compare_lists(d, root, "kernels", score_names, compare_kernel);
}

static void compare_area(Differ *d, Match area, const char *key)
{
    Match causes = get_member(area, "causes");
    const char *cause, *why = NULL;
    json_t *part;
    double max = 0;
    json_object_foreach (causes.after, cause, part) {
        double increase = get_increase(get_member(causes, cause), key);
        if (!(fabs(increase) > max))
            continue;
        max = fabs(increase);
        why = arena_printf(d->arena, "The largest change is in %s: %+.0f.",
                           g_strdelimit(arena_strdup(d->arena, cause), "_", ' '), increase);
    }
    compare_member(d, area, key, NULL, why);
}

static void compare_designs(Differ *d, Match root)
{
    static const char *const keys[] = {"board", "aoc_version", "interleaved", "cycles",
                                       "ideal_memory_cycles"};
    compare_member(d, root, "status", NULL,
                   stored_get_text(get_member(root, "failure").after, "text"));
    compare_member(
        d, root, "clock_mhz", NULL,
        g_strcmp0(stored_get_text(root.after, "clock_source"), "model") == 0
            ? "The clock is predicted; real builds vary by about 6% with the placement seed."
            : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        compare_member(d, root, keys[i], NULL, NULL);
    Match bottleneck = get_member(root, "bottleneck");
    Change *change =
        compare_member(d, bottleneck, "kind", NULL, stored_get_text(bottleneck.after, "text"));
    if (change)
        change->what = "bottleneck";
    compare_area(d, get_member(root, "area"), "alms");
    compare_area(d, get_member(root, "area"), "ram_blocks");
    compare_area(d, get_member(root, "area"), "dsp_blocks");
    compare_member(d, get_member(root, "area"), "fits", NULL, NULL);
    compare_lists(d, root, "channels", score_names, compare_channel);
    compare_kernels(d, root);
}

static void compare_hosts(Differ *d, Match host)
{
    static const char *const keys[] = {"elapsed_ms", "transfer_ms",    "launch_overhead_ms",
                                       "transfers",  "bytes_to_board", "bytes_from_board",
                                       "exit_status"};
    d->kernel = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        compare_member(d, host, keys[i], "host", NULL);
}

static const char *summarise_changes(const Differ *d, Match root)
{
    if (d->changes->len == 0)
        return "Nothing changed.";
    double cycles = 100 * get_increase(root, "cycles") / stored_get_number(root.before, "cycles");
    double clock =
        100 * get_increase(root, "clock_mhz") / stored_get_number(root.before, "clock_mhz");
    Match host = get_member(root, "host");
    const char *host_summary =
        fabs(get_increase(host, "elapsed_ms")) > 0
            ? arena_printf(
                  d->arena,
                  " The host's elapsed time changes by %+.4g ms, and its transfers by %+.4g ms.",
                  get_increase(host, "elapsed_ms"), get_increase(host, "transfer_ms"))
            : "";
    if (!isfinite(cycles) || !isfinite(clock))
        return *host_summary ? host_summary + 1 : "Only the hardware can be compared.";
    return arena_printf(d->arena, "The cycles change by %+.1f%%, and the clock by %+.1f%%.%s%s%s",
                        cycles, clock, d->dominant_text ? " " : "",
                        d->dominant_text ? d->dominant_text : "", host_summary);
}

/* A run that ends with status "ok" has still failed if its output is wrong. */
static const char *get_outcome(const json_t *root)
{
    if (!g_str_equal(stored_get_text(root, "status"), "ok"))
        return stored_get_text(root, "status");
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(root, "comparisons"), index, entry)
        if (stored_get_number(entry, "mismatch_count") > 0)
            return "wrong output";
    json_array_foreach (json_object_get(root, "broken_promises"), index, entry)
        if (!json_is_false(json_object_get(entry, "affects_output")))
            return "false ivdep, false restrict or data race";
    return "ok";
}

static TimeChange measure_change(Match match, const char *key)
{
    double before_ms = stored_get_number(match.before, key),
           after_ms = stored_get_number(match.after, key);
    return (TimeChange){before_ms, after_ms, 100 * (after_ms / before_ms - 1)};
}

const Difference *diff_results(Arena *arena, const char *before_path, const char *after_path,
                               double max_slower_pct, Diagnostics *diags)
{
    Match root = {stored_read(arena, before_path, diags), NULL};
    root.after = root.before ? stored_read(arena, after_path, diags) : NULL;
    if (!root.after)
        return NULL;
    Difference *difference = ARENA_NEW(arena, Difference);
    difference->status_before = get_outcome(root.before);
    difference->status_after = get_outcome(root.after);
    Match host = get_member(root, "host");
    if (g_str_equal(difference->status_after, "ok") &&
        stored_get_number(host.before, "exit_status") == 0 &&
        stored_get_number(host.after, "exit_status") > 0)
        difference->status_after = "host error";
    bool had_failed = !g_str_equal(difference->status_before, "ok");
    bool has_failed = !g_str_equal(difference->status_after, "ok");
    Match finished = {had_failed ? NULL : root.before, has_failed ? NULL : root.after};
    difference->kernels = measure_change(finished, "time_ms");
    difference->host = measure_change(get_member(finished, "host"), "elapsed_ms");
    double slower_pct = fmax(difference->kernels.slower_pct, difference->host.slower_pct);
    if (!isnan(max_slower_pct) && !has_failed && isnan(slower_pct))
        return diag_fail_null(diags, NO_LOCATION, "--fail-slower needs two times, and %s has none",
                              difference->kernels.after_ms > 0 ? before_path : after_path);
    difference->is_too_slow =
        !isnan(max_slower_pct) && (has_failed || slower_pct > max_slower_pct + 1e-9);
    if (json_is_true(get_member(root, "sampled").before) ||
        json_is_true(get_member(root, "sampled").after))
        diag_warn(diags, NO_LOCATION,
                  "a result was sampled, so a change within its sample_error_pct means nothing");

    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(Change));
    Differ differ = {.arena = arena, .changes = changes};
    compare_designs(&differ, root);
    compare_hosts(&differ, host);
    difference->summary = has_failed || had_failed ? "A run that failed has no time to compare."
                                                   : summarise_changes(&differ, root);
    difference->changes = ARENA_FROM_ARRAY(arena, Change, changes);
    difference->change_count = changes->len;
    return difference;
}
