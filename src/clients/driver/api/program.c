/* Program objects. Source text and binaries become a Container, which is built into an Image. */
#include <string.h>

#include "clients/driver/image.h"
#include "clients/driver/lock.h"
#include "clients/driver/process.h"
#include "clients/driver/schedule.h"

typedef void(CL_CALLBACK *BuildCallback)(cl_program, void *);

#define SOURCE_NAME "host-source.cl"
/* Starts the binary of a compiled object or a library, with a byte for its type. */
#define OBJECT_MARK "stallcast object"

static void program_clear(void *object)
{
    cl_program program = object;
    g_clear_pointer(&program->image, schedule_unload_image);
    g_clear_pointer(&program->packed, g_bytes_unref);
    g_free(program->options);
    g_free(program->log);
    arena_free(program->arena);
    object_unref(program->context);
}

static cl_program program_new(cl_context context)
{
    cl_program program = object_new(OBJECT_PROGRAM, sizeof *program, program_clear);
    program->context = object_ref(context);
    program->arena = arena_new();
    program->status = CL_BUILD_NONE;
    program->load_diags = arena_adopt(program->arena, diag_new(), (GDestroyNotify)diag_free);
    return program;
}

static cl_int check_devices(cl_context context, cl_uint count, const cl_device_id *devices)
{
    if ((count == 0) != (devices == NULL))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (devices[i] != context->device)
            return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    LOCKED();
    if (!object_has_kind(context, OBJECT_CONTEXT))
        return report_status(NULL, CL_INVALID_CONTEXT, errcode_ret);
    if (count == 0 || !strings)
        return report_status(NULL, CL_INVALID_VALUE, errcode_ret);
    g_autoptr(GString) source = g_string_new(NULL);
    for (cl_uint i = 0; i < count; i++) {
        if (!strings[i])
            return report_status(NULL, CL_INVALID_VALUE, errcode_ret);
        size_t max = lengths && lengths[i] ? lengths[i] : strlen(strings[i]);
        g_string_append_len(source, strings[i], (gssize)strnlen(strings[i], max));
    }
    cl_program program = program_new(context);
    program->source = arena_strdup(program->arena, source->str);
    return report_status(program, CL_SUCCESS, errcode_ret);
}

static bool load_binary(cl_program program, const unsigned char *data, size_t bytes)
{
    size_t mark = strlen(OBJECT_MARK);
    bool is_object = bytes > mark && memcmp(data, OBJECT_MARK, mark) == 0;
    size_t skipped = is_object ? mark + 1 : 0;
    program->binary_type = is_object ? data[mark] : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    g_autoptr(GBytes) view = g_bytes_new_static(data + skipped, bytes - skipped);
    program->input = container_load(program->arena, "the host's .aocx", view, program->load_diags);
    if (!program->input)
        process_print_errors(program->context, program->load_diags);
    return program->input;
}

static void set_binary(cl_program program, const Container *container, cl_program_binary_type type)
{
    g_autoptr(GBytes) packed = container_serialize(container);
    GString *image_bytes = g_string_new(NULL);
    if (type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        g_string_printf(image_bytes, OBJECT_MARK "%c", (char)type);
    g_string_append_len(image_bytes, g_bytes_get_data(packed, NULL),
                        (gssize)g_bytes_get_size(packed));
    g_clear_pointer(&program->packed, g_bytes_unref);
    program->packed = g_string_free_to_bytes(image_bytes);
    program->binary_type = type;
}

static cl_int finish_build(cl_program program, cl_int status, const Diagnostics *diags)
{
    program->status = status == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    g_free(program->log);
    program->log = render_diagnostics_text(diags, false);
    return status;
}

static cl_int build_image(cl_program program, const Container *container)
{
    g_autoptr(Diagnostics) diags = diag_new();
    diag_add_all(diags, program->load_diags);
    cl_int status = CL_SUCCESS;
    g_clear_pointer(&program->image, schedule_unload_image);
    program->image = image_new(container, &status, diags);
    if (program->image) {
        set_binary(program, program->image->container, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
        process_adopt_board(program->image->built->board);
    } else if (!program->source) { /* A host does not expect this of a binary, or show the log. */
        process_print_errors(program->context, diags);
    }
    return finish_build(program, status, diags);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *binary_status, cl_int *errcode_ret)
{
    LOCKED();
    if (!object_has_kind(context, OBJECT_CONTEXT))
        return report_status(NULL, CL_INVALID_CONTEXT, errcode_ret);
    cl_int status =
        count && lengths && binaries ? check_devices(context, count, devices) : CL_INVALID_VALUE;
    if (status != CL_SUCCESS)
        return report_status(NULL, status, errcode_ret);
    cl_program program = program_new(context);
    status = !lengths[0] || !binaries[0]                      ? CL_INVALID_VALUE
             : !load_binary(program, binaries[0], lengths[0]) ? CL_INVALID_BINARY
                                                              : CL_SUCCESS;
    /* Intel's runtime needs no clBuildProgram for a binary, and some hosts leave it out. */
    if (status == CL_SUCCESS && program->binary_type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        set_binary(program, program->input, program->binary_type);
    else if (status == CL_SUCCESS && build_image(program, program->input) != CL_SUCCESS)
        status = CL_INVALID_BINARY;
    for (cl_uint i = 0; binary_status && i < count; i++)
        binary_status[i] = status;
    if (status != CL_SUCCESS)
        object_discard(g_steal_pointer(&program));
    return report_status(program, status, errcode_ret);
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                             const cl_device_id *devices,
                                             [[maybe_unused]] const char *names,
                                             cl_int *errcode_ret)
{
    LOCKED();
    cl_int status = object_has_kind(context, OBJECT_CONTEXT)
                        ? check_devices(context, count, devices)
                        : CL_INVALID_CONTEXT;
    return report_status(NULL, status == CL_SUCCESS ? CL_INVALID_VALUE : status, errcode_ret);
}

static cl_int begin_build(cl_program program, cl_uint count, const cl_device_id *devices,
                          const char *options, bool has_invalid_arguments)
{
    if (!object_has_kind(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    cl_int status =
        has_invalid_arguments ? CL_INVALID_VALUE : check_devices(program->context, count, devices);
    if (status != CL_SUCCESS || program->kernel_count > 0)
        return status != CL_SUCCESS ? status : CL_INVALID_OPERATION;
    g_free(program->options);
    program->options = g_strdup(options);
    return CL_SUCCESS;
}

/* Returns the source as the file `name`, with its options; NULL and a log if they are invalid. */
static Container *create_source_container(cl_program program, const char *name)
{
    Container *container = container_new(program->arena);
    container_add_file(container,
                       (InMemoryFile){name, program->source, strlen(program->source), 0});
    container_add_argument(container, (Argument){name, NO_LOCATION});
    g_autoptr(Diagnostics) diags = diag_new();
    if (program->options && !container_add_command_line(container, program->options))
        diag_fail(diags, NO_LOCATION, "unterminated quote in the build options");
    const CommandLine *line =
        container_parse(container, &(Syntax){.shared = SHARED_ALL}, NULL, diags);
    if (line && line->request.build.source_count > 1)
        diag_fail(diags, NO_LOCATION, "'%s' is not an option", line->request.build.source_paths[1]);
    if (!diag_has_errors(diags))
        return container;
    finish_build(program, CL_INVALID_BUILD_OPTIONS, diags);
    return NULL;
}

static cl_int build_program(cl_program program)
{
    if (!program->source)
        return program->image   ? CL_SUCCESS
               : program->input ? build_image(program, program->input)
                                : CL_INVALID_OPERATION;
    const Container *container = create_source_container(program, SOURCE_NAME);
    return container ? build_image(program, container) : CL_INVALID_BUILD_OPTIONS;
}

typedef struct {
    BuildCallback callback;
    void *data;
    cl_program program;
} BuildNotification;

static void call_build_callback(void *data)
{
    BuildNotification *notice = data;
    notice->callback(notice->program, notice->data);
    g_free(notice);
}

static void defer_build_callback(cl_program program, BuildCallback callback, void *data)
{
    if (callback)
        lock_defer(call_build_callback, g_memdup2(&(BuildNotification){callback, data, program},
                                                  sizeof(BuildNotification)));
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, BuildCallback notify, void *data)
{
    LOCKED();
    cl_int status = begin_build(program, count, devices, options, !notify && data);
    if (status != CL_SUCCESS)
        return status;
    defer_build_callback(program, notify, data);
    return build_program(program);
}

/* A compiled object is only its source and headers, checked with the options of `stallcast run`. */
static cl_int check_object(cl_program program, Container *object)
{
    g_autoptr(Diagnostics) diags = diag_new();
    CommandLine *line = process_parse_build(object, diags);
    bool is_complete = false;
    bool ok = line && container_check_object(object, &line->request, &is_complete, diags);
    return finish_build(program, ok ? CL_SUCCESS : CL_COMPILE_PROGRAM_FAILURE, diags);
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                        const char *options, cl_uint header_count, const cl_program *headers,
                        const char **names, BuildCallback notify, void *data)
{
    LOCKED();
    bool has_invalid_arguments =
        (!notify && data) || (header_count ? !headers || !names : headers || names);
    cl_int status = begin_build(program, count, devices, options, has_invalid_arguments);
    if (status != CL_SUCCESS || !program->source)
        return status != CL_SUCCESS ? status : CL_INVALID_OPERATION;
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_MD5, program->source, -1);
    Container *object =
        create_source_container(program, arena_printf(program->arena, "host-source-%.8s.cl", sum));
    if (!object)
        return CL_INVALID_COMPILER_OPTIONS;
    for (cl_uint i = 0; i < header_count; i++) {
        if (!object_has_kind(headers[i], OBJECT_PROGRAM) || !headers[i]->source || !names[i])
            return CL_INVALID_VALUE;
        container_add_file(
            object, (InMemoryFile){names[i], headers[i]->source, strlen(headers[i]->source), 0});
    }
    g_clear_pointer(&program->image, schedule_unload_image);
    defer_build_callback(program, notify, data);
    status = check_object(program, object);
    program->input = status == CL_SUCCESS ? object : NULL;
    if (program->input)
        set_binary(program, object, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    return status;
}

static cl_int check_link(cl_uint count, const cl_program *inputs, const char *options,
                         bool *is_library)
{
    static const char *const known[] = {"",
                                        "-create-library",
                                        "-enable-link-options",
                                        "-cl-denorms-are-zero",
                                        "-cl-no-signed-zeros",
                                        "-cl-no-signed-zeroes",
                                        "-cl-unsafe-math-optimizations",
                                        "-cl-finite-math-only",
                                        "-cl-fast-relaxed-math",
                                        NULL};
    if (count == 0 || !inputs)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (!object_has_kind(inputs[i], OBJECT_PROGRAM))
            return CL_INVALID_PROGRAM;
        if (!inputs[i]->input || inputs[i]->binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
            return CL_INVALID_OPERATION;
    }
    g_auto(GStrv) tokens = g_strsplit_set(options ? options : "", " \t\n", -1);
    for (char **token = tokens; *token; token++)
        if (!g_strv_contains(known, *token))
            return CL_INVALID_LINKER_OPTIONS;
    *is_library = g_strv_contains((const char *const *)tokens, "-create-library");
    return CL_SUCCESS;
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                         const char *options, cl_uint input_count, const cl_program *inputs,
                         BuildCallback notify, void *data, cl_int *errcode_ret)
{
    LOCKED();
    if (!object_has_kind(context, OBJECT_CONTEXT))
        return report_status(NULL, CL_INVALID_CONTEXT, errcode_ret);
    bool is_library = false;
    cl_int status = !notify && data ? CL_INVALID_VALUE : check_devices(context, count, devices);
    if (status == CL_SUCCESS)
        status = check_link(input_count, inputs, options, &is_library);
    if (status != CL_SUCCESS)
        return report_status(NULL, status, errcode_ret);
    cl_program program = program_new(context);
    Container *linked = container_new(program->arena);
    for (cl_uint i = 0; i < input_count; i++)
        container_link(linked, inputs[i]->input);
    program->options = g_strdup(options);
    program->input = linked;
    defer_build_callback(program, notify, data);
    if (is_library) {
        set_binary(program, linked, CL_PROGRAM_BINARY_TYPE_LIBRARY);
        program->status = CL_BUILD_SUCCESS;
    } else if (build_image(program, linked) != CL_SUCCESS) {
        status = CL_LINK_PROGRAM_FAILURE;
    }
    return report_status(program, status, errcode_ret);
}

DEFINE_RETAIN_AND_RELEASE(Program, cl_program, OBJECT_PROGRAM, CL_INVALID_PROGRAM)

static cl_int query_binaries(cl_program program, Query query)
{
    unsigned char **targets = query.value;
    if (targets && query.capacity < sizeof *targets)
        return CL_INVALID_VALUE;
    if (targets && targets[0] && program->packed)
        memcpy(targets[0], g_bytes_get_data(program->packed, NULL),
               g_bytes_get_size(program->packed));
    if (query.bytes)
        *query.bytes = sizeof *targets;
    return CL_SUCCESS;
}

static cl_int query_kernels(cl_program program, cl_program_info name, Query query)
{
    if (!program->image)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    const Design *design = program->image->built->design;
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = 0;
    FOR_EACH (kernel, design->kernels, design->kernel_count)
        if (kernel->kind != KERNEL_AUTORUN)
            g_string_append_printf(names, "%s%s", count++ ? ";" : "", kernel->signature->name);
    return name == CL_PROGRAM_NUM_KERNELS ? QUERY_VALUE(query, size_t, count)
                                          : query_write_text(query, names->str);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t capacity, void *value,
                        size_t *bytes)
{
    LOCKED();
    if (!object_has_kind(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    Query query = {capacity, value, bytes};
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, program->object.host_reference_count);
    case CL_PROGRAM_CONTEXT:
        return QUERY_VALUE(query, cl_context, program->context);
    case CL_PROGRAM_NUM_DEVICES:
        return QUERY_VALUE(query, cl_uint, 1);
    case CL_PROGRAM_DEVICES:
        return QUERY_VALUE(query, cl_device_id, program->context->device);
    case CL_PROGRAM_SOURCE:
        return query_write_text(query, program->source ? program->source : "");
    case CL_PROGRAM_BINARY_SIZES:
        return QUERY_VALUE(query, size_t, program->packed ? g_bytes_get_size(program->packed) : 0);
    case CL_PROGRAM_BINARIES:
        return query_binaries(program, query);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return query_kernels(program, name, query);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t capacity, void *value, size_t *bytes)
{
    LOCKED();
    if (!object_has_kind(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (device != program->context->device)
        return CL_INVALID_DEVICE;
    Query query = {capacity, value, bytes};
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return QUERY_VALUE(query, cl_build_status, program->status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return query_write_text(query, program->options ? program->options : "");
    case CL_PROGRAM_BUILD_LOG:
        return query_write_text(query, program->log ? program->log : "");
    case CL_PROGRAM_BINARY_TYPE:
        return QUERY_VALUE(query, cl_program_binary_type, program->binary_type);
    default:
        return CL_INVALID_VALUE;
    }
}
