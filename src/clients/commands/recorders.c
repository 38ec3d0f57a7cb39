#include "clients/commands/recorders.h"

#include "base/output_file.h"

constexpr uint64_t VCD_CYCLES = 1000000;

static bool set_window(CommandLine *line, const char *value)
{
    Window *window = &((Recorders *)line->target)->window;
    *window = (Window){0, UINT64_MAX};
    g_auto(GStrv) ends = g_strsplit(value, ":", -1);
    if (g_strv_length(ends) != 2)
        return option_fail(line, "takes cycles as FROM:TO, such as 1000:2000 or 1e6:, not '%s'",
                           value);
    if ((*ends[0] && !option_parse_integer(line, ends[0], 0, 1e18, &window->first_cycle)) ||
        (*ends[1] && !option_parse_integer(line, ends[1], 0, 1e18, &window->end_cycle)))
        return false;
    return window->first_cycle < window->end_cycle ||
           option_fail(line, "must end after it starts, and %s does not", value);
}

const OptionGroup recorder_options = {
    .options = (const Option[]){
        {"--trace", "FILE.json", "write a timeline for Perfetto",
         OPTION_PATH(Recorders, paths[RECORDER_TRACE])},
        {"--vcd", "FILE.vcd", "write each site's valid and stall, for GTKWave",
         OPTION_PATH(Recorders, paths[RECORDER_VCD])},
        {"--window", "FROM:TO", "record only these cycles (default: all; for --vcd, 0:1e6)",
         .set = set_window},
        {},
    }};

bool recorders_start(Recorders *recorders, const Call *call, Simulation *simulation)
{
    const Built *built = simulation_get_built(simulation);
    Probe *probes = NULL;
    if (call->html_path) {
        recorders->timeline = timeline_new(call->arena, built->design);
        probes = timeline_get_probe(recorders->timeline);
    }
    for (int i = 0; i < RECORDER_COUNT; i++) {
        if (!recorders->paths[i])
            continue;
        recorders->atomic_files[i] =
            atomic_file_open(call->arena, recorders->paths[i], call->diags);
        if (!recorders->atomic_files[i])
            return false;
        Window default_window = {0, i == RECORDER_VCD ? VCD_CYCLES : UINT64_MAX};
        recorders->waves[i] = (i == RECORDER_VCD ? vcd_new : trace_new)(
            call->arena, recorders->atomic_files[i]->stream, built->design, built->clock_mhz,
            recorders->window.end_cycle ? recorders->window : default_window);
        recorders->waves[i]->probe.next = probes;
        probes = &recorders->waves[i]->probe;
    }
    simulation_attach_probes(simulation, probes);
    return true;
}

bool recorders_finish(Recorders *recorders, Call *call, const Result *result)
{
    bool written = true;
    for (int i = 0; i < RECORDER_COUNT; i++)
        if (recorders->waves[i]) {
            recorders->waves[i]->finish(recorders->waves[i]);
            written &= output_check(recorders->paths[i],
                                    i == RECORDER_VCD ? OUTPUT_VCD : OUTPUT_TRACE, call->diags) &&
                       atomic_file_publish(recorders->atomic_files[i], call->diags);
        }
    if (recorders->timeline)
        call->timeline = timeline_make_json(recorders->timeline, result->clock_mhz);
    if (recorders->window.first_cycle > result->cycles)
        diag_warn(call->diags, NO_LOCATION, "--window starts after the run's %s cycles",
                  arena_format_count(call->arena, result->cycles));
    if (recorders->paths[RECORDER_VCD] && !recorders->window.end_cycle &&
        result->cycles > VCD_CYCLES)
        diag_add(call->diags, DIAG_NOTE, NO_LOCATION,
                 "the waveform stops at cycle %s; --window chooses others",
                 arena_format_count(call->arena, VCD_CYCLES));
    return written;
}
