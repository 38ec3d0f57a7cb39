/* Runs `stallcast validate` over the tables of validation/tables.ini, from the project's root. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/arena.h"
#include "base/file.h"
#include "markdown.h"
#include "plot.h"

#define LIST "validation/tables.ini"
#define BY_HAND "validation/by_hand.ini"
#define INTRODUCTION "validation/introduction.md"
#define TABLE_PREFIX "table "

static const char usage[] =
    "Usage: accuracy-page write DATA            rebuild docs/accuracy.md and its plots\n"
    "       accuracy-page keep DATA [TABLE...]  the same, but run only these tables, and keep the\n"
    "                                           last run's results for the others\n"
    "       accuracy-page show DATA TABLE...    print the metrics of these tables, and write "
    "nothing\n"
    "       accuracy-page guard DATA            fail if a table's quick subset is too far off\n"
    "       accuracy-page summarise RESULT.json FITTED [AREA_FITTED]\n"
    "                                           print metrics for " BY_HAND "\n";

/* Written by hand, each with its own heading. One that is missing is left out. */
static const char *const section_paths[] = {"validation/misses.md", "validation/memory.md",
                                            "validation/reports.md"};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const char *data; /* The directory of the tables. */
    char **rerun;     /* If not NULL, other tables keep their last results. */
    GKeyFile *list;
    GArray *tables;          /* Elements are Scored. */
    GPtrArray *paths, *svgs; /* Nothing is written until all has run. */
} Job;

static const char *get_text(const Job *job, Entry entry, const char *key)
{
    return arena_adopt(job->arena, entry_get_text(entry, key), g_free);
}

static GKeyFile *read_keys(const Job *job, const char *path)
{
    GKeyFile *keys = arena_adopt(job->arena, g_key_file_new(), (GDestroyNotify)g_key_file_unref);
    g_autoptr(GError) error = NULL;
    if (g_key_file_load_from_file(keys, path, G_KEY_FILE_NONE, &error))
        return keys;
    diag_fail(job->diags, LINE_LOCATION(path, 0), "%s", error->message);
    return NULL;
}

static bool add_tables(const Job *job, GKeyFile *keys, bool by_hand)
{
    char **groups =
        arena_adopt(job->arena, g_key_file_get_groups(keys, NULL), (GDestroyNotify)g_strfreev);
    for (char **group = groups; *group; group++) {
        if (!g_str_has_prefix(*group, TABLE_PREFIX))
            continue;
        Scored table = {
            {keys, *group}, *group + strlen(TABLE_PREFIX), by_hand, arena_new_list(job->arena)};
        const char *source = get_text(job, table.entry, "source");
        Entry credit = {job->list, arena_printf(job->arena, "source %s", source ? source : "")};
        if (!get_text(job, credit, "title") || !get_text(job, credit, "credit"))
            return diag_fail(job->diags, NO_LOCATION,
                             "[%s] needs a source with a title and a credit", *group);
        if (!get_text(job, table.entry, "fitted") && !get_text(job, table.entry, "area_fitted"))
            return diag_fail(job->diags, NO_LOCATION, "[%s] must say which rows were fitted",
                             *group);
        if (!by_hand &&
            (!get_text(job, table.entry, "file") || !get_text(job, table.entry, "launch")))
            return diag_fail(job->diags, NO_LOCATION, "[%s] needs a file and a launch", *group);
        g_array_append_val(job->tables, table);
    }
    return true;
}

/* Returns the standard output, or NULL. No shell interprets the arguments. */
static const char *run_program(const Job *job, const char *program, const char *first,
                               const char *arguments, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *quoted_program = g_shell_quote(program), *quoted_path = g_shell_quote(path);
    g_autofree char *line = g_strjoin(" ", quoted_program, first, quoted_path, arguments, NULL);
    char *out = NULL;
    int status;
    if (!g_spawn_command_line_sync(line, &out, NULL, &status, &error))
        diag_fail(job->diags, NO_LOCATION, "cannot run %s: %s", line, error->message);
    arena_adopt(job->arena, out, g_free);
    if (error)
        return NULL;
    /* 3 is validate's status when some rows failed, which the page shows. */
    if (g_spawn_check_wait_status(status, &error) || g_error_matches(error, G_SPAWN_EXIT_ERROR, 3))
        return out;
    diag_fail(job->diags, NO_LOCATION, "%s failed", line);
    return NULL;
}

static const char *make_work_path(const Job *job, const Scored *table, const char *suffix)
{
    return arena_printf(job->arena, WORK_DIRECTORY "/%s%s", table->name, suffix);
}

/* `choice_key` names the options that take the rows. */
static const char *run_validate(const Job *job, const Scored *table, const char *choice_key)
{
    const char *path =
        arena_printf(job->arena, "%s/%s", job->data, get_text(job, table->entry, "file"));
    const char *reshape = get_text(job, table->entry, "reshape");
    fprintf(stderr, "%s\n", table->name);
    if (reshape) {
        const char *text = run_program(job, "awk", reshape, "", path);
        path = make_work_path(job, table, ".csv");
        if (!text || !file_write(path, text, strlen(text), job->diags))
            return NULL;
    }
    const char *choice = get_text(job, table->entry, choice_key);
    const char *arguments = arena_printf(
        job->arena, "%s %s --json", get_text(job, table->entry, "launch"), choice ? choice : "");
    return run_program(job, STALLCAST_PATH, "validate", arguments, path);
}

static json_t *load_result(const Job *job, const Scored *table)
{
    const char *path = make_work_path(job, table, ".json");
    if (!job->rerun || g_strv_contains((const char *const *)job->rerun, table->name) ||
        !g_file_test(path, G_FILE_TEST_EXISTS)) {
        const char *out = run_validate(job, table, "choose");
        if (!out || !file_write(path, out, strlen(out), job->diags))
            return NULL;
    }
    g_autoptr(json_t) result = json_load_file(path, 0, NULL);
    return metrics_add(table->entry, result, job->diags) ? g_steal_pointer(&result) : NULL;
}

static bool score_table(const Job *job, const Scored *table)
{
    static const char *const units[] = {"time, ms", "clock, MHz", "ALMs", "RAM blocks"};
    g_autoptr(json_t) result = load_result(job, table);
    for (Measure measure = 0; result && measure < G_N_ELEMENTS(units); measure++) {
        g_autoptr(GArray) points = metrics_list_points(table->entry, result, measure, job->diags);
        char *svg =
            arena_adopt(job->arena, plot_draw_svg(points, table->name, units[measure]), g_free);
        if (!svg)
            continue;
        char *path = arena_printf(job->arena, "plots/%s-%s.svg", table->name,
                                  measure_get_column_name(measure));
        g_ptr_array_add(table->plots, path);
        g_ptr_array_add(job->paths, arena_printf(job->arena, "docs/%s", path));
        g_ptr_array_add(job->svgs, svg);
    }
    return result;
}

static char **read_sections(void)
{
    GPtrArray *sections = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(section_paths); i++) {
        char *text;
        if (g_file_get_contents(section_paths[i], &text, NULL, NULL))
            g_ptr_array_add(sections, text);
    }
    g_ptr_array_add(sections, NULL);
    return (char **)g_ptr_array_free(sections, false);
}

static bool write_document(const Job *job)
{
    GKeyFile *by_hand = read_keys(job, BY_HAND);
    g_autofree char *introduction = NULL;
    if (!by_hand || !add_tables(job, by_hand, true))
        return false;
    if (!g_file_get_contents(INTRODUCTION, &introduction, NULL, NULL))
        return diag_fail(job->diags, NO_LOCATION, "cannot read " INTRODUCTION);
    const Scored *tables = (const Scored *)job->tables->data;
    for (size_t i = 0; i < job->tables->len; i++)
        if (!tables[i].by_hand && !score_table(job, &tables[i]))
            return false;
    g_mkdir_with_parents("docs/plots", 0777);
    for (size_t i = 0; i < job->paths->len; i++)
        if (!file_write(job->paths->pdata[i], job->svgs->pdata[i], strlen(job->svgs->pdata[i]),
                        job->diags))
            return false;
    g_auto(GStrv) sections = read_sections();
    g_autofree char *document = markdown_format_document((Prose){introduction, sections}, job->list,
                                                         tables, job->tables->len);
    g_autofree char *metrics = markdown_format_metrics(tables, job->tables->len);
    fputs(metrics, stdout);
    return file_write("docs/accuracy.md", document, strlen(document), job->diags);
}

static bool show_tables(const Job *job, char **names)
{
    g_autoptr(GArray) shown = g_array_new(false, false, sizeof(Scored));
    for (; *names; names++) {
        const Scored *table = (const Scored *)job->tables->data, *end = table + job->tables->len;
        while (table < end && !g_str_equal(table->name, *names))
            table++;
        if (table == end)
            return diag_fail(job->diags, NO_LOCATION, LIST " has no [table %s]", *names);
        if (!score_table(job, table))
            return false;
        g_array_append_val(shown, *table);
    }
    g_autofree char *metrics = markdown_format_metrics((const Scored *)shown->data, shown->len);
    fputs(metrics, stdout);
    return true;
}

static bool guard_tables(const Job *job)
{
    for (size_t i = 0; i < job->tables->len; i++) {
        const Scored *table = &g_array_index(job->tables, Scored, i);
        if (!get_text(job, table->entry, "quick"))
            continue;
        const char *out = run_validate(job, table, "quick");
        g_autoptr(json_t) result = out ? json_loads(out, 0, NULL) : NULL;
        if (!out || !metrics_add(table->entry, result, job->diags))
            return false;
        double mean_pct = entry_get_number(table->entry, "mean_pct");
        double max_pct = entry_get_number(table->entry, "quick_mean_pct");
        double failed = entry_get_number(table->entry, "failed_rows");
        printf("%s: mean error %.1f%%, and at most %g%% is allowed; %.0f rows failed\n",
               table->name, mean_pct, max_pct, failed);
        if (!(mean_pct <= max_pct) || failed > 0)
            diag_fail(job->diags, NO_LOCATION, "%s is less accurate than it was", table->name);
    }
    return !diag_has_errors(job->diags);
}

static bool summarise_result(const Job *job, const char *path, const char *fitted,
                             const char *area_fitted)
{
    json_error_t error;
    g_autoptr(json_t) result = json_load_file(path, 0, &error);
    if (!result)
        return diag_fail(job->diags, LINE_LOCATION(path, 0), "%s", error.text);
    g_autoptr(GKeyFile) keys = g_key_file_new();
    Entry entry = {keys, TABLE_PREFIX "NAME"};
    g_key_file_set_value(keys, entry.group, "fitted", fitted);
    if (area_fitted)
        g_key_file_set_value(keys, entry.group, "area_fitted", area_fitted);
    if (!metrics_add(entry, result, job->diags))
        return false;
    g_autofree char *text = g_key_file_to_data(keys, NULL, NULL);
    fputs(text, stdout);
    return true;
}

static bool run_mode(Job *job, int argc, char **argv)
{
    const char *mode = argc >= 3 ? argv[1] : "";
    if (g_str_equal(mode, "summarise") && argc >= 4)
        return summarise_result(job, argv[2], argv[3], argv[4]);
    if (!g_strv_contains((const char *const[]){"write", "keep", "show", "guard", NULL}, mode))
        return diag_fail(job->diags, NO_LOCATION, "\n%s", usage);
    job->data = argv[2];
    job->rerun = g_str_equal(mode, "keep") ? argv + 3 : NULL;
    if (!g_file_test(job->data, G_FILE_TEST_IS_DIR))
        return diag_fail(job->diags, NO_LOCATION,
                         "%s is not a directory; DATA= names the one that holds the measurements",
                         job->data);
    g_mkdir_with_parents(WORK_DIRECTORY, 0777);
    job->list = read_keys(job, LIST);
    if (!job->list || !add_tables(job, job->list, false))
        return false;
    if (g_str_equal(mode, "show"))
        return show_tables(job, argv + 3);
    return g_str_equal(mode, "guard") ? guard_tables(job) : write_document(job);
}

int main(int argc, char **argv)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    g_autoptr(GArray) tables = g_array_new(false, false, sizeof(Scored));
    Job job = {
        arena, diags, NULL, NULL, NULL, tables, arena_new_list(arena), arena_new_list(arena)};
    bool done = run_mode(&job, argc, argv);
    for (size_t i = 0; i < diag_count(diags); i++) {
        g_autofree char *line = diag_format(diag_get_item(diags, i));
        fprintf(stderr, "accuracy-page: %s\n", line);
    }
    return done ? 0 : 1;
}
