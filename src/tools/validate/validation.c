#include "tools/validate/validation.h"

#include <math.h>

const char *measure_get_column_name(Measure measure)
{
    static const char *const names[MEASURE_COUNT] = {"time_ms", "fmax_mhz", "alms", "ram_blocks",
                                                     "dsp_blocks"};
    return names[measure];
}

const char *row_status_get_name(RowStatus status)
{
    static const char *const names[] = {"ok",    "error", "deadlock", "fault",
                                        "limit", "crash", "overrun",  "wrong_output"};
    return names[status];
}

double compute_error_pct(double predicted, double measured)
{
    return measured > 0 ? 100 * (predicted / measured - 1) : NAN;
}
