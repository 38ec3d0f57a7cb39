/* Buffers, sub-buffers and pipes. The board's copy of a buffer is the only one. */
#include <CL/cl_ext_intelfpga.h>
#include <string.h>

#include "clients/driver/api/platform.h"
#include "clients/driver/lock.h"
#include "clients/driver/process.h"
#include "clients/driver/record.h"
#include "clients/driver/schedule.h"
#include "clients/driver/transfer.h"
#include "model/address.h"
#include "model/board_memory.h"

#define KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)
#define PLACEMENT (CL_CHANNEL_7_INTELFPGA | CL_MEM_HETEROGENEOUS_INTELFPGA)

typedef struct {
    void(CL_CALLBACK *function)(cl_mem, void *);
    void *data;
    cl_mem memory;
} Destructor;

static void call_destructor(void *data)
{
    Destructor *destructor = data;
    destructor->function(destructor->memory, destructor->data);
    g_free(destructor);
}

static void memory_clear(void *object)
{
    cl_mem memory = object;
    image_forget_buffer(&memory->buffer);
    record_forget_buffer(memory);
    for (GSList *at = memory->destructors; at; at = at->next)
        lock_defer(call_destructor, at->data);
    g_slist_free(memory->destructors);
    g_array_unref(memory->mappings);
    g_free(memory->allocation);
    if (memory->parent)
        object_unref(memory->parent);
    object_unref(memory->context);
}

static cl_mem memory_new(cl_context context, cl_mem_object_type type, cl_mem_flags flags,
                         void *data, size_t bytes)
{
    cl_mem memory = object_new(OBJECT_MEMORY, sizeof *memory, memory_clear);
    memory->context = object_ref(context);
    memory->type = type;
    memory->flags = flags;
    memory->mappings = g_array_new(false, false, sizeof(Mapping));
    memory->buffer =
        (Buffer){.data = data,
                 .bytes = bytes,
                 .bank = (uint32_t)((flags & CL_CHANNEL_7_INTELFPGA) / CL_CHANNEL_1_INTELFPGA)};
    return memory;
}

static bool are_flags_valid(cl_mem_flags flags, cl_mem_flags allowed)
{
    return !(flags & ~allowed) && __builtin_popcountll(flags & KERNEL_ACCESS) <= 1 &&
           __builtin_popcountll(flags & HOST_ACCESS) <= 1 &&
           !(flags & CL_MEM_USE_HOST_PTR && (flags & HOST_POINTER) != CL_MEM_USE_HOST_PTR);
}

static cl_int check_new_buffer(cl_context context, cl_mem_flags flags, size_t size,
                               const void *host)
{
    if (!object_has_kind(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (!are_flags_valid(flags, KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | PLACEMENT))
        return CL_INVALID_VALUE;
    if (size == 0)
        return CL_INVALID_BUFFER_SIZE;
    if (size > board_get_capacity_bytes(process.board))
        return process_fail(context, CL_INVALID_BUFFER_SIZE,
                            "a buffer of %zu bytes exceeds the memory of board %s; `stallcast "
                            "run --board` selects another",
                            size, process.board->name);
    bool needs_host = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    return needs_host == (host != NULL) ? CL_SUCCESS : CL_INVALID_HOST_PTR;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    LOCKED();
    cl_int status = check_new_buffer(context, flags, size, host_ptr);
    if (status != CL_SUCCESS)
        return report_status(NULL, status, errcode_ret);
    char *allocation = NULL, *data = host_ptr;
    if (!(flags & CL_MEM_USE_HOST_PTR)) {
        allocation = g_try_malloc0(size + BUFFER_ALIGNMENT_BYTES);
        if (!allocation)
            return report_status(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
        data = allocation + -(uintptr_t)allocation % BUFFER_ALIGNMENT_BYTES;
        if (host_ptr)
            memcpy(data, host_ptr, size);
    }
    cl_mem memory =
        memory_new(context, CL_MEM_OBJECT_BUFFER, flags ? flags : CL_MEM_READ_WRITE, data, size);
    memory->allocation = allocation;
    if (host_ptr)
        schedule_add_upload(transfer_count_upload(memory));
    return report_status(memory, CL_SUCCESS, errcode_ret);
}

/* Adds the bank of CL_MEM_CHANNEL_INTEL to `flags`. A buffer lies in the memory that its argument's
 * buffer_location names, so the property for that is only accepted. */
static cl_int read_properties(const cl_mem_properties *properties, cl_mem_flags *flags)
{
    for (; properties && *properties; properties += 2) {
        if (properties[0] == CL_MEM_ALLOC_BUFFER_LOCATION_INTEL)
            continue;
        if (properties[0] != CL_MEM_CHANNEL_INTEL || *flags & CL_CHANNEL_7_INTELFPGA)
            return CL_INVALID_PROPERTY;
        if (properties[1] > CL_CHANNEL_7_INTELFPGA / CL_CHANNEL_1_INTELFPGA)
            return CL_INVALID_VALUE;
        *flags |= properties[1] * CL_CHANNEL_1_INTELFPGA;
    }
    return CL_SUCCESS;
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                    cl_int *errcode_ret)
{
    cl_int status = read_properties(properties, &flags);
    return status == CL_SUCCESS ? clCreateBuffer(context, flags, size, host_ptr, errcode_ret)
                                : report_status(NULL, status, errcode_ret);
}

/* A sub-buffer may not be given an access that its buffer lacks. */
static bool is_access_subset(cl_mem_flags flags, cl_mem_flags parent)
{
    cl_mem_flags kernel = parent & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY),
                 host = parent & HOST_ACCESS;
    return !(kernel && flags & KERNEL_ACCESS & ~kernel) &&
           !(host && flags & HOST_ACCESS & ~(host | CL_MEM_HOST_NO_ACCESS));
}

static cl_int check_region(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                           const cl_buffer_region *region)
{
    if (!object_has_kind(buffer, OBJECT_MEMORY) || buffer->parent ||
        buffer->type != CL_MEM_OBJECT_BUFFER)
        return CL_INVALID_MEM_OBJECT;
    uint64_t bytes = buffer->buffer.bytes;
    if (!are_flags_valid(flags, KERNEL_ACCESS | HOST_ACCESS | PLACEMENT) ||
        !is_access_subset(flags, buffer->flags) || type != CL_BUFFER_CREATE_TYPE_REGION ||
        !region || region->origin > bytes || region->size > bytes - region->origin)
        return CL_INVALID_VALUE;
    if (region->size == 0)
        return CL_INVALID_BUFFER_SIZE;
    return region->origin % SUB_BUFFER_ALIGNMENT_BYTES ? CL_MISALIGNED_SUB_BUFFER_OFFSET
                                                       : CL_SUCCESS;
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *info, cl_int *errcode_ret)
{
    LOCKED();
    const cl_buffer_region *region = info;
    cl_int status = check_region(buffer, flags, type, region);
    if (status != CL_SUCCESS)
        return report_status(NULL, status, errcode_ret);
    cl_mem_flags inherited = HOST_POINTER | PLACEMENT |
                             (flags & KERNEL_ACCESS ? 0 : KERNEL_ACCESS) |
                             (flags & HOST_ACCESS ? 0 : HOST_ACCESS);
    cl_mem part = memory_new(buffer->context, CL_MEM_OBJECT_BUFFER,
                             (flags & ~inherited) | (buffer->flags & inherited),
                             (char *)buffer->buffer.data + region->origin, region->size);
    part->parent = object_ref(buffer);
    part->buffer.parent = &buffer->buffer;
    part->origin = region->origin;
    return report_status(part, CL_SUCCESS, errcode_ret);
}

/* aoc joins the ends of a pipe by their name, so the object only has to exist. */
cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size,
                    cl_uint max_packets, const cl_pipe_properties *properties, cl_int *errcode_ret)
{
    LOCKED();
    if (!object_has_kind(context, OBJECT_CONTEXT))
        return report_status(NULL, CL_INVALID_CONTEXT, errcode_ret);
    if (flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY))
        return report_status(
            NULL, process_fail(context, CL_INVALID_VALUE, "host pipes are not simulated"),
            errcode_ret);
    if (!are_flags_valid(flags, KERNEL_ACCESS | HOST_ACCESS) || (properties && *properties))
        return report_status(NULL, CL_INVALID_VALUE, errcode_ret);
    if (packet_size == 0 || max_packets == 0)
        return report_status(NULL, CL_INVALID_PIPE_SIZE, errcode_ret);
    return report_status(
        memory_new(context, CL_MEM_OBJECT_PIPE, flags, NULL, (size_t)packet_size * max_packets),
        CL_SUCCESS, errcode_ret);
}

DEFINE_RETAIN_AND_RELEASE(MemObject, cl_mem, OBJECT_MEMORY, CL_INVALID_MEM_OBJECT)

cl_int clSetMemObjectDestructorCallback(cl_mem memobj, void(CL_CALLBACK *notify)(cl_mem, void *),
                                        void *data)
{
    LOCKED();
    if (!object_has_kind(memobj, OBJECT_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    if (!notify)
        return CL_INVALID_VALUE;
    Destructor destructor = {notify, data, memobj};
    memobj->destructors =
        g_slist_prepend(memobj->destructors, g_memdup2(&destructor, sizeof destructor));
    return CL_SUCCESS;
}

cl_int clGetMemObjectInfo(cl_mem memobj, cl_mem_info name, size_t capacity, void *value,
                          size_t *bytes)
{
    LOCKED();
    if (!object_has_kind(memobj, OBJECT_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    Query query = {capacity, value, bytes};
    const Buffer *buffer = &memobj->buffer;
    switch (name) {
    case CL_MEM_TYPE:
        return QUERY_VALUE(query, cl_mem_object_type, memobj->type);
    case CL_MEM_FLAGS:
        return QUERY_VALUE(query, cl_mem_flags, memobj->flags);
    case CL_MEM_SIZE:
        return QUERY_VALUE(query, size_t, buffer->bytes);
    case CL_MEM_HOST_PTR:
        return QUERY_VALUE(query, void *, memobj->flags &CL_MEM_USE_HOST_PTR ? buffer->data : NULL);
    case CL_MEM_MAP_COUNT:
        return QUERY_VALUE(query, cl_uint, memobj->mappings->len);
    case CL_MEM_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, memobj->object.host_reference_count);
    case CL_MEM_CONTEXT:
        return QUERY_VALUE(query, cl_context, memobj->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return QUERY_VALUE(query, cl_mem, memobj->parent);
    case CL_MEM_OFFSET:
        return QUERY_VALUE(query, size_t, memobj->origin);
    default:
        return CL_INVALID_VALUE;
    }
}
