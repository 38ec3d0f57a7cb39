/* Rendering of an Exploration. Each function returns valid UTF-8, and the caller frees it. */
#pragma once
#include "tools/explore/exploration.h"

char *exploration_render_text(const Exploration *exploration, const Diagnostics *diags,
                              bool colour);
char *exploration_render_json(const Exploration *exploration, const Diagnostics *diags);
/* A row for each design. No cell is one that a spreadsheet would take for a formula. */
char *exploration_render_csv(const Exploration *exploration);
