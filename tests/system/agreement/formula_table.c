#include "formula_table.h"

#include <inttypes.h>
#include <string.h>

#include "base/arena.h"
#include "trial.h"

constexpr int PAIR_COUNT = NUMBER_EDGE_COUNT * NUMBER_EDGE_COUNT;
constexpr int VALUE_COUNT = 3 * PAIR_COUNT; /* A multiple of every width. */
constexpr int COLUMN_BYTES = VALUE_COUNT * 8;
constexpr int INPUT_COUNT = 6;
constexpr int SHOWN_FAULTS = 4;

typedef struct {
    char *expression, *reference;
    const NumberType *result;
    unsigned ulps;
} Column;

struct FormulaTable {
    const NumberType *type;
    unsigned lanes;
    GArray *columns;
};

static void clear_column(void *data)
{
    Column *column = data;
    g_free(column->expression);
    g_free(column->reference);
}

FormulaTable *formula_table_new(const NumberType *type, unsigned lanes)
{
    FormulaTable *table = g_new(FormulaTable, 1);
    *table = (FormulaTable){type, lanes, g_array_new(false, false, sizeof(Column))};
    g_array_set_clear_func(table->columns, clear_column);
    return table;
}

static void formula_table_free(void *data)
{
    FormulaTable *table = data;
    g_array_unref(table->columns);
    g_free(table);
}

void formula_table_add(FormulaTable *table, Formula formula)
{
    const NumberType *result = table->type;
    if (formula.result && strlen(formula.result) == 1)
        result = number_integer_like(table->type, formula.result[0] == 'S');
    else if (formula.result)
        result = number_type(formula.result);
    const char *reference = formula.reference ? formula.reference : formula.expression;
    Column column = {g_strdup(formula.expression), g_strdup(reference), result, formula.ulps};
    g_array_append_val(table->columns, column);
}

static bool is_half(const NumberType *type)
{
    return strcmp(type->name, "half") == 0;
}

static const char common_macros[] =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#define PASTE(a, b, c, d) a##b##c##d\n"
    "#define JOIN(a, b, c, d) PASTE(a, b, c, d)\n"
    "#define WIDE(name) JOIN(name, WIDTH, , )\n"
    "#define V WIDE(T)\n"
    "#define AS(type, x) JOIN(as_, type, WIDTH, )(x)\n"
    "#define CONVERT(type, how, x) JOIN(convert_, type, WIDTH, how)(x)\n"
    "#define THROUGH_HALF(x, how) (JOIN(vstore_half, WIDTH, how, )(x, 0, (half *)scratch), "
    "WIDE(vload_half)(0, (half *)scratch))\n";

static void append_macros(GString *out, const FormulaTable *table, bool for_reference)
{
    const NumberType *type = table->type;
    bool as_float = for_reference && is_half(type);
    if (!for_reference)
        g_string_append(out, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    g_string_append(out, common_macros);
    g_string_append_printf(out, "#define WIDTH %.0u\n#define T %s\n#define S %s\n#define U %s\n",
                           table->lanes > 1 ? table->lanes : 0, as_float ? "float" : type->name,
                           number_integer_like(type, true)->name,
                           number_integer_like(type, false)->name);
    g_string_append(out, table->lanes > 1 ? "#define LOAD WIDE(vload)\n#define STORE WIDE(vstore)\n"
                                          : "#define LOAD(i, p) (p)[i]\n"
                                            "#define STORE(x, i, p) (p)[i] = x\n");
    g_string_append_printf(out, "#define INPUT(j) %s(i, in + j * %d)\n",
                           as_float ? "WIDE(vload_half)" : "LOAD", VALUE_COUNT);
}

static char *write_kernel(const FormulaTable *table, bool for_reference)
{
    GString *out = g_string_new(NULL);
    append_macros(out, table, for_reference);
    g_string_append_printf(
        out,
        "kernel void run(global const %s *restrict in, global const int *restrict ints,\n"
        "                global char *restrict out) {\n"
        "size_t i = get_global_id(0);\n"
        "V a = INPUT(0), b = INPUT(1), c = INPUT(2), p = INPUT(3), q = INPUT(4), r = INPUT(5), x;\n"
        "WIDE(int) n = LOAD(i, ints), k;\n"
        "ushort scratch[16];\n",
        table->type->name);
    for (guint i = 0; i < table->columns->len; i++) {
        const Column *column = &g_array_index(table->columns, Column, i);
        bool as_float = for_reference && is_half(column->result);
        g_string_append_printf(out, "%s((WIDE(%s))(%s), i, (global %s *)(out + %u));\n",
                               as_float ? "WIDE(vstore_half)" : "STORE",
                               as_float ? "float" : column->result->name,
                               for_reference ? column->reference : column->expression,
                               column->result->name, i * COLUMN_BYTES);
    }
    g_string_append(out, "}\n");
    return g_string_free(out, false);
}

static void make_inputs(const FormulaTable *table, void *in, int32_t *ints)
{
    const NumberType *type = table->type;
    g_autoptr(GRand) random = g_rand_new_with_seed(table->lanes);
    for (size_t i = 0; i < VALUE_COUNT; i++) {
        size_t edges[] = {i % NUMBER_EDGE_COUNT, i / NUMBER_EDGE_COUNT,
                          g_rand_int(random) % NUMBER_EDGE_COUNT};
        for (size_t j = 0; j < 3; j++) {
            uint64_t any =
                i < PAIR_COUNT ? number_edge(type, edges[j]) : number_random(type, random);
            number_store(type, in, j * VALUE_COUNT + i, any);
            number_store(type, in, (3 + j) * VALUE_COUNT + i, number_draw_moderate(type, random));
        }
        ints[i] = i % 7 == 0 ? (int32_t)number_edge(number_type("int"), edges[2])
                             : g_rand_int_range(random, -9, 10);
    }
}

static void compare_results(const FormulaTable *table, const Column *column, const TrialArg *args,
                            const char *actual, const char *expected)
{
    const int32_t *ints = args[1].data;
    size_t faults = 0;
    for (size_t i = 0; i < VALUE_COUNT; i++) {
        uint64_t actual_value = number_load(column->result, actual, i);
        uint64_t expected_value = number_load(column->result, expected, i);
        if (number_agree(column->result, actual_value, expected_value, column->ulps) ||
            ++faults > SHOWN_FAULTS)
            continue;
        uint64_t in[3];
        for (size_t j = 0; j < 3; j++)
            in[j] = number_load(table->type, args[0].data, j * VALUE_COUNT + i);
        g_test_message("%s gives %" PRIx64 ", PoCL %" PRIx64 ", for a=%" PRIx64 " b=%" PRIx64
                       " c=%" PRIx64 " n=%d",
                       column->expression, actual_value, expected_value, in[0], in[1], in[2],
                       ints[i]);
    }
    if (faults)
        g_test_fail_printf("%s differs for %zu inputs", column->expression, faults);
}

static void formula_table_check(const void *data)
{
    const FormulaTable *table = data;
    size_t in_bytes = (size_t)INPUT_COUNT * VALUE_COUNT * table->type->bytes;
    size_t out_bytes = (size_t)table->columns->len * COLUMN_BYTES;
    g_autoptr(Arena) arena = arena_new();
    char *in = ARENA_ARRAY(arena, char, in_bytes);
    int32_t *ints = ARENA_ARRAY(arena, int32_t, VALUE_COUNT);
    char *expected = ARENA_ARRAY(arena, char, out_bytes),
         *actual = ARENA_ARRAY(arena, char, out_bytes);
    g_autofree char *reference_source = write_kernel(table, true),
                    *source = write_kernel(table, false);
    make_inputs(table, in, ints);
    memset(actual, 0x55, out_bytes); /* So that two runs that store nothing do not agree. */

    TrialArg args[] = {{TRIAL_BUFFER, in, in_bytes},
                       {TRIAL_BUFFER, ints, VALUE_COUNT * sizeof *ints},
                       {TRIAL_BUFFER, expected, out_bytes}};
    Trial trial = {
        reference_source, args, G_N_ELEMENTS(args), 1, {VALUE_COUNT / table->lanes}, {1}, false};
    if (!trial_run_reference(&trial))
        return;
    trial.source = source;
    args[2].data = actual;
    trial_run_product(&trial);
    for (size_t i = 0; i < table->columns->len; i++)
        compare_results(table, &g_array_index(table->columns, Column, i), args,
                        actual + i * COLUMN_BYTES, expected + i * COLUMN_BYTES);
}

void formula_table_add_test(FormulaTable *table, const char *path)
{
    g_autofree char *source = write_kernel(table, true);
    trial_register_source(source);
    g_test_add_data_func_full(path, table, formula_table_check, formula_table_free);
}
