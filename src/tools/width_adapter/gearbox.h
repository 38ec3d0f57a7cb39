/* The mechanism of every adapter: a register that moves by one narrow item in each step, and
 * connects to the wide side at one of a few fixed offsets. Private to width_adapter/. */
#pragma once
#include "tools/width_adapter/width_adapter.h"

constexpr int GEARBOX_RADIX = 8; /* The maximum number of inputs of one multiplexer. */

typedef struct {
    uint32_t narrow_bits, wide_bits;
    uint32_t unit_bits;    /* Their greatest common divisor. */
    uint32_t offset_count; /* narrow_bits / unit_bits */
    uint32_t register_bits;
} GearboxGeometry;

GearboxGeometry gearbox_get_geometry(const AdapterLayout *layout);

/* opencl.c: the types and functions of the header. */
const char *opencl_write_adapters(Arena *arena, const AdapterLayout *layout);
uint32_t opencl_get_sample_type_bits(const AdapterLayout *layout);
