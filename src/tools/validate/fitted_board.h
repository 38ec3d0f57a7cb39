/* Writes the board file that `calibrate` produces. */
#pragma once
#include "tools/validate/calibration.h"

/* Whether `path` can be written, and holds nothing yet or a board file other than `start_board`.
 * Any other file might be the source, header or data of some row. */
bool fitted_board_check_path(const char *path, const char *start_board, Diagnostics *diags);

/* Writes every parameter of the initial board, with the fitted values if the fit helped. */
bool fitted_board_write(const char *path, const Calibration *calibration, Diagnostics *diags);
