/* Text and JSON output of `estimate`. The caller frees the text. */
#pragma once
#include "tools/estimate/estimate.h"

char *estimate_format_text(const Estimate *estimate, const Diagnostics *diags, bool colour);
char *estimate_format_json(const Estimate *estimate, const Diagnostics *diags);
