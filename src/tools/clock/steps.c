/* The recommended next steps, with the scripts and constraints to paste. */
#include <string.h>

#include "tools/clock/analysis.h"
#include "tools/clock/names.h"

static void add_step(ClockAnalysis *analysis, const char *code, const char *text)
{
    NextStep step = {text, code};
    g_ptr_array_add(analysis->result->steps, arena_copy(analysis->arena, &step, 1, sizeof step));
}

static const char *quote_argument(Arena *arena, const char *argument)
{
    for (const char *at = argument; *at; at++)
        if (!g_ascii_isalnum(*at) && !strchr("_-./", *at))
            return arena_adopt(arena, g_shell_quote(argument), g_free);
    return argument;
}

static const char *format_paths_script(const ClockAnalysis *analysis)
{
    const char *const *names = analysis->result->clock_names;
    const char *clocks = names[0] ? names_format_get_clocks(analysis->arena, names[0], names[1])
                                  : "[get_clocks -nowarn {*kernel_pll*divclk *kernel_pll*outclk? "
                                    "*qph_user_clk*outclk?}]";
    /* The second listing shows the paths that remain if crossings fill the first. */
    return arena_printf(
        analysis->arena,
        "set clocks %s\n"
        "set out kernel_paths.rpt\n"
        "file delete $out\n"
        "foreach_in_collection corner [get_available_operating_conditions] {\n"
        "    set_operating_conditions $corner\n"
        "    update_timing_netlist\n"
        "    report_timing -setup -to_clock $clocks -npaths 100 -detail full_path -append -file "
        "$out\n"
        "    report_timing -setup -to_clock $clocks -from_clock $clocks -npaths 10 -append -file "
        "$out\n"
        "    report_timing -recovery -to_clock $clocks -npaths 10 -append -file $out\n"
        "}\n",
        clocks);
}

static void recommend_listing(ClockAnalysis *analysis)
{
    Arena *arena = analysis->arena;
    ClockDiagnosis *result = analysis->result;
    const char *revision = analysis->build->revision ? analysis->build->revision : "top";
    bool is_pac = g_str_has_prefix(revision, "afu_");
    const char *project = analysis->build->project ? analysis->build->project
                          : is_pac                 ? "dcp"
                                                   : revision;
    result->paths_script = format_paths_script(analysis);
    result->paths_command =
        arena_printf(arena, "quartus_sta %s -c %s --report_script=kernel_paths.tcl",
                     quote_argument(arena, project), quote_argument(arena, revision));
    add_step(analysis, result->paths_script,
             arena_printf(arena,
                          "To list the paths, copy the build directory, since Quartus will rewrite "
                          "its report. Save this as kernel_paths.tcl in %s (--emit DIR writes it):",
                          is_pac ? "the copy's build/" : "the copy"));
    add_step(analysis, arena_printf(arena, "%s\n", result->paths_command),
             "Run it there, then `stallcast clock` on the copy. The clock is already retuned, so "
             "the paths that set it will pass, by a little:");
}

static void recommend_cuts(ClockAnalysis *analysis)
{
    ClockDiagnosis *result = analysis->result;
    g_autoptr(GString) sdc = g_string_new(NULL);
    FOR_EACH_IN_LIST (const ClockCrossing, crossing, result->crossings)
        if (crossing->sdc && !strstr(sdc->str, crossing->sdc) &&
            (crossing->limits_kernel || result->path_class != PATH_CLASS_CROSSING))
            g_string_append(sdc, crossing->sdc);
    if (sdc->len == 0)
        return;
    result->sdc = arena_printf(
        analysis->arena,
        "# Only right if every signal between these clocks passes a synchroniser or a FIFO.\n%s",
        sdc->str);
    add_step(analysis, NULL,
             "Check that every signal between the two clocks, either way, passes a synchroniser "
             "or a dual-clock FIFO. Only then is a cut right: without one it hides a real fault, "
             "and the board will now and then corrupt data.");
    add_step(analysis, result->sdc,
             analysis->is_opencl
                 ? "Then add this to the BSP's SDC file (usually top.sdc or "
                   "top_post.sdc), after its clocks are defined, and build again. The kernel's 1x "
                   "and 2x clocks share a group, and must never be cut from each other:"
                 : "Then add this to the SDC file, after its clocks are defined:");
}

static void recommend_empty_kernel(ClockAnalysis *analysis)
{
    Arena *arena = analysis->arena;
    ClockDiagnosis *result = analysis->result;
    const char *version = analysis->build->version, *board = analysis->build->board;
    bool has_old_flags = version && g_ascii_strtod(version, NULL) < 17.05;
    result->empty_kernel = "__kernel void empty(void) {}";
    result->empty_kernel_command = arena_printf(
        arena, "aoc empty.cl -o empty.aocx %s%s",
        has_old_flags ? "--board " : "-board=", board ? quote_argument(arena, board) : "BOARD");
    add_step(analysis,
             arena_printf(arena, "echo '%s' > empty.cl\n%s\n", result->empty_kernel,
                          result->empty_kernel_command),
             "To see what the BSP allows by itself, build an empty kernel for the same "
             "board, and run this again with `--baseline empty`:");
}

static void advise_on_cause(ClockAnalysis *analysis)
{
    const ClockDiagnosis *result = analysis->result;
    if (result->is_limited_by_2x && result->path_class != PATH_CLASS_CROSSING)
        add_step(analysis, NULL,
                 "The doubled clock drives double-pumped local memory. __attribute__((singlepump)) "
                 "on those arrays does without it, at the cost of more RAM blocks.");
    if (result->path_class == PATH_CLASS_KERNEL)
        add_step(analysis, NULL,
                 arena_printf(analysis->arena,
                              "Shorten the logic in %s: take work out of values that one iteration "
                              "passes to the next, allow its loop a higher II, or give its arrays "
                              "fewer accesses. `stallcast analyze` shows each loop's dependences.",
                              result->cause->block ? result->cause->block : result->cause->kernel));
    else if (result->path_class == PATH_CLASS_INTERCONNECT)
        add_step(analysis, NULL,
                 "The interconnect grows with the kernels' global accesses. Merge them into fewer "
                 "and wider ones, or use fewer compute units.");
    else if (result->path_class == PATH_CLASS_BSP)
        add_step(analysis, NULL,
                 "Add a register stage to the BSP's path, or report it to the BSP vendor. "
                 "Rewriting the kernel's loops will not shorten that path.");
    if (result->path_class == PATH_CLASS_KERNEL || result->path_class == PATH_CLASS_INTERCONNECT)
        add_step(analysis, NULL, "Another placement (aoc -seed=N) moves a clock by 10 to 30 MHz.");
}

static void advise_on_other_clocks(ClockAnalysis *analysis)
{
    const ClockDiagnosis *result = analysis->result;
    bool others_fail = false;
    for (guint i = 0; i < result->failing->len; i++)
        others_fail |= !((const FailingClock *)result->failing->pdata[i])->is_kernel_clock;
    if (result->latest->has_default_clocks)
        add_step(analysis, NULL,
                 "Define the clocks with create_clock in an SDC file. None is defined, so Quartus "
                 "gave each 1 ns, and the slacks mean little.");
    if (analysis->is_opencl && result->failing->len > 0)
        add_step(analysis, NULL,
                 others_fail
                     ? "Clocks of the BSP fail timing. aoc lets that pass, but "
                       "the board may misbehave: try another seed, or report it to the BSP vendor."
                     : "The kernel clock still fails a check. aoc lets that pass, and a "
                       "slower clock does not fix a hold failure: try another seed.");
    if (result->unconstrained_count > 0)
        add_step(analysis, NULL,
                 "Define the unconstrained clocks with create_clock or create_generated_clock. "
                 "Their paths are not timed at all, so they slow no other clock.");
}

void steps_add_recommendations(ClockAnalysis *analysis)
{
    const ClockDiagnosis *result = analysis->result;
    recommend_cuts(analysis);
    if (analysis->is_opencl) {
        advise_on_cause(analysis);
        if (!result->cause || result->path_class == PATH_CLASS_UNDETERMINED ||
            (result->path_class == PATH_CLASS_CROSSING && isnan(result->mhz_without_crossing)))
            recommend_listing(analysis);
        if (!result->baseline)
            recommend_empty_kernel(analysis);
    }
    advise_on_other_clocks(analysis);
}
