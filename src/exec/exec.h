/* Runs kernels natively, to compute their values and the events that the simulator times.
 *
 * Every memory access is bounds-checked, so that a user's bug is a fault and not a crash. */
#pragma once
#include "compiler/lower/event_map.h"
#include "compiler/lower/hw.h"
#include "model/events.h"
#include "model/launch.h"

/* A program's native code, compiled on demand. Threads may share it. */
typedef struct Native Native;

/* `program`, `design` and `event_maps` must outlive the result, and are not modified. */
Native *native_new(const HwProgram *program, const Design *design, const EventMap *event_maps,
                   const BuildOptions *options);
void native_free(Native *native);

/* Sets dump->text, which `native` owns, if dump->stage is IR_STAGE_EXEC. */
void native_dump_ir(Native *native, IrDump *dump);

/* Checks the on-chip memory of `kernel`, with `local_argument_bytes` of `local` arguments. */
bool native_check_memory(const Native *native, const DesignKernel *kernel,
                         uint64_t local_argument_bytes, Diagnostics *diags);

/* The values of one device: the contents of its channels, and what it has printed. */
typedef struct Executor Executor;

Executor *executor_new(Native *native, const RunOptions *options);
void executor_free(Executor *executor);

/* The launch has all six sizes, and its buffers have their addresses. The stream lives as long as
 * the executor, and may be used after executor_compile. */
EventStream *executor_launch(Executor *executor, const Launch *launch);
/* Releases a finished launch, whose memory the next launch of its kernel reuses. */
void executor_retire(Executor *executor, EventStream *stream);
/* Unregisters a buffer that no launch uses. A stored pointer into it becomes invalid. */
void executor_remove_buffer(Executor *executor, const Buffer *buffer);
/* Compiles what the launches so far need. */
bool executor_compile(Executor *executor, Diagnostics *diags);

/* Returns the printf output that has taken effect in simulated time. */
const char *executor_get_printed_text(const Executor *executor);
void executor_clear_printed_text(Executor *executor);
/* The elements written to an I/O channel whose output is kept. */
const void *executor_get_output(const Executor *executor, uint32_t channel);
/* Fills in the assertion violations and data races of all launches so far. */
void executor_list_violations(const Executor *executor, Result *result);
/* Returns the bitwise OR of all elements of an I/O channel. The caller frees the result. */
uint8_t *executor_get_set_bits(const Executor *executor, uint32_t channel);
/* Adds the warnings that execution has produced. */
void executor_report_warnings(const Executor *executor, Diagnostics *diags);
