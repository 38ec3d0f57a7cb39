/* A kernel as its host sees it: name, arguments and the attributes that shape a launch. */
#pragma once
#include "base/diag.h"

typedef enum {
    SCALAR_OTHER, /* A struct, a union or void: only bytes to us. */
    SCALAR_SIGNED,
    SCALAR_UNSIGNED,
    SCALAR_FLOAT,
} ScalarKind;

typedef struct {
    const char *name;      /* As the source spells it: "float4", "link_word". */
    ScalarKind scalar;     /* After resolving typedefs. */
    uint32_t scalar_bytes; /* Size of one lane. */
    uint32_t lanes;        /* 1 unless a vector. */
    uint64_t bytes;        /* sizeof; a vector of three has the size of four. 1 for void. */
    uint32_t field_bytes;  /* Size of the widest scalar. */
    /* For a struct with no padding whose scalars all have one kind and size (field_bytes): that
     * kind. Else SCALAR_OTHER. */
    ScalarKind field_scalar;
    uint32_t value_bits; /* 1 for bool; N for a KernelArg's N-bit integer; else 0. */
} ValueType;

typedef enum {
    ARG_VALUE,
    ARG_GLOBAL,
    ARG_CONSTANT,
    ARG_LOCAL,
    ARG_PIPE, /* Needs no value: ends are matched by name. */
} ArgKind;

typedef struct {
    const char *name;
    ArgKind kind;
    ValueType type;        /* For a pointer, what it points to. */
    const char *type_name; /* For CL_KERNEL_ARG_TYPE_NAME: "uint*". */
    bool is_restrict, is_volatile, is_const;
    const char *buffer_location; /* May be NULL. */
    uint64_t local_mem_bytes;    /* local_mem_size(), or 0. */
    SourceLocation location;     /* The argument's name. */
} KernelArg;

typedef struct {
    const char *name;
    SourceLocation location;
    KernelArg *args;
    size_t arg_count;
    uint32_t required_group[3]; /* reqd_work_group_size(), or zeros. */
    uint32_t max_group_items;   /* max_work_group_size(), as a product, or 0. */
    uint32_t max_group[3];      /* max_work_group_size(x, y, z); zeros unless it has all three. */
    uint32_t simd_lanes;        /* num_simd_work_items(), or 1. */
    uint32_t compute_units[3];  /* num_compute_units(), or ones. */
    int32_t max_global_dims;    /* max_global_work_dim(), 0 for `task`, or -1. */
    const char *attributes;     /* For CL_KERNEL_ATTRIBUTES; "" if the source has none. */
    bool forbids_global_offset; /* uses_global_work_offset(0) */
    bool is_autorun;
    bool is_launched_wide; /* Known to get several work-items, whether or not it asks for ids. */
    double target_mhz;     /* scheduler_target_fmax_mhz(), or 0. */
} KernelSignature;
