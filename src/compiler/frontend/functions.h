/* The functions that are not kernels: helpers, which are to be inlined, and RTL library functions
 * with their models. */
#pragma once
#include "compiler/frontend/translation_unit.h"

/* Compiles the models and links them in. Adds the name of each function that gained a body to the
 * set `modelled`. */
bool functions_link_models(LLVMModuleRef module, TranslationUnitSettings *settings,
                           GHashTable *modelled);

/* Whether the module defines each of the user's functions and variables that it refers to. */
bool functions_are_all_defined(LLVMModuleRef module);

/* Removes what no kernel uses, lists the library functions, refuses recursion and images, and marks
 * the rest for inlining. */
bool functions_finish(Arena *arena, FrontendProgram *program, const BuildOptions *options,
                      GHashTable *modelled, Diagnostics *diags);
