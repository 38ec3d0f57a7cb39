/* The command line itself: its syntax, @FILEs, help, exit statuses and the safety of files. */
#include <fcntl.h>
#include <gio/gio.h>
#include <string.h>
#include <unistd.h>

#include "support/run.h"

static const char kernel[] = "kernel void k(global int *out) { out[0] = VALUE; }\n";

static Scratch *make_kernel_directory(void)
{
    Scratch *scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", kernel);
    return scratch;
}

static void expect_refusal(const Scratch *scratch, const char *arguments, int status,
                           const char *part)
{
    g_autoptr(Run) run = run_stallcast(scratch, "--json %s", arguments);
    run_expect_status(run, status);
    g_assert_cmpfloat(json_get_number(run->json, "schema"), ==, 1);
    expect_contains(json_get_text(run->json, "errors.0"), part);
    expect_contains(run->err, "error: ");
}

static void test_wrong_usage(void)
{
    static const char *const cases[][2] = {
        {"", "name a command"},
        {"analyse k.cl", "did you mean analyze?"},
        {"simulate k.cl", "did you mean sim?"},
        {"k.cl", "the commands are"},
        {"sim", "name a kernel source file"},
        {"sim k.cl --html", "--html needs a value"},
        {"sim k.cl --gloabl 4", "did you mean --global?"},
        {"sim k.cl -local 4", "did you mean --local?"},
        {"sim k.cl -fpc=maybe", "takes true, false or no value"},
        {"sim k.cl -fp-relaxedd", "did you mean -fp-relaxed?"},
        {"sim k.cl -output", "-output is not an option"},
        {"sim k.cl --global", "--global needs a value"},
        {"sim k.cl --kernel --global 4", "--kernel needs a value"},
        {"sim k.cl --stepper=1", "takes no value"},
        {"sim k.cl --arg out", "NAME=VALUE"},
        {"sim k.cl --clock-mhz 266,67", "takes a number"},
        {"sim k.cl --clock-mhz nan", "takes a number"},
        {"sim k.cl --max-cycles 1.5", "takes an integer"},
        {"sim k.cl --io-rate x=5m", "156.25M"},
        {"sim k.cl -clock=fast", "300MHz"},
        {"sim k.cl --then", "followed by the --kernel"},
        {"diff a b --board p520", "not an option of this command"},
        {"boards a10gx p520", "only one"},
    };
    g_autoptr(Scratch) scratch = make_kernel_directory();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_refusal(scratch, cases[i][0], 2, cases[i][1]);
}

/* Each example is run, in a directory with a link to examples/. */
static void test_help_has_a_working_example(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *examples = g_build_filename(scratch, "examples", NULL);
    g_assert_no_errno(symlink(PROJECT_ROOT "/examples", examples));
    static const char *const commands[] = {"", "sim", "analyze", "boards"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(Run) help = run_stallcast(scratch, "%s --help", commands[i]);
        run_expect_status(help, 0);
        expect_max_100_columns(help->out);
        g_auto(GStrv) parts = g_strsplit(help->out, "Example:\n  stallcast ", -1);
        g_assert_cmpuint(g_strv_length(parts), ==, 2);
        g_autoptr(Run) example = run_stallcast(scratch, "%s", parts[1]);
        run_expect_status(example, 0);
    }
    g_autoptr(Run) version = run_stallcast(scratch, "--version");
    g_assert_true(g_regex_match_simple("^stallcast \\d+\\.\\d+\\.\\d+$", version->out, 0, 0));
}

static void test_build_lines_can_be_pasted(void)
{
    static const char *const lines[] = {
        "aoc -v -g -report -board=p385a_sch_ax115 -no-interleaving=default -fp-relaxed -fpc "
        "-seed=3 -DVALUE=1 -I. -l crc.aoclib -L lib k.cl -o k.aocx -global-ring",
        "--report --board p385a --no-interleaving default --fp-relaxed --fmax 300 -D VALUE=1 "
        "-I . -lcrc.aoclib -Llib --profile k.cl -c --global-ring",
        "-rtl -march=emulator -clock=400MHz -ffp-reassociate -ffp-contract=fast -DVALUE "
        "-cl-fast-relaxed-math --board=p385a -profile=all -no-interleaving k.cl",
        "-v --board p385a -fp-relaxed=true -fpc=false -DVALUE --sw-dimm-partition -global-ring "
        "k.cl",
    };
    g_autoptr(Scratch) scratch = make_kernel_directory();
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autoptr(Run) run = run_stallcast(scratch, "analyze %s --json", lines[i]);
        run_expect_status(run, 0);
        g_assert_cmpstr(json_get_text(run->json, "board"), ==, "p385a");
        g_assert_cmpstr(json_get_text(run->json, "clock_source"), ==, "model");
        g_assert_true(json_is_false(json_get_path(run->json, "interleaved")));
        expect_contains(json_get_text(run->json, "notes.0"), "has no effect");
        expect_contains(json_get_text(run->json, "warnings.0"), "not modelled");
        g_assert_null(scratch_read(scratch, "k.aocx", NULL));
    }
}

static void test_dumps_go_to_standard_error(void)
{
    g_autoptr(Scratch) scratch = make_kernel_directory();
    g_autoptr(Run) plain = run_stallcast(scratch, "analyze k.cl -DVALUE=12345 --json");
    g_autoptr(Run) dumped =
        run_stallcast(scratch, "analyze k.cl -DVALUE=12345 --json --dump-ir optimize");
    run_expect_status(dumped, 0);
    expect_contains(dumped->err, "store i32 12345");
    g_assert_null(strstr(plain->err, "12345"));
    g_assert_cmpstr(dumped->out, ==, plain->out);
    expect_refusal(scratch, "analyze k.cl -DVALUE=1 --dump-ir nowhere", 1, "nowhere");
}

static void expect_value(const Scratch *scratch, const char *name, int32_t expected)
{
    size_t bytes = 0;
    g_autofree void *value = scratch_read(scratch, name, &bytes);
    expect_bytes(value, bytes, &expected, sizeof expected);
}

static void test_option_files(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "a b/k.cl",
                       "#include <extra.h>\nkernel void k(global int *out)\n"
                       "{ out[0] += VALUE + EXTRA; }\n");
    scratch_write_text(scratch, "a b/in/inc/extra.h", "#define EXTRA 100\n");
    scratch_write(scratch, "a b/in/start", &(int32_t){1000}, sizeof(int32_t));
    scratch_write_text(scratch, "a b/in/more.args", "-I inc --arg out=file:start\t# it's 1000");
    scratch_write_text(scratch, "a b/run.args",
                       "\ufeff# A comment\r\nk.cl \\\r\n  '-DVALUE=(2 * 3)' @in/more.args\r\n\r\n"
                       "--dump \"out=the #1\"\r\n");
    g_autoptr(Run) run = run_stallcast(scratch, "sim '@a b/run.args'");
    run_expect_status(run, 0);
    expect_value(scratch, "a b/the #1", 1106);

    g_autoptr(Run) overridden =
        run_stallcast(scratch, "sim 'a b/k.cl' '@a b/run.args' -DVALUE=7 --dump out=here");
    run_expect_status(overridden, 0);
    expect_value(scratch, "here", 1107);
}

static void test_bad_option_files(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "a", "@b");
    scratch_write_text(scratch, "b", "\n@./a");
    scratch_write_text(scratch, "open", "k.cl\n\n--arg 'n=1\n");
    scratch_write_text(scratch, "typo", "k.cl # one\n--golbal 4\n");
    scratch_write(scratch, "wide", "\xff\xfe\r\0\n\0'\0", 8);
    scratch_write(scratch, "binary", "k\0", 2);
    expect_refusal(scratch, "sim @a", 1, "b:2: ./a includes itself");
    expect_refusal(scratch, "sim @open", 1, "open:3: a quote");
    expect_refusal(scratch, "sim @typo", 2, "typo:2: --golbal");
    expect_refusal(scratch, "sim @wide", 1, "wide:2: a quote"); /* UTF-16 is decoded. */
    expect_refusal(scratch, "sim @binary", 1, "binary file");
    expect_refusal(scratch, "sim @none", 1, "cannot read none");
}

static void test_outputs_never_replace_inputs(void)
{
    static const char *const cases[][2] = {
        {"--dump out=./k.cl", "overwrite the input k.cl"},
        {"--dump out=link", "overwrite the input k.cl"},
        {"--dump out=run.args", "overwrite the input run.args"},
        {"--dump out=value.h", "overwrite the input value.h"},
        {"--arg out=file:data --dump out=data", "overwrite the input data"},
        {"--io-in a=data --io-out b=data", "overwrite the input data"},
        {"--dump out=new --io-out b=./new", "two outputs"},
        {"--dump out=no/such", "the directory no"},
        {"--dump out=.", "it is a directory"},
    };
    g_autoptr(Scratch) scratch = make_kernel_directory();
    scratch_write_text(scratch, "data", "1234");
    scratch_write_text(scratch, "value.h", "#define VALUE 1\n");
    scratch_write_text(scratch, "first.cl", "#include \"value.h\"\n");
    scratch_write_text(scratch, "run.args", "first.cl k.cl --arg out=buf:1");
    g_autofree char *link_path = g_build_filename(scratch, "link", NULL);
    g_assert_no_errno(symlink("k.cl", link_path));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *arguments = g_strconcat("sim @run.args ", cases[i][0], NULL);
        expect_refusal(scratch, arguments, 1, cases[i][1]);
    }
    g_autofree char *source = scratch_read(scratch, "k.cl", NULL);
    g_assert_cmpstr(source, ==, kernel);
}

static void expect_failure_to_write(int descriptor, const char *cause)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_subprocess_launcher_take_stdout_fd(launcher, descriptor);
    g_autoptr(GSubprocess) child =
        g_subprocess_launcher_spawn(launcher, NULL, STALLCAST_PATH, "boards", NULL);
    g_autofree char *err = NULL;
    g_assert_true(g_subprocess_communicate_utf8(child, NULL, NULL, NULL, &err, NULL));
    g_assert_cmpint(g_subprocess_get_exit_status(child), ==, 1);
    expect_contains(err, cause);
}

static void test_lost_output_is_an_error(void)
{
    int ends[2];
    g_assert_no_errno(pipe(ends));
    close(ends[0]);
    expect_failure_to_write(ends[1], "Broken pipe");
    expect_failure_to_write(open("/dev/full", O_WRONLY), "No space left");
}

static void test_boards(void)
{
    g_autoptr(Run) list = run_stallcast(NULL, "boards");
    g_autoptr(Run) json = run_stallcast(NULL, "boards --json");
    expect_max_100_columns(list->out);
    json_t *boards = json_get_path(json->json, "boards");
    g_assert_cmpuint(json_array_size(boards), >=, 11);
    for (size_t i = 0; i < json_array_size(boards); i++) {
        const char *name = json_get_text(json_array_get(boards, i), "name");
        expect_contains(list->out, name);
        g_autoptr(Run) one = run_stallcast(NULL, "boards %s", name);
        run_expect_status(one, 0);
        expect_max_100_columns(one->out);
    }
    /* Four banks of DDR4-2400, each of 8 bytes. */
    g_autoptr(Run) p520 = run_stallcast(NULL, "boards p520_max_sg280l --json");
    g_assert_cmpstr(json_get_text(p520->json, "name"), ==, "p520");
    g_assert_cmpfloat(json_get_number(p520->json, "memories.0.peak_mb_per_s"), ==, 4 * 2400 * 8);
    g_assert_cmpfloat(json_get_number(p520->json, "io_channels.0.width_bits"), ==, 256);
    expect_refusal(NULL, "boards p521", 1, "p520");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/usage/wrong-usage", test_wrong_usage);
    g_test_add_func("/usage/bad-option-files", test_bad_option_files);
    g_test_add_func("/usage/lost-output-is-an-error", test_lost_output_is_an_error);
    g_test_add_func("/usage/dumps-go-to-standard-error", test_dumps_go_to_standard_error);
    g_test_add_func("/usage/boards", test_boards);
    g_test_add_func("/usage/build-lines-can-be-pasted", test_build_lines_can_be_pasted);
    g_test_add_func("/usage/outputs-never-replace-inputs", test_outputs_never_replace_inputs);
    g_test_add_func("/usage/option-files", test_option_files);
    g_test_add_func("/usage/help-has-a-working-example", test_help_has_a_working_example);
    return g_test_run();
}
