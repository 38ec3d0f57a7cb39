#include "markdown.h"

#include <math.h>
#include <string.h>

/* A key target_NAME bounds the metrics NAME and `also`. */
static const struct {
    const char *metric, *also, *title, *unit;
    bool is_min;
} targets[] = {
    {"mean_pct", "unseen_pct", "mean", "%", false},
    {"rank", NULL, "rank", "", true},
    {"regret_pct", NULL, "regret", "%", false},
    {"alms_unseen_pct", NULL, "ALMs", "%", false},
    {"ram_blocks_unseen_pct", NULL, "RAM", "%", false},
    {"fmax_mhz_mean_pct", "fmax_mhz_unseen_pct", "clock", "%", false},
    {"in_range_pct", NULL, "in range", "%", true},
    {"picks_pct", NULL, "best of three", "%", false},
};
constexpr int TIME_TARGETS_END = 3;
constexpr int AREA_TARGETS_END = 7;

static double get_metric(Entry entry, const char *prefix, const char *key)
{
    g_autofree char *name = g_strconcat(prefix, key, NULL);
    return entry_get_number(entry, name);
}

static void put_percent(GString *document, double percent)
{
    if (isnan(percent))
        g_string_append(document, " - |");
    else
        g_string_append_printf(document, percent < 99.95 ? " %.1f%% |" : " %.0f%% |", percent);
}

static void put_subset(GString *document, Entry entry, const char *prefix, const char *subset)
{
    g_autofree char *stem = g_strconcat(prefix, subset, NULL);
    if (get_metric(entry, stem, "_rows") > 0)
        g_string_append_printf(document, " %.1f%% (%.0f) |", get_metric(entry, stem, "_pct"),
                               get_metric(entry, stem, "_rows"));
    else
        g_string_append(document, " - |");
}

static void put_text(GString *document, Entry entry, const char *key)
{
    g_autofree char *text = entry_get_text(entry, key);
    g_string_append_printf(document, " %s |", text ? text : "-");
}

static void put_name_and_rows(GString *document, const Scored *table)
{
    double rows = entry_get_number(table->entry, "rows"),
           all = entry_get_number(table->entry, "table_rows");
    double failed = entry_get_number(table->entry, "failed_rows");
    g_string_append_printf(document, "| %s%s | %.0f", table->name, table->by_hand ? " \u2020" : "",
                           rows);
    if (all > rows)
        g_string_append_printf(document, " of %.0f", all);
    if (failed > 0)
        g_string_append_printf(document, ", **%.0f failed**", failed);
    g_string_append(document, " |");
}

static void put_outcome(GString *cell, bool is_met, const char *target)
{
    g_string_append_printf(cell, is_met ? "%s%s: met" : "%s%s: **missed**", cell->len ? "; " : "",
                           target);
}

static void put_targets(GString *document, Entry entry, size_t first, size_t end)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    for (size_t i = first; i < end; i++) {
        double bound = get_metric(entry, "target_", targets[i].metric);
        double value = entry_get_number(entry, targets[i].metric);
        double also = targets[i].also ? entry_get_number(entry, targets[i].also) : NAN;
        g_autofree char *target =
            g_strdup_printf("%s %s %g%s", targets[i].title, targets[i].is_min ? "\u2265" : "\u2264",
                            bound, targets[i].unit);
        if (!isnan(bound))
            put_outcome(cell,
                        targets[i].is_min ? value >= bound : value <= bound && !(also > bound),
                        target);
    }
    double mean_pct = entry_get_number(entry, "mean_pct");
    if (first == 0 && entry_get_number(entry, "target_beats_baselines") > 0)
        put_outcome(cell,
                    mean_pct < entry_get_number(entry, "formula_pct") &&
                        mean_pct < entry_get_number(entry, "constant_pct"),
                    "beats both");
    g_string_append_printf(document, " %s |\n", cell->len ? cell->str : "-");
}

static void put_time_row(GString *document, const Scored *table)
{
    Entry entry = table->entry;
    put_name_and_rows(document, table);
    put_text(document, entry, "clock");
    put_percent(document, entry_get_number(entry, "mean_pct"));
    put_subset(document, entry, "", "fitted");
    put_subset(document, entry, "", "unseen");
    put_percent(document, entry_get_number(entry, "p90_pct"));
    double rank = entry_get_number(entry, "rank");
    g_string_append_printf(document, isnan(rank) ? " - |" : " %.3f |", rank);
    /* Regret means nothing unless all rows do the same work. */
    put_percent(document, entry_get_number(entry, "same_work") == 0
                              ? NAN
                              : entry_get_number(entry, "regret_pct"));
    put_percent(document, entry_get_number(entry, "formula_pct"));
    put_percent(document, entry_get_number(entry, "constant_pct"));
    put_targets(document, entry, 0, TIME_TARGETS_END);
}

static void put_area_row(GString *document, const Scored *table)
{
    static const char *const prefixes[] = {"alms_", "ram_blocks_", "fmax_mhz_"};
    put_name_and_rows(document, table);
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        put_percent(document, get_metric(table->entry, prefixes[i], "fitted_pct"));
        put_subset(document, table->entry, prefixes[i], "unseen");
        put_percent(document, get_metric(table->entry, prefixes[i], "constant_pct"));
    }
    put_percent(document, entry_get_number(table->entry, "in_range_pct"));
    put_percent(document, entry_get_number(table->entry, "dsp_blocks_unseen_pct"));
    put_targets(document, table->entry, TIME_TARGETS_END, AREA_TARGETS_END);
}

static void put_picks(GString *document, const Scored *tables, size_t count)
{
    const char *header =
        "\n## Choosing a design\n\nSuppose that only the three designs that we predict fastest are "
        "compiled.\n\n| Table | Rows | Clock | The three: predicted, measured ms | Best measured, "
        "ms | The best of the three is slower by | Target |\n|---|--:|---|---|--:|--:|---|\n";
    for (const Scored *table = tables; table < tables + count; table++) {
        if (isnan(entry_get_number(table->entry, "picks_pct")))
            continue;
        g_string_append(document, header);
        header = "";
        put_name_and_rows(document, table);
        put_text(document, table->entry, "clock");
        put_text(document, table->entry, "picks");
        g_string_append_printf(document, " %.2f |", entry_get_number(table->entry, "best_ms"));
        put_percent(document, entry_get_number(table->entry, "picks_pct"));
        put_targets(document, table->entry, AREA_TARGETS_END, G_N_ELEMENTS(targets));
    }
}

static void put_metrics(GString *document, const Scored *tables, size_t count)
{
    g_string_append(
        document, "## Time\n\n| Table | Rows | Clock | Mean error | Fitted (rows) | Unseen "
                  "(rows) | 90th percentile | Rank correlation | Regret | Plain formula | "
                  "Best constant | Target |\n|---|--:|---|--:|--:|--:|--:|--:|--:|--:|--:|---|\n");
    for (size_t i = 0; i < count; i++)
        if (!isnan(entry_get_number(tables[i].entry, "mean_pct")))
            put_time_row(document, &tables[i]);
    put_picks(document, tables, count);
    g_autoptr(GString) rows = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (!isnan(entry_get_number(tables[i].entry, "alms_mean_pct")) ||
            !isnan(entry_get_number(tables[i].entry, "fmax_mhz_mean_pct")))
            put_area_row(rows, &tables[i]);
    if (rows->len > 0)
        g_string_append_printf(
            document,
            "\n## Area and clock\n\nMean errors, from source.\n\n| Table | Rows | ALMs: fitted | "
            "unseen (rows) | constant | RAM blocks: fitted | unseen (rows) | constant | Clock: "
            "fitted | unseen (rows) | constant | in range | DSPs: unseen | Target |\n"
            "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|\n%s",
            rows->str);
}

/* The value between backticks, safe within a table. */
static void put_code(GString *document, Entry entry, const char *key, const char *before)
{
    g_autofree char *value = entry_get_text(entry, key);
    if (!value)
        return;
    g_autoptr(GString) text = g_string_new(value);
    g_string_replace(text, "|", "\\|", 0);
    g_string_append_printf(document, g_str_equal(value, "0") ? "%snone" : "%s`%s`", before,
                           text->str);
}

static void put_method(GString *document, const Scored *table)
{
    g_autofree char *note = entry_get_text(table->entry, "note");
    g_string_append_printf(document, "| %s%s |", table->name, table->by_hand ? " \u2020" : "");
    put_text(document, table->entry, "board");
    put_code(document, table->entry, "choose", " ");
    g_string_append(document, " |");
    put_code(document, table->entry, "fitted", " time: ");
    put_code(document, table->entry, "area_fitted", " area and clock: ");
    g_string_append_printf(document, " | %s |\n", note ? note : "");
}

static void put_source(GString *document, Entry source, const Scored *tables, size_t count)
{
    g_autoptr(GString) methods = g_string_new(NULL), plots = g_string_new(NULL);
    for (const Scored *table = tables; table < tables + count; table++) {
        g_autofree char *name = entry_get_text(table->entry, "source");
        if (g_strcmp0(name, source.group + strlen("source ")) != 0)
            continue;
        put_method(methods, table);
        for (size_t i = 0; i < table->plots->len; i++)
            g_string_append_printf(plots, "![%s: predicted against measured](%s)\n", table->name,
                                   (const char *)table->plots->pdata[i]);
    }
    g_autofree char *title = entry_get_text(source, "title"),
                    *credit = entry_get_text(source, "credit");
    g_autofree char *note = entry_get_text(source, "note");
    g_string_append_printf(document, "\n## %s\n\n%s\n", title, credit);
    if (note)
        g_string_append_printf(document, "\n%s\n", note);
    if (methods->len == 0)
        g_string_append(document, "\nNone of its tables has been predicted.\n");
    else
        g_string_append_printf(
            document,
            "\n| Table | Board | Rows taken, if not all | Rows that were fitted | "
            "Notes |\n|---|---|---|---|---|\n%s%s%s",
            methods->str, plots->len ? "\n" : "", plots->str);
}

char *markdown_format_metrics(const Scored *tables, size_t count)
{
    GString *document = g_string_new(NULL);
    put_metrics(document, tables, count);
    return g_string_free(document, false);
}

char *markdown_format_document(Prose prose, GKeyFile *list, const Scored *tables, size_t count)
{
    GString *document =
        g_string_new("<!-- Written by `make accuracy`: edit the files in validation/. -->\n");
    g_string_append_printf(document, "%s\n", prose.introduction);
    put_metrics(document, tables, count);
    for (char **section = prose.sections; *section; section++)
        g_string_append_printf(document, "\n%s", *section);
    g_auto(GStrv) groups = g_key_file_get_groups(list, NULL);
    for (char **group = groups; *group; group++)
        if (g_str_has_prefix(*group, "source "))
            put_source(document, (Entry){list, *group}, tables, count);
    return g_string_free(document, false);
}
