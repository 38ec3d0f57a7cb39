/* Reads clang's debug information: names, locations, and C types, which the IR has
 * lost. Strings are copied to the arena. */
#pragma once
#include <llvm-c/Types.h>

#include "model/signature.h"

/* Returns the metadata attachment of a function or a global, wrapped as a value; or NULL. */
LLVMValueRef debug_get_attachment(LLVMValueRef global, const char *name);
LLVMValueRef debug_get_global_variable(LLVMValueRef global); /* NULL if clang made it up. */
const char *debug_get_variable_name(Arena *arena, LLVMValueRef variable); /* "" if it has none. */
/* These locations have no range, and their file names belong to the LLVM context. Only a position
 * has a column, which is that of the text that clang compiled. */
SourceLocation debug_get_position(LLVMMetadataRef location);
SourceLocation debug_get_variable_location(LLVMValueRef variable);
SourceLocation debug_get_function_location(LLVMValueRef function);
SourceLocation debug_get_instruction_location(LLVMValueRef instruction);

bool debug_is_kernel(LLVMValueRef function);

/* Fills in the argument's name, type and qualifiers; its kind must be set. */
void debug_describe_argument(Arena *arena, LLVMValueRef kernel, unsigned index, KernelArg *arg);
/* Appends the dimensions of an array variable as uint64_t, and returns its element type. */
ValueType debug_get_array_type(Arena *arena, LLVMValueRef variable, GArray *dims);
/* The type of a variable without its array dimensions. `variable_bytes` receives its whole size. */
ValueType debug_get_element_type(Arena *arena, LLVMValueRef variable, uint64_t *variable_bytes);
