/* Renders designs, results and boards, as text for people and as JSON for programs. Each function
 * returns valid UTF-8 that ends with a newline, and the caller frees it. */
#pragma once
#include <jansson.h>

#include "model/buffer_comparison.h"
#include "model/streams.h"
#include "render/text_writer.h"
#include "vendor/back_annotation/comparison.h"

typedef struct Report Report;

/* A tool's addition to a Report. The text follows the summary. */
typedef struct {
    const void *data; /* NULL if there is no section. */
    void (*write_text)(TextWriter *writer, const Report *report, const void *data);
    void (*add_json)(json_t *root, const Report *report, const void *data);
} ReportSection;

struct Report {
    const Design *design; /* NULL for a result of a back end that has no Design. */
    const Board *board;
    double clock_mhz;
    bool clock_from_user;         /* The clock was given, not predicted.*/
    bool clock_from_report;       /* The vendor's report gave it. */
    const Result *result;         /* NULL if the design was only analysed. */
    const char *const *kernels;   /* NULL-terminated filter for an analysis; NULL for all. */
    double measured_ms;           /* The time on a real board, or 0. */
    const Comparison *comparison; /* With a vendor's report, or NULL. */
    const Diagnostics *diags;
    ReportSection advice;
    const RealTime *real_time; /* This member and all below may be NULL. */
    const DepthPlan *deadlock_fix, *channel_sizes;
    const BufferComparison *buffer_comparisons; /* With the files of --expect. */
    size_t buffer_comparison_count;
};

/* Text fits 100 columns, and quotes source lines from the files of the source locations. */
char *render_run_text(const Report *report, bool colour);
char *render_failure_text(const Report *report, bool colour); /* Only the cause of failure. */
char *render_design_text(const Report *report, bool colour);
char *render_boards_text(const Board *const *boards, bool colour);
char *render_board_text(const Board *board, bool colour);
/* Errors, warnings and notes. Assumptions belong to a report. May be empty. */
char *render_diagnostics_text(const Diagnostics *diags, bool colour);

char *render_report_json(const Report *report);
char *render_boards_json(const Board *const *boards);
char *render_board_json(const Board *board, const Diagnostics *diags);
/* For a command that failed without a result. */
char *render_errors_json(const Diagnostics *diags);
