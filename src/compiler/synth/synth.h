/* From hardware-form IR to a Design, imitating aoc's decisions. The IR is left unchanged. */
#pragma once
#include "compiler/lower/event_map.h"
#include "compiler/lower/hw.h"
#include "model/family.h"

typedef struct {
    Design design;
    EventMap *event_maps; /* One for each kernel. */
} Synthesis;

/* NULL if aoc would refuse the design, as for an illegal SIMD width. */
Synthesis *synth_build_design(Arena *arena, const HwProgram *program, const Board *board,
                              const Family *family, const BuildOptions *options,
                              Diagnostics *diags);
