/* Operators on arbitrary-width integers, against the rules of the Programming Guide ("Integer
 * Promotion Rules"). */

#include "support/run.h"

typedef struct {
    const char *name;
    unsigned bits;
    bool is_unsigned, is_arbitrary;
    int64_t value;
} Operand;

static const Operand operands[] = {
    {"char", 8, false, false, -100},      {"uchar", 8, true, false, 201},
    {"short", 16, false, false, -30001},  {"ushort", 16, true, false, 60003},
    {"int", 32, false, false, -70001},    {"uint3_t", 3, true, true, 7},
    {"int5_t", 5, false, true, -13},      {"uint8_t", 8, true, true, 199},
    {"int10_t", 10, false, true, -300},   {"uint16_t", 16, true, true, 50001},
    {"int20_t", 20, false, true, 400009}, {"uint33_t", 33, true, true, 8000000011},
};

static const char *const operators[] = {"+", "-", "*",  "/",  "%",  "&",  "|", "^",
                                        "<", ">", "<=", ">=", "==", "!=", "?"};

static int64_t wrap_value(uint64_t value, unsigned bits, bool is_unsigned)
{
    uint64_t sign = is_unsigned ? 0 : UINT64_C(1) << (bits - 1);
    return (int64_t)(((value & ((UINT64_C(1) << bits) - 1)) ^ sign) - sign);
}

static int64_t compute_expected(const Operand *left, size_t operator_index, const Operand *right)
{
    unsigned bits = MAX(left->bits, right->bits);
    bool is_unsigned =
        (left->is_unsigned && left->bits == bits) || (right->is_unsigned && right->bits == bits);
    int64_t a = wrap_value((uint64_t)left->value, bits, is_unsigned);
    int64_t b = wrap_value((uint64_t)right->value, bits, is_unsigned);
    const int64_t results[] = {a + b,  a - b,  (int64_t)((uint64_t)a * (uint64_t)b),
                               a / b,  a % b,  a & b,
                               a | b,  a ^ b,  (a < b),
                               a > b,  a <= b, a >= b,
                               a == b, a != b, a};
    return wrap_value((uint64_t)results[operator_index], bits, is_unsigned);
}

static int64_t *run_kernel(const char *source, size_t result_count)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", source);
    g_autoptr(Run) run = run_stallcast(
        scratch, "sim k.cl --arg o=buf:%zu --arg c=100 --arg s=300 --dump o=o.bin", result_count);
    run_expect_status(run, 0);
    size_t bytes = 0;
    int64_t *results = scratch_read(scratch, "o.bin", &bytes);
    g_assert_cmpuint(bytes, ==, result_count * sizeof *results);
    return results;
}

#define KERNEL_START "kernel void k(global long *restrict o, uchar c, short s) {\n"

static void test_all_operand_pairs(void)
{
    g_autoptr(GPtrArray) expressions = g_ptr_array_new_null_terminated(0, g_free, true);
    g_autoptr(GArray) expected = g_array_new(false, false, sizeof(int64_t));
    const Operand *end = operands + G_N_ELEMENTS(operands);
    for (const Operand *a = operands; a < end; a++)
        for (const Operand *b = operands; b < end; b++)
            for (size_t i = 0; (a->is_arbitrary || b->is_arbitrary) && i < G_N_ELEMENTS(operators);
                 i++) {
                bool is_choice = *operators[i] == '?';
                g_ptr_array_add(expressions,
                                g_strdup_printf("%s(%s)%" G_GINT64_FORMAT
                                                " %s (%s)%" G_GINT64_FORMAT,
                                                is_choice ? "1 ? " : "", a->name, a->value,
                                                is_choice ? ":" : operators[i], b->name, b->value));
                int64_t value = compute_expected(a, i, b);
                g_array_append_val(expected, value);
            }
    g_autofree char *table = g_strjoinv(",\n", (char **)expressions->pdata);
    g_autofree char *source =
        g_strdup_printf("#include \"ihc_apint.h\"\nconstant long table[] = {%s};\n" KERNEL_START
                        "for (int i = 0; i < %u; i++) o[i] = table[i]; }\n",
                        table, expected->len);
    g_autofree int64_t *results = run_kernel(source, expected->len);
    for (guint i = 0; i < expected->len; i++)
        if (results[i] != g_array_index(expected, int64_t, i))
            g_test_fail_printf("%s is %" G_GINT64_FORMAT ", not %" G_GINT64_FORMAT,
                               (char *)expressions->pdata[i], results[i],
                               g_array_index(expected, int64_t, i));
}

/* c is uchar 100, s is short 300, x is uint8_t 200, y is int10_t 300 and z is uint3_t 7. */
static const struct {
    const char *expression;
    int64_t expected;
} expression_cases[] = {
    {"x + c", 300 - 256},
    {"y * s", 90000 - 65536},
    {"z != -1", 1},
    {"x + x", 400 - 256},
    {"x + 100", 300},
    {"c + c + x", 400},
    {"x + c + c + c + c", 600 - 512},
    {"(x + c) * 100", 4400},
    {"(int)x + c", 300},
    {"-(x + c)", 256 - 44},
    {"~(x+c)", 255 - 44},
    {"(s, x + c) + x + x", 444 - 256},
    {"(s > 0 ? x : c) + c", 44},
    {"x + c ? x + c : 0", 44},
    {"sizeof(y * s)", 2},
    {"(x + c) * 0.5f", 22},
    {"max(x + c, 3)", 44},
    {"x++ + c", 44},
    {"x + 'd'", 300},
    {"bytes[x + c - 43]", 2},
    {"__fpga_reg(x) + c", 44},
    {"SUM(x, c)", 44},
    {"x << 4", 3200},
    {"(x << 8 | c) + z", 200 * 256 + 107},
    {"c << z", 100 * 128 % 256},
    {"-y >> z", -3},
    {"x <<= 9", 0},
    {"x >>= 9", 0},
    {"x /= (char)-c", 200 / 156},
    {"x %= (char)-c", 200 % 156},
    {"y /= x + c", 300 / 44},
    {"({ char b[2] = {0, -100}; int i = 1; b[i++] /= z + z + (uint8_t)0; b[1] * 10 + i; })",
     156 / 6 * 10 + 2},
    {"({ char2 v = -100; v.x /= (uint8_t)2; v.x; })", 156 / 2},
};

static void test_expressions(void)
{
    g_autoptr(GString) source = g_string_new("#include \"ihc_apint.h\"\n"
                                             "#define SUM(a, b) ((a) + (b))\n"
                                             "constant int bytes[] = {1, 2, 3};\n" KERNEL_START);
    for (size_t i = 0; i < G_N_ELEMENTS(expression_cases); i++)
        g_string_append_printf(
            source, "{ uint8_t x = 200; int10_t y = 300; uint3_t z = 7; o[%zu] = %s; }\n", i,
            expression_cases[i].expression);
    g_autofree int64_t *results =
        run_kernel(g_string_append(source, "}\n")->str, G_N_ELEMENTS(expression_cases));
    for (size_t i = 0; i < G_N_ELEMENTS(expression_cases); i++)
        if (results[i] != expression_cases[i].expected)
            g_test_fail_printf("%s is %" G_GINT64_FORMAT ", not %" G_GINT64_FORMAT,
                               expression_cases[i].expression, results[i],
                               expression_cases[i].expected);
}

static void test_long_sum(void)
{
    constexpr int TERM_COUNT = 500;
    g_autoptr(GString) source = g_string_new(KERNEL_START "ap_uint<8> x = 200; *o = x");
    for (int i = 0; i < TERM_COUNT; i++)
        g_string_append(source, " + c");
    g_autofree int64_t *results = run_kernel(g_string_append(source, "; }\n")->str, 1);
    g_assert_cmpint(*results, ==, (200 + TERM_COUNT * 100) % 256);
}

static void test_printf_arguments(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl",
                       "#include \"ihc_apint.h\"\n"
                       "kernel void k(uchar c) { uint8_t x = 200; int5_t y = -3;\n"
                       "    printf(\"<%d %d %d %d>\\n\", x + c + c, x, y, y * (char)2); }\n");
    g_autoptr(Run) run = run_stallcast(scratch, "sim k.cl --arg c=100");
    run_expect_status(run, 0);
    expect_contains(run->out, "<144 200 -3 -6>");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/promotion/all-operand-pairs", test_all_operand_pairs);
    g_test_add_func("/promotion/expressions", test_expressions);
    g_test_add_func("/promotion/long-sum", test_long_sum);
    g_test_add_func("/promotion/printf-arguments", test_printf_arguments);
    return g_test_run();
}
