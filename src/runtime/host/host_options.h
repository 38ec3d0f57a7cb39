/* The options that `run` passes to the OpenCL driver, as quoted arguments in the environment. */
#pragma once
#include <math.h>

#include "runtime/options/parser.h"

#define HOST_OPTIONS_VARIABLE "STALLCAST_OPTIONS"

typedef struct {
    const char *platform;
    double timeout_s; /* For blocked kernels; INFINITY for none. */
    const char *record_directory;
    uint64_t record_limit;
    const char *result_path;
    const char *report_socket; /* The name of the HostSocket of `run`, or NULL. */
    bool prints_environment;
} HostOptions;

#define DEFAULT_HOST_OPTIONS ((HostOptions){.timeout_s = INFINITY, .record_limit = 100})

/* Sets a HostOptions. */
extern const OptionGroup host_options;

/* Returns the options in `line` that are declared with is_for_driver, with absolute paths. */
GString *host_options_format(const CommandLine *line);
/* Appends `option`, which may be NULL, the formatted value with shell quoting, and a newline. */
void host_append_argument(GString *out, const char *option, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
