/* One simulated board that holds one program. The command line, the library and the OpenCL driver
 * all run kernels through it.
 *
 * A batch client submits all launches and calls device_run. A host (RunOptions.has_host) starts
 * launches between calls of device_advance. A series of launches takes the same number of cycles
 * either way. Two devices of one program may run concurrently if they share no Buffer. */
#pragma once
#include "backend/backend.h"
#include "runtime/buffer_table.h"
#include "runtime/program.h"

typedef struct Device Device;

typedef struct {
    size_t index; /* In order of submission. */
    KernelResult result;
} FinishedLaunch;

/* `program` must be synthesized, and outlive the device. Copies `options`. Returns NULL if an I/O
 * end does not suit the design. */
Device *device_new(Program *program, const RunOptions *options, Diagnostics *diags);
/* `design` is the program's, or a copy whose channels have other depths. */
Device *device_new_with_design(Program *program, const Design *design, const RunOptions *options,
                               Diagnostics *diags);
void device_free(Device *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Device, device_free)

/* Before the first launch, adds a twin of the board with an ideal global memory. The twin runs the
 * same launches on copies of the buffers, and gives the ideal-memory fields of the results. */
bool device_add_ideal_twin(Device *device, const RunOptions *options, Diagnostics *diags);

/* Checks the sizes of `launch` as the vendor's runtime would, and places its buffers in global
 * memory. Copies `launch`. */
bool device_submit(Device *device, const Launch *launch, Diagnostics *diags);

/* Runs until the submitted launches have finished or the design has failed, with the twin on a
 * second thread. Returns NULL if a kernel cannot be compiled. Results live as long as `device`. */
Result *device_run(Device *device, Diagnostics *diags);

/* Returns what an I/O channel with keep_output has sent so far. */
const void *device_get_io_output(const Device *device, const char *io_name, size_t *bytes);

/* The rest is for a host. Submits `launch` and starts it at once, so its kernel must be idle. */
bool device_start(Device *device, const Launch *launch, void *tag, Diagnostics *diags);
/* These four are as in BackendOps. */
BackendState device_advance(Device *device, uint64_t max_cycles, Diagnostics *diags);
void device_pass_time(Device *device, uint64_t cycles);
void device_fail_stalled_run(Device *device);
BackendStatus device_get_status(const Device *device);
/* Returns whether the last device_advance gave BACKEND_DEADLOCKED, with no launch since. */
bool device_is_deadlocked(const Device *device);

/* Returns the tag of a launch that has finished, once; or NULL. Call it after device_advance. */
void *device_take_finished(Device *device, FinishedLaunch *launch, Diagnostics *diags);
/* Returns what the kernels have printed since the last call, or NULL. The caller frees it. */
char *device_take_printed(Device *device);
/* Returns a result with only the times of the finished launches, in constant time. */
Result device_get_times(const Device *device);
/* As BackendOps.take_result. Only a final result has the ideal-memory fields. */
const Result *device_take_result(Device *device, bool is_final, Diagnostics *diags);

/* Returns the device's view of the host's buffers. */
BufferTable *device_get_buffers(Device *device);
/* Call this before freeing a buffer that a launch may have used. */
void device_forget_buffer(Device *device, const Buffer *buffer);
