/* A simulation: builds the Design that a request describes, runs the request's workload on a
 * Device, and writes the output files. */
#pragma once
#include "model/family.h"
#include "runtime/device.h"
#include "runtime/workload/workload.h"
#include "vendor/back_annotation/comparison.h"

/* The request and all that it points to must outlive the simulation. */
typedef struct {
    const char *board;       /* A name or a file. */
    bool names_board;        /* If not, `board` is only the default. */
    const char *report_path; /* The aoc report for back-annotation, or NULL. */
    BuildOptions build;
    Workload workload;
    /* A clock of 0 is the predicted one. The I/O ends, probes and ideal_memory are not read. */
    RunOptions run;
    bool skip_ideal;
    bool skip_built_clock; /* Ignore the fmax of a board's .aocx, which is another design's. */
    bool reports_clock;    /* Omit the assumption that the clock is predicted. */
    bool keeps_io_outputs; /* Keep the output of every I/O channel, with or without a path. */
} SimulationRequest;

typedef struct Simulation Simulation;

/* The products of the build. */
typedef struct {
    const Board *board;
    const Family *family;
    const Design *design;
    const char *const *files; /* The sources, models and headers that were read; NULL-terminated. */
    const char *source_digest; /* A digest of the preprocessed sources. */
    const SourcePatch *patch;  /* BuildOptions.edits as replacements in the user's files. */
    double clock_mhz;
    bool clock_from_user, clock_from_report;
    const Comparison *comparison; /* NULL without a report. */
} Built;

/* Compiles and synthesizes. Reads only the parts of the workload that affect the hardware. */
Simulation *simulation_new(const SimulationRequest *request, Diagnostics *diags);
void simulation_free(Simulation *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulation, simulation_free)

const Built *simulation_get_built(const Simulation *simulation);
const char *simulation_get_macro(const Simulation *simulation, const char *name); /* May be NULL. */

/* Adds a copy of the path of each input: sources, headers, a board file and data. */
void simulation_list_inputs(const Simulation *simulation, GPtrArray *paths);
/* Returns the launches with their kernels and checked sizes, but without arguments. */
const Launch *simulation_resolve_launches(const Simulation *simulation, Arena *arena,
                                          Diagnostics *diags);

/* Keeps the design, but times later runs on `board`, which must outlive them. It may differ from
 * the request's only in parameters that do not affect the design. Frees the last result. */
void simulation_set_board(Simulation *simulation, const Board *board);

/* Attaches `probes` to the next run only. */
void simulation_attach_probes(Simulation *simulation, Probe *probes);

/* Runs the workload from fresh buffers, with an ideal-memory twin unless skip_ideal. NULL for bad
 * input; a design that fails gives a result. The result lives until the next run. */
const Result *simulation_run(Simulation *simulation, Diagnostics *diags);

/* Opens a device for a host that submits its own launches; those of the request are not read. The
 * caller frees the device before opening another, and before simulation_free. */
Device *simulation_open_host_device(Simulation *simulation, Diagnostics *diags);

/* After a run, these return its launches and buffers, and the kept output of an I/O channel. */
const BoundWorkload *simulation_get_workload(const Simulation *simulation);
const void *simulation_get_io_output(const Simulation *simulation, const char *io_name,
                                     size_t *bytes);

/* Overrides for a repeated run. A zero or NULL member overrides nothing. */
typedef struct {
    const uint32_t *depths; /* In place of the depth attributes; as Design.channels. */
    double clock_mhz;
    bool ignores_required_rates; /* Ignore --need-rate. */
    uint64_t max_cycles;
} Trial;

/* After a run, runs again with `trial`, without diagnostics or a twin. The result lives
 * until the next trial or run, and that of the run stays valid. */
const Result *simulation_run_trial(Simulation *simulation, Trial trial);

/* After a run, writes the I/O channel outputs and, if the status is RUN_OK, the dumps. */
bool simulation_write_outputs(const Simulation *simulation, Diagnostics *diags);
