/* The launches and I/O of a run, as the user wrote them: sizes and values are still text, since
 * they may be expressions over the program's macros. One Workload can therefore serve many builds
 * of a source. */
#pragma once
#include "runtime/program.h"
#include "runtime/workload/values.h"

typedef struct {
    const char *name, *value;
} Setting;

/* Each name occurs once. */
typedef struct {
    Setting *items;
    size_t count;
} Settings;

/* Each string may be NULL. */
typedef struct {
    const char *kernel;                  /* NULL for the source's only one. */
    const char *global, *local, *offset; /* "X[,Y[,Z]]" */
    const char *simd, *units;
    Settings args;    /* "3", "buf:N:iota", "file:PATH", "same:KERNEL.ARG", "local:BYTES", "null" */
    Settings banks;   /* From 1. */
    Settings pads;    /* Bytes. */
    Settings dumps;   /* Paths. */
    Settings expects; /* Paths of reference outputs. */
    const char *const *after; /* The launches to wait for: "KERNEL" or "KERNEL#N". */
    size_t after_count;
    bool after_earlier, repeats_task;
} WorkloadLaunch;

typedef struct {
    const char *io_name;
    const char *input_path, *output_path; /* May be NULL. */
    const char *generated;                /* "COUNT[:FILL]" in place of input_path, or NULL. */
    double words_per_s;                   /* 0 for the board's rate. */
    double need_per_s;                    /* As in IoEnd. */
    const char *loops_to;
} WorkloadIo;

typedef struct {
    WorkloadLaunch *launches;
    size_t launch_count;
    WorkloadIo *io;
    size_t io_count;
    double tolerance; /* Relative, for comparing outputs. */
    bool has_tolerance;
} Workload;

typedef struct {
    const HostBuffer *buffer;
    const char *path;
} Dump;

/* A buffer, and the contents that it should have after the run. */
typedef struct {
    const HostBuffer *buffer;
    const void *expected;
    const char *kernel, *argument, *path;
} Expectation;

/* A Workload with its expressions evaluated and its buffers filled. */
typedef struct {
    Launch *launches; /* Each of the buffers is a HostBuffer. */
    size_t launch_count;
    IoEnd *io_ends; /* As Workload.io. */
    size_t io_end_count;
    Dump *dumps;
    size_t dump_count;
    Expectation *expectations;
    size_t expectation_count;
} BoundWorkload;

/* Applies the SIMD widths, compute unit counts and work-group sizes of the launches. Call it
 * before program_synthesize. */
bool workload_apply_attributes(const Workload *workload, Program *program, Diagnostics *diags);

/* Evaluates the sizes and arguments, and makes and fills the buffers, all in the arena. */
BoundWorkload *workload_bind(Arena *arena, const Workload *workload, Program *program,
                             const Design *design, Diagnostics *diags);

/* Returns whether `workload` has a --dump or an --io-out. */
bool workload_has_outputs(const Workload *workload);
