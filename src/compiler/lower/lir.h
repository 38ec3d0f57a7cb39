/* IR helpers for lowering and execution: operations that LLVM's C API lacks. */
#pragma once
#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

#include "base/arena.h"
#include "compiler/builtins/operation.h"
#include "compiler/frontend/ir.h"

typedef struct LLVMOpaqueBuilder LirBuilder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LirBuilder, LLVMDisposeBuilder)

/* Values of the `memory` attribute: a read bit and a write bit for each kind of location. */
constexpr int LIR_MEMORY_NONE = 0;
constexpr int LIR_MEMORY_READS_ARGUMENTS = 1;
constexpr int LIR_MEMORY_WRITES_ARGUMENTS = 2;
constexpr int LIR_MEMORY_ARGUMENTS = 3;
constexpr int LIR_MEMORY_HIDDEN = 12; /* A side effect that no pointer of the program can see. */

#define LIR_EACH_IN_BLOCK(name, block)                               \
    for (LLVMValueRef name = LLVMGetFirstInstruction(block); (name); \
         (name) = LLVMGetNextInstruction(name))

#define LIR_EACH_PHI(name, block)                                                  \
    for (LLVMValueRef name = LLVMGetFirstInstruction(block); LLVMIsAPHINode(name); \
         (name) = LLVMGetNextInstruction(name))

#define LIR_EACH_FUNCTION(name, module)                            \
    for (LLVMValueRef name = LLVMGetFirstFunction(module); (name); \
         (name) = LLVMGetNextFunction(name))

/* The body may erase the instruction that it is given. */
#define LIR_EACH(name, function)                                                                \
    for (LLVMValueRef name = lir_get_first(function), name##_next = lir_get_next(name); (name); \
         (name) = name##_next, name##_next = lir_get_next(name))

/* Containers that `arena` owns. The table compares its keys as pointers. */
static inline GArray *lir_new_array(Arena *arena, size_t element_bytes)
{
    return arena_adopt(arena, g_array_new(FALSE, TRUE, (guint)element_bytes),
                       (GDestroyNotify)g_array_unref);
}

static inline GHashTable *lir_new_table(Arena *arena)
{
    return arena_adopt(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
}

LLVMValueRef lir_get_first(LLVMValueRef function);
LLVMValueRef lir_get_next(LLVMValueRef instruction); /* Crosses blocks. NULL stays NULL. */
LLVMValueRef lir_get_first_non_phi(LLVMBasicBlockRef block);
LLVMValueRef lir_get_incoming(LLVMValueRef phi, LLVMBasicBlockRef from); /* NULL if none. */
uint64_t lir_count_instructions(LLVMValueRef function);
void lir_replace(LLVMValueRef instruction, LLVMValueRef value); /* Also erases `instruction`. */

const char *lir_get_name(LLVMValueRef value);
bool lir_is_pointer(LLVMValueRef value);
unsigned lir_get_space(LLVMValueRef pointer);
/* The width of a scalar integer of at most 64 bits; 0 for any other value. */
unsigned lir_get_int_bits(LLVMValueRef value);
bool lir_get_constant(LLVMValueRef value, int64_t *number); /* Sign-extended. */
/* Returns 0 unless `value` is an instruction or a constant expression. */
LLVMOpcode lir_get_opcode(LLVMValueRef value);

/* The function that a direct call calls; NULL for any other value. */
LLVMValueRef lir_get_callee(LLVMValueRef value);
bool lir_is_call_of(LLVMValueRef value, const char *name_prefix);
bool lir_takes_pointers(LLVMValueRef function);
bool lir_is_division(LLVMValueRef instruction); /* Integer division or remainder. */
bool lir_is_choice(LLVMValueRef value);         /* A select or a phi. */
bool lir_is_copy(LLVMValueRef value);           /* memcpy or memmove. */
bool lir_is_fill(LLVMValueRef value);           /* memset. */
bool lir_is_volatile(LLVMValueRef access);
/* Returns the value that a load, store or atomic transfers; NULL for any other instruction. */
LLVMValueRef lir_get_accessed_value(LLVMValueRef inst);
/* Returns the size of a load, store, copy or fill through `operand`. Returns 0 if the access is
 * volatile, and for any other instruction or operand. */
uint64_t lir_get_access_bytes(LLVMTargetDataRef layout, LLVMValueRef inst, unsigned operand);

/* Returns the type of the contents of an alloca or a global variable. */
LLVMTypeRef lir_get_storage_type(LLVMValueRef storage);

unsigned lir_get_attribute_kind(const char *name);
/* `target` is a function or a call. */
void lir_add_attribute(LLVMValueRef target, const char *name, uint64_t value);
void lir_remove_attribute(LLVMValueRef target, const char *name);
/* Declares that `function` returns, and accesses only `memory`. */
void lir_set_effects(LLVMValueRef function, unsigned memory);

/* One index of a getelementptr, which adds `offset_bytes + index * stride_bytes`. */
typedef struct {
    LLVMValueRef index; /* NULL for a constant index, which offset_bytes includes. */
    int64_t offset_bytes, stride_bytes;
    uint64_t extent; /* The length of the indexed array; 0 for the first index. */
} LirIndex;

/* Appends an LirIndex for each index. */
void lir_decode_gep(LLVMTargetDataRef layout, LLVMValueRef gep, GArray *indices);
/* Returns the base of `pointer` without its constant offsets, whose sum is `offset_bytes`. */
LLVMValueRef lir_strip_offsets(LLVMTargetDataRef layout, LLVMValueRef pointer,
                               int64_t *offset_bytes);
LLVMValueRef lir_build_offset(LLVMBuilderRef builder, LLVMValueRef pointer, int64_t offset_bytes);
/* Returns a builder that inserts before `instruction`, with its debug location. */
LirBuilder *lir_create_builder(LLVMValueRef instruction);
/* Appends a block to `function`, and returns a builder that inserts into the block. */
LirBuilder *lir_begin_body(LLVMValueRef function);
/* Builds a direct call, with the calling convention of `callee`. */
LLVMValueRef lir_build_call(LLVMBuilderRef builder, LLVMValueRef callee, LLVMValueRef *arguments,
                            unsigned count);
LLVMValueRef lir_add_entry_alloca(LLVMValueRef function, LLVMTypeRef type);
/* Moves the entry block's allocas of constant size to its start. */
void lir_hoist_allocas(LLVMValueRef function);
/* Adds an internal function, without a body, that the always-inline pass will inline. */
LLVMValueRef lir_add_inline_function(LLVMModuleRef module, const char *name, LLVMTypeRef type);
/* Returns an i1 that is true if `condition`, an i1 or a vector of them, is true in any lane. */
LLVMValueRef lir_build_any_lane(LLVMBuilderRef builder, LLVMValueRef condition);

/* Builds `ret value`, or `ret void` if `value` has type void. */
void lir_build_return(LLVMBuilderRef builder, LLVMValueRef value);

/* Runs a pipeline in the syntax of `opt -passes`. `machine` may be NULL. */
LLVMErrorRef lir_run_passes(LLVMModuleRef module, const char *pipeline,
                            LLVMTargetMachineRef machine);
const char *lir_print_module(Arena *arena, LLVMModuleRef module);
