/* The front end's module to hardware form: inlined, unrolled, cleaned up and numbered. */
#pragma once
#include "compiler/lower/hw.h"

/* Rewrites front->module in place. Afterwards front->functions must not be used, and a library's
 * `function` is the one that kernels call, or NULL if its model was inlined. The result and
 * dump->text are allocated in `arena`, and the result points into `front`. `dump` may be NULL.
 * Returns NULL after adding an error. */
HwProgram *lower_module(Arena *arena, FrontendProgram *front, const CompilerProfile *compiler,
                        IrDump *dump, Diagnostics *diags);
