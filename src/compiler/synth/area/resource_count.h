/* Accumulation of resource usage, and the signal widths on which the counts depend. */
#pragma once
#include "compiler/synth/circuit.h"

typedef struct {
    const Family *family;
    const CompilerProfile *compiler;
    ResourceUsage *usage;
    AreaCause cause;
    double copies;        /* Multiplies every count; initially the kernel's compute units. */
    DesignMemory *memory; /* The memory being counted, or NULL. */
} ResourceCounter;

void resources_add_part(ResourceCounter resources, Part part, double count);
/* Adds registers or a FIFO, depending on `depth_words`. */
void resources_add_delay(ResourceCounter resources, double width_bits, double depth_words);
/* Adds `count` memories in MLABs or in the best RAM block geometry. Returns their RAM blocks. */
double resources_add_ram(ResourceCounter resources, double width_bits, double depth_words,
                         bool true_dual_port, double count);

static inline ResourceCounter resources_select_cause(ResourceCounter resources, AreaCause cause)
{
    resources.cause = cause;
    return resources;
}

/* The result of a cell after logic synthesis. */
typedef struct {
    uint32_t known_bits;    /* Higher bits are zeros or copies of the sign. */
    uint32_t demanded_bits; /* Higher bits have no user. */
    uint32_t bits;          /* The wires of one element. */
    uint32_t elements;      /* The vector length, or 1. */
    uint32_t lanes;         /* SIMD lanes that need a copy; 0 if it is unused. */
    const Cell *source;     /* The cell that is stored in its stead, or the cell itself. */
} Signal;

/* Returns one Signal per cell, in the scratch arena. */
const Signal *signals_find(Circuit *circuit);
/* The significant bits of an element of any value. */
uint32_t signals_get_known_bits(const Circuit *circuit, const Signal *signals, LLVMValueRef value);
/* Whether an edge is a wire of the hardware, and not an ordering or a merged access's address. */
bool edge_carries_signal(const Edge *edge);

void resources_count_operators(ResourceCounter resources, const Circuit *circuit,
                               const Signal *signals);
/* Counts the live values in the pipeline and in barriers. */
void resources_count_live_values(ResourceCounter resources, Circuit *circuit,
                                 const Signal *signals);
/* Counts LSUs, their interconnect ports, and on-chip memories. */
void resources_count_storage(ResourceCounter resources, Circuit *circuit);
