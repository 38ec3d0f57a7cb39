/* Input limits, full disks, signals, and unusual paths and locales. */
#include "support/run.h"

#define ONE "kernel void k(global int *a) { a[get_global_id(0)] = 1; }\n"
#define LONG_RUN \
    "kernel void k(global int *a, long n) { for (long i = 0; i < n; i++) a[i & 7] += 1; }\n"

/* ASan reserves terabytes of addresses, and is several times slower. */
#ifdef __SANITIZE_ADDRESS__
#define RESOURCE_LIMITS "ulimit -t 100"
#else
#define RESOURCE_LIMITS "ulimit -t 20; ulimit -v 3500000"
#endif

/* The script has the program as $0. */
static Run *run_script(const char *directory, const char *script)
{
    g_autofree char *quoted = g_shell_quote(script);
    return run_program(directory, "bash -c %s '%s'", quoted, STALLCAST_PATH);
}

typedef struct {
    const char *name, *source, *arguments, *message;
} LimitCase;

static const LimitCase limit_cases[] = {
    {"source-size",
     "#define A x x x x x x x x\n#define B A A A A A A A A\n#define C B B B B B B B B\n"
     "#define D C C C C C C C C\n#define E D D D D D D D D\n#define F E E E E E E E E\n"
     "#define G F F F F F F F F\n#define H G G G G G G G G\nH H H H\n",
     "analyze k.cl", "multiplies itself"},
    {"unrolled-size",
     "kernel void k(global int *a) {\n#pragma unroll\nfor (int i = 0; i < 50000000; i++) a[i] *= "
     "i; }",
     "analyze k.cl", "k.cl:3"},
    {"buffer-size", ONE, "sim k.cl --global 1 --arg a=buf:1000000000000", "too many"},
    {"work-items", ONE, "sim k.cl --global 4000000000,4000000000 --arg a=buf:1", "work-items"},
    {"nesting", ONE, "sim k.cl --arg a=buf:1 --global $(printf '(%.0s' {1..5000})1", "nest"},
    {"report-size", ONE, "estimate report_data.js", "limit"},
};

static void test_limit(const void *data)
{
    const LimitCase *limit_case = data;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", limit_case->source);
    g_autofree char *script =
        g_strdup_printf("truncate -s 2G report_data.js; " RESOURCE_LIMITS "; exec \"$0\" %s",
                        limit_case->arguments);
    g_autoptr(Run) run = run_script(scratch, script);
    run_expect_status(run, 1);
    expect_contains(run->err, limit_case->message);
}

static void expect_files(const Scratch *scratch, const char *names)
{
    g_autoptr(Run) listing = run_program(scratch, "env LC_ALL=C ls -A");
    g_assert_cmpstr(listing->out, ==, names);
}

/* A file size limit simulates a full disk. */
static void test_full_disk(void)
{
    static const char *const outputs[] = {"--dump a=out", "--html out", "--vcd out", "--trace out"};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        g_autoptr(Scratch) scratch = scratch_new();
        scratch_write_text(scratch, "k.cl", LONG_RUN);
        g_autoptr(Run) earlier = run_stallcast(
            scratch, "sim k.cl --arg a=buf:99999 --arg n=1 --no-ideal %s", outputs[i]);
        run_expect_status(earlier, 0);
        size_t old_bytes, kept_bytes;
        g_autofree char *old = scratch_read(scratch, "out", &old_bytes);
        g_autofree char *script = g_strdup_printf(
            "ulimit -f 16; exec \"$0\" sim k.cl --arg a=buf:99999 --arg n=2000 --no-ideal %s",
            outputs[i]);
        g_autoptr(Run) run = run_script(scratch, script);
        run_expect_status(run, 1);
        expect_contains(run->err, "cannot write out");
        g_assert_null(strstr(run->err, "would overwrite"));
        g_autofree char *kept = scratch_read(scratch, "out", &kept_bytes);
        expect_bytes(kept, kept_bytes, old, old_bytes);
        expect_files(scratch, "k.cl\nout\n");
    }
}

static void test_interrupt(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", LONG_RUN);
    g_autoptr(Run) run = run_script(
        scratch,
        "TMPDIR=$PWD timeout -s INT 1.5 \"$0\" sim k.cl --arg a=buf:8 --arg n=1000000000000 "
        "--dump a=out --vcd w.vcd --trace t.json --html p.html");
    run_expect_status(run, 124);
    expect_files(scratch, "k.cl\n");
}

static void test_unusual_paths_and_locales(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", ONE);
    g_autoptr(Run) clean = run_stallcast(
        scratch, "sim k.cl --global 64 --arg a=buf:64 --board de5net --clock-mhz 187.5 --json");
    scratch_write_text(scratch, "mes é/noyau é.cl", "\xef\xbb\xbf// é\r\n" ONE "\r\n");
    scratch_write_text(
        scratch, "mes é/carte é.ini",
        "\xef\xbb\xbf# é\r\n[board]\r\nformat = 1\r\nname = mine\r\nbase = de5net\r\n");
    scratch_write_text(
        scratch, "mes é/k.args",
        "\xef\xbb\xbf# é\r\n'noyau é.cl' --global 64\r\n--arg a=buf:64 --clock-mhz 187.5\r\n"
        "--board 'carte é.ini' --dump 'a=sortie é.npy'\r\n");
    static const char *const locales[] = {"C", "de_DE.UTF-8", "tr_TR.ISO-8859-9"};
    for (size_t i = 0; i < G_N_ELEMENTS(locales); i++) {
        g_autoptr(Run) run = run_program(scratch, "env LC_ALL=%s '%s' sim '@mes é/k.args' --json",
                                         locales[i], STALLCAST_PATH);
        run_expect_status(run, 0);
        g_assert_true(
            json_equal(json_get_path(run->json, "time_ms"), json_get_path(clean->json, "time_ms")));
        scratch_remove(scratch, "mes é/sortie é.npy");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(limit_cases); i++) {
        g_autofree char *name = g_strconcat("/limits/", limit_cases[i].name, NULL);
        g_test_add_data_func(name, &limit_cases[i], test_limit);
    }
    g_test_add_func("/robust/full-disk", test_full_disk);
    g_test_add_func("/robust/interrupt", test_interrupt);
    g_test_add_func("/robust/unusual-paths-and-locales", test_unusual_paths_and_locales);
    return g_test_run();
}
