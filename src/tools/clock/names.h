/* Classification of the clock and node names in an OpenCL build. */
#pragma once
#include "tools/clock/diagnosis.h"

/* Returns 0 for a kernel's 1x clock, 1 for its 2x clock, and -1 for any other. */
int names_get_kernel_clock_index(const char *clock);
bool names_are_of_one_pll(const char *first_clock, const char *second_clock);
bool names_is_bsp_clock(const char *clock);

typedef struct {
    CriticalPathClass owner; /* The kernel, the interconnect or the BSP; else undetermined. */
    const char *part;        /* A description for messages. */
    const char *kernel, *block;
} NodeOwner;

NodeOwner names_classify_node(Arena *arena, const char *name);

/* Returns "[get_clocks {A B}]". `second` may be NULL. */
const char *names_format_get_clocks(Arena *arena, const char *first, const char *second);
