/* Renders the comparisons of --expect. */
#pragma once
#include <jansson.h>

#include "render/render.h"

void buffer_comparison_write_text(TextWriter *writer, const Report *report, size_t label_columns);
void buffer_comparison_add_json(json_t *root, const Report *report);
