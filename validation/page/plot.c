#include "plot.h"

#include <math.h>

constexpr int LEFT = 58;
constexpr int TOP = 44;
constexpr int SIDE = 250;
constexpr int WIDTH = LEFT + SIDE + 18;
constexpr int HEIGHT = TOP + SIDE + 42;
constexpr int MAX_TICKS = 7;

#define BAND 1.25

/* The plot has its own background, since the host page may not follow the colour scheme. */
static const char style[] =
    "<style>text{font:11px sans-serif;fill:#333}.title{font-size:13px;font-weight:bold}"
    ".ground{fill:#fff}.grid{stroke:#888;stroke-opacity:.3;fill:none}"
    ".band{fill:#888;fill-opacity:.15}.exact{stroke:#888}"
    ".unseen{fill:#0868b8;fill-opacity:.6}.fitted{fill:none;stroke:#d55e00;stroke-opacity:.8}"
    "@media(prefers-color-scheme:dark){text{fill:#ddd}.ground{fill:#14181d}"
    ".unseen{fill:#5cb0ff}.fitted{stroke:#ffa347}}</style>\n";

typedef struct {
    double min, max;
} Axis;

static double scale_to_axis(Axis axis, double value)
{
    return SIDE * log(value / axis.min) / log(axis.max / axis.min);
}

static bool is_drawn(Point point)
{
    return point.predicted > 0 && point.measured > 0;
}

static Axis make_axis(const GArray *points)
{
    Axis axis = {INFINITY, 0};
    for (size_t i = 0; i < points->len; i++) {
        Point point = g_array_index(points, Point, i);
        if (is_drawn(point))
            axis = (Axis){fmin(axis.min, fmin(point.predicted, point.measured) / BAND),
                          fmax(axis.max, fmax(point.predicted, point.measured) * BAND)};
    }
    return axis;
}

/* The finest series of round numbers of which few enough lie on the axis. */
static GArray *list_ticks(Axis axis)
{
    static const double series[][8] = {{1, 1.5, 2, 3, 4, 5, 7}, {1, 2, 5}, {1, 3}, {1}};
    GArray *ticks = g_array_new(false, false, sizeof(double));
    for (size_t s = 0; s < G_N_ELEMENTS(series) && (s == 0 || ticks->len > MAX_TICKS); s++) {
        g_array_set_size(ticks, 0);
        for (int power = (int)floor(log10(axis.min)); power <= (int)log10(axis.max); power++)
            for (const double *step = series[s]; *step > 0; step++) {
                double value = *step * pow(10, power);
                if (value >= axis.min && value <= axis.max)
                    g_array_append_val(ticks, value);
            }
    }
    return ticks;
}

static void draw_axes(GString *svg, Axis axis, const char *unit)
{
    g_autoptr(GArray) ticks = list_ticks(axis);
    for (size_t i = 0; i < ticks->len; i++) {
        double value = g_array_index(ticks, double, i), at = scale_to_axis(axis, value);
        g_autofree char *label =
            value < 1e4 ? g_strdup_printf("%g", value) : g_strdup_printf("%gk", value / 1e3);
        g_string_append_printf(svg,
                               "<path class=\"grid\" d=\"M%.1f 0V%dM0 %.1fH%d\"/>"
                               "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>"
                               "<text x=\"-5\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
                               at, SIDE, SIDE - at, SIDE, at, SIDE + 15, label, SIDE - at + 4,
                               label);
    }
    double band = scale_to_axis(axis, axis.min * BAND);
    g_string_append_printf(svg,
                           "<path class=\"band\" d=\"M0 %dv%.1fL%.1f 0H%dv%.1fL%.1f %dZ\"/>"
                           "<path class=\"exact\" d=\"M0 %dL%d 0\"/>"
                           "<path class=\"grid\" d=\"M0 0H%dV%dH0Z\"/>\n",
                           SIDE, -band, SIDE - band, SIDE, band, band, SIDE, SIDE, SIDE, SIDE,
                           SIDE);
    g_string_append_printf(svg,
                           "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">measured %s</text>"
                           "<text transform=\"rotate(-90)\" x=\"%d\" y=\"%d\" "
                           "text-anchor=\"middle\">predicted %s</text>\n",
                           SIDE / 2, SIDE + 33, unit, -SIDE / 2, 15 - LEFT, unit);
}

static void draw_mark(GString *svg, double x, double y, bool was_fitted)
{
    g_string_append_printf(svg, "<circle class=\"%s\" cx=\"%.0f\" cy=\"%.0f\" r=\"%s\"/>\n",
                           was_fitted ? "fitted" : "unseen", x, y, was_fitted ? "2.8" : "2.2");
}

static void draw_legend(GString *svg, const char *title)
{
    g_string_append_printf(svg, "<text class=\"title\" y=\"-26\">%s</text>", title);
    draw_mark(svg, 4, -12, false);
    draw_mark(svg, 74, -12, true);
    g_string_append(svg,
                    "<path class=\"band\" d=\"M130 -17h14v10h-14z\"/>"
                    "<text x=\"12\" y=\"-8\">unseen</text><text x=\"82\" y=\"-8\">fitted</text>"
                    "<text x=\"149\" y=\"-8\">within 1.25 times</text>\n");
}

char *plot_draw_svg(const GArray *points, const char *title, const char *unit)
{
    Axis axis = make_axis(points);
    if (axis.max == 0)
        return NULL;
    g_autofree char *safe_title = g_markup_escape_text(title, -1);
    GString *svg = g_string_new(NULL);
    g_string_append_printf(svg,
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                           "viewBox=\"0 0 %d %d\" role=\"img\"><title>%s</title>\n%s"
                           "<rect class=\"ground\" width=\"%d\" height=\"%d\" rx=\"6\"/>"
                           "<g transform=\"translate(%d %d)\">\n",
                           WIDTH, HEIGHT, WIDTH, HEIGHT, safe_title, style, WIDTH, HEIGHT, LEFT,
                           TOP);
    draw_legend(svg, safe_title);
    draw_axes(svg, axis, unit);
    for (size_t i = 0; i < points->len; i++) {
        Point point = g_array_index(points, Point, i);
        if (is_drawn(point))
            draw_mark(svg, scale_to_axis(axis, point.measured),
                      SIDE - scale_to_axis(axis, point.predicted), point.was_fitted);
    }
    g_string_append(svg, "</g></svg>\n");
    return g_string_free(svg, false);
}
