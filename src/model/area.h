/* Resource usage and predicted fmax of a design. Area is a count of parts, each of which has a cost
 * in the family's file. docs/area.md describes the method. */
#pragma once
#include <stdint.h>

/* Amounts are expected values, so they need not be integers. An MLAB counts as its ten ALMs. */
typedef struct {
    double alms, ram_blocks, dsp_blocks;
} Area;

#define DECLARE_KEYED(enumerator, key) enumerator,

/* The causes of resource usage, with their JSON keys. */
#define FOR_EACH_CAUSE(X)                                            \
    X(AREA_BSP, "board_package")                                     \
    X(AREA_INTERCONNECT, "interconnect")                             \
    X(AREA_LSUS, "load_store_units") /* LSUs and their caches. */    \
    X(AREA_OPERATORS, "operators")                                   \
    X(AREA_PIPELINE, "pipeline") /* Pipeline registers and FIFOs. */ \
    X(AREA_MEMORIES, "memories")                                     \
    X(AREA_BARRIERS, "barriers")                                     \
    X(AREA_CHANNELS, "channels")                                     \
    X(AREA_CONTROL, "control")

typedef enum {
    FOR_EACH_CAUSE(DECLARE_KEYED) AREA_CAUSE_COUNT
} AreaCause;

/* The parts, with their keys in JSON and in a family's [area] group. */
#define FOR_EACH_PART(X)                                                                \
    X(PART_ADDER_BIT, "adder_bit")           /* Addition, subtraction or comparison. */ \
    X(PART_GATE_BIT, "gate_bit")             /* Bitwise operator or 2:1 multiplexer. */ \
    X(PART_SPARSE_PRODUCT, "sparse_product") /* By a constant with few set bits. */     \
    X(PART_MULTIPLY_18, "multiply_18")                                                  \
    X(PART_MULTIPLY_27, "multiply_27")                                                  \
    X(PART_MULTIPLY_32, "multiply_32")                                                  \
    X(PART_MULTIPLY_64, "multiply_64")                                                  \
    X(PART_SOFT_MULTIPLY, "soft_multiply") /* Logic that replaces one DSP block. */     \
    X(PART_DIVIDE_32, "divide_32")                                                      \
    /* Each single-precision part is followed by its double-precision counterpart. */   \
    X(PART_FLOAT_ADD, "float_add")                                                      \
    X(PART_DOUBLE_ADD, "double_add")                                                    \
    X(PART_FLOAT_MULTIPLY, "float_multiply")                                            \
    X(PART_DOUBLE_MULTIPLY, "double_multiply")                                          \
    X(PART_FLOAT_DIVIDE, "float_divide")                                                \
    X(PART_DOUBLE_DIVIDE, "double_divide")                                              \
    X(PART_FLOAT_SQRT, "float_sqrt")                                                    \
    X(PART_DOUBLE_SQRT, "double_sqrt")                                                  \
    X(PART_FLOAT_FUNCTION, "float_function")                                            \
    X(PART_DOUBLE_FUNCTION, "double_function")                                          \
    X(PART_FLOAT_COMPARE, "float_compare")                                              \
    X(PART_DOUBLE_COMPARE, "double_compare")                                            \
    X(PART_FLOAT_CONVERT, "float_convert")                                              \
    X(PART_DOUBLE_CONVERT, "double_convert")                                            \
    X(PART_REGISTER_BIT, "register_bit")                                                \
    X(PART_FIFO, "fifo")                     /* The FIFO's counters. */                 \
    X(PART_SHORT_FIFO_BIT, "short_fifo_bit") /* Per bit of a FIFO in MLABs. */          \
    X(PART_LONG_FIFO, "long_fifo")           /* A FIFO in part of a RAM block. */       \
    X(PART_LONG_FIFO_BIT, "long_fifo_bit")   /* Per bit of such a FIFO. */              \
    X(PART_BLOCK_BIT, "block_bit")           /* Per live bit that enters a block. */    \
    X(PART_LOOP_BIT, "loop_bit")             /* Per live bit of an NDRange loop. */     \
    X(PART_MLAB, "mlab")                                                                \
    X(PART_RAM_BLOCK, "ram_block")                                                      \
    X(PART_RAM_PORT_BIT, "ram_port_bit")                                                \
    X(PART_PUMPED_BIT, "pumped_bit") /* Per bit of a double-pumped bank. */             \
    X(PART_ARBITRATED_PORT, "arbitrated_port")                                          \
    X(PART_CROSSBAR_BIT, "crossbar_bit") /* Per arbitrated port and bank. */            \
    X(PART_LOCAL_ATOMIC, "local_atomic")                                                \
    X(PART_LOAD_LSU, "load_unit")                                                       \
    X(PART_PREFETCHING_LSU, "prefetching_unit")                                         \
    X(PART_PIPELINED_LSU, "pipelined_unit") /* Also for a launch-invariant load. */     \
    X(PART_STORE_LSU, "store_unit")                                                     \
    X(PART_ATOMIC_LSU, "atomic_unit")                                                   \
    X(PART_LSU_BIT, "unit_bit")                                                         \
    X(PART_WIDE_LSU_BIT, "wide_unit_bit") /* Per bit beyond a bank's width. */          \
    X(PART_WRITE_ACK, "write_ack")                                                      \
    X(PART_ALIGNER, "aligner")                                                          \
    X(PART_ALIGNER_BIT, "aligner_bit")                                                  \
    X(PART_CACHE, "cache")           /* Per memory word of a load's width. */           \
    X(PART_NEAR_CACHE, "near_cache") /* For a load with constant strides. */            \
    X(PART_INTERCONNECT_PORT, "interconnect_port")                                      \
    X(PART_MEMORY_BANK, "memory_bank")       /* Interconnect FIFOs per 512 bits. */     \
    X(PART_CONSTANT_CACHE, "constant_cache") /* Tags and LSU, without the data. */      \
    X(PART_COMPUTE_UNIT, "compute_unit")                                                \
    X(PART_LOOP, "loop")                                                                \
    X(PART_BARRIER, "barrier")                                                          \
    X(PART_BARRIER_BIT, "barrier_bit")       /* Per live bit at a barrier. */           \
    X(PART_REORDERING_BIT, "reordering_bit") /* The same for a barrier in a loop. */    \
    X(PART_SYSTEM, "system")                 /* Control, reset and clock crossing. */   \
    X(PART_CROWDED_ALM, "crowded_alm")       /* Denser packing in a full device. */

typedef enum {
    FOR_EACH_PART(DECLARE_KEYED) PART_COUNT
} Part;

/* The usage of one kernel with all its compute units, or of a whole design. */
typedef struct {
    Area total;
    Area causes[AREA_CAUSE_COUNT];
    double parts[PART_COUNT];
} ResourceUsage;

typedef struct {
    bool is_known; /* The board states the device's totals. If not, the BSP is not counted. */
    bool fits;
    bool is_reported;    /* From the vendor's tools; only the total is set. */
    ResourceUsage usage; /* The kernels and the logic that they share. */
    Area device;
} DesignArea;

/* The terms of the clock period, with their keys in JSON and in a family's [clock] group. Each
 * comment gives the factor of the family's coefficient; utilization excludes the BSP. */
#define FOR_EACH_DELAY(X)                                                                    \
    X(DELAY_BASE, "base")                                                                    \
    X(DELAY_LOGIC_UTILIZATION, "logic_fill")  /* (ALM utilization)^2 */                      \
    X(DELAY_RAM_UTILIZATION, "ram_fill")      /* RAM utilization */                          \
    X(DELAY_CONGESTION, "congestion")         /* (ALM utilization * RAM utilization)^2 */    \
    X(DELAY_COMPUTE_UNIT_SIZE, "unit_size")   /* sqrt(largest compute unit's ALMs / 1e5) */  \
    X(DELAY_GLOBAL_PORTS, "global_ports")     /* sqrt(interconnect ports / 100) */           \
    X(DELAY_DEEP_RAM, "deep_ram")             /* sqrt(deepest bank's blocks / 100) */        \
    X(DELAY_DOUBLE_PUMP, "double_pump")       /* The same for double-pumped banks. */        \
    X(DELAY_RECURRENCE, "recurrence")         /* sqrt(blocks in an II-2 recurrence / 100) */ \
    X(DELAY_CONSTANT_CACHE, "constant_cache") /* 1 with a constant cache. */

typedef enum {
    FOR_EACH_DELAY(DECLARE_KEYED) DELAY_COUNT
} Delay;

typedef struct {
    double delays_ns[DELAY_COUNT]; /* Sum to the period, unless the area is unknown. */
    double mhz;                    /* The most likely fmax. */
    double low_mhz, high_mhz;      /* An 80% interval. */
    const char *const *reasons;    /* Sentences. NULL-terminated. */
} DesignClock;

const char *area_get_part_key(Part part);        /* "adder_bit" */
const char *area_get_cause_key(AreaCause cause); /* "load_store_units" */
const char *area_get_delay_key(Delay delay);     /* "logic_fill" */

uint64_t area_round_count(double amount); /* Rounds to the nearest count. */
/* sum += times * term */
void area_add(Area *sum, Area term, double times);
/* Returns the utilization of each resource as a fraction. The area must be known. */
Area area_get_utilization(const DesignArea *area);
/* Returns the utilization of the resources that the BSP leaves free. */
Area area_get_free_utilization(const DesignArea *area);
