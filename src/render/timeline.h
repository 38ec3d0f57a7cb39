/* A probe that summarises a run in a few hundred bins, for the HTML report. */
#pragma once
#include <jansson.h>

#include "model/probe.h"

typedef struct Timeline Timeline;

Timeline *timeline_new(Arena *arena, const Design *design);
Probe *timeline_get_probe(Timeline *timeline);
json_t *timeline_make_json(const Timeline *timeline, double clock_mhz);
