/* Initialization of the driver, and its handlers for the host's fork and exit. */
#pragma once

/* Parses the environment on the first call. Returns false, after a message, if it is invalid. */
bool lifecycle_start(void);
