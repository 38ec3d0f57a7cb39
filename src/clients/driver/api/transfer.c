/* The OpenCL calls that read, write, copy, fill and map buffers. */
#include "clients/driver/transfer.h"

#include <stdckdint.h>
#include <string.h>

#include "clients/driver/command.h"
#include "clients/driver/lock.h"
#include "clients/driver/process.h"

constexpr cl_mem_flags NO_READING = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags NO_WRITING = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

/* The host and the kernels of an SoC use the same bytes of such a buffer (acl_mem.cpp). */
static bool is_zero_copy(cl_mem buffer)
{
    return process.board->shares_host_memory && buffer->flags & CL_MEM_ALLOC_HOST_PTR;
}

/* `transfer` and `other` may be NULL. */
static cl_int submit_transfer(const CommandRequest *request, const Transfer *transfer,
                              cl_mem memory, cl_mem other)
{
    cl_event command = command_new(request);
    command->transfer = g_memdup2(transfer, sizeof *transfer);
    command_retain_object(command, memory);
    if (other)
        command_retain_object(command, other);
    return command_submit(command, request);
}

static cl_int check_buffer(const CommandRequest *request, cl_mem buffer,
                           cl_mem_flags forbidden_flags)
{
    cl_int status = command_check_request(request);
    if (status != CL_SUCCESS)
        return status;
    if (!object_has_kind(buffer, OBJECT_MEMORY) || buffer->type != CL_MEM_OBJECT_BUFFER)
        return CL_INVALID_MEM_OBJECT;
    if (buffer->context != request->queue->context)
        return CL_INVALID_CONTEXT;
    return buffer->flags & forbidden_flags ? CL_INVALID_OPERATION : CL_SUCCESS;
}

/* A source or destination, as the host specifies it. `buffer` is NULL for the host's own memory. */
typedef struct {
    cl_mem buffer;
    const void *pointer;
    const size_t *origin;
    size_t row_pitch, slice_pitch;
} TransferEndpoint;

#define FLAT(first) ((const size_t[]){first, 0, 0})
#define ROW(bytes) ((const size_t[]){bytes, 1, 1})

/* Returns false on overflow. */
static bool compute_offset(const PitchedPointer *pitched, const size_t at[3], size_t *offset)
{
    size_t rows = 0, slices = 0;
    return !ckd_mul(&rows, at[1], pitched->row_pitch) &&
           !ckd_mul(&slices, at[2], pitched->slice_pitch) && !ckd_add(offset, rows, slices) &&
           !ckd_add(offset, *offset, at[0]);
}

static bool locate_region(TransferEndpoint end, const size_t *region, PitchedPointer *pitched)
{
    char *base = end.buffer ? end.buffer->buffer.data : (char *)end.pointer;
    if (!base || !end.origin || !region || !region[0] || !region[1] || !region[2])
        return false;
    size_t slice = 0, first = 0, span = 0, last = 0;
    pitched->row_pitch = end.row_pitch ? end.row_pitch : region[0];
    if (pitched->row_pitch < region[0] || ckd_mul(&slice, pitched->row_pitch, region[1]))
        return false;
    pitched->slice_pitch = end.slice_pitch ? end.slice_pitch : slice;
    if (pitched->slice_pitch < slice || pitched->slice_pitch % pitched->row_pitch != 0 ||
        !compute_offset(pitched, end.origin, &first) ||
        !compute_offset(pitched, (const size_t[]){region[0], region[1] - 1, region[2] - 1},
                        &span) ||
        ckd_add(&last, first, span) || (end.buffer && last > end.buffer->buffer.bytes))
        return false;
    pitched->start = base + first;
    return true;
}

/* The rows of both regions ascend, so one merge pass finds any overlap. */
static bool has_overlap(const Transfer *transfer)
{
    const size_t *region = transfer->region;
    size_t rows = region[1] * region[2];
    for (size_t a = 0, b = 0; a < rows && b < rows;) {
        uintptr_t from = (uintptr_t)get_row_start(transfer->from, a % region[1], a / region[1]);
        uintptr_t to = (uintptr_t)get_row_start(transfer->to, b % region[1], b / region[1]);
        if (from < to + region[0] && to < from + region[0])
            return true;
        a += from < to;
        b += from > to;
    }
    return false;
}

static cl_int enqueue_transfer(CommandRequest request, TransferRoute route, TransferEndpoint from,
                               TransferEndpoint to, const size_t *region)
{
    LOCKED();
    bool is_copy = route == ROUTE_ON_BOARD;
    cl_int status = CL_SUCCESS;
    if (route != ROUTE_TO_BOARD)
        status = check_buffer(&request, from.buffer, is_copy ? 0 : NO_READING);
    if (route != ROUTE_FROM_BOARD && status == CL_SUCCESS)
        status = check_buffer(&request, to.buffer, is_copy ? 0 : NO_WRITING);
    if (status != CL_SUCCESS)
        return status;
    Transfer transfer = {.route = route, .written = to.buffer};
    if (!locate_region(from, region, &transfer.from) || !locate_region(to, region, &transfer.to))
        return CL_INVALID_VALUE;
    memcpy(transfer.region, region, sizeof transfer.region);
    transfer.is_unaligned =
        to.buffer ? is_unaligned(transfer.from.start, get_offset(to.buffer, transfer.to.start))
                  : is_unaligned(transfer.to.start, get_offset(from.buffer, transfer.from.start));
    if (is_copy && from.buffer == to.buffer && transfer.from.row_pitch != transfer.to.row_pitch &&
        transfer.from.slice_pitch != transfer.to.slice_pitch &&
        request.type == CL_COMMAND_COPY_BUFFER_RECT)
        return CL_INVALID_VALUE;
    if (is_copy && has_overlap(&transfer))
        return CL_MEM_COPY_OVERLAP;
    return submit_transfer(&request, &transfer, to.buffer ? to.buffer : from.buffer,
                           is_copy ? from.buffer : NULL);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *ptr, cl_uint count, const cl_event *wait_list,
                           cl_event *event)
{
    return enqueue_transfer(
        (CommandRequest){queue, CL_COMMAND_READ_BUFFER, count, wait_list, event, blocking},
        ROUTE_FROM_BOARD, (TransferEndpoint){buffer, .origin = FLAT(offset)},
        (TransferEndpoint){NULL, ptr, .origin = FLAT(0)}, ROW(size));
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *ptr, cl_uint count, const cl_event *wait_list,
                            cl_event *event)
{
    return enqueue_transfer(
        (CommandRequest){queue, CL_COMMAND_WRITE_BUFFER, count, wait_list, event, blocking},
        ROUTE_TO_BOARD, (TransferEndpoint){NULL, ptr, .origin = FLAT(0)},
        (TransferEndpoint){buffer, .origin = FLAT(offset)}, ROW(size));
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem src_buffer, cl_mem dst_buffer,
                           size_t src_offset, size_t dst_offset, size_t size, cl_uint count,
                           const cl_event *wait_list, cl_event *event)
{
    return enqueue_transfer(
        (CommandRequest){queue, CL_COMMAND_COPY_BUFFER, count, wait_list, event, false},
        ROUTE_ON_BOARD, (TransferEndpoint){src_buffer, .origin = FLAT(src_offset)},
        (TransferEndpoint){dst_buffer, .origin = FLAT(dst_offset)}, ROW(size));
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               const size_t *buffer_origin, const size_t *host_origin,
                               const size_t *region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch,
                               size_t host_slice_pitch, void *ptr, cl_uint count,
                               const cl_event *wait_list, cl_event *event)
{
    return enqueue_transfer(
        (CommandRequest){queue, CL_COMMAND_READ_BUFFER_RECT, count, wait_list, event, blocking},
        ROUTE_FROM_BOARD,
        (TransferEndpoint){buffer, NULL, buffer_origin, buffer_row_pitch, buffer_slice_pitch},
        (TransferEndpoint){NULL, ptr, host_origin, host_row_pitch, host_slice_pitch}, region);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                const size_t *buffer_origin, const size_t *host_origin,
                                const size_t *region, size_t buffer_row_pitch,
                                size_t buffer_slice_pitch, size_t host_row_pitch,
                                size_t host_slice_pitch, const void *ptr, cl_uint count,
                                const cl_event *wait_list, cl_event *event)
{
    return enqueue_transfer(
        (CommandRequest){queue, CL_COMMAND_WRITE_BUFFER_RECT, count, wait_list, event, blocking},
        ROUTE_TO_BOARD,
        (TransferEndpoint){NULL, ptr, host_origin, host_row_pitch, host_slice_pitch},
        (TransferEndpoint){buffer, NULL, buffer_origin, buffer_row_pitch, buffer_slice_pitch},
        region);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem src_buffer, cl_mem dst_buffer,
                               const size_t *src_origin, const size_t *dst_origin,
                               const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                               size_t dst_row_pitch, size_t dst_slice_pitch, cl_uint count,
                               const cl_event *wait_list, cl_event *event)
{
    return enqueue_transfer(
        (CommandRequest){queue, CL_COMMAND_COPY_BUFFER_RECT, count, wait_list, event, false},
        ROUTE_ON_BOARD,
        (TransferEndpoint){src_buffer, NULL, src_origin, src_row_pitch, src_slice_pitch},
        (TransferEndpoint){dst_buffer, NULL, dst_origin, dst_row_pitch, dst_slice_pitch}, region);
}

/* Sets transfer->to to the range of `buffer` that starts at `offset`. */
static cl_int prepare_range(const CommandRequest *request, cl_mem buffer,
                            cl_mem_flags forbidden_flags, size_t offset, Transfer *transfer)
{
    cl_int status = check_buffer(request, buffer, forbidden_flags);
    TransferEndpoint to = {buffer, .origin = FLAT(offset)};
    if (status == CL_SUCCESS && !locate_region(to, transfer->region, &transfer->to))
        return CL_INVALID_VALUE;
    return status;
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint count,
                           const cl_event *wait_list, cl_event *event)
{
    LOCKED();
    CommandRequest request = {queue, CL_COMMAND_FILL_BUFFER, count, wait_list, event, false};
    Transfer transfer = {
        ROUTE_ON_BOARD, {size, 1, 1}, .written = buffer, .pattern_bytes = pattern_size};
    cl_int status = prepare_range(&request, buffer, 0, offset, &transfer);
    if (status != CL_SUCCESS)
        return status;
    if (!pattern || pattern_size == 0 || pattern_size > MAX_PATTERN_BYTES ||
        (pattern_size & (pattern_size - 1)) || offset % pattern_size || size % pattern_size)
        return CL_INVALID_VALUE;
    memcpy(transfer.pattern, pattern, pattern_size);
    return submit_transfer(&request, &transfer, buffer, NULL);
}

/* Chooses the route of a transfer whose `to` is the mapped region of `buffer`. */
static void route_mapping(Transfer *transfer, cl_mem buffer)
{
    if (is_zero_copy(buffer))
        transfer->route = ROUTE_SHARED;
    transfer->is_unaligned =
        is_unaligned(transfer->to.start, get_offset(buffer, transfer->to.start));
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                         const cl_event *wait_list, cl_event *event, cl_int *errcode_ret)
{
    LOCKED();
    CommandRequest request = {queue, CL_COMMAND_MAP_BUFFER, count, wait_list, event, blocking};
    bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION,
         writes = discards || flags & CL_MAP_WRITE;
    Transfer transfer = {ROUTE_FROM_BOARD, .region = {size, 1, 1}};
    cl_int status = prepare_range(
        &request, buffer, (flags & CL_MAP_READ ? NO_READING : 0) | (writes ? NO_WRITING : 0),
        offset, &transfer);
    if (status == CL_SUCCESS && !discards && flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE))
        status = CL_INVALID_VALUE;
    if (status != CL_SUCCESS)
        return report_status(NULL, status, errcode_ret);
    route_mapping(&transfer, buffer);
    status = submit_transfer(&request, discards ? NULL : &transfer, object_ref(buffer), NULL);
    if (status == CL_SUCCESS)
        g_array_append_vals(buffer->mappings, &(Mapping){transfer.to.start, size, writes}, 1);
    object_unref(buffer);
    return report_status(status == CL_SUCCESS ? transfer.to.start : NULL, status, errcode_ret);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memobj, void *ptr, cl_uint count,
                               const cl_event *wait_list, cl_event *event)
{
    LOCKED();
    CommandRequest request = {queue, CL_COMMAND_UNMAP_MEM_OBJECT, count, wait_list, event, false};
    cl_int status = check_buffer(&request, memobj, 0);
    if (status != CL_SUCCESS)
        return status;
    for (guint i = memobj->mappings->len; i-- > 0;) {
        Mapping mapping = g_array_index(memobj->mappings, Mapping, i);
        if (mapping.start != ptr)
            continue;
        g_array_remove_index(memobj->mappings, i);
        Transfer transfer = {
            ROUTE_TO_BOARD, {mapping.bytes, 1, 1}, .to = {.start = ptr}, .written = memobj};
        route_mapping(&transfer, memobj);
        return submit_transfer(&request, mapping.is_written ? &transfer : NULL, memobj, NULL);
    }
    return CL_INVALID_VALUE;
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint object_count,
                                  const cl_mem *objects, cl_mem_migration_flags flags,
                                  cl_uint count, const cl_event *wait_list, cl_event *event)
{
    LOCKED();
    CommandRequest request = {queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, count, wait_list, event,
                              false};
    cl_int status = command_check_request(&request);
    if (status != CL_SUCCESS)
        return status;
    if (object_count == 0 || !objects ||
        flags & ~(cl_mem_migration_flags)(CL_MIGRATE_MEM_OBJECT_HOST |
                                          CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        return CL_INVALID_VALUE;
    Transfer transfer = {flags & CL_MIGRATE_MEM_OBJECT_HOST ? ROUTE_FROM_BOARD : ROUTE_TO_BOARD,
                         .region = {0, 1, 1}};
    for (cl_uint i = 0; i < object_count; i++) {
        status = check_buffer(&request, objects[i], 0);
        if (status != CL_SUCCESS)
            return status;
        transfer.region[0] += is_zero_copy(objects[i]) ? 0 : objects[i]->buffer.bytes;
        transfer.to.start = objects[i]->buffer.data;
    }
    bool copies = transfer.region[0] > 0 && !(flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    return submit_transfer(&request, copies ? &transfer : NULL, objects[0], NULL);
}
