/* The event that each op of a kernel records. synth writes the map, and exec reads it.
 *
 * A slot belongs to the frame of the op's innermost loop, or of the kernel. Slots ascend in program
 * order; merged accesses share the slot of the first. Those in the block of the first record
 * nothing. No channel call, barrier, loop, atomic or volatile access occurs between the first and
 * the last access that records. */
#pragma once
#include <stdint.h>

/* In SIMD lane `lane`, an access writes `address - offset_bytes - lane * lane_stride_bytes`, the
 * start of the whole merged access, to slot `slot + lane * lane_slots`. */
typedef struct {
    uint32_t slot;       /* NO_SLOT if the op records nothing. */
    uint32_t lane_slots; /* 1 if each lane has a site of its own, 0 if they share one. */
    int64_t offset_bytes;
    int64_t lane_stride_bytes;
} OpEvent;

/* Global accesses, arbitrated on-chip accesses, channel calls, printf and barriers have slots.
 * Loops are numbered alike in HwKernel.loops and DesignKernel.loops, and the Design has theirs. */
typedef struct {
    OpEvent *ops; /* Indexed like HwKernel.ops. */
} EventMap;
