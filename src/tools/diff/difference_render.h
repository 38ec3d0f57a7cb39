/* Text and JSON of `diff`. */
#pragma once
#include "tools/diff/difference.h"

char *render_difference_text(const Difference *difference, bool colour);
char *render_difference_json(const Difference *difference, const Diagnostics *diags);
