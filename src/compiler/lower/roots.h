/* Finds the root of each pointer: the underlying argument, alloca or global variable. */
#pragma once
#include "compiler/lower/cfg.h"

typedef struct Roots Roots;

Roots *roots_new(Arena *arena, const Cfg *cfg);
/* Returns NULL if several roots are possible, or if `pointer` was loaded or cast from an
 * integer. */
LLVMValueRef roots_find(const Roots *roots, LLVMValueRef pointer);
/* Whether roots_find identifies every pointer into `root`. */
bool roots_is_tracked(const Roots *roots, LLVMValueRef root);
