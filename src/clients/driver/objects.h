/* The objects of the OpenCL API. One lock guards them all, and every entry point acquires it.
 *
 * The driver's files depend on each other from the top down: api/, lifecycle, command, wait,
 * schedule; then event, transfer, record and reporting; then image, process, objects and lock. */
#pragma once
#include <CL/cl_icd.h>

#include "runtime/container/container.h"
#include "runtime/host/host_options.h"

typedef enum {
    OBJECT_PLATFORM = 1,
    OBJECT_DEVICE,
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_MEMORY,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
    OBJECT_EVENT,
} ObjectKind;

typedef struct {
    const cl_icd_dispatch *dispatch; /* First, for the loader. */
    cl_uint host_reference_count;    /* From clCreate and clRetain calls. */
    size_t internal_reference_count; /* From other objects, and from calls in progress. */
    GDestroyNotify clear;
} Object;

/* Each platform has one device, and all devices are the same board. */
struct _cl_platform_id {
    Object object;
    const char *name, *vendor;
    cl_device_id device;
};

struct _cl_device_id {
    Object object;
    cl_platform_id platform;
};

typedef void(CL_CALLBACK *ErrorCallback)(const char *, const void *, size_t, void *);

struct _cl_context {
    Object object;
    cl_device_id device;
    GArray *properties;
    ErrorCallback callback;
    void *callback_data;
};

struct _cl_command_queue {
    Object object;
    cl_context context;
    cl_command_queue_properties properties;
    GQueue pending;
    cl_event fence;            /* The pending event that later commands depend on, or NULL. */
    bool has_unreported_error; /* A command failed, and no blocking call has reported it. */
};

typedef struct {
    void *start;
    size_t bytes;
    bool is_written;
} Mapping;

struct _cl_mem {
    Object object;
    Buffer buffer;
    cl_context context;
    cl_mem_object_type type;
    cl_mem_flags flags;
    cl_mem parent;
    size_t origin;
    void *allocation; /* NULL if the host or the parent owns the data. */
    GArray *mappings;
    GSList *destructors;
};

typedef struct Image Image;

struct _cl_program {
    Object object;
    cl_context context;
    Arena *arena;
    const char *source;
    const Container *input;  /* The result of loading, compiling or linking. */
    Diagnostics *load_diags; /* From loading `input`. */
    GBytes *packed;
    cl_program_binary_type binary_type;
    cl_build_status status;
    char *options, *log;
    Image *image;
    size_t kernel_count; /* Live cl_kernel objects. */
};

typedef struct {
    bool is_set;
    void *value;
    cl_mem memory;
    size_t local_bytes;
} KernelArgValue;

struct _cl_kernel {
    Object object;
    cl_program program;
    const DesignKernel *design;
    KernelArgValue *arguments;
};

typedef struct Transfer Transfer;

struct _cl_event {
    Object object;
    cl_context context;
    cl_command_queue queue; /* NULL for a user event. */
    cl_command_type type;
    cl_int status;
    bool is_profiled;
    uint64_t queued_ns, submitted_ns, started_ns, ended_ns;
    GSList *callbacks;

    /* Valid until the event ends: */
    GList link;                      /* In its queue, or among the user events. */
    size_t pending_dependency_count; /* Dependencies that have not ended. */
    bool has_failed_dependency;
    GSList *dependents;
    GSList *retained; /* Objects with an internal reference. */
    uint64_t due_ns;
    Transfer *transfer;
    Image *image;
    Launch *launch;
    /* For record.c: */
    GHashTable *predecessors;
    unsigned launch_number;
};

/* Sets the table that every later object points to. */
void objects_set_dispatch_table(const cl_icd_dispatch *table);

/* Returns a zeroed object with one host reference. `clear` frees its members, and may be NULL. */
void *object_new(ObjectKind kind, size_t bytes, GDestroyNotify clear);
bool object_has_kind(const void *pointer, ObjectKind kind);
/* Internal references, which the host cannot see. */
void *object_ref(void *object);
void object_unref(void *object);
/* Drops the host reference of an object that the host will not receive. */
void object_discard(void *object);
/* Host references. These acquire the lock, and return `error` for an invalid handle. */
cl_int object_retain(void *object, ObjectKind kind, cl_int error);
cl_int object_release(void *object, ObjectKind kind, cl_int error);

/* Defines clRetainNAME and clReleaseNAME. */
#define DEFINE_RETAIN_AND_RELEASE(NAME, Type, kind, error) \
    cl_int clRetain##NAME(Type object)                     \
    {                                                      \
        return object_retain(object, kind, error);         \
    }                                                      \
    cl_int clRelease##NAME(Type object)                    \
    {                                                      \
        return object_release(object, kind, error);        \
    }

/* Stores `status` unless `status_out` is NULL, and returns `object`. */
void *report_status(void *object, cl_int status, cl_int *status_out);

/* The output parameters of a clGet...Info call. */
typedef struct {
    size_t capacity;
    void *value;
    size_t *bytes;
} Query;

cl_int query_write_bytes(Query query, const void *value, size_t bytes);
cl_int query_write_text(Query query, const char *text);
#define QUERY_VALUE(query, Type, value) query_write_bytes(query, &(Type){value}, sizeof(Type))
