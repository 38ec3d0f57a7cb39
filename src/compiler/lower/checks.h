/* Run-time checks that lowering inserts as calls of HW_CHECK_FUNCTION (lower/hw.h). */
#pragma once
#include "compiler/lower/lowering.h"

/* checks.c */
/* Returns the check of an access by `instruction` to an element of `variable`. */
HwCheck checks_describe_access(const Lowering *lowering, const Variable *variable,
                               LLVMValueRef instruction, bool is_write);
/* Builds a call that fails unless 0 <= value < bound. Both are i64. */
LLVMValueRef checks_build(Lowering *lowering, LLVMBuilderRef builder, HwCheck check,
                          LLVMValueRef value, LLVMValueRef bound);
/* Like checks_build, but passes may move the kernel's loads across the call. */
void checks_build_transparent(Lowering *lowering, LLVMBuilderRef builder, HwCheck check,
                              LLVMValueRef value, uint64_t bound);
/* Erases the calls whose operands are constants that pass. */
void checks_erase_passing(const Lowering *lowering);
/* Warns that the access that `check` describes has a constant index out of bounds. */
void checks_warn_of_index(const Lowering *lowering, const HwCheck *check);
/* Warns of the kernels' checks that always fail, and publishes the table of checks. */
void checks_finish(Lowering *lowering);

/* bounds.c: indices in kernels that LLVM's passes would fold away unchecked. */
/* Checks each subscript of a vector. Runs before inlining. */
void bounds_check_lanes(Lowering *lowering);
/* Keeps each access at a constant offset outside its array from being folded or deleted. */
void bounds_check_accesses(Lowering *lowering, Kernel *kernel);
/* Builds the check that replaces the access of `violation`. */
void bounds_build_failure(Lowering *lowering, Kernel *kernel, LLVMBuilderRef builder,
                          const BoundsViolation *violation);
/* Warns of the violations that are left among the ops of a numbered kernel. */
void bounds_warn_of_accesses(Lowering *lowering, const Kernel *kernel);

/* divisors.c: instsimplify makes poison of a division whose divisor it finds to be zero. */
/* A check before each division keeps its warning if the passes fold it to a division by zero.
 * divisors_add_checks returns `first_check`; divisors_erase_checks keeps only those that fail. */
uint32_t divisors_add_checks(Lowering *lowering);
void divisors_erase_checks(Lowering *lowering, uint32_t first_check);
/* simplifycfg deletes a branch that brings a divisor of 0 to a phi, unless the phi is frozen. */
void divisors_freeze(Lowering *lowering);
void divisors_unfreeze(Lowering *lowering);

/* models.c: the models of RTL functions. */
/* Checks each access, division and loop. Runs before any pass that exploits undefined behaviour. */
void models_add_checks(Lowering *lowering);
/* Inserts a failing check before each `unreachable` that the passes have left. */
void models_check_unreachable(Lowering *lowering);
