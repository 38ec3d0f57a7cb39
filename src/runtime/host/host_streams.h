/* The output of a host's I/O channels, over all its programs and processes, for --io-out.
 *
 * The driver encodes it as lines. `run` collects and writes them, or else the driver does. */
#pragma once
#include "runtime/workload/workload.h"

/* Appends a line with `bytes` more bytes for Workload.io[io_index]. */
void host_streams_encode(GString *lines, size_t io_index, const ValueType *type, const void *data,
                         size_t bytes);

typedef struct HostStreams HostStreams;

/* `workload` must outlive the result. */
HostStreams *host_streams_new(Arena *arena, const Workload *workload);
/* Returns false if `line` was not written by host_streams_encode. */
bool host_streams_add_line(HostStreams *streams, const char *line);
/* Writes the output file of each channel that has had a line. */
bool host_streams_write(const HostStreams *streams, Diagnostics *diags);
