/* Probes that stream a run as a trace or a waveform, for external viewers. */
#pragma once
#include <stdio.h>

#include "model/probe.h"

typedef struct {
    uint64_t first_cycle, end_cycle; /* end_cycle is UINT64_MAX for an open window. */
} Window;

typedef struct Waves Waves;
struct Waves {
    Probe probe;
    void (*finish)(Waves *waves); /* After the run. */
};

/* Perfetto's JSON: compute unit activity, memory bandwidth and each channel's occupancy. */
Waves *trace_new(Arena *arena, FILE *stream, const Design *design, double clock_mhz, Window window);
/* A value change dump of each site's valid and stall, and each channel's occupancy. */
Waves *vcd_new(Arena *arena, FILE *stream, const Design *design, double clock_mhz, Window window);
