/* Labels for the parts of a Design in the tables of `sim` and `analyze`. */
#pragma once
#include "model/design.h"
#include "render/text_writer.h"

const char *format_line_label(TextWriter *writer, const DesignKernel *kernel,
                              SourceLocation location);
const char *format_access_label(TextWriter *writer, const DesignSite *site); /* "load a" */
const char *format_ii_label(TextWriter *writer, const DesignLoop *loop);
const char *format_nonzero(TextWriter *writer, uint64_t value); /* NULL for 0. */
/* One name for all elements of an array: "lane[][]". */
const char *format_array_label(TextWriter *writer, const char *name);
const char *format_rate(TextWriter *writer, double per_s); /* "156.25M/s" */
const char *format_ns(TextWriter *writer, double ns);      /* "547 ns", "2.45 us" */
