/* Source forms whose values depend on how clang emits them, and on what LLVM's passes assume. */
#include "support/run.h"

typedef struct {
    const char *name, *body, *expected_output;
} Case;

/* `data` is 0, 1, 2 and so on, `count` is 10 and `zero` is 0. */
static const Case cases[] = {
    /* 0 + 1 + 3 + 4. Both jumps leave the scope of `value`, through a switch. */
    {"/codegen/break-and-continue",
     "int total = 0; for (int i = 0; i < count; i++) { int value = data[i];"
     "if (value == 2) continue; if (value == 5) break; total += value; } printf(\"%d\", total);",
     "8"},
    /* OpenCL 1.2, 6.12.7: the element after the three is not written. */
    {"/codegen/vstore3",
     "vstore3((int3)(7 + zero, 8, 9), 0, data); printf(\"%d %d\", data[2], data[3 + zero]);",
     "9 3"},
    {"/codegen/vstore_half3",
     "global ushort *bits = (global ushort *)data; bits[3] = 77;"
     "vstore_half3((float3)(1 + zero), 0, (global half *)data);"
     "printf(\"%x %d\", bits[2], bits[3 + zero]);",
     "3c00 77"},
    {"/codegen/vload3-at-the-end", "printf(\"%d\", vload3(0, data + 13 + zero).z);", "15"},
    /* OpenCL 1.2, 6.3: a division by zero gives an unspecified value, and execution continues. */
    {"/codegen/divisor-starts-at-zero",
     "for (int i = 0; i < count; i++) data[i] = 72 / i; printf(\"%d\", data[9 + zero]);", "8"},
    {"/codegen/divisor-is-zero-on-one-path",
     "int divisor = 0; if (zero) divisor = data[data[3]]; else data[1] = 5;"
     "data[0] = count % divisor; printf(\"%d\", data[1 + zero]);",
     "5"},
    /* Addresses wrap in hardware, so a size_t index of -2 selects data[0]. */
    {"/codegen/unsigned-index-wraps",
     "global int *row = data + 2u; size_t index = (size_t)zero - (size_t)data[2];"
     "data[0] = 1; row[index] = 2; printf(\"%d\", data[0]);",
     "2"},
};

static void test_output(const void *data)
{
    const Case *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *source =
        g_strdup_printf("kernel void k(global int *data, int count, int zero) { %s }", test->body);
    scratch_write_text(scratch, "k.cl", source);
    g_autoptr(Run) run = run_stallcast(scratch, "sim k.cl --arg data=buf:16:iota --arg count=10 "
                                                "--arg zero=0 --advice none --no-ideal --json");
    run_expect_status(run, 0);
    g_assert_cmpstr(json_get_text(run->json, "printf"), ==, test->expected_output);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_output);
    return g_test_run();
}
