/* Compiles a translation unit in two runs of clang: one preprocesses, then the tokens are
 * rewritten, and the other compiles. The module still has its marks and its untyped calls. */
#pragma once
#include "compiler/frontend/frontend.h"
#include "compiler/frontend/marks.h"

typedef struct {
    Arena *arena; /* Outlives the source map, which refers to the tokens. */
    LLVMContextRef context;
    const BuildOptions *options;         /* For this translation unit. */
    const BuildOptions *program_options; /* For the whole linked program. */
    const Board *board;                  /* May be NULL. */
    const CompilerProfile *compiler;     /* May be NULL. */
    Marks *marks;
    FrontendProgram *program; /* Receives the macros, files, digest, patch and source map. */
    Diagnostics *diags;
    SourceLocation location; /* For errors without one. Set by translation_unit_compile. */
} TranslationUnitSettings;

/* Compiles settings->options->source_paths as one unit, or else the RTL model `model_path`. Returns
 * NULL after adding an error. */
LLVMModuleRef translation_unit_compile(TranslationUnitSettings *settings, const char *model_path);
