#include "metrics.h"

#include <math.h>

#include "base/arena.h"
#include "base/expr.h"
#include "tools/validate/errors.h"

constexpr int RECOMMENDATION_COUNT = 3; /* As many as `explore` recommends. */

typedef enum {
    ROWS_ALL,
    ROWS_FITTED,
    ROWS_UNSEEN,
} Subset;

double entry_get_number(Entry entry, const char *key)
{
    g_autofree char *text = entry_get_text(entry, key);
    return text ? g_ascii_strtod(text, NULL) : NAN;
}

char *entry_get_text(Entry entry, const char *key)
{
    return g_key_file_get_value(entry.keys, entry.group, key, NULL);
}

static double get_number(json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void set_metric(Entry entry, const char *prefix, const char *key, double value)
{
    g_autofree char *name = g_strconcat(prefix, key, NULL);
    g_autofree char *text = g_strdup_printf("%.6g", round(value * 1e4) / 1e4);
    if (isfinite(value))
        g_key_file_set_value(entry.keys, entry.group, name, text);
}

typedef struct {
    json_t *row;
    Arena *arena;
} Cells;

static const char *lookup_cell(const void *context, const char *name)
{
    const Cells *cells = context;
    json_t *value = g_str_equal(name, "ROW")
                        ? json_object_get(cells->row, "row")
                        : json_object_get(json_object_get(cells->row, "values"), name);
    return value ? arena_printf(cells->arena, "%.15g", json_number_value(value)) : NULL;
}

static Point make_point(json_t *row, Measure measure)
{
    if (measure == MEASURE_TIME)
        return (Point){get_number(row, "predicted_ms"), get_number(row, "measured_ms"), false};
    json_t *pair = json_object_get(row, measure_get_column_name(measure));
    return (Point){get_number(pair, "predicted"), get_number(pair, "measured"), false};
}

GArray *metrics_list_points(Entry entry, json_t *result, Measure measure, Diagnostics *diags)
{
    const char *key = measure == MEASURE_TIME ? "fitted" : "area_fitted";
    g_autofree char *rule = entry_get_text(entry, key);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(Point));
    g_autoptr(Arena) arena = arena_new();
    json_t *rows = json_object_get(result, "rows");
    for (size_t i = 0; rule && i < json_array_size(rows); i++) {
        Cells cells = {json_array_get(rows, i), arena};
        Point point = make_point(cells.row, measure);
        int64_t holds;
        g_autofree char *error = NULL;
        if (!expr_evaluate(rule, (Macros){lookup_cell, &cells}, &holds, &error)) {
            diag_fail(diags, NO_LOCATION, "[%s] %s: %s", entry.group, key, error);
            return NULL;
        }
        point.was_fitted = holds;
        g_array_append_val(points, point);
    }
    return g_steal_pointer(&points);
}

static Errors compute_subset_errors(const GArray *points, Subset subset)
{
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(Pair));
    for (size_t i = 0; i < points->len; i++) {
        Point point = g_array_index(points, Point, i);
        if (subset == ROWS_ALL || point.was_fitted == (subset == ROWS_FITTED))
            g_array_append_vals(pairs, &(Pair){point.predicted, point.measured}, 1);
    }
    return errors_compute((const Pair *)pairs->data, pairs->len);
}

static void add_errors(Entry entry, const char *prefix, const GArray *points)
{
    Errors all = compute_subset_errors(points, ROWS_ALL);
    Errors fitted = compute_subset_errors(points, ROWS_FITTED),
           unseen = compute_subset_errors(points, ROWS_UNSEEN);
    if (all.count == 0)
        return;
    set_metric(entry, prefix, "mean_pct", all.mean_pct);
    set_metric(entry, prefix, "constant_pct", all.constant_mean_pct);
    set_metric(entry, prefix, "fitted_rows", (double)fitted.count);
    set_metric(entry, prefix, "fitted_pct", fitted.mean_pct);
    set_metric(entry, prefix, "unseen_rows", (double)unseen.count);
    set_metric(entry, prefix, "unseen_pct", unseen.mean_pct);
}

static int compare_by_time(const void *first, const void *second)
{
    double a = get_number(*(json_t *const *)first, "predicted_ms");
    double b = get_number(*(json_t *const *)second, "predicted_ms");
    return (a > b) - (a < b);
}

/* The best of the rows that are predicted fastest, beside the best of all. */
static void add_recommendations(Entry entry, json_t *rows)
{
    g_autoptr(GPtrArray) timed = g_ptr_array_new();
    double best_ms = INFINITY, picked_ms = INFINITY;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        best_ms = fmin(best_ms, get_number(row, "measured_ms"));
        if (get_number(row, "predicted_ms") > 0)
            g_ptr_array_add(timed, row);
    }
    g_ptr_array_sort(timed, compare_by_time);
    g_autoptr(GString) picks = g_string_new(NULL);
    for (size_t i = 0; i < MIN(timed->len, RECOMMENDATION_COUNT); i++) {
        json_t *row = timed->pdata[i];
        picked_ms = fmin(picked_ms, get_number(row, "measured_ms"));
        g_string_append_printf(picks, "%srow %.0f: %.2f, %.2f", i ? "; " : "",
                               get_number(row, "row"), get_number(row, "predicted_ms"),
                               get_number(row, "measured_ms"));
    }
    g_key_file_set_value(entry.keys, entry.group, "picks", picks->str);
    set_metric(entry, "", "best_ms", best_ms);
    set_metric(entry, "", "picks_pct", compute_error_pct(picked_ms, best_ms));
}

/* "measured", "predicted", "user" or "mixed". */
static const char *get_clock_source(json_t *rows)
{
    const char *source = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *own =
            json_string_value(json_object_get(json_array_get(rows, i), "clock_source"));
        source = !source || g_strcmp0(source, own) == 0 ? own : "mixed";
    }
    return source;
}

bool metrics_add(Entry entry, json_t *result, Diagnostics *diags)
{
    json_t *rows = json_object_get(result, "rows");
    const char *board = json_string_value(json_object_get(result, "board"));
    const char *clock = get_clock_source(rows);
    if (!board || !clock)
        return diag_fail(diags, NO_LOCATION, "[%s] this is not a result of validate --json",
                         entry.group);
    g_key_file_set_value(entry.keys, entry.group, "board", board);
    g_key_file_set_value(entry.keys, entry.group, "clock", clock);
    set_metric(entry, "", "rows", (double)json_array_size(rows));
    set_metric(entry, "", "table_rows", get_number(result, "table_rows"));
    set_metric(entry, "", "failed_rows", get_number(result, "failed_rows"));
    set_metric(entry, "", "p90_pct", get_number(result, "p90_error_pct"));
    set_metric(entry, "", "rank", get_number(result, "rank_correlation"));
    set_metric(entry, "", "regret_pct", get_number(result, "regret_pct"));
    set_metric(entry, "", "formula_pct",
               get_number(json_object_get(result, "formula"), "mean_error_pct"));
    if (!isnan(entry_get_number(entry, "target_picks_pct")))
        add_recommendations(entry, rows);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        g_autoptr(GArray) points = metrics_list_points(entry, result, measure, diags);
        if (!points)
            return false;
        g_autofree char *prefix = g_strconcat(measure_get_column_name(measure), "_", NULL);
        add_errors(entry, measure == MEASURE_TIME ? "" : prefix, points);
        if (measure == MEASURE_CLOCK && points->len > 0)
            set_metric(entry, "", "in_range_pct",
                       get_number(json_object_get(result, "fmax_mhz"), "in_range_pct"));
    }
    return true;
}
