/* The output of each compilation stage of a Program. Private to runtime/. */
#pragma once
#include "compiler/synth/synth.h"
#include "exec/exec.h"
#include "runtime/program.h"

struct Program {
    Arena *arena;
    const BuildOptions *options;
    const Board *board;
    const Family *family;
    const CompilerProfile *compiler;
    FrontendProgram *front; /* Until synthesis, the attributes of its signatures may be changed. */
    HwProgram *hw;
    Synthesis *synthesis;
    Native *native;
};
