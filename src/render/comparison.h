/* Rendering of the comparison with a vendor report (--from-report). NULL renders nothing. */
#pragma once
#include <jansson.h>

#include "render/text_writer.h"
#include "vendor/back_annotation/comparison.h"

void comparison_write(TextWriter *writer, const Comparison *comparison);
void comparison_add_json(json_t *root, const Comparison *comparison);
