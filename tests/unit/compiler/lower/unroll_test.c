/* Which loops are unrolled, what is recorded of them, and what becomes of long shifts. */
#include <string.h>

#include "lowered.h"

/* The body starts on line 2. */
static Lowered *lower_body(const char *body)
{
    g_autofree char *source = g_strconcat(
        "kernel void k(global const float *restrict in, global float *restrict out, int n) {\n",
        body, "\n}\n", NULL);
    return lowered_new(source);
}

typedef struct {
    const char *name, *body;
    size_t loops, stores;
    uint32_t factor;     /* Of the first loop that is left. */
    uint64_t trip_count; /* Of the first that is unrolled; 0 if none is. */
} Case;

#define COPY "out[i] = in[i];"

static const Case cases[] = {
    {"full", "#pragma unroll\nfor (int i = 0; i < 40; i++)" COPY, 0, 40, 0, 40},
    {"factor", "#pragma unroll 4\nfor (int i = 0; i < n; i++)" COPY, 1, 4, 4, 0},
    {"factor-above-count", "#pragma unroll 64\nfor (int i = 0; i < 40; i++)" COPY, 0, 40, 0, 40},
    {"factor-of-huge-count", "#pragma unroll 2\nfor (int i = 0; i < 2000000000; i++)" COPY, 1, 2, 2,
     0},
    {"forbidden", "#pragma unroll 1\nfor (int i = 0; i < 2; i++)" COPY, 1, 1, 1, 0},
    {"symbolic-bounds", "#pragma unroll\nfor (int i = 8 * n; i < (n + 1) * 8; i++)" COPY, 0, 8, 0,
     8},
    {"bound-through-min", "#pragma unroll\nfor (int i = 0; i < min(30, 50); i++)" COPY, 0, 30, 0,
     30},
    {"pointer", "#pragma unroll\nfor (global float *p = out + n; p < out + n + 6; p += 2) *p = n;",
     0, 3, 0, 3},
    {"automatic", "for (int i = 0; i < 4; i++)" COPY, 0, 4, 0, 4},
    {"automatic-nest", "for (int r = 0; r < 3; r++) for (int i = r * 3; i < r * 3 + 3; i++)" COPY,
     0, 9, 0, 3},
    {"other-pragma", "#pragma ivdep\nfor (int i = 0; i < 4; i++)" COPY, 1, 1, 1, 0},
    {"barrier", "for (int i = 0; i < 2; i++) { barrier(CLK_GLOBAL_MEM_FENCE);" COPY "}", 1, 1, 1,
     0},
    /* Jia and Zhou's convolutions: aoc unrolled the 9 taps, but neither the 9 rows nor 17 taps. */
    {"nine-by-nine-taps",
     "float s = 0; for (int a = 0; a < 9; a++) for (int b = 0; b < 9; b++)"
     "s += in[(n - a) * n - b] * in[a * 9 + b]; *out = s;",
     1, 1, 1, 9},
    {"seventeen-taps",
     "float s = 0; for (int a = 0; a < 17; a++) s += in[n - a] * in[a]; *out = s;", 1, 1, 1, 0},
    {"loop-inside-unrolled",
     "#pragma unroll\nfor (int r = 0; r < 3; r++)\n#pragma unroll 2\n"
     "for (int i = r * n; i < r * n + n; i++)" COPY,
     3, 6, 2, 3},
    {"continue-stays-one-loop",
     "int i = 0, j = 0; while (i < n) { if (in[i++] < 0) continue; out[j++] = 1; }", 1, 1, 1, 0},
    {"endless-loop-stays", "while (1) {}", 1, 0, 1, 0},
};

static void test_case(const void *data)
{
    const Case *c = data;
    g_autoptr(Lowered) lowered = lower_body(c->body);
    const HwKernel *kernel = lowered->kernel;
    g_assert_cmpuint(kernel->loop_count, ==, c->loops);
    g_assert_cmpuint(lowered_count_ops(kernel, HW_STORE), ==, c->stores);
    g_assert_cmpuint(c->loops ? kernel->loops[0].unroll_factor : 0, ==, c->factor);
    g_assert_cmpuint(kernel->unrolled_count ? kernel->unrolled[0].trip_count : 0, ==,
                     c->trip_count);
    g_assert_null(lowered_find_message(lowered, DIAG_WARNING, ""));
}

static void test_dividing_factor_needs_no_tests(void)
{
    g_autoptr(Lowered) lowered = lower_body("#pragma unroll 4\nfor (int i = 0; i < 400; i++)" COPY);
    g_assert_cmpuint(lowered->kernel->loops[0].end_block - lowered->kernel->loops[0].first_block,
                     ==, 1);
}

static void test_unknown_count_warns(void)
{
    g_autoptr(Lowered) lowered = lower_body("#pragma unroll\nfor (int i = 0; i < n; i++)" COPY);
    g_assert_cmpuint(lowered->kernel->loop_count, ==, 1);
    g_assert_cmpuint(lowered_find_message(lowered, DIAG_WARNING, "stays rolled")->location.line, ==,
                     3);
}

static void test_recorded_once(void)
{
    g_autoptr(Lowered) lowered = lowered_new("void clear(global int *p) {\n"
                                             "    for (int i = 0; i < 3; i++) p[i] = 0;\n"
                                             "}\n"
                                             "kernel void k(global int *a, global int *b) {\n"
                                             "#pragma unroll\n"
                                             "    for (int r = 0; r < 5; r++) clear(a + 4 * r);\n"
                                             "    clear(b);\n"
                                             "}\n");
    const DesignUnrolled *unrolled = lowered->kernel->unrolled;
    g_assert_cmpuint(lowered->kernel->unrolled_count, ==, 2);
    g_assert_cmpuint(unrolled[0].location.line, ==, 6);
    g_assert_nonnull(strstr(unrolled[0].reason, "pragma"));
    g_assert_cmpuint(unrolled[1].location.line, ==, 2);
    g_assert_nonnull(strstr(unrolled[1].reason, "automatically"));
    g_assert_nonnull(lowered_find_message(lowered, DIAG_ASSUMPTION, "without a pragma"));
}

static void test_budget(void)
{
    static const char *const bodies[] = {
        "#pragma unroll\nfor (int i = 0; i < 1000000; i++)" COPY,
        "#pragma unroll\nfor (int i = 0; i < 2000000000; i++)" COPY,
        "#pragma unroll 5000000\nfor (int i = 0; i < n; i++)" COPY,
        "#pragma unroll\nfor (int a = 0; a < 300; a++)\n#pragma unroll\nfor (int b = 0; b < 300; "
        "b++)"
        "\n#pragma unroll\nfor (int i = a; i < a + 300; i++) out[i + b] += in[i];",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        g_autoptr(Lowered) lowered = lower_body(bodies[i]);
        g_assert_cmpuint(lowered_find_message(lowered, DIAG_ERROR, "smaller factor")->location.line,
                         >, 2);
    }
}

static Lowered *lower_line_buffer(int length)
{
    g_autofree char *body = g_strdup_printf("float line[%d];\n"
                                            "#pragma unroll\n"
                                            "for (int i = 0; i < %d; i++) line[i] = 0;\n"
                                            "for (int t = 0; t < n; t++) {\n"
                                            "#pragma unroll\n"
                                            "    for (int i = %d - 1; i > 0; i--)\n"
                                            "        line[i] = line[i - 1];\n"
                                            "    line[0] = in[t];\n"
                                            "    out[t] = line[1] + line[%d - 1];\n"
                                            "}",
                                            length, length, length, length);
    return lower_body(body);
}

static void test_short_shift_is_registers(void)
{
    g_autoptr(Lowered) lowered = lower_line_buffer(8);
    g_assert_null(lowered_find_object(lowered->kernel, "line"));
    g_assert_cmpuint(lowered->kernel->register_count, ==, 1);
    const DesignMemory *line = lowered->kernel->registers;
    g_assert_cmpstr(line->name, ==, "line");
    g_assert_cmpuint(line->location.line, ==, 2);
    g_assert_cmpuint(line->bytes, ==, 32);
    g_assert_cmpint(line->storage, ==, STORAGE_SHIFT_REGISTER);
}

static void test_long_shift_is_one_op(void)
{
    g_autoptr(Lowered) shorter = lower_line_buffer(100);
    g_autoptr(Lowered) longer = lower_line_buffer(32000);
    g_assert_cmpuint(lowered_count_instructions(longer->kernel), ==,
                     lowered_count_instructions(shorter->kernel));
    const HwOp *op = lowered_get_op(longer->kernel, HW_SHIFT, 0);
    g_assert_true(op->object == lowered_find_object(longer->kernel, "line") &&
                  op->object->is_shifted);
    g_assert_cmpuint(op->location.line, ==, 8);
    g_assert_cmpint(op->shift.distance_bytes, ==, -4);
    g_assert_cmpuint(op->shift.kept_count, ==, 1);
    g_assert_cmpuint(op->shift.kept[0].start, ==, 0);
    g_assert_cmpuint(op->shift.kept[0].bytes, ==, 4);
    g_assert_cmpuint(lowered_get_op(longer->kernel, HW_STORE, 0)->bytes, ==, 128000);
    g_assert_cmpuint(longer->kernel->unrolled[1].trip_count, ==, 31999);
}

typedef struct {
    const char *name, *declaration, *shift;
    int64_t distance_bytes;
    uint64_t kept_bytes;
} ShiftCase;

#define FULL "\n#pragma unroll\n"
#define ROWS FULL "for (int r = 0; r < 3; r++)"
#define ALONG FULL "for (int i = 0; i < 999; i++)"

static const ShiftCase shift_cases[] = {
    {"vectors-of-three", "float3 a[1000];", ALONG "a[i] = a[i + 1]; a[999] = in[t];", 16, 16},
    {"bools", "bool a[1000];", ALONG "a[i] = a[i + 1]; a[999] = in[t];", 1, 1},
    {"odd-width", "ap_int<5> a[1000];", ALONG "a[i] = a[i + 1]; a[999] = t;", 1, 1},
    {"structs", "struct { float x, y, z; } a[1000];", ALONG "a[i] = a[i + 1]; a[999].x = in[t];",
     12, 12},
    {"local", "local float a[1000];", ALONG "a[i] = a[i + 1]; a[999] = in[t];", 4, 4},
    {"part", "float a[1010];", ALONG "a[i + 5] = a[i + 7]; a[1005] = in[t];", 8, 44},
    {"condition-inside", "float a[1000];", ALONG "if (t & 1) a[i] = a[i + 1]; a[999] = in[t];", 4,
     4},
    {"pointer-steps", "float a[1000];", "float *p = a;" ALONG "{ p[0] = p[1]; p++; } *p = in[t];",
     4, 4},
    {"nest", "float a[3][1000];", ROWS ALONG "a[r][i] = a[r][i + 1]; a[0][999] = in[t];", 4, 12},
    {"whole-rows", "float a[1000][3];", ALONG ROWS "a[i][r] = a[i + 1][r]; a[999][0] = in[t];", 12,
     12},
    {"rows-fed-after", "float a[3][1000];",
     ROWS "{" ALONG "a[r][i] = a[r][i + 1]; a[r][999] = r < 2 ? a[r + 1][0] * 2 : in[t]; }", 4, 12},
    {"rows-fed-before", "float a[3][1000];",
     ROWS "{ a[r][999] = r ? a[r - 1][0] * 2 : in[t];" ALONG "a[r][i] = a[r][i + 1]; }", 4, 12},
    {"columns", "float a[1000][3];",
     ROWS "{" ALONG "a[i][r] = a[i + 1][r]; a[999][r] = in[t + r] * 2; }", 12, 12},
};

static void test_shift_case(const void *data)
{
    const ShiftCase *c = data;
    g_autofree char *body =
        g_strdup_printf("%s for (int t = 0; t < n; t++) { %s\nout[t] = *(%s char *)a; }",
                        c->declaration, c->shift, strstr(c->declaration, "local") ? "local" : "");
    g_autoptr(Lowered) lowered = lower_body(body);
    g_assert_cmpuint(lowered_count_ops(lowered->kernel, HW_SHIFT), ==, 1);
    const HwShift *shift = &lowered_get_op(lowered->kernel, HW_SHIFT, 0)->shift;
    uint64_t kept_bytes = 0;
    for (size_t i = 0; i < shift->kept_count; i++)
        kept_bytes += shift->kept[i].bytes;
    g_assert_cmpint(shift->distance_bytes, ==, c->distance_bytes);
    g_assert_cmpuint(kept_bytes, ==, c->kept_bytes);
    g_assert_cmpuint(lowered_count_instructions(lowered->kernel), <, 100);
}

static void test_shift_in_helper(void)
{
    g_autoptr(Lowered) lowered = lowered_new(
        "float delay(float x, int depth, float *line) {" FULL
        "    for (int i = 0; i < depth; i++) line[i] = line[i + 1];\n"
        "    line[depth] = x; return line[0]; }\n"
        "kernel void k(global float *p, int n) { float both[1002];\n"
        "    for (int t = 0; t < n; t++) p[t] = delay(delay(p[t], 500, both), 500, both + 501); }");
    g_assert_cmpuint(lowered_count_ops(lowered->kernel, HW_SHIFT), ==, 1);
}

static void test_no_shift_behind_a_choice(void)
{
    g_autoptr(Lowered) lowered =
        lower_body("float a[100], b[100]; for (int t = 0; t < n; t++) {" FULL
                   "for (int i = 0; i < 99; i++) a[i] = a[i + 1];"
                   "(t & 1 ? a : b)[t % 100] = in[t]; out[t] = a[0] + b[0]; }");
    g_assert_cmpuint(lowered_count_ops(lowered->kernel, HW_SHIFT), ==, 0);
}

static void test_overrun_warns(void)
{
    for (int length = 8; length <= 800; length *= 100) {
        g_autofree char *body = g_strdup_printf("float a[%d]; for (int t = 0; t < n; t++) {" FULL
                                                "for (int i = 0; i < %d; i++) a[i] = a[i + 1];"
                                                "a[%d - 1] = in[t]; out[t] = a[0]; }",
                                                length, length, length);
        g_autoptr(Lowered) lowered = lower_body(body);
        g_assert_cmpuint(
            lowered_find_message(lowered, DIAG_WARNING, "out of bounds for a;")->location.line, ==,
            4);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/lower/unroll/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/lower/unroll/dividing-factor", test_dividing_factor_needs_no_tests);
    g_test_add_func("/lower/unroll/unknown-count-warns", test_unknown_count_warns);
    g_test_add_func("/lower/unroll/recorded-once", test_recorded_once);
    g_test_add_func("/lower/unroll/budget", test_budget);
    for (size_t i = 0; i < G_N_ELEMENTS(shift_cases); i++) {
        g_autofree char *path = g_strconcat("/lower/shift/", shift_cases[i].name, NULL);
        g_test_add_data_func(path, &shift_cases[i], test_shift_case);
    }
    g_test_add_func("/lower/shift/short-is-registers", test_short_shift_is_registers);
    g_test_add_func("/lower/shift/long-is-one-op", test_long_shift_is_one_op);
    g_test_add_func("/lower/shift/in-helper", test_shift_in_helper);
    g_test_add_func("/lower/shift/not-behind-a-choice", test_no_shift_behind_a_choice);
    g_test_add_func("/lower/shift/overrun-warns", test_overrun_warns);
    return g_test_run();
}
