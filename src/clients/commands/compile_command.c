/* `stallcast compile`: checks or links sources, and writes them as an .aocx container. */
#include <string.h>

#include "clients/commands/call.h"
#include "clients/commands/outputs.h"
#include "render/json_values.h"
#include "runtime/container/container.h"

typedef struct {
    const char *path, *extension;
    bool reports;
} CompileOptions;

static bool set_stage(CommandLine *line, const char *)
{
    ((CompileOptions *)line->target)->extension =
        g_str_equal(line->option_name, "-c") ? ".aoco" : ".aocr";
    return true;
}

static const OptionGroup compile_options = {
    .title = "Output",
    .options = (const Option[]){
        {"-o", "FILE", "the output (default: the source's name, in the working directory)",
         OPTION_PATH(CompileOptions, path)},
        {"-c", NULL, "write an .aoco, which keeps its own -D and -I options when it is linked",
         .set = set_stage},
        {"-rtl", NULL, "write an .aocr, which may be linked in the same way", .set = set_stage},
        {"-report", NULL, "also print the output of `analyze`",
         OPTION_FIELD(CompileOptions, reports)},
        {"--report", OPTION_FIELD(CompileOptions, reports)},
        {},
    }};

static bool is_compiled(const char *path)
{
    return g_regex_match_simple("\\.aoc[orx]$", path, G_REGEX_RAW, 0);
}

/* Like aoc, adds the extension if the path has none. */
static const char *get_output_path(Arena *arena, const CompileOptions *target, const char *source)
{
    g_autofree char *name = g_path_get_basename(target->path ? target->path : source);
    char *dot = strrchr(name, '.');
    if (target->path && (dot || g_file_test(target->path, G_FILE_TEST_EXISTS)) &&
        !g_file_test(target->path, G_FILE_TEST_IS_DIR))
        return target->path;
    if (dot)
        *dot = '\0';
    return arena_printf(arena, "%s%s", target->path ? target->path : name, target->extension);
}

static bool is_source(const Call *call, const BuildOptions *build, Argument argument)
{
    FOR_EACH (path, build->source_paths, build->source_count)
        if (g_str_equal(*path, argument_resolve_path(call->arena, argument, argument.text)))
            return true;
    return false;
}

/* Returns the command's own arguments, without its compiled inputs. */
static Container *collect_own_arguments(const Call *call, const BuildOptions *build)
{
    Container *container = container_new(call->arena);
    FOR_EACH (argument, call->arguments.items, call->arguments.count)
        if (!g_str_equal(argument->text, "--") &&
            !(is_compiled(argument->text) && is_source(call, build, *argument)))
            container_add_argument(container, *argument);
    return container;
}

static CommandLine *parse_container(const Call *call, const Container *container)
{
    return container_parse(container, &call->command->syntax,
                           ARENA_NEW(call->arena, CompileOptions), call->diags);
}

/* Reads the files of the command's own sources, of which a compiled input may hold other versions.
 * The board and the aoc version may be those of an input. */
static bool read_own_files(const Call *call, Container *own, const Container *inputs)
{
    Container *trial = container_new(call->arena);
    container_merge(trial, inputs);
    container_link(trial, own);
    const CommandLine *linked = parse_container(call, trial);
    CommandLine *line = linked ? parse_container(call, own) : NULL;
    if (!line)
        return false;
    line->request.board = linked->request.board;
    line->request.build.aoc_version = linked->request.build.aoc_version;
    bool is_complete = false;
    return container_check_object(own, &line->request, &is_complete, call->diags);
}

/* Each compiled input becomes an object of the result, with its own options and files. */
static Container *build_container(const Call *call, const BuildOptions *build)
{
    size_t input_count = 0;
    Container *own = collect_own_arguments(call, build);
    Container *container = container_new(call->arena);
    FOR_EACH (path, build->source_paths, build->source_count) {
        if (!is_compiled(*path))
            continue;
        g_autoptr(GBytes) bytes = file_read(*path, call->diags);
        const Container *input =
            bytes ? container_load(call->arena, *path, bytes, call->diags) : NULL;
        if (!input)
            return NULL;
        container_link(container, input);
        input_count++;
    }
    if (input_count == 0)
        return own;
    if (input_count < build->source_count && !read_own_files(call, own, container))
        return NULL;
    if (input_count == build->source_count && build->define_count > 0)
        diag_warn(call->diags, NO_LOCATION,
                  "-D%s has no effect on compiled inputs; give it where the source is compiled",
                  build->defines[0]);
    container_link(container, own);
    return container;
}

static bool write_container(const Container *container, const char *path, Diagnostics *diags)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_mkdir_with_parents(directory, 0777); /* output_write reports a failure. */
    g_autoptr(GBytes) bytes = container_serialize(container);
    return output_write(path, OUTPUT_PROGRAM, g_bytes_get_data(bytes, NULL),
                        g_bytes_get_size(bytes), diags);
}

static char *describe_program(const Call *call, const Built *built, const CompileOptions *target,
                              const char *path)
{
    Report report = {.design = built->design,
                     .board = built->board,
                     .clock_mhz = built->clock_mhz,
                     .clock_from_user = built->clock_from_user,
                     .diags = call->diags};
    if (call->json)
        return render_report_json(&report);
    g_autofree char *analysis =
        target->reports ? render_design_text(&report, call->colour) : g_strdup("");
    return g_strdup_printf("%s%sWrote %s for a simulated %s at %g MHz%s.\n"
                           "Start your host with `stallcast run -- HOST`.\n",
                           analysis, *analysis ? "\n" : "", path, built->board->name,
                           built->clock_mhz, built->clock_from_user ? "" : " (predicted)");
}

/* `container` must contain every source and header. */
static bool check_inputs_are_kept(const Call *call, const CommandLine *user_line,
                                  const Container *container, const char *board, const char *path)
{
    const BuildOptions *build = &user_line->request.build;
    for (guint i = 0; i < container->files->len; i++)
        if (!outputs_check_overwrite(path, &g_array_index(container->files, InMemoryFile, i).path,
                                     1, call->diags))
            return false;
    return outputs_check_overwrite(path, call->arguments.files, SIZE_MAX, call->diags) &&
           outputs_check_overwrite(path, build->source_paths, build->source_count, call->diags) &&
           outputs_check_overwrite(path, &board, 1, call->diags);
}

static char *describe_object(const Call *call, const char *path)
{
    if (!call->json)
        return g_strdup_printf("Wrote %s, an object to be linked with others.\n", path);
    json_t *root = make_root();
    set_text(root, "status", "ok");
    add_array(root, "kernels");
    add_diagnostics(root, call->diags);
    return finish_root(root);
}

static ExitStatus run_compile(Call *call)
{
    CompileOptions target = {.extension = ".aocx"};
    const CommandLine *user_line = call_parse(call, &target);
    if (!user_line)
        return EXIT_USAGE;
    const BuildOptions *build = &user_line->request.build;
    const char *path = get_output_path(call->arena, &target, build->source_paths[0]);
    Container *container = build_container(call, build);
    CommandLine *line = container ? parse_container(call, container) : NULL;
    bool is_complete = true;
    if (!line || (g_str_equal(target.extension, ".aoco") &&
                  !container_check_object(container, &line->request, &is_complete, call->diags)))
        return EXIT_BAD_INPUT;
    container_provide_files(container, &line->request.build);
    line->request.build.dump_output = call->dumps;
    g_autoptr(Simulation) simulation =
        is_complete ? simulation_new(&line->request, call->diags) : NULL;
    const Built *built = simulation ? simulation_get_built(simulation) : NULL;
    if ((is_complete && (!built || !container_read_files(container, built->files, call->diags))) ||
        !check_inputs_are_kept(call, user_line, container, line->request.board, path) ||
        !write_container(container, path, call->diags))
        return EXIT_BAD_INPUT;
    call->output =
        built ? describe_program(call, built, &target, path) : describe_object(call, path);
    return EXIT_DONE;
}

const Command compile_command = {
    .name = "compile",
    .operands = "K.cl -o K.aocx",
    .summary = "A program for your own host to load",
    .description =
        "Usage: stallcast compile K.cl [-o K.aocx] [OPTIONS]\n"
        "\n"
        "Writes a program that your host loads with clCreateProgramWithBinary, under\n"
        "`stallcast run`. It contains the sources and the build options, so compile again\n"
        "when they change.\n",
    .syntax = {.groups = {&build_options, &compile_options}, .shared = SHARED_ALL},
    .epilogue = "Example:\n"
                "  stallcast compile examples/vector_add.cl -board=p385a -o vector_add.aocx\n",
    .run = run_compile,
};
