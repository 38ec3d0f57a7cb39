/* One table, as many programs would save it, and what is refused. */
#include <string.h>

#include "support/run.h"
#include "tools/validate/csv_table.h"

typedef struct {
    const char *name, *text;
    const char *complaint; /* NULL if it is the same table as the first. */
} Case;

static const Case cases[] = {
    {"plain", "N,GAIN,time_ms,alms\n1024,0.5,1.25,54573\n8,2,1234.5,\n", NULL},
    {"windows", "\ufeffN,GAIN,time_ms,alms\r\n1024,0.5,1.25,54573\r\n8,2,1234.5,", NULL},
    {"old-mac", "N,GAIN,time_ms,alms\r1024,0.5,1.25,54573\r8,2,1234.5\r", NULL},
    {"semicolons", "N;GAIN;time_ms;alms\n1024;0,5;1,25;54.573\n8;2;1.234,5;\n", NULL},
    {"tabs", "N\tGAIN\ttime_ms\talms\n1024\t0,5\t1,25\t54\u00a0573\n8\t2\t1234,5\t\n", NULL},
    {"quotes",
     "\"N\",GAIN,\"time_ms\",alms\n\"1,024\",0.5,\"1.25\",\"54,573\"\n8,2,\"1,234.5\",\"\"\n",
     NULL},
    {"quoted-commas", "N,GAIN,time_ms,alms\n1024,\"0,5\",\"1,25\",54573\n8,2,\"1234,5\",\n", NULL},
    {"letter-case", "N, GAIN, Time (ms), ALMs\n 1024 , 0.5, 1.25, 54573\n8, 2, 1.2345E3,\n", NULL},
    {"margins",
     "sep=,\n,Runs; by "
     "day,,\n\n,N,GAIN,time_ms,alms,,\n,,,,,,\n,1024,0.5,1.25,54573,,\n\n,8,2,1234.5,,,\n,,\n",
     NULL},
    {"data-frame", ",N,GAIN,time_ms,alms\n0,1024.0,0.5,1.25,54573.0\n1,8.0,2.0,1234.5,\n", NULL},
    {"not-available", "N,GAIN,time_ms,alms\n1024,0.5,1.25,54573\n8,2,1234.5,n/a\n", NULL},
    {"nan", "N,GAIN,time_ms,alms\n1024,0.5,1.25,54573\n8,2,1234.5,NaN\n", NULL},
    {"formula-error", "N;GAIN;time_ms;alms\n1024;0,5;1,25;54573\n8;2;1234,5;#DIV/0!\n", NULL},
    {"zero-padded", "N,GAIN,time_ms,alms\n001024,00.5,01.25,054573\n0008,2,1234.5,-\n", NULL},
    {"markdown-fence", "```csv\nN,GAIN,time_ms,alms\n1024,0.5,1.25,54573\n8,2,1234.5,\n```\n",
     NULL},
    {"text", "N,time_ms\n1,2\n\n2,fast\n", "t.csv:4: row 2, column time_ms: 'fast' is not"},
    {"unit", "N,time_ms\n1,2 ms\n", "row 1, column time_ms: '2 ms'"},
    {"zero", "N,time_ms\n1,0\n", "row 1, column time_ms: '0'"},
    {"infinite", "N,time_ms\n1,inf\n", "row 1, column time_ms: 'inf'"},
    {"hertz", "time_ms,fmax_mhz\n1,3e8\n", "row 1, column fmax_mhz: '3e8'"},
    {"ambiguous", "N,time_ms\n1,\"1,234\"\n",
     "row 1, column time_ms: '1,234' may have a decimal comma"},
    {"two-notations", "N;time_ms\n1;1.5\n2;2.5\n3;3,5\n", "row 3, column time_ms: '3,5'"},
    {"bare-comma", "N,time_ms\n1,1,5\n", "row 1 has 3 cells and the header has 2"},
    {"twice", "time_ms,TIME_MS\n1,2\n", "two columns are named time_ms"},
    {"open-quote", "N,time_ms\n1,2\n\"2,3\n3,4\n", "t.csv:3: a quote"},
    {"no-header", "N,time\n1,2\n", "no column time_ms"},
    {"no-rows", "N,time_ms\n,\n", "no rows"},
    {"empty", "", "no column time_ms"},
};

static const CsvTable *read_text(Arena *arena, const char *text, size_t bytes,
                                 const char *complaint)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Diagnostics) diags = diag_new();
    scratch_write(scratch, "t.csv", text, bytes);
    const CsvTable *table = csv_table_read(arena, arena_printf(arena, "%s/t.csv", scratch), diags);
    g_autofree char *said = diag_has_errors(diags) ? diag_format(diag_get_item(diags, 0)) : NULL;
    if (complaint)
        expect_contains(said ? said : "", complaint);
    else
        g_assert_cmpstr(said, ==, NULL);
    g_assert_true(!table == (complaint != NULL));
    return table;
}

static void run_case(const void *data)
{
    const Case *c = data;
    g_autoptr(Arena) arena = arena_new();
    const CsvTable *table = read_text(arena, c->text, strlen(c->text), c->complaint);
    if (!table)
        return;
    g_assert_cmpuint(table->row_count, ==, 2);
    g_assert_cmpuint(table->column_count, ==, 4);
    g_assert_cmpstr(table->columns[0], ==, "N");
    g_assert_cmpstr(table->rows[0].cells[0], ==, "1024");
    g_assert_cmpstr(table->rows[0].cells[1], ==, "0.5");
    g_assert_cmpfloat(table->rows[0].measured[MEASURE_TIME], ==, 1.25);
    g_assert_cmpfloat(table->rows[0].measured[MEASURE_ALMS], ==, 54573);
    g_assert_cmpuint(table->rows[1].number, ==, 2);
    g_assert_cmpfloat(table->rows[1].measured[MEASURE_TIME], ==, 1234.5);
    g_assert_false(table->rows[1].measured[MEASURE_ALMS] >= 0);
}

static void test_limits(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) text = g_string_new("time_ms\n");
    for (int i = 0; i < CSV_TABLE_MAX_ROWS; i++)
        g_string_append(text, "1\n");
    g_assert_cmpuint(read_text(arena, text->str, text->len, NULL)->row_count, ==,
                     CSV_TABLE_MAX_ROWS);
    g_string_append(text, "1\n");
    read_text(arena, text->str, text->len, "at most 100000 rows");

    g_string_assign(text, "time_ms");
    for (int i = 0; i < CSV_TABLE_MAX_COLUMNS; i++)
        g_string_append_printf(text, ",C%d", i);
    g_string_append(text, "\n1\n");
    read_text(arena, text->str, text->len, "at most 200 columns");
    read_text(arena, "PK\3\4\0", 5, "binary file");
}

static void test_placeholders(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    const char *text = "A,group size,E,time_ms\n{A},\"16,16\",,1.5\n";
    const CsvTable *table = read_text(arena, text, strlen(text), NULL);
    bool met_empty;
    g_assert_cmpstr(csv_table_fill(arena, table, table->rows, "{a}-{group size}{1,2}{0}",
                                   &met_empty, NO_LOCATION, diags),
                    ==, "{A}-16,16{1,2}{0}");
    g_assert_false(met_empty);
    g_assert_cmpstr(
        csv_table_fill(arena, table, table->rows, "x{E}", &met_empty, NO_LOCATION, diags), ==, "x");
    g_assert_true(met_empty);
    g_assert_null(csv_table_fill(arena, table, table->rows, "{B}", &met_empty, NO_LOCATION, diags));
    expect_contains(diag_get_item(diags, 0)->text, "{B} is not a column");
}

static void test_rewritten_cells(void)
{
    static const struct {
        const char *cell, *other_cell, *template, *expected;
    } rewrites[] = {
        {"TRUE", "FALSE", "{A}", "1"},
        {"no", "Yes", "X={A}", "X=0"},
        {"yes", "maybe", "{A}", "yes"},
        {"True", "False", "k_{A}", "k_True"},
        {"007", "8", "n={A}", "n=7"},
        {"007", "8", "{A}/k.cl", "007/k.cl"},
        {"007", "8", "a=file:{A}", "a=file:007"},
        {"0x010", "8", "{A}", "0x010"},
        {"-04096", "8", "{A}", "-4096"},
        {"none", "fast", "{A}", "none"},
        {"none", "8", "{A}", ""},
        {"N/A", "fast", "{A}", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rewrites); i++) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(Diagnostics) diags = diag_new();
        const char *text = arena_printf(arena, "A,time_ms\n%s,1\n%s,1\n", rewrites[i].cell,
                                        rewrites[i].other_cell);
        const CsvTable *table = read_text(arena, text, strlen(text), NULL);
        bool met_empty;
        g_assert_cmpstr(csv_table_fill(arena, table, table->rows, rewrites[i].template, &met_empty,
                                       NO_LOCATION, diags),
                        ==, rewrites[i].expected);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strconcat("/csv_table/", cases[i].name, NULL);
        g_test_add_data_func(name, &cases[i], run_case);
    }
    g_test_add_func("/csv_table/limits", test_limits);
    g_test_add_func("/csv_table/placeholders", test_placeholders);
    g_test_add_func("/csv_table/rewritten-cells", test_rewritten_cells);
    return g_test_run();
}
