/* What decides a build besides the text of its sources: pragmas in place of flags, and the headers
 * that exist. */
#include "support/run.h"

static double simulate_cycles(const char *pragma, const char *options)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *source =
        g_strdup_printf("kernel void k(global const float *restrict a, global float *restrict o)\n"
                        "{\n%s\n    float sum = 0;\n#pragma unroll 8\n"
                        "    for (int i = 0; i < 4096; i++) sum += a[i];\n    *o = sum;\n}\n",
                        pragma);
    scratch_write_text(scratch, "k.cl", source);
    g_autoptr(Run) run = run_stallcast(
        scratch, "sim %s --arg a=buf:4096:1 --arg o=buf:1 --clock-mhz 300 --json", options);
    run_expect_status(run, 0);
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "warnings")), ==, 0);
    return json_get_number(run->json, "kernels.0.cycles");
}

static void test_reassociate_pragma(void)
{
    double in_order = simulate_cycles("", "k.cl");
    double reordered = simulate_cycles("", "k.cl -ffp-reassociate");
    g_assert_cmpfloat(reordered * 4, <, in_order);
    g_assert_cmpfloat(simulate_cycles("#pragma clang fp reassociate(on)", "k.cl"), ==, reordered);
    g_assert_cmpfloat(simulate_cycles("#pragma clang fp contract(fast) reassoc(on)", "k.cl"), ==,
                      reordered);
    g_assert_cmpfloat(simulate_cycles("#pragma clang fp reassociate(off)", "k.cl -ffp-reassociate"),
                      ==, in_order);
    g_assert_cmpfloat(simulate_cycles("", "--begin-object k.cl -ffp-reassociate --end-object"), ==,
                      reordered);
}

#define FILL_KERNEL \
    "kernel void fill(global int *restrict b) { for (int i = 0; i < COUNT; i++) b[i] = i + X; }\n"
#define UNLESS_FOUND "#define COUNT 4000\n#else\n#define COUNT 100\n#endif\n" FILL_KERNEL

/* COUNT is 4000 while `header` exists, and otherwise 100. */
typedef struct {
    const char *name, *source, *header;
} HeaderCase;

static const HeaderCase header_cases[] = {
    {"included",
     "#if __has_include(\"a.h\")\n#include \"a.h\"\n#else\n#define COUNT 100\n#endif\n" FILL_KERNEL,
     "src/a.h"},
    {"only-probed", "#if __has_include(<sub/a.h>)\n" UNLESS_FOUND, "include/sub/a.h"},
    {"macro-operand", "#define NAME \"a.h\"\n#if __has_include(NAME)\n" UNLESS_FOUND, "a.h"},
    {"stringified", "#define HAS(x) __has_include(#x)\n#if HAS(a.h)\n" UNLESS_FOUND, "src/a.h"},
    {"shadowing", "#include \"default.h\"\n" FILL_KERNEL, "src/default.h"},
};

static double explore_time_ms(const Scratch *scratch)
{
    g_autoptr(Run) run = run_stallcast(
        scratch, "explore src/k.cl -Iinclude --arg b=buf:4000 --vary X=1 --out sweep --json");
    run_expect_status(run, 0);
    return json_get_number(run->json, "designs.0.time_ms");
}

static void run_header_case(const void *data)
{
    const HeaderCase *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "src/k.cl", test->source);
    scratch_write_text(scratch, "include/default.h", "#define COUNT 100\n");
    double without_header_ms = explore_time_ms(scratch);
    scratch_write_text(scratch, test->header, "#define COUNT 4000\n");
    g_assert_cmpfloat(explore_time_ms(scratch), >, 4 * without_header_ms);
    scratch_remove(scratch, test->header);
    g_assert_cmpfloat(explore_time_ms(scratch), ==, without_header_ms);
}

static void test_compiled_program_holds_probed_header(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", "#if __has_include(\"a.h\")\nkernel void k() {}\n#endif\n");
    scratch_write_text(scratch, "a.h", "\n");
    g_autoptr(Run) compile = run_stallcast(scratch, "compile -c k.cl");
    run_expect_status(compile, 0);
    scratch_remove(scratch, "a.h");
    g_autoptr(Run) link = run_stallcast(scratch, "compile k.aoco");
    run_expect_status(link, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/build-inputs/reassociate-pragma", test_reassociate_pragma);
    g_test_add_func("/build-inputs/held-header", test_compiled_program_holds_probed_header);
    for (size_t i = 0; i < G_N_ELEMENTS(header_cases); i++) {
        g_autofree char *path = g_strconcat("/build-inputs/header/", header_cases[i].name, NULL);
        g_test_add_data_func(path, &header_cases[i], run_header_case);
    }
    return g_test_run();
}
