/* Text and JSON of `validate` and `calibrate`. The caller frees each result. */
#pragma once
#include "tools/validate/calibration.h"

char *render_validation_text(const Validation *validation, const Diagnostics *diags, bool colour);
char *render_calibration_text(const Calibration *calibration, const Diagnostics *diags,
                              bool colour);
char *render_validation_json(const Validation *validation, const Diagnostics *diags);
char *render_calibration_json(const Calibration *calibration, const Diagnostics *diags);
