/* The state of one abstract interpretation of a kernel, for a box of work-group ids and the actual
 * arguments of a launch. Private to exec/range/. */
#pragma once
#include "exec/range/linear.h"
#include "exec/runtime.h"

/* An integer, or a pointer as a byte offset in `object`. */
typedef struct {
    Linear form;
    const HwObject *object; /* NULL for an integer, and for a pointer into an unknown object. */
} AbstractValue;

typedef struct {
    uint32_t edge_count;           /* The feasible forward edges into the block. */
    const Constraint *constraints; /* The constraints common to those edges. */
} BlockEntry;

typedef struct {
    const HwOp *op;
    Linear offset;
} GlobalAccess;

typedef struct {
    Arena *arena;
    const KernelRun *run;
    const HwKernel *hw;
    LLVMTargetDataRef data_layout;
    SymbolTable *symbols;
    Linear group_ids[3], local_ids[3];

    /* The AbstractValue of each object, and of each instruction on which an address or a branch
     * depends. */
    GHashTable *values;
    BlockEntry *entries;           /* Indexed like HwKernel.blocks. */
    const Constraint *constraints; /* At the instruction being evaluated. */
    BlockEntry *back_edges;        /* Indexed like HwKernel.loops. */
    uint32_t branch_traits;        /* The union over all undecided branches so far. */
    uint32_t divergence_end;       /* Blocks before this index may run for only part of a group. */
    GArray *global_accesses;
    uint64_t step_count;
    uint32_t risks; /* GroupRisk */
} Analysis;

/* values.c */

/* The current value of an operand, narrowed by analysis->constraints. */
AbstractValue analysis_get_value(Analysis *analysis, LLVMValueRef operand);
/* Like analysis_get_value, for an integer interpreted as signed or unsigned. */
Linear analysis_get_integer(Analysis *analysis, LLVMValueRef operand, bool is_signed);
/* Any value of the type of `value`. */
AbstractValue analysis_make_unknown(Analysis *analysis, LLVMValueRef value);
AbstractValue analysis_join_values(Analysis *analysis, const AbstractValue *a,
                                   const AbstractValue *b, uint32_t choice_traits);
AbstractValue analysis_evaluate_address(Analysis *analysis, LLVMValueRef gep);

/* conditions.c */

Linear analysis_evaluate_comparison(Analysis *analysis, LLVMValueRef comparison);
/* Adds to analysis->constraints that `condition` is `outcome`. Returns false if it cannot be. */
bool analysis_assume_condition(Analysis *analysis, LLVMValueRef condition, bool outcome);

/* instructions.c */

AbstractValue analysis_evaluate(Analysis *analysis, LLVMValueRef instruction);

/* blocks.c */

/* Finds the instructions to evaluate. */
void analysis_prepare(Analysis *analysis);
void analysis_run_block(Analysis *analysis, uint32_t block);

/* loops.c */

/* Interprets the body of `loop` once, or the whole kernel if `loop` is NULL. */
void analysis_run_body(Analysis *analysis, const HwLoop *loop);
