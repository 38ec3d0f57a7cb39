/* The flags of aoc, after the Intel FPGA SDK for OpenCL Programming Guide and published build
 * lines, so that such a line can be pasted. */
#include <string.h>

#include "runtime/options/shared_options.h"

/* The last definition wins, so that a command line can override an @FILE. */
static bool add_define(CommandLine *line, const char *value)
{
    BuildOptions *build = &line->request.build;
    size_t length = strcspn(value, "=(");
    if (!g_ascii_isalpha(value[0]) && value[0] != '_')
        return option_fail(line, "takes NAME or NAME=VALUE, not '%s'", value);
    for (size_t i = 0; i < build->define_count; i++)
        if (strcspn(build->defines[i], "=(") == length &&
            strncmp(build->defines[i], value, length) == 0) {
            ((const char **)build->defines)[i] = value;
            return true;
        }
    option_append_text(line->arena, &build->defines, &build->define_count, value);
    return true;
}

static bool add_include_dir(CommandLine *line, const char *value)
{
    BuildOptions *build = &line->request.build;
    option_append_text(line->arena, &build->include_dirs, &build->include_dir_count,
                       option_resolve_path(line, value));
    return true;
}

static bool set_no_interleaving(CommandLine *line, const char *value)
{
    BuildOptions *build = &line->request.build;
    if (value && g_ascii_strcasecmp(value, "default") != 0)
        option_append_text(line->arena, &build->no_interleaving_memories,
                           &build->no_interleaving_memory_count, value);
    else
        build->no_interleaving = true;
    return true;
}

/* Old releases wrote -fp-relaxed=true. */
static bool set_switch(CommandLine *line, const char *value)
{
    bool *is_on = line->field;
    *is_on = !value || g_ascii_strcasecmp(value, "true") == 0;
    return *is_on || g_ascii_strcasecmp(value, "false") == 0 ||
           option_fail(line, "takes true, false or no value, not '%s'", value);
}

static bool set_contract(CommandLine *line, const char *value)
{
    if (value && !g_strv_contains((const char *const[]){"fast", "on", "off", NULL}, value))
        return option_fail(line, "takes fast, on or off, not '%s'", value);
    line->request.build.fp_contract = !value || g_str_equal(value, "fast");
    return true;
}

static bool set_const_cache(CommandLine *line, const char *value)
{
    uint64_t bytes;
    if (!g_ascii_string_to_unsigned(value, 10, 1, UINT64_C(1) << 30, &bytes, NULL))
        return option_fail(line, "takes a number of bytes, such as 32768, not '%s'", value);
    line->request.build.const_cache_bytes = (uint32_t)bytes;
    return true;
}

/* Parses a frequency or a period. Returns 0 if `text` is neither. */
static double parse_mhz(const char *text)
{
    static const struct {
        const char *suffix;
        double mhz; /* The value of one unit. */
        bool is_period;
    } units[] = {{"", 1, false},      {"GHz", 1e3, false}, {"MHz", 1, false},  {"kHz", 1e-3, false},
                 {"Hz", 1e-6, false}, {"s", 1e-6, true},   {"ms", 1e-3, true}, {"us", 1, true},
                 {"ns", 1e3, true},   {"ps", 1e6, true}};
    double number;
    const char *suffix;
    if (!option_parse_number(text, &number, &suffix) || number <= 0)
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(suffix, units[i].suffix) == 0)
            return units[i].is_period ? units[i].mhz / number : units[i].mhz * number;
    return 0;
}

static bool set_target_clock(CommandLine *line, const char *value)
{
    double mhz = parse_mhz(value);
    if (mhz < 1 || mhz > 10000)
        return option_fail(line, "takes a clock such as 300, 300MHz or 3.3ns, not '%s'", value);
    line->request.build.target_mhz = mhz;
    diag_add(line->diags, DIAG_NOTE, NO_LOCATION,
             "%s is only the scheduler's target; --clock-mhz sets the kernel clock",
             line->option_name);
    return true;
}

static bool add_remark(const CommandLine *line, DiagLevel level, const char *text)
{
    diag_add(line->diags, level, NO_LOCATION, "%s %s", line->option_name, text);
    return true;
}

static bool note_no_effect(CommandLine *line, const char *)
{
    return add_remark(line, DIAG_NOTE, "has no effect here");
}

static bool note_library(CommandLine *line, const char *)
{
    return add_remark(
        line, DIAG_NOTE,
        "has no effect here: a library's functions need --rtl-model and --rtl-latency");
}

static bool note_clock_effect(CommandLine *line, const char *)
{
    return add_remark(line, DIAG_NOTE,
                      "has no effect here, but can change the clock that a build achieves");
}

static bool warn_not_modelled(CommandLine *line, const char *)
{
    return add_remark(line, DIAG_WARNING, "changes the hardware in a way that is not modelled");
}

static bool set_optimiser_argument(CommandLine *line, const char *value)
{
    if (!g_str_equal(value, "-nocaching"))
        return warn_not_modelled(line, value);
    line->request.build.no_caching = true;
    return true;
}

static bool set_language(CommandLine *line, const char *value)
{
    static const struct {
        const char *name;
        uint32_t version;
    } versions[] = {{"CL1.0", 100}, {"CL1.1", 110}, {"CL1.2", 0}};
    FOR_EACH (entry, versions, G_N_ELEMENTS(versions))
        if (g_ascii_strcasecmp(value, entry->name) == 0) {
            line->request.build.language.version = entry->version;
            return true;
        }
    if (g_ascii_strcasecmp(value, "CL2.0") != 0)
        return option_fail(line, "takes CL1.0, CL1.1, CL1.2 or CL2.0, not '%s'", value);
    return add_remark(line, DIAG_WARNING, "is ignored: the source is read as aoc's OpenCL C 1.2");
}

static bool set_unmodelled_flag(CommandLine *line, const char *value)
{
    option_set_flag(line, value);
    return warn_not_modelled(line, value);
}

static bool refuse_list_boards(CommandLine *line, const char *)
{
    return option_fail(line, "is a command here: stallcast boards");
}

static void copy_object_options(BuildOptions *target, const BuildOptions *source)
{
    target->source_paths = source->source_paths;
    target->source_count = source->source_count;
    target->defines = source->defines;
    target->define_count = source->define_count;
    target->include_dirs = source->include_dirs;
    target->include_dir_count = source->include_dir_count;
    target->language = source->language;
    target->single_precision_constants = source->single_precision_constants;
    target->fp_reassociate = source->fp_reassociate;
}

static bool begin_object(CommandLine *line, const char *)
{
    if (line->enclosing_build)
        return option_fail(line, "cannot be nested; " END_OBJECT_OPTION " is missing");
    BuildOptions *build = &line->request.build;
    line->enclosing_build = arena_copy(line->arena, build, 1, sizeof *build);
    copy_object_options(build, &(BuildOptions){});
    return true;
}

static bool end_object(CommandLine *line, const char *)
{
    if (!line->enclosing_build)
        return option_fail(line, "has no " BEGIN_OBJECT_OPTION " before it");
    Arena *arena = line->arena;
    BuildOptions *build = &line->request.build, *object = ARENA_NEW(arena, BuildOptions);
    copy_object_options(object, build);
    copy_object_options(build, line->enclosing_build);
    line->enclosing_build = NULL;
    SourceObject *objects =
        option_grow_array(arena, build->objects, build->object_count, sizeof *objects);
    objects[build->object_count++] = (SourceObject){object, build->source_count};
    build->objects = objects;
    for (size_t i = 0; i < object->source_count; i++)
        option_append_text(arena, &build->source_paths, &build->source_count,
                           object->source_paths[i]);
    build->fp_reassociate |= object->fp_reassociate;
    return true;
}

/* For the flags that affect the design. */
#define BUILD_FIELD(setter, member) \
    OPTION_SETTER(setter, CommandLine, request.build.member), .is_for_driver = true
#define BUILD_SETTER(setter) .set = (setter), .is_for_driver = true

static const Option flags[] = {
    {"-D", "NAME[=VALUE]", "define a macro", BUILD_SETTER(add_define), .syntax = VALUE_JOINED},
    {"-I", "DIR", "search DIR for headers", BUILD_SETTER(add_include_dir), .syntax = VALUE_JOINED},
    {"-no-interleaving", "MEMORY", "place each buffer in one bank; MEMORY may be `default`",
     BUILD_SETTER(set_no_interleaving), .syntax = VALUE_KEYWORD},
    {"-fp-relaxed", NULL, "reassociate floating-point operations",
     BUILD_FIELD(set_switch, fp_reassociate), .syntax = VALUE_OPTIONAL},
    {"-fpc", NULL, "omit intermediate floating-point rounding",
     BUILD_FIELD(set_switch, fp_contract), .syntax = VALUE_OPTIONAL},
    {"-fmax", "F", "the scheduler's target fmax, in MHz", BUILD_SETTER(set_target_clock)},
    {"-clock", "F", BUILD_SETTER(set_target_clock)},
    {"-sw-dimm-partition", BUILD_FIELD(option_set_flag, no_interleaving)},
    {"-ffp-reassociate", BUILD_FIELD(option_set_flag, fp_reassociate)},
    {"-ffp-reassoc", BUILD_FIELD(option_set_flag, fp_reassociate)},
    {"-ffp-contract", BUILD_SETTER(set_contract), .syntax = VALUE_OPTIONAL},
    {"-const-cache-bytes", "N", BUILD_SETTER(set_const_cache)},
    {"-opt-arg", "VALUE", BUILD_SETTER(set_optimiser_argument)},
    {"-cl-std", "VERSION", BUILD_SETTER(set_language)},
    {"-cl-single-precision-constant", BUILD_FIELD(option_set_flag, single_precision_constants)},
    {"-cl-finite-math-only", BUILD_FIELD(set_unmodelled_flag, language.finite_math_only)},
    {"-cl-fast-relaxed-math", BUILD_FIELD(set_unmodelled_flag, language.fast_relaxed_math)},

    {"-w", OPTION_FIELD(CommandLine, request.build.language.suppresses_warnings)},
    /* The spelling of the Programming Guide. */
    {"-W", OPTION_FIELD(CommandLine, request.build.language.suppresses_warnings)},
    {"-Werror", OPTION_FIELD(CommandLine, request.build.language.warnings_are_errors)},
    {"-begin-object", .set = begin_object},
    {"-end-object", .set = end_object},
    {"-list-boards", .set = refuse_list_boards},

    {"-l", "VALUE", .set = note_library},
    {"-L", "VALUE", .set = note_library, .syntax = VALUE_JOINED},

    {"-o", "VALUE", .set = note_no_effect},
    {"-c", .set = note_no_effect},
    {"-rtl", .set = note_no_effect},
    {"-report", .set = note_no_effect},
    {"-v", .set = note_no_effect},
    {"-q", .set = note_no_effect},
    {"-g", .set = note_no_effect},
    {"-g0", .set = note_no_effect},
    {"-march", "VALUE", .set = note_no_effect},
    {"-legacy-emulator", .set = note_no_effect},
    {"-fast-emulator", .set = note_no_effect},
    {"-emulator-channel-depth-model", "VALUE", .set = note_no_effect},
    {"-ghdl", .set = note_no_effect, .syntax = VALUE_OPTIONAL},
    {"-board-package", "VALUE", .set = note_no_effect},
    {"-parallel", "VALUE", .set = note_no_effect},
    {"-save-temps", .set = note_no_effect},
    {"-time", "VALUE", .set = note_no_effect},
    {"-tidy", .set = note_no_effect},
    {"-dot", .set = note_no_effect},
    {"-util", "VALUE", .set = note_no_effect},
    {"-library-debug", .set = note_no_effect},
    {"-dont-error-if-large-area-est", .set = note_no_effect},
    {"-no-hardware-kernel-line-queue", .set = note_no_effect},
    {"-cl-kernel-arg-info", .set = note_no_effect},
    {"-cl-strict-aliasing", .set = note_no_effect},
    {"-cl-no-signed-zeros", .set = note_no_effect},

    {"-seed", "VALUE", .set = note_clock_effect},
    {"-high-effort", .set = note_clock_effect},
    {"-O3", .set = note_clock_effect},
    {"-fast-compile", .set = note_clock_effect},
    {"-incremental", .set = note_clock_effect, .syntax = VALUE_OPTIONAL},
    {"-incremental-flow", "VALUE", .set = note_clock_effect},
    {"-incremental-grouping", "VALUE", .set = note_clock_effect},
    {"-incremental-input-dir", "VALUE", .set = note_clock_effect},
    {"-bsp-flow", "VALUE", .set = note_clock_effect},
    {"-profile", .set = note_clock_effect, .syntax = VALUE_KEYWORD},
    {"-profile-shared-counters", .set = note_clock_effect},

    {"-global-ring", .set = warn_not_modelled},
    {"-global-tree", .set = warn_not_modelled},
    {"-duplicate-ring", .set = warn_not_modelled},
    {"-force-single-store-ring", .set = warn_not_modelled},
    {"-num-reorder", "VALUE", .set = warn_not_modelled},
    {"-hyper-optimized-handshaking", .set = warn_not_modelled, .syntax = VALUE_OPTIONAL},
    {"-auto-pipeline", .set = warn_not_modelled},
    {"-dsp-mode", "VALUE", .set = warn_not_modelled},
    {"-ecc", .set = warn_not_modelled},
    {"-daz", .set = warn_not_modelled},
    {"-rounding", "VALUE", .set = warn_not_modelled},
    {"-llc-arg", "VALUE", .set = warn_not_modelled},
    {"-cl-opt-disable", .set = warn_not_modelled},
    {"-cl-mad-enable", .set = warn_not_modelled},
    {"-cl-denorms-are-zero", .set = warn_not_modelled},
    {"-cl-unsafe-math-optimizations", .set = warn_not_modelled},
    {"-cl-fp32-correctly-rounded-divide-sqrt", .set = warn_not_modelled},
    {},
};

const OptionGroup aoc_flags = {
    .options = flags,
    .footer = "  aoc's other flags, old and new, are accepted too: paste your build line.\n",
    .target = TARGET_COMMAND_LINE,
};
