/* A program: drives the compiler's stages from the sources to a Design and native code. */
#pragma once
#include "model/board.h"
#include "model/build.h"
#include "model/design.h"

typedef struct Program Program;

/* Compiles the source. The options and the board must outlive the program. */
Program *program_open(const BuildOptions *options, const Board *board, Diagnostics *diags);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* Checks sources that are to be linked later, and so may lack kernels and definitions. Returns the
 * paths of the files that were read, ending with NULL, or NULL after adding an error. */
const char *const *program_check_object(Arena *arena, const BuildOptions *options,
                                        const Board *board, bool *is_complete, Diagnostics *diags);

/* Adds the board file's assumptions, which apply to every simulated time. */
void program_add_board_assumptions(const Program *program, Diagnostics *diags);

/* Synthesizes the hardware, once. The design's timing may be changed until a device is created. */
Design *program_synthesize(Program *program, Diagnostics *diags);
