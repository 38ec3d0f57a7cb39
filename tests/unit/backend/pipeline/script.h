/* Builders of Designs, and streams of synthetic events for them, with no compiler involved. */
#pragma once
#include "backend/backend.h"

constexpr int SCRIPT_MAX = 64; /* Kernels, channels, and the loops, sites or nodes of one kernel. */

typedef struct {
    DesignSite design;
    uint32_t off_pct;      /* How often it is predicated off. */
    uint64_t stride_bytes; /* 0 scatters the addresses. */
    uint64_t uses;
} ScriptSite;

typedef struct {
    DesignLoop design;
    uint32_t min_trip_count, max_trip_count;
} ScriptLoop;

typedef struct {
    Arena *arena;
    Design design;
    const Board *board;
    DesignKernel *kernel; /* The one being built. */
    Launch launches[SCRIPT_MAX];
    size_t launch_count;
} Script;

Script *script_new(Arena *arena, const char *board);
uint32_t script_add_channel(Script *script, uint32_t depth, uint32_t latency_cycles);

/* Starts a kernel, whose body has one empty block, and launches it unless it is autorun. */
DesignBody *script_add_kernel(Script *script, KernelKind kind, uint64_t groups,
                              uint64_t group_tokens);

/* These add to the end of a body. A site goes in its last block, and makes that long enough. */
void script_add_delay(DesignBody *body, uint32_t cycles);
ScriptSite *script_add_site(Script *script, DesignBody *body, SiteKind kind, uint32_t start_cycle);
ScriptLoop *script_add_loop(Script *script, DesignBody *body, uint32_t trip_count,
                            uint32_t ii_cycles);
void script_add_barrier(DesignBody *body);
void script_add_limit(DesignBody *body, DesignPoint from, DesignPoint to, uint32_t tokens);

/* The back end and the stream live as long as the script's arena. */
Backend *script_create_backend(const Script *script, RunOptions options);
EventStream *script_submit(const Script *script, Backend *backend, const Launch *launch);

/* Runs all launches as a batch. The result lives as long as the script's arena. */
const Result *script_run(Script *script, RunOptions options);
