/* Long shift registers and fills, whose loops are replaced rather than unrolled. */
#pragma once
#include "compiler/lower/lowering.h"

/* The state of shift recognition for one kernel, during one round of unrolling. */
typedef struct ShiftFinder ShiftFinder;
/* The replacement for a nest. */
typedef struct ShiftPlan ShiftPlan;

ShiftFinder *shift_finder_new(Arena *arena, Lowering *lowering, Kernel *kernel, const Cfg *cfg,
                              LLVMValueRef *markers);

/* Marks the variables that `loop`, which is about to be fully unrolled, shifts. Returns NULL unless
 * the nest only moves data and contains a long shift or fill. */
const ShiftPlan *shift_plan_nest(ShiftFinder *finder, uint32_t loop);
uint64_t shift_count_instructions(const ShiftPlan *shift_plan);
const char *shift_get_reason(const ShiftPlan *shift_plan);
/* Leaves the old blocks for simplifycfg to delete. */
void shift_replace_nest(ShiftFinder *finder, const ShiftPlan *shift_plan);

/* Joins the shifts of the rows or columns of one array. */
void shift_merge(Lowering *lowering, Kernel *kernel);
