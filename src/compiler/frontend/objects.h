/* Compiles each translation unit of a build with its own options, and links the modules. */
#pragma once
#include "compiler/frontend/translation_unit.h"

/* Returns NULL after adding an error. */
LLVMModuleRef objects_compile(Arena *arena, const TranslationUnitSettings *settings);

/* The program's options together with those of all its objects, for the RTL models. */
const BuildOptions *objects_merge_options(Arena *arena, const BuildOptions *program);

/* Destroys `other`. Its tables of marks survive, though nothing refers to them. */
bool objects_link_module(LLVMModuleRef module, LLVMModuleRef other);
