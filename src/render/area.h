/* Rendering of the area estimate and the predicted fmax. */
#pragma once
#include <jansson.h>

#include "render/render.h"

/* One line of totals, with its label. Nothing if the area is unknown. */
void area_write_summary(TextWriter *writer, const Design *design, size_t label_columns);
/* Tables by cause and by kernel, the largest memories, and the reasons for the clock. */
void area_write_details(TextWriter *writer, const Design *design);

/* null if the area is unknown. */
json_t *area_make_json(const Design *design);
/* [low, high] */
json_t *area_make_clock_range_json(const DesignClock *clock);
json_t *area_make_clock_json(const DesignClock *clock);
void area_fill_json(json_t *object, Area area);
