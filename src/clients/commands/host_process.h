/* The host program, as a child process that receives our signals and does not outlive us. */
#pragma once
#include "base/diag.h"

/* Returns the wait status of the host, or -1 after adding an error. */
int host_process_run(char **argv, char **environment, Diagnostics *diags);
