/* Parsing and forwarding follow from the declaration of an option. */
#include "runtime/options/parser.h"
#include "support/run.h"

typedef struct {
    bool is_enabled;
    uint32_t count;
    const char *path;
} Target;

static const OptionGroup own_options = {
    .options = (const Option[]){
        {"--enable", OPTION_FIELD(Target, is_enabled)},
        {"--count", "N", OPTION_FIELD(Target, count), .min = 2, .max = 8},
        {"-o", "FILE", OPTION_PATH(Target, path)},
        {.name = "--global"},
        {},
    }};

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    Target target;
} Fixture;

static void set_up(Fixture *fixture, const void *)
{
    *fixture = (Fixture){.arena = arena_new(), .diags = diag_new()};
}

static void tear_down(Fixture *fixture, const void *)
{
    arena_free(fixture->arena);
    diag_free(fixture->diags);
}

/* Parses `text` as if it were the contents of /project/run.args. */
static CommandLine *parse_text(Fixture *fixture, SharedOptions shared, const char *text)
{
    char **argv =
        arena_adopt(fixture->arena, g_strsplit(text, " ", -1), (GDestroyNotify)g_strfreev);
    size_t count = g_strv_length(argv);
    Argument *arguments = ARENA_ARRAY(fixture->arena, Argument, count);
    for (size_t i = 0; i < count; i++)
        arguments[i] = (Argument){argv[i], LINE_LOCATION("/project/run.args", 1)};
    Syntax syntax = {.groups = {&own_options}, .shared = shared};
    return command_line_parse(fixture->arena, arguments, count, &syntax, &fixture->target,
                              fixture->diags);
}

static void expect_error(Fixture *fixture, SharedOptions shared, const char *text, const char *part)
{
    g_assert_null(parse_text(fixture, shared, text));
    expect_contains(diag_get_item(fixture->diags, diag_count(fixture->diags) - 1)->text, part);
}

static void test_fields_are_set(Fixture *fixture, const void *)
{
    const CommandLine *line =
        parse_text(fixture, SHARED_NONE, "--count=8 in -o out --enable --global N");
    g_assert_true(fixture->target.is_enabled);
    g_assert_cmpuint(fixture->target.count, ==, 8);
    g_assert_cmpstr(fixture->target.path, ==, "/project/out");
    g_assert_cmpstr(line->operands[0], ==, "/project/in");
    g_assert_cmpstr(line->request.workload.launches[0].global, ==, "N");
    expect_error(fixture, SHARED_NONE, "--count 9", "--count takes a number from 2 to 8");
    expect_error(fixture, SHARED_NONE, "--enable=1", "--enable takes no value");
}

static void test_syntax_selects_shared_options(Fixture *fixture, const void *)
{
    expect_error(fixture, SHARED_NONE, "--stepper", "--stepper is not an option of this command");
    g_assert_true(
        parse_text(fixture, SHARED_DRIVER, "--stepper")->request.run.use_reference_engine);
    expect_error(fixture, SHARED_DRIVER, "--sample", "--sample is not an option of this command");
    g_assert_true(parse_text(fixture, SHARED_ALL, "k.cl --sample")->request.run.sample);
}

static void test_formatted_arguments_have_absolute_paths(Fixture *fixture, const void *)
{
    static const char *const expected[] = {"/root/project/k.cl",
                                           "-D=N=4",
                                           "-I=/root/project/include",
                                           "--io-in=a=/root/data",
                                           "--io-in=b=buf:4",
                                           "--arg=x=file:/root/project/x",
                                           "--board=p520",
                                           "--board=/root/project/my.ini",
                                           "-fpc"};
    const CommandLine *line = parse_text(
        fixture, SHARED_ALL,
        "k.cl -DN=4 -I include --io-in a=../data --io-in b=buf:4 --arg x=file:x -board=p520 "
        "--board my.ini --fpc");
    g_assert_cmpuint(line->parsed_count, ==, G_N_ELEMENTS(expected));
    for (size_t i = 0; i < line->parsed_count; i++)
        g_assert_cmpstr(parsed_argument_format(fixture->arena, line->parsed[i], "/root"), ==,
                        expected[i]);
    g_assert_cmpstr(parse_text(fixture, SHARED_DRIVER, "-D=N=4")->request.build.defines[0], ==,
                    "N=4");
}

static void test_shared_names_are_unique(void)
{
    for (const OptionGroup *const *group = shared_groups; *group; group++)
        for (const Option *option = (*group)->options; option->name; option++) {
            const char *value;
            g_assert_true(option_find_shared(option->name, &value) == option);
            g_assert_nonnull(option->set);
        }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/options/fields-are-set", Fixture, NULL, set_up, test_fields_are_set, tear_down);
    g_test_add("/options/syntax-selects-shared-options", Fixture, NULL, set_up,
               test_syntax_selects_shared_options, tear_down);
    g_test_add("/options/formatted-arguments-have-absolute-paths", Fixture, NULL, set_up,
               test_formatted_arguments_have_absolute_paths, tear_down);
    g_test_add_func("/options/shared-names-are-unique", test_shared_names_are_unique);
    return g_test_run();
}
