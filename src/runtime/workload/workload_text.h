/* Looks up the names and evaluates the sizes in a Workload. */
#pragma once
#include "runtime/program_stages.h"
#include "runtime/workload/workload.h"

/* Far above any real launch, and low enough that nothing computed from a size overflows. */
#define WORKLOAD_MAX_SIZE INT64_C(0xffffffff)

/* The Macros.lookup of a Program. */
const char *workload_lookup_macro(const void *context, const char *name);
/* Returns a copy of `reader` whose errors start with `what`, `name` and the kernel's name. */
ValueReader workload_describe_subject(const ValueReader *reader, const char *what, const char *name,
                                      const KernelSignature *kernel);

/* A NULL `name` selects the only kernel that a host can launch. */
KernelSignature *workload_find_kernel(Program *program, const char *name, Diagnostics *diags);
const KernelArg *workload_find_argument(const KernelSignature *kernel, const char *name);
/* Returns the value of the setting called `name`, or NULL. */
const char *workload_get_setting(Settings settings, const char *name);
bool workload_is_buffer(const KernelArg *arg);
bool workload_is_null_argument(const WorkloadLaunch *launch, const char *name);

/* Evaluates "X[,Y[,Z]]", with `min_size` for the missing values. Returns the number of values
 * given, or 0 on failure. */
uint32_t workload_read_sizes(const ValueReader *reader, const char *text, int64_t min_size,
                             uint64_t sizes[3]);
