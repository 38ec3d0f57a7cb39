/* Compares two results of `sim`, `run`, `estimate` or `analyze`, as --json wrote them. */
#pragma once
#include "tools/diff/difference.h"

/* `max_slower_pct` is NAN if there is no such check. */
const Difference *diff_results(Arena *arena, const char *before_path, const char *after_path,
                               double max_slower_pct, Diagnostics *diags);
