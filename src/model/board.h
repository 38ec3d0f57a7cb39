/* The description of a board and its BSP, as read from a board file (docs/boards.md). The built-in
 * boards are the files of data/boards. */
#pragma once
#include "base/diag.h"

constexpr int BOARD_MAX_MEMORIES = 64;
constexpr int BOARD_MAX_BANKS = 32;
constexpr int BOARD_MAX_DRAM_BANKS = 64;

/* Parameters of a bank's controller and its DRAM. */
typedef struct {
    uint32_t row_bytes, dram_banks, queue_words, shortest_read_cycles;
    double row_change_ns, write_recovery_ns;
    double write_to_read_ns, read_to_write_ns;
    double refresh_ns, refresh_interval_ns;
    double read_latency_ns, write_ack_ns;
} BoardDram;

/* The interconnect that aoc generates between the LSUs and the banks. */
typedef struct {
    uint32_t striped_load_paths, store_paths; /* Bank b is on path b % paths. */
    uint32_t arbitration_cycles, read_fifo_bursts;
    uint32_t round_trip_cycles; /* Latency within the kernel's clock domain. */
    uint32_t load_grant_words;  /* A load LSU loses its grant after this many words. */
    uint32_t write_fifo_words;
    bool writes_first; /* Writes have priority at a port; else the latest direction has. */
} BoardInterconnect;

/* Parameters of the LSUs that aoc generates for this board. */
typedef struct {
    uint32_t load_idle_cycles, load_burst_accesses;
    uint32_t store_idle_cycles, store_partial_idle_cycles, store_buffer_words;
    uint32_t prefetch_accesses;
    bool high_clock; /* A load LSU that is nearly full suspends its timeout. */
} BoardLsus;

/* One system of global memory: equal banks, each with its own controller. */
typedef struct {
    const char *name; /* The argument of buffer_location(). */
    const char *type; /* "DDR4-2400" */
    uint32_t banks;
    uint64_t bank_bytes;
    uint32_t width_bits;       /* Width of a bank's port: one word. */
    uint32_t interleave_bytes; /* 0 if the memory is never interleaved. */
    uint32_t burst_words;
    double controller_mhz;
    double peak_mb_per_s; /* Sum over all banks. */
    BoardDram dram;
    /* Each bank is a separate memory to aoc, named NAME0, NAME1, ... in buffer_location(). */
    bool has_named_banks;
    bool is_duplex; /* Reads and writes have separate ports, each with `controller_mhz`. */
} BoardMemory;

typedef struct {
    const char *name; /* The argument of io(). */
    uint32_t width_bits;
    bool is_input;      /* The kernel reads the channel. */
    double words_per_s; /* 0 if unknown: then a word for each kernel cycle. */
    double latency_ns;
} BoardIoChannel;

/* The device's totals, and the BSP's share of them. All are 0 if unknown. */
typedef struct {
    uint32_t alms, ram_blocks, dsp_blocks;
    uint32_t bsp_alms, bsp_ram_blocks, bsp_dsp_blocks;
} BoardResources;

typedef struct BoardSpec BoardSpec;

typedef struct {
    const char *name;
    const char *const *aliases; /* Ends with NULL. */
    const char *description;
    const char *family; /* The name of a file of data/families, such as "arria10". */
    const char *device;
    const char *aoc_version; /* The typical version of aoc, such as "20.3"; NULL: the family's. */
    BoardMemory *memories;   /* The first is the default. */
    size_t memory_count;
    BoardInterconnect interconnect;
    BoardLsus lsus;
    BoardResources resources;
    BoardIoChannel *io_channels;
    size_t io_channel_count;
    double launch_overhead_ms;
    double host_gb_per_s;    /* Bandwidth to and from the host; 0 if unknown. */
    bool shares_host_memory; /* A SoC: the host maps CL_MEM_ALLOC_HOST_PTR buffers in place. */
    const char *const *assumptions; /* Assumptions about the parameters. Ends with NULL. */
    const BoardSpec *spec;          /* The source board_spec.xml or .aocx, or NULL. */
    double built_mhz;               /* The kernel clock of that .aocx, or 0. */
} Board;

/* Loads a built-in board by name or alias, in any letter case, or else a board file. */
const Board *board_load(Arena *arena, const char *name_or_path, Diagnostics *diags);
/* Returns the built-in boards. Ends with NULL. */
const Board *const *board_list(Arena *arena);
/* Compares `name` with the board's name and aliases, in any letter case. */
bool board_is_named(const Board *board, const char *name);
/* Returns NULL if the board has no I/O channel of this name. */
const BoardIoChannel *board_find_io_channel(const Board *board, const char *name);
