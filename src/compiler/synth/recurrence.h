/* Recurrences (the dependence cycles of a loop) and their explanations. */
#pragma once
#include "compiler/synth/circuit.h"

typedef enum {
    REACH_NEST,   /* Includes inner loops. */
    REACH_BODY,   /* Excludes inner loops. */
    REACH_STATIC, /* Also excludes cells with the variable latency of global memory. */
} Reach;

/* A strongly connected component that contains a loop-carried edge. */
typedef struct {
    GPtrArray *cells;   /* In program order. */
    GPtrArray *carried; /* The component's edges that the loop carries. */
    GPtrArray *worst;   /* The edges of the critical cycle (maximum time per distance), in order. */
    uint32_t ii_cycles; /* The II that the critical cycle requires. */
    bool waits;         /* A cell has the variable latency of global memory. */
} Recurrence;

/* Returns the Recurrences of `loop` in a deterministic order. `arena` owns them. */
GPtrArray *recurrence_find(Arena *arena, const CircuitLoop *loop, Reach reach);

/* The time from the start of an edge's source to the start of its target, within a recurrence. */
uint64_t recurrence_get_edge_ticks(const Edge *edge);

/* A sentence or two on a cycle of edges: what is carried, through what, and the remedy. */
const char *explain_cycle(Circuit *circuit, const CircuitLoop *loop, const GPtrArray *edges);
/* Describes one loop-carried edge, as a clause. */
const char *explain_edge(Circuit *circuit, const Edge *edge);
/* A sentence with a space before it, or "". */
const char *explain_memory_remedy(Circuit *circuit, const Edge *edge);
/* "float add (3 cycles, line 7), then ...", or "logic". */
const char *explain_path(Circuit *circuit, const GPtrArray *edges);
/* Sets the loop's `slow_variables`, from its recurrences. */
void explain_slow_variables(Circuit *circuit, CircuitLoop *loop, const GPtrArray *recurrences);
/* Sets the loop's `recurrence` to the lines of a path, and records its constraint and rules. */
void explain_lines(Circuit *circuit, CircuitLoop *loop, const GPtrArray *edges);
