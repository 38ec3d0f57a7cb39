/* Predicted against measured, on logarithmic axes, as SVG that suits a light or a dark page. */
#pragma once
#include "metrics.h"

/* NULL if no Point has both values. The caller frees it. */
char *plot_draw_svg(const GArray *points, const char *title, const char *unit);
