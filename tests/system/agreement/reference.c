#include <CL/cl.h>
#include <glib.h>
#include <string.h>

#include "trial.h"

/* PoCL and its compiler keep memory until the process ends. */
const char *leak_suppressions(void) __asm__("__lsan_default_suppressions");
const char *leak_suppressions(void)
{
    return "leak:libpocl\nleak:libOpenCL\n";
}

/* PoCL spends over a second on each program before it compiles a kernel, so a test executable has
 * one program with all its kernels. */
static struct {
    GPtrArray *sources;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
} reference;

void trial_register_source(const char *source)
{
    if (!reference.sources)
        reference.sources = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(reference.sources, g_strdup(source));
}

/* Kernel i is named run_i, and the macros of a source end with it. */
static char *join_sources(void)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GRegex) define = g_regex_new("#define (\\w+)", 0, 0, NULL);
    for (guint i = 0; i < reference.sources->len; i++) {
        g_autofree char *source =
            g_strdup_printf("#define run run_%u\n%s\n", i, (char *)reference.sources->pdata[i]);
        g_string_append(text, source);
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(define, source, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *name = g_match_info_fetch(match, 1);
            g_string_append_printf(text, "#undef %s\n", name);
        }
    }
    return g_string_free(text, false);
}

static void check_status(cl_int status)
{
    g_assert_cmpint(status, ==, CL_SUCCESS);
}

static cl_device_id find_pocl(void)
{
    /* All build configurations share the cache: PoCL's compiler is very slow under ASan. */
    g_setenv("POCL_CACHE_DIR", PROJECT_ROOT "/build/pocl-cache", false);
    cl_platform_id platforms[16];
    cl_uint count = 0;
    if (clGetPlatformIDs(G_N_ELEMENTS(platforms), platforms, &count) != CL_SUCCESS)
        return NULL;
    for (cl_uint i = 0; i < MIN(count, G_N_ELEMENTS(platforms)); i++) {
        char name[256] = "";
        cl_device_id device;
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strcmp(name, "Portable Computing Language") == 0 &&
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS)
            return device;
    }
    return NULL;
}

static void build_program(cl_device_id device)
{
    cl_int status;
    reference.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check_status(status);
    reference.queue = clCreateCommandQueue(reference.context, device, 0, &status);
    check_status(status);
    g_autofree char *source = join_sources();
    cl_program program = reference.program =
        clCreateProgramWithSource(reference.context, 1, (const char **)&source, NULL, &status);
    check_status(status);
    if (clBuildProgram(program, 1, &device, "-w -cl-std=CL1.2 -cl-opt-disable", NULL, NULL) !=
        CL_SUCCESS) {
        size_t bytes;
        check_status(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes));
        g_autofree char *log = g_malloc(bytes);
        check_status(
            clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL));
        g_error("PoCL: %s", log);
    }
}

static cl_kernel create_kernel(const char *source)
{
    guint index;
    g_assert_true(g_ptr_array_find_with_equal_func(reference.sources, source, g_str_equal, &index));
    g_autofree char *name = g_strdup_printf("run_%u", index);
    cl_int status;
    cl_kernel kernel = clCreateKernel(reference.program, name, &status);
    check_status(status);
    return kernel;
}

/* Returns the buffer, if the argument is one. */
static cl_mem set_argument(cl_context context, cl_kernel kernel, cl_uint index, const TrialArg *arg)
{
    if (arg->kind != TRIAL_BUFFER) {
        check_status(clSetKernelArg(kernel, index, arg->bytes, arg->data));
        return NULL;
    }
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, arg->bytes, arg->data, &status);
    check_status(status);
    check_status(clSetKernelArg(kernel, index, sizeof buffer, &buffer));
    return buffer;
}

bool trial_run_reference(const Trial *trial)
{
    if (!reference.program) {
        cl_device_id device = find_pocl();
        if (!device) {
            g_test_skip("PoCL is not installed");
            return false;
        }
        build_program(device);
    }
    cl_command_queue queue = reference.queue;
    cl_kernel kernel = create_kernel(trial->source);
    cl_mem buffers[TRIAL_MAX_ARGS] = {0};
    for (cl_uint i = 0; i < trial->arg_count; i++)
        buffers[i] = set_argument(reference.context, kernel, i, &trial->args[i]);
    if (trial->dimensions == 0)
        check_status(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    else
        check_status(clEnqueueNDRangeKernel(queue, kernel, trial->dimensions, NULL, trial->global,
                                            trial->local, 0, NULL, NULL));
    for (size_t i = 0; i < trial->arg_count; i++) {
        if (!buffers[i])
            continue;
        check_status(clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0, trial->args[i].bytes,
                                         trial->args[i].data, 0, NULL, NULL));
        check_status(clReleaseMemObject(buffers[i]));
    }
    check_status(clReleaseKernel(kernel));
    return true;
}
