/* `compile` and `run`. With the arguments `host FILE` or `exit-early`, this program is the host. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "system/host/host.h"

#define FORMAT_1 PROJECT_ROOT "/tests/system/host/format1"
#define BUILD "-board=p385a -no-interleaving=default --clock-mhz 250"

constexpr int COUNT = 65536;
constexpr int HOST_STATUS = 7;

static char *self;

static int act_as_host(const char *binary_path)
{
    g_autoptr(Host) host = host_new(binary_path);
    g_assert_no_errno(chdir("/")); /* The recorded source path must stay valid. */
    cl_mem in = host_create_buffer(host, COUNT, CL_CHANNEL_1_INTELFPGA);
    cl_mem out = host_create_buffer(host, COUNT, CL_MEM_BANK_2_ALTERA);
    cl_event event = NULL;
    CHECK(clEnqueueNDRangeKernel(host->queue, host_create_kernel(host, "scale", in, out, 3), 1,
                                 NULL, &(size_t){COUNT}, &(size_t){64}, 0, NULL, &event));
    cl_int last = host_read_element(host, out, COUNT - 1);
    printf("%d %u\n", last,
           (unsigned)(get_event_time(event, CL_PROFILING_COMMAND_END) -
                      get_event_time(event, CL_PROFILING_COMMAND_START)));
    CHECK(clReleaseEvent(event));
    return HOST_STATUS;
}

static int exit_without_handlers(void)
{
    host_new(NULL);
    _exit(0);
}

static Run *run_host(const Scratch *scratch, const char *options, const char *binary)
{
    Run *run = run_stallcast(scratch, "run %s -- '%s' host '%s'", options, self, binary);
    run_expect_status(run, HOST_STATUS);
    g_assert_cmpint(strtol(run->out, NULL, 10), ==, 3L * (COUNT - 1));
    return run;
}

static void test_same_as_sim(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) compiled = run_stallcast(scratch, "compile '" KERNELS "' -o k.aocx " BUILD);
    run_expect_status(compiled, 0);
    g_autoptr(Run) run =
        run_host(scratch, "--result r.json --record saved --html r.html", "k.aocx");
    expect_contains(run->err, "scale");
    expect_contains(run->err, "is not simulated");
    g_assert_null(strstr(run->err, "without calling exit"));
    g_autofree char *html = scratch_read(scratch, "r.html", NULL);
    expect_contains(html, "\"scale\"");

    g_autoptr(Run) sim = run_stallcast(
        scratch,
        "sim '" KERNELS "' " BUILD " --kernel scale --global %d --local 64 --arg in=buf:%d:iota "
        "--arg out=buf:%d --arg gain=3 --bank in=1 --bank out=2 --advice none --json",
        COUNT, COUNT, COUNT);
    g_autofree char *text = scratch_read(scratch, "r.json", NULL);
    json_t *result = json_loads(text, 0, NULL);
    double cycles = json_get_number(sim->json, "kernels.0.cycles");
    g_assert_cmpfloat(json_get_number(result, "kernels.0.cycles"), ==, cycles);
    g_assert_cmpfloat(json_get_number(result, "ideal_memory_cycles"), ==,
                      json_get_number(sim->json, "ideal_memory_cycles"));
    g_assert_cmpfloat(json_get_number(result, "host.transfer_ms"), >, 0);
    json_decref(result);
    double ns = 4 * cycles + 1e6 * json_get_number(sim->json, "launch_overhead_ms");
    g_assert_cmpfloat_with_epsilon(g_ascii_strtod(strchr(run->out, ' '), NULL), ns, 8);

    g_autoptr(Run) replay = run_stallcast(scratch, "sim @saved/0001-scale.args --no-ideal --json");
    g_assert_cmpfloat(json_get_number(replay->json, "kernels.0.cycles"), ==, cycles);
}

static void test_host_skips_exit_handlers(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = run_stallcast(scratch, "run --result r.json -- '%s' exit-early", self);
    expect_contains(run->err, "without calling exit");
    g_autofree char *result = scratch_read(scratch, "r.json", NULL);
    expect_contains(result, "without calling exit");
}

static void test_result_keeps_inputs(void)
{
    static const char *const names[] = {"k.aocx", "k.cl", "data"};
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        scratch_write_text(scratch, names[i], "mine");
        g_autoptr(Run) run = run_stallcast(scratch, "run --result %s -- cat data", names[i]);
        run_expect_status(run, 1);
        expect_contains(run->err, "would overwrite");
    }
}

static void test_outputs_keep_foreign_files(void)
{
    static const char *const options[] = {"--result host.c", "--html host.c", "--io-out o=host.c",
                                          "--record host.c", "--result r --io-out o=r"};
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "host.c", "int main(void) { return 0; }\n");
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autoptr(Run) run = run_stallcast(scratch, "run %s -- echo started", options[i]);
        run_expect_status(run, 1);
        g_assert_cmpstr(run->out, ==, "");
        g_autofree char *source = scratch_read(scratch, "host.c", NULL);
        expect_contains(source, "int main");
    }
    for (int i = 0; i < 2; i++) {
        g_autoptr(Run) run = run_stallcast(scratch, "run --result r.json --html r.html -- true");
        run_expect_status(run, 0);
    }
}

/* The first release wrote this file and those in format1/. Their sources are not on disk. */
static void test_stored_program(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    run_free(run_host(scratch, "", PROJECT_ROOT "/tests/system/host/version1.aocx"));
}

/* Both programs were built with -D, -I, -board=p385a and --clock-mhz 250. */
static void test_stored_options(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) linked = run_host(scratch, "", FORMAT_1 "/linked.aocx");
    expect_contains(linked->err, "p385a at 250 MHz");
    g_autoptr(Run) run = run_host(scratch, "--record saved", FORMAT_1 "/options.aocx");
    expect_contains(run->err, "p385a at 250 MHz");
    g_autoptr(Run) recorded = run_program(scratch, "sh -c 'cat saved/build-*.args'");
    expect_contains(recorded->out, "\n-no-interleaving=default\n-fp-relaxed\n");
    g_autoptr(Run) replay = run_stallcast(scratch, "analyze @saved/0001-scale.args --json");
    run_expect_status(replay, 0);
    g_assert_cmpfloat(json_get_number(replay->json, "clock_mhz"), ==, 250);
}

static void test_stored_object(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) linked = run_stallcast(scratch, "compile '" FORMAT_1 "/scale.aoco' -o k.aocx");
    run_expect_status(linked, 0);
    run_free(run_host(scratch, "", "k.aocx"));
}

static void test_stored_recording(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) run = run_stallcast(
        scratch, "sim '@" FORMAT_1 "/recording/0001-collect.args' --advice none --no-ideal --json");
    run_expect_status(run, 0);
    g_assert_cmpstr(json_get_text(run->json, "board"), ==, "p385a");
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "kernels")), ==, 3);
}

/* Only the flags that affect the design are taken from the command line in a vendor's .aocx. */
static void test_vendor_program(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl",
                       "#warning not an error\n"
                       "kernel void scale(global const int *in, global int *out, int gain)\n"
                       "{ out[get_global_id(0)] = A * B * gain * in[get_global_id(0)]; }\n");
    scratch_write_text(scratch, "board", "p385a");
    scratch_write_text(scratch, "environment",
                       "INPUT_ARGS=k.cl -DA=-1 -D B=-1 -unknown-flag -Werror -board=other -o x\n");
    g_autoptr(Run) packed = run_program(
        scratch, "objcopy -I binary -O elf64-little --rename-section .data=.acl.source "
                 "--add-section .acl.board=board --add-section .acl.compilation_env=environment "
                 "k.cl k.aocx");
    run_expect_status(packed, 0);
    g_autoptr(Run) run = run_host(scratch, "", "k.aocx");
    expect_contains(run->err, "p385a at");
}

/* `compile` stores the version, and `run` overrides it. The kernel is correct only if INTELFPGA_CL
 * equals EXPECTED. */
static void test_aoc_version(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl",
                       "kernel void scale(global const int *in, global int *out, int gain)\n"
                       "{ out[get_global_id(0)] = INTELFPGA_CL == EXPECTED ? gain * "
                       "in[get_global_id(0)] : 0; }\n");
    g_autoptr(Run) compiled =
        run_stallcast(scratch, "compile k.cl --aoc-version 18.1 -DEXPECTED=181");
    run_expect_status(compiled, 0);
    run_free(run_host(scratch, "", "k.aocx"));
    run_free(run_host(scratch, "--aoc-version 20.4 -DEXPECTED=204 --record saved", "k.aocx"));
    g_autoptr(Run) replay = run_stallcast(scratch, "analyze @saved/0001-scale.args --json");
    g_assert_cmpstr(json_get_text(replay->json, "aoc_version"), ==, "20.4");
    g_autoptr(Run) tool = run_stallcast(scratch, "run --aoc-version 20.4 -- aoc -version");
    expect_contains(tool->out, "Version 20.4.0 Build");
}

/* A path in an @FILE is relative to that file, and reaches the driver as an absolute path. */
static void test_forwarded_options(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "config/run.args", "-I include --io-in adc=in.bin -D 'A=1 + 2'");
    g_autoptr(Run) run = run_stallcast(
        scratch, "run @config/run.args --html r.html --patience 2 -- printenv STALLCAST_OPTIONS");
    run_expect_status(run, 0);
    g_auto(GStrv) arguments = NULL;
    g_assert_true(g_shell_parse_argv(run->out, NULL, &arguments, NULL));
    g_assert_true(g_pattern_match_simple("-I=/*/config/include", arguments[0]));
    g_assert_true(g_pattern_match_simple("--io-in=adc=/*/config/in.bin", arguments[1]));
    g_assert_cmpstr(arguments[2], ==, "-D=A=1 + 2");
    g_assert_cmpstr(arguments[3], ==, "--patience=2");
}

static void test_makefile(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(
        scratch, "Makefile",
        "all:\n"
        "\taoc -march=emulator -board=de5net_a7 '" KERNELS "' -o bin/k.aocx\n"
        "\t$(CC) host.c -o host $(shell aocl compile-config) $(shell aocl link-config)\n"
        "\taocl diagnose\n\taocl version\n\t./host\n");
    scratch_write_text(scratch, "host.c",
                       "#include <CL/opencl.h>\n"
                       "int main(void) { return CL_CHANNEL_2_INTELFPGA != 2 << 16; }\n");
    g_autoptr(Run) run = run_stallcast(scratch, "run -- make");
    run_expect_status(run, 0);
    expect_contains(run->out, "DIAGNOSTIC_PASSED");
    run_free(run_host(scratch, "", "bin/k.aocx"));
}

static void test_vendor_tools_take_precedence(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "aoc", "#!/bin/sh\necho the real one\n");
    g_autoptr(Run) run =
        run_program(scratch, "sh -c 'chmod +x aoc && PATH=$PATH:$PWD \"$0\" run -- sh -c aoc' '%s'",
                    STALLCAST_PATH);
    g_assert_cmpstr(run->out, ==, "the real one\n");
}

int main(int argc, char **argv)
{
    if (argc == 3 && g_str_equal(argv[1], "host"))
        return act_as_host(argv[2]);
    if (argc == 2 && g_str_equal(argv[1], "exit-early"))
        return exit_without_handlers();
    g_test_init(&argc, &argv, NULL);
    self = g_canonicalize_filename(argv[0], NULL);
    g_test_add_func("/run/same-as-sim", test_same_as_sim);
    g_test_add_func("/run/host-skips-exit-handlers", test_host_skips_exit_handlers);
    g_test_add_func("/run/result-keeps-inputs", test_result_keeps_inputs);
    g_test_add_func("/run/outputs-keep-foreign-files", test_outputs_keep_foreign_files);
    g_test_add_func("/run/stored-program", test_stored_program);
    g_test_add_func("/run/stored-options", test_stored_options);
    g_test_add_func("/run/stored-object", test_stored_object);
    g_test_add_func("/run/stored-recording", test_stored_recording);
    g_test_add_func("/run/vendor-program", test_vendor_program);
    g_test_add_func("/run/aoc-version", test_aoc_version);
    g_test_add_func("/run/forwarded-options", test_forwarded_options);
    g_test_add_func("/run/makefile", test_makefile);
    g_test_add_func("/run/vendor-tools-take-precedence", test_vendor_tools_take_precedence);
    return g_test_run();
}
