/* Small pipelines that drive global memory as the real ones do.
 *
 * All of a token's early ports issue together, while fewer than `depth` tokens are in flight. The
 * oldest token collects their responses, and `compute_cycles` later issues its late ports, which
 * are plain stores. */
#pragma once
#include "backend/pipeline/lsu/lsu.h"

constexpr int TESTBENCH_MAX_PORTS = 160;
constexpr int TESTBENCH_MAX_COMPUTE_CYCLES = 16;

typedef struct {
    DesignSite site;
    /* Token t accesses start + t * stride_bytes, with the offset wrapped at wrap_bytes, if any. */
    uint64_t start, stride_bytes, wrap_bytes;
    uint32_t run_tokens; /* If not 0, runs of this many tokens start at random offsets. */
    uint32_t skip_pct;   /* How many tokens are predicated off. */
    uint32_t seed;
    SiteResult result;
} TestbenchPort;

typedef struct {
    TestbenchPort ports[TESTBENCH_MAX_PORTS];
    size_t port_count;
    uint64_t tokens;
    uint32_t depth;
    uint32_t compute_cycles; /* Less than TESTBENCH_MAX_COMPUTE_CYCLES. */
    uint32_t ii_cycles;      /* 0 counts as 1. */
    Cycle collect_from;      /* No response is collected before this cycle. */
    uint32_t launches;       /* 0 counts as 1. */

    Cycle end_cycle;
    uint64_t retired;
    uint64_t trace; /* A hash of the cycle of every request and response. */
} TestbenchPipeline;

typedef struct {
    const Board *board;
    double clock_mhz;
    bool interleaved, stepper;
    Cycle max_cycles; /* 0: run until all pipelines finish, which is asserted. */
} Testbench;

/* Returns a copy of a built-in board. */
Board *testbench_copy_board(Arena *arena, const char *name);
/* Returns the address of buffer `index`: 1 GiB from the next, and in `bank` unless interleaved. */
uint64_t testbench_get_buffer(const Testbench *bench, uint32_t index, uint32_t bank);
/* Adds a burst-coalesced sequential stream. Set the pipeline's depth first. */
TestbenchPort *testbench_add_port(TestbenchPipeline *pipeline, SiteKind kind, uint32_t bytes,
                                  uint64_t start);
void testbench_run(const Testbench *bench, TestbenchPipeline *pipelines, size_t count);
/* Runs one pipeline, and returns the mean time per token. */
double testbench_measure_cycles(const Testbench *bench, TestbenchPipeline *pipeline);
double testbench_measure_ns(const Testbench *bench, TestbenchPipeline *pipeline);
