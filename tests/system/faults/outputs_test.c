/* No output of any command replaces a file that stallcast did not write. */
#include <string.h>

#include "support/run.h"

#define SIM "sim k.cl --no-ideal --arg out=buf:4 "
#define BYTES(text) text, sizeof(text) - 1

static const char kernel_source[] =
    "kernel void k(global int *out) { for (int i = 0; i < 4; i++) out[i] = 0x41414141 + i; }";

typedef struct {
    const char *name, *option, *path, *contents;
    size_t bytes;
} ForeignFile;

static const ForeignFile foreign_files[] = {
    {"html-report", "--html ", "report.html", BYTES("<!DOCTYPE html>\n<html>vendor</html>\n")},
    {"trace-over-json", "--trace ", "a.json", BYTES("{\"traceEvents\":[]}")},
    {"vcd-of-another-tool", "--vcd ", "a.vcd", BYTES("$version ModelSim $end\n")},
    {"trace-over-binary", "--trace ", "a.bin", BYTES("\1\0\0\0")},
    {"raw-over-source", "--dump out=", "host.c", BYTES("int main(void) { return 0; }")},
    {"raw-over-latin1", "--dump out=", "notes", BYTES("Gr\xfc\xdf\x65\n")},
    {"raw-over-utf16", "--dump out=", "notes", BYTES("\xff\xfeh\0i\0")},
    {"raw-over-elf", "--dump out=", "k.aocx", BYTES("\177ELF\2\1\1\0")},
    {"raw-over-png", "--dump out=", "a.bin", BYTES("\x89PNG\r\n\x1a\n\0")},
    {"raw-over-pgm", "--dump out=", "a.pgm", BYTES("P5\n2 1\n255\n\0\1")},
    {"npy-of-numpy", "--dump out=", "golden.npy", BYTES("\x93NUMPY\1\0")},
    {"csv-of-numbers", "--dump out=", "values.csv", BYTES("1\n2\n3\n4\n")},
    {"text-over-binary", "--dump out=", "values.txt", BYTES("\1\0\0\0")},
};

static void test_foreign_file_is_kept(const void *data)
{
    const ForeignFile *file = data;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", kernel_source);
    scratch_write(scratch, file->path, file->contents, file->bytes);
    g_autoptr(Run) run = run_stallcast(scratch, SIM "%s%s", file->option, file->path);
    run_expect_status(run, 1);
    expect_contains(run->err, "would overwrite");
    g_assert_cmpstr(run->out, ==, ""); /* Refused before the simulation. */
    size_t bytes;
    g_autofree void *kept = scratch_read(scratch, file->path, &bytes);
    expect_bytes(kept, bytes, file->contents, file->bytes);
}

static void test_own_and_empty_files_are_replaced(void)
{
    static const char *const options[] = {
        "--dump out=a.bin --html a.html --trace a.json --vcd a.vcd", "--dump out=a.npy",
        "--dump out=a.csv"};
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", kernel_source);
    scratch_write_text(scratch, "a.html", "");
    scratch_write(scratch, "a.bin", BYTES("\1\0\0\0\xcd\xcc\xcc\x3d"));
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(options); i++) {
        g_autoptr(Run) run = run_stallcast(scratch, SIM "%s", options[i / 2]);
        run_expect_status(run, 0);
    }
    g_autofree char *dump = scratch_read(scratch, "a.bin", NULL);
    g_assert_cmpstr(dump, ==, "AAAABAAACAAADAAA"); /* Text, but written by stallcast. */

    g_autoptr(Run) other_kind = run_stallcast(scratch, SIM "--trace a.vcd");
    run_expect_status(other_kind, 1);
    g_autoptr(Run) edit = run_program(scratch, "sh -c 'echo 5 >> a.csv'");
    run_expect_status(edit, 0);
    g_autoptr(Run) edited = run_stallcast(scratch, SIM "--dump out=a.csv");
    run_expect_status(edited, 1);
}

static void test_expected_file_is_an_input(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", kernel_source);
    scratch_write(scratch, "golden.bin", (int32_t[4]){1, 2, 3, 4}, 16);
    g_autoptr(Run) run =
        run_stallcast(scratch, SIM "--expect out=golden.bin --dump out=golden.bin");
    run_expect_status(run, 1);
    expect_contains(run->err, "overwrite the input");
}

static void test_vendor_report_is_kept(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "report.html", "<html>vendor report</html>\n");
    g_autoptr(Run) run = run_stallcast(
        scratch, "estimate '%s/tests/system/reports/fixtures/19' --html report.html", PROJECT_ROOT);
    run_expect_status(run, 1);
    g_autofree char *kept = scratch_read(scratch, "report.html", NULL);
    g_assert_cmpstr(kept, ==, "<html>vendor report</html>\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(foreign_files); i++) {
        g_autofree char *path = g_strconcat("/outputs/kept/", foreign_files[i].name, NULL);
        g_test_add_data_func(path, &foreign_files[i], test_foreign_file_is_kept);
    }
    g_test_add_func("/outputs/own-and-empty-files-are-replaced",
                    test_own_and_empty_files_are_replaced);
    g_test_add_func("/outputs/expected-file-is-an-input", test_expected_file_is_an_input);
    g_test_add_func("/outputs/vendor-report-is-kept", test_vendor_report_is_kept);
    return g_test_run();
}
