/* Rendering of I/O links, real-time margins and channel depths. */
#pragma once
#include <jansson.h>

#include "render/render.h"

/* Lines for the head of the report: real time, and what would clear a deadlock. */
void streams_write_summary(TextWriter *writer, const Report *report, size_t label_columns);
void streams_write_tables(TextWriter *writer, const Report *report);
void streams_add_json(json_t *root, const Report *report);
