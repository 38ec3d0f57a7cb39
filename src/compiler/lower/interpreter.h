/* A symbolic interpreter for loop nests that only move data. It finds the source of each element
 * that the nest writes.
 *
 * Interpretation costs a few nanoseconds per instruction, and needs no pattern for each form of
 * shift: any direction, distance, nesting and test on the counters yields the exact effect. */
#pragma once
#include "compiler/lower/lowering.h"

typedef enum : uint8_t {
    SYMBOLIC_UNKNOWN,
    SYMBOLIC_NUMBER,
    SYMBOLIC_INVARIANT, /* A value from before the nest. */
    SYMBOLIC_POINTER,   /* Points to byte `number` of the area. */
    SYMBOLIC_LOADED,    /* The `bytes` at that address on entry to the nest. */
    SYMBOLIC_FILLED,    /* Bytes that all have the value `number`. */
} SymbolicKind;

typedef struct {
    SymbolicKind kind;
    uint8_t area;
    uint32_t bytes;
    union {
        int64_t number;
        LLVMValueRef value;
    };
} SymbolicValue;

/* The last write to some bytes. */
typedef struct {
    SymbolicValue origin;
    LLVMTypeRef type; /* NULL for a memcpy or a memset. */
    uint32_t offset, bytes;
} NestWrite;

/* The memory that one loop-invariant base pointer addresses. */
typedef struct {
    LLVMValueRef base;
    uint32_t bytes;    /* The size of the variable `base`; 0 for read-only memory. */
    NestWrite *writes; /* Ascending and disjoint. */
    uint32_t write_count;
} MemoryArea;

typedef struct {
    MemoryArea *areas;
    uint32_t area_count;
    LLVMBasicBlockRef exit;
    SymbolicValue *results; /* For the exit's phis: numbers, pointers and invariants. */
    /* The first read and the first write outside a private variable. All such are skipped. */
    BoundsViolation violations[2];
    uint32_t violation_count;
} NestTrace;

typedef struct {
    LLVMValueRef condition; /* From before the nest; NULL if there is one outcome. */
    NestTrace outcomes[2];  /* For a false and for a true `condition`. */
} NestOutcomes;

/* Returns NULL if the nest does more than move data, or exceeds a limit. */
const NestOutcomes *interpret_nest(Arena *arena, Lowering *lowering, Kernel *kernel, const Cfg *cfg,
                                   const Roots *roots, const CfgLoop *loop);
