/* Explains the kernel clock of a finished build. docs/clock.md gives the rules. */
#pragma once
#include "tools/clock/diagnosis.h"

typedef struct {
    const char *const *paths; /* Directories, reports or an .aocx, all of one build. */
    size_t path_count;
    const char *baseline_path; /* An empty kernel's build, or NULL. */
    double need_mhz;           /* 0 for none. */
} ClockRequest;

/* The result is allocated in `arena`. Returns NULL after adding an error. */
const ClockDiagnosis *clock_diagnose(Arena *arena, const ClockRequest *request, Diagnostics *diags);

/* The caller frees the returned text. */
char *render_clock_text(const ClockDiagnosis *diagnosis, const Diagnostics *diags, bool colour);
char *render_clock_json(const ClockDiagnosis *diagnosis, const Diagnostics *diags);
