/* Separately compiled objects keep their own macros, headers and static names. */

#include "support/run.h"

#define CHANNEL_HEADER                                      \
    "#pragma OPENCL EXTENSION cl_intel_channels : enable\n" \
    "channel int lane __attribute__((depth(5)));\n"         \
    "inline int double_value(int x) { return 2 * x; }\nconstant int table[] = {1, 2};\n"

static void expect_success(const char *directory, const char *arguments)
{
    g_autoptr(Run) run = run_stallcast(directory, "%s", arguments);
    run_expect_status(run, 0);
}

/* Each source asserts at compile time what it must see. */
static void test_files_and_macros(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl",
                       "#include \"config.h\"\n#include <version.h>\n"
                       "#if WIDTH != CONFIG || WIDTH != VERSION\n#error mixed up\n#endif\n"
                       "kernel void NAME(global int *out) { *out = WIDTH; }\n");
    scratch_write_text(scratch, "one/version.h", "#define VERSION 1\n");
    scratch_write_text(scratch, "two/version.h", "#define VERSION 2\n");
    scratch_write_text(scratch, "three/version.h", "#define VERSION 3\n");
    scratch_write_text(scratch, "config.h", "#define CONFIG 1\n");
    expect_success(scratch, "compile -c k.cl -DWIDTH=1 -DNAME=first -Ione -o first.aoco");
    scratch_write_text(scratch, "config.h", "#define CONFIG 2\n");
    expect_success(scratch, "compile -c k.cl -DWIDTH=2 -DNAME=second -Itwo -o second.aoco");
    expect_success(scratch, "compile -rtl first.aoco second.aoco -o both.aocr");
    scratch_write_text(scratch, "config.h", "#define CONFIG 3\n");
    expect_success(scratch, "compile both.aocr k.cl -DWIDTH=3 -DNAME=third -Ithree -o all.aocr");
    scratch_remove(scratch, "config.h");
    scratch_remove(scratch, "k.cl");
    g_autofree char *elsewhere = g_build_filename(scratch, "one", NULL);
    g_autoptr(Run) run = run_stallcast(elsewhere, "compile ../all.aocr -DWIDTH=9 --json");
    run_expect_status(run, 0);
    g_assert_cmpstr(json_get_text(run->json, "kernels.0.name"), ==, "first");
    g_assert_cmpstr(json_get_text(run->json, "kernels.1.name"), ==, "second");
    g_assert_cmpstr(json_get_text(run->json, "kernels.2.name"), ==, "third");
    expect_contains(json_get_text(run->json, "warnings.0"), "-DWIDTH=9 has no effect");
}

static void test_object_without_kernel(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "library.cl",
                       "constant int gain = 3;\nint scale(int x) { return gain * x; }\n");
    scratch_write_text(scratch, "k.cl",
                       "extern constant int gain;\nint scale(int x);\n"
                       "kernel void k(global int *out) { *out = scale(gain); }\n");
    expect_success(scratch, "compile -c library.cl --json");
    expect_success(scratch, "compile -c k.cl");
    g_autoptr(Run) run = run_stallcast(scratch, "compile k.aoco library.aoco --json");
    run_expect_status(run, 0);
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "warnings")), ==, 0);
}

static void test_foreign_output_is_kept(void)
{
    static const char hardware[] = "\177ELF and a bitstream";
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", "kernel void k() {}\n");
    scratch_write_text(scratch, "k.aocx", hardware);
    g_autoptr(Run) run = run_stallcast(scratch, "run -- aoc k.cl");
    g_assert_cmpint(run->status, !=, 0);
    expect_contains(run->err, "k.aocx");
    g_autofree char *contents = scratch_read(scratch, "k.aocx", NULL);
    g_assert_cmpstr(contents, ==, hardware);
}

typedef struct {
    const char *name, *first, *second;
    const char *launch; /* NULL if linking fails. */
    const char *expected_text;
} LinkCase;

static const LinkCase link_cases[] = {
    {"static-names",
     "static constant int id = VALUE;\nstatic int get_id(void) { return id; }\n"
     "int get_first(void) { return get_id(); }\n",
     "static constant int id = VALUE;\nstatic int get_id(void) { return id; }\n"
     "int get_first(void);\nkernel void k() { printf(\"<%d %d>\", get_first(), get_id()); }\n",
     "", "<1 2>"},
    {"common-header",
     CHANNEL_HEADER
     "kernel void put() { write_channel_intel(lane, double_value(table[VALUE])); }\n",
     CHANNEL_HEADER "kernel void get() {\n#pragma unroll 1\nfor (int i = 0; i < table[0]; i++)\n"
                    "printf(\"<%d>\", double_value(read_channel_intel(lane))); }\n",
     "--kernel put --kernel get", "<8>"},
    {"struct-result",
     "typedef struct { int a, b; } pair;\npair make(int x) { return (pair){x, VALUE}; }\n",
     "typedef struct { int a, b; } pair;\npair make(int x);\n"
     "kernel void k() { pair p = make(7); printf(\"<%d %d>\", p.a, p.b); }\n",
     "", "<7 1>"},
    {"duplicate-kernel", "kernel void k() {}\n", "kernel void k() {}\n", NULL,
     "'k' is defined in two linked objects"},
    {"other-prototype", "int get(int x) { return x; }\n",
     "int get(float x);\nkernel void k(global int *a) { *a = get(1); }\n", NULL,
     "declares 'get' with other parameters"},
    {"other-channel-type", CHANNEL_HEADER, "channel long lane;\nkernel void k() {}\n", NULL,
     "'lane' has different sizes"},
};

static void run_link_case(const void *data)
{
    const LinkCase *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "a.cl", test->first);
    scratch_write_text(scratch, "b.cl", test->second);
    g_autoptr(Run) run =
        run_stallcast(scratch,
                      "sim --begin-object a.cl -DVALUE=1 --end-object --begin-object b.cl "
                      "-DVALUE=2 --end-object --advice none --no-ideal %s",
                      test->launch ? test->launch : "");
    g_assert_cmpint(run->status == 0, ==, test->launch != NULL);
    expect_contains(test->launch ? run->out : run->err, test->expected_text);
}

static void test_unbalanced_options(void)
{
    static const char *const lines[] = {"--begin-object k.cl", "k.cl --end-object",
                                        "--begin-object --begin-object k.cl --end-object"};
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autoptr(Run) run = run_stallcast(scratch, "analyze %s", lines[i]);
        run_expect_status(run, 2);
        expect_contains(run->err, "-object");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/objects/files-and-macros", test_files_and_macros);
    g_test_add_func("/objects/without-kernel", test_object_without_kernel);
    g_test_add_func("/objects/foreign-output", test_foreign_output_is_kept);
    g_test_add_func("/objects/unbalanced-options", test_unbalanced_options);
    for (size_t i = 0; i < G_N_ELEMENTS(link_cases); i++) {
        g_autofree char *path = g_strconcat("/objects/link/", link_cases[i].name, NULL);
        g_test_add_data_func(path, &link_cases[i], run_link_case);
    }
    return g_test_run();
}
