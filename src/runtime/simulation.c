#include "runtime/simulation.h"

#include <string.h>

#include "compiler/synth/channels.h"
#include "runtime/board_open.h"
#include "runtime/data/data_file.h"
#include "runtime/range.h"
#include "runtime/workload/workload_launch.h"
#include "vendor/back_annotation/back_annotation.h"

struct Simulation {
    Arena *arena;
    const SimulationRequest *request;
    BuildOptions options;
    Board board;
    Program *program;
    Built built;
    GPtrArray *files_read; /* The files of the board and the report. */
    Arena *run_arena;      /* Holds `bound` and its buffers. */
    const BoundWorkload *bound;
    Device *device;
    const Result *result;
    Arena *trial_arena;
    Device *trial_device;
    Probe *probes;
};

static bool has_bank_settings(const Workload *workload)
{
    for (size_t i = 0; i < workload->launch_count; i++)
        if (workload->launches[i].banks.count > 0)
            return true;
    return false;
}

/* By precedence: --clock-mhz, the fmax of a board's .aocx, the report's, the prediction. */
static void choose_clock(Built *built, const SimulationRequest *request, const AocReport *report,
                         Diagnostics *diags)
{
    double mhz = request->run.clock_mhz;
    if (mhz == 0 && !request->skip_built_clock && built->board->built_mhz > 0) {
        mhz = built->board->built_mhz;
        diag_assume(diags, NO_LOCATION,
                    "the kernel clock is %g MHz, that of the design in %s, which is taken to be a "
                    "build of this source",
                    mhz, request->board);
    }
    built->clock_from_report = mhz == 0 && report && report->clock_mhz > 0;
    built->clock_from_user = mhz > 0 || built->clock_from_report;
    const DesignClock *predicted = &built->design->clock;
    built->clock_mhz = mhz > 0                    ? mhz
                       : built->clock_from_report ? report->clock_mhz
                                                  : predicted->mhz;
    if (!built->clock_from_user && !request->reports_clock)
        diag_assume(diags, NO_LOCATION,
                    "the kernel clock is predicted to be %g MHz, and likely between %g and %g; "
                    "give your build's with --clock-mhz",
                    predicted->mhz, predicted->low_mhz, predicted->high_mhz);
}

static bool build_design(Simulation *simulation, Diagnostics *diags)
{
    const SimulationRequest *request = simulation->request;
    if (!request->build.no_interleaving && has_bank_settings(&request->workload)) {
        simulation->options.no_interleaving = true;
        diag_assume(diags, NO_LOCATION,
                    "the design is built with -no-interleaving=default, without which a board "
                    "cannot place buffers by bank");
    }
    Built *built = &simulation->built;
    Arena *arena = simulation->arena;
    const AocReport *report =
        request->report_path ? aoc_report_read(arena, request->report_path, diags) : NULL;
    const Board *board = board_open(arena, request->board, diags);
    if (!board || (request->report_path && !report))
        return false;
    if (report)
        board = back_annotation_select_board(arena, report, board, request->names_board, diags);
    simulation->board = *board;
    built->board = &simulation->board;
    simulation->options.has_aoc_report = report != NULL;
    simulation->options.report_aoc_version = report ? report->version : NULL;
    simulation->program = program_open(&simulation->options, built->board, diags);
    if (!simulation->program ||
        !workload_apply_attributes(&request->workload, simulation->program, diags))
        return false;
    Design *design = program_synthesize(simulation->program, diags);
    if (!design)
        return false;
    const FrontendProgram *front = simulation->program->front;
    built->design = design;
    built->family = simulation->program->family;
    built->files = (const char *const *)front->files->pdata;
    built->source_digest = g_checksum_get_string(front->digest);
    built->patch = &front->patch;
    if (report)
        built->comparison =
            back_annotation_apply_report(arena, design, report, built->files, diags);
    if (report && !built->comparison)
        return false;
    choose_clock(built, request, report, diags);
    return true;
}

Simulation *simulation_new(const SimulationRequest *request, Diagnostics *diags)
{
    Simulation *simulation = g_new0(Simulation, 1);
    simulation->arena = arena_new();
    simulation->request = request;
    simulation->options = request->build;
    simulation->files_read = g_ptr_array_new_with_free_func(g_free);
    file_list_reads(simulation->files_read);
    bool is_built = build_design(simulation, diags);
    file_list_reads(NULL);
    if (is_built)
        return simulation;
    simulation_free(simulation);
    return NULL;
}

static void close_trial(Simulation *simulation)
{
    g_clear_pointer(&simulation->trial_device, device_free);
    g_clear_pointer(&simulation->trial_arena, arena_free);
}

static void close_device(Simulation *simulation)
{
    close_trial(simulation);
    g_clear_pointer(&simulation->device, device_free);
    g_clear_pointer(&simulation->run_arena, arena_free);
}

void simulation_free(Simulation *simulation)
{
    if (!simulation)
        return;
    close_device(simulation);
    g_clear_pointer(&simulation->program, program_free);
    g_ptr_array_unref(simulation->files_read);
    arena_free(simulation->arena);
    g_free(simulation);
}

const Built *simulation_get_built(const Simulation *simulation)
{
    return &simulation->built;
}

const char *simulation_get_macro(const Simulation *simulation, const char *name)
{
    return frontend_get_macro(simulation->program->front, name);
}

void simulation_list_inputs(const Simulation *simulation, GPtrArray *paths)
{
    const Workload *workload = &simulation->request->workload;
    for (const char *const *path = simulation->built.files; *path; path++)
        g_ptr_array_add(paths, g_strdup(*path));
    /* Each path at which a header may have been looked for, existing or not. */
    g_autoptr(GList) searched = g_hash_table_get_keys(simulation->program->front->searched_paths);
    searched = g_list_sort(searched, (GCompareFunc)strcmp);
    for (const GList *path = searched; path; path = path->next)
        g_ptr_array_add(paths, g_strdup(path->data));
    for (guint i = 0; i < simulation->files_read->len; i++)
        g_ptr_array_add(paths, g_strdup(simulation->files_read->pdata[i]));
    for (size_t i = 0; i < workload->io_count; i++)
        if (workload->io[i].input_path)
            g_ptr_array_add(paths, g_strdup(workload->io[i].input_path));
    FOR_EACH (launch, workload->launches, workload->launch_count)
        FOR_EACH (arg, launch->args.items, launch->args.count)
            if (g_str_has_prefix(arg->value, "file:"))
                g_ptr_array_add(paths, g_strdup(arg->value + strlen("file:")));
}

const Launch *simulation_resolve_launches(const Simulation *simulation, Arena *arena,
                                          Diagnostics *diags)
{
    Binder binder;
    if (!binder_init(&binder, arena, &simulation->request->workload, simulation->program,
                     simulation->built.design, diags))
        return NULL;
    FOR_EACH (launch, binder.bound->launches, binder.bound->launch_count) {
        Launch resolved = *launch;
        if (!range_resolve(&resolved, diags))
            return NULL;
    }
    return binder.bound->launches;
}

void simulation_set_board(Simulation *simulation, const Board *board)
{
    close_device(simulation);
    simulation->board = *board;
}

void simulation_attach_probes(Simulation *simulation, Probe *probes)
{
    simulation->probes = probes;
}

static bool submit_launches(Device *device, const BoundWorkload *bound, Diagnostics *diags)
{
    for (size_t i = 0; i < bound->launch_count; i++)
        if (!device_submit(device, &bound->launches[i], diags))
            return false;
    return true;
}

static RunOptions make_run_options(const Simulation *simulation, const BoundWorkload *bound)
{
    RunOptions options = simulation->request->run;
    options.clock_mhz = simulation->built.clock_mhz;
    options.io_ends = bound->io_ends;
    options.io_end_count = bound->io_end_count;
    options.ideal_memory = false;
    options.probes = NULL;
    return options;
}

static void keep_io_outputs(Arena *arena, BoundWorkload *bound, const Design *design)
{
    IoEnd *ends = ARENA_ARRAY(arena, IoEnd, bound->io_end_count + design->channel_count);
    for (size_t i = 0; i < bound->io_end_count; i++)
        ends[i] = bound->io_ends[i];
    bound->io_ends = ends;
    FOR_EACH (channel, design->channels, design->channel_count) {
        if (!channel->io_name || !channel->has_writer || channel->has_reader)
            continue;
        size_t i = 0;
        while (i < bound->io_end_count && !g_str_equal(ends[i].io_name, channel->io_name))
            i++;
        bound->io_end_count += i == bound->io_end_count;
        ends[i].io_name = channel->io_name;
        ends[i].keep_output = true;
    }
}

/* Replaces simulation->device with one that has the I/O ends and the launches of `workload`. */
static Device *open_device(Simulation *simulation, const Workload *workload, bool has_host,
                           Diagnostics *diags)
{
    const SimulationRequest *request = simulation->request;
    const Design *design = simulation->built.design;
    close_device(simulation);
    Arena *arena = simulation->run_arena = arena_new();
    BoundWorkload *bound = workload_bind(arena, workload, simulation->program, design, diags);
    simulation->bound = bound;
    if (!bound)
        return NULL;
    if (request->keeps_io_outputs)
        keep_io_outputs(arena, bound, design);
    RunOptions ideal = make_run_options(simulation, bound);
    ideal.has_host = has_host;
    ideal.sample &= !has_host;
    RunOptions real = ideal;
    real.probes = g_steal_pointer(&simulation->probes);
    real.needs_values |= bound->dump_count > 0;
    Device *device = simulation->device = device_new(simulation->program, &real, diags);
    bool is_ready = device &&
                    (request->skip_ideal || device_add_ideal_twin(device, &ideal, diags)) &&
                    submit_launches(device, bound, diags);
    return is_ready ? device : NULL;
}

/* A host may load several programs, of which only some have I/O channels. */
static Workload select_io(const Workload *workload, const Design *design, Diagnostics *diags)
{
    for (size_t i = 0; i < design->channel_count; i++)
        if (design->channels[i].io_name)
            return (Workload){.io = workload->io, .io_count = workload->io_count};
    for (size_t i = 0; i < workload->io_count; i++)
        diag_warn(diags, NO_LOCATION,
                  "the host runs a program with no I/O channel, so the options for `%s` do not "
                  "apply to it",
                  workload->io[i].io_name);
    return (Workload){};
}

Device *simulation_open_host_device(Simulation *simulation, Diagnostics *diags)
{
    Workload io = select_io(&simulation->request->workload, simulation->built.design, diags);
    return open_device(simulation, &io, true, diags) ? g_steal_pointer(&simulation->device) : NULL;
}

/* An error during a run, such as a failed allocation, is not the design's fault. */
static bool has_error_since(const Diagnostics *diags, size_t first_index)
{
    for (size_t i = first_index; i < diag_count(diags); i++)
        if (diag_get_item(diags, i)->level == DIAG_ERROR)
            return true;
    return false;
}

const Result *simulation_run(Simulation *simulation, Diagnostics *diags)
{
    if (!open_device(simulation, &simulation->request->workload, false, diags))
        return NULL;
    program_add_board_assumptions(simulation->program, diags);
    size_t diagnostic_count = diag_count(diags);
    const Result *result = simulation->result = device_run(simulation->device, diags);
    bool is_fault = result && result->status == RUN_FAULT;
    return is_fault && has_error_since(diags, diagnostic_count) ? NULL : result;
}

const BoundWorkload *simulation_get_workload(const Simulation *simulation)
{
    return simulation->bound;
}

const void *simulation_get_io_output(const Simulation *simulation, const char *io_name,
                                     size_t *bytes)
{
    return device_get_io_output(simulation->device, io_name, bytes);
}

/* Returns the design that the compiler would build with `depths` as the depth attributes. */
static const Design *resize_channels(Arena *arena, const Built *built, const uint32_t *depths,
                                     Diagnostics *diags)
{
    Design *design = arena_copy(arena, built->design, 1, sizeof *design);
    design->channels =
        arena_copy(arena, design->channels, design->channel_count, sizeof(DesignChannel));
    for (size_t i = 0; i < design->channel_count; i++)
        design->channels[i].declared_depth = depths[i];
    return channels_size_fifos(design, diags) ? design : NULL;
}

const Result *simulation_run_trial(Simulation *simulation, Trial trial)
{
    close_trial(simulation);
    Arena *arena = simulation->trial_arena = arena_new();
    g_autoptr(Diagnostics) ignored = diag_new();
    const Built *built = &simulation->built;
    const Design *design =
        trial.depths ? resize_channels(arena, built, trial.depths, ignored) : built->design;
    BoundWorkload *bound = workload_bind(arena, &simulation->request->workload, simulation->program,
                                         built->design, ignored);
    if (!design || !bound)
        return NULL;
    FOR_EACH (end, bound->io_ends, bound->io_end_count) {
        end->keep_output = false;
        if (trial.ignores_required_rates)
            end->need_per_s = 0;
    }
    RunOptions options = make_run_options(simulation, bound);
    options.needs_values = false;
    options.simulates_idle_time = trial.ignores_required_rates;
    options.clock_mhz = trial.clock_mhz > 0 ? trial.clock_mhz : built->clock_mhz;
    options.max_cycles = trial.max_cycles ? trial.max_cycles : options.max_cycles;
    Device *device = device_new_with_design(simulation->program, design, &options, ignored);
    simulation->trial_device = device;
    return device && submit_launches(device, bound, ignored) ? device_run(device, ignored) : NULL;
}

bool simulation_write_outputs(const Simulation *simulation, Diagnostics *diags)
{
    bool written = true;
    FOR_EACH (dump, simulation->bound->dumps, simulation->bound->dump_count) {
        const HostBuffer *host = dump->buffer;
        DataFile file = {host->buffer.data, host->buffer.bytes, host->npy_shape};
        if (simulation->result->status == RUN_OK)
            written &= data_file_write(dump->path, &host->type, &file, diags);
        else
            diag_warn(diags, NO_LOCATION, "%s was not written, since the run %s", dump->path,
                      simulation->result->status == RUN_OVERRUN ? "lost words" : "did not finish");
    }
    const Workload *workload = &simulation->request->workload;
    FOR_EACH (io, workload->io, workload->io_count) {
        if (!io->output_path)
            continue;
        auto channel = design_find_io_channel(simulation->built.design, io->io_name, false);
        DataFile file = {};
        file.data = device_get_io_output(simulation->device, io->io_name, &file.bytes);
        written &= data_file_write_words(io->output_path, &channel->type, &file, diags);
    }
    return written;
}
