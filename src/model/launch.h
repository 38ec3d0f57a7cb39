/* What a host gives a device: buffers, launches and the ends of I/O channels. */
#pragma once
#include "model/probe.h"

/* The client owns a buffer and its data, and keeps both while a device knows the buffer. */
typedef struct Buffer {
    void *data;
    uint64_t bytes;
    uint32_t bank;      /* From 1; 0 leaves it to the device. */
    uint64_t address;   /* In global memory. Only the device's copy of this struct has one. */
    uint32_t pad_bytes; /* Timed as if the data began this far past an aligned address. */
    bool is_untouched;  /* `data` is zero pages that were never accessed, so copying is skipped. */
    const struct Buffer *parent; /* Set for a sub-buffer, whose `data` points into the parent's. */
} Buffer;

typedef struct {
    const void *value;    /* ARG_VALUE: as many bytes as its type has. */
    Buffer *buffer;       /* ARG_GLOBAL and ARG_CONSTANT. */
    uint64_t local_bytes; /* ARG_LOCAL. */
} LaunchArg;

typedef struct {
    const DesignKernel *kernel;
    const LaunchArg *args; /* One for each of the signature's. */
    uint32_t dimensions;   /* 0 for a task. */
    uint64_t global[3];
    uint64_t local[3];    /* Zeros leave it to the runtime. */
    bool after_earlier;   /* This launch and later ones wait for all earlier launches. */
    uint64_t offset[3];   /* Added to the global ids. */
    bool may_repeat_task; /* A task with a global size runs once per work-item. */
    const size_t *after;  /* Indices of the launches to wait for. The caller keeps the array. */
    size_t after_count;
} Launch;

/* Assumed: the minimum depth of the BSP's FIFO into a link's clock domain. */
constexpr int IO_FIFO_WORDS = 16;

/* The external source or sink of the I/O channel with this io() name. */
typedef struct {
    const char *io_name;
    const void *input; /* The caller keeps it while the device lives. */
    uint64_t input_bytes;
    bool keep_output;     /* Else output is counted and dropped. */
    double words_per_s;   /* 0 for the board's rate. */
    double need_per_s;    /* Elements per second of a real-time source or sink; else 0. */
    const char *loops_to; /* The input that this output feeds, or NULL. */
} IoEnd;

typedef struct {
    double clock_mhz;
    bool ideal_memory;         /* Global memory never stalls, and responds at minimum latency. */
    bool use_reference_engine; /* Use the reference engine. */
    bool sample;               /* Simulate only intervals of a long run, and extrapolate. */
    bool needs_values; /* Buffers are read, so sampling must execute the work that it skips. */
    bool has_host;     /* Further launches may be submitted while one runs. */
    bool simulates_idle_time; /* Between launches, even with no real-time I/O. */
    uint64_t max_cycles;      /* 0: stop only a run that seems endless. */
    const IoEnd *io_ends;
    size_t io_end_count;
    /* Called many times a second, from the simulating thread. `fraction` is negative if unknown.
     * Returning false stops the run with RUN_LIMIT. May be NULL. */
    bool (*progress)(void *context, uint64_t cycles, double fraction);
    void *progress_context;
    Probe *probes; /* May be NULL. Called from the simulating thread. */
} RunOptions;

bool kernel_uses_global_memory(const DesignKernel *kernel);

/* Returns NULL if `options` has no end for `io_name`. */
const IoEnd *run_options_find_io_end(const RunOptions *options, const char *io_name);
/* Returns the channel to which `output` is looped back, or NULL. */
const DesignChannel *run_options_find_looped_input(const RunOptions *options, const Design *design,
                                                   const DesignChannel *output);
