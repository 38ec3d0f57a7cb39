/* clCompileProgram, clLinkProgram and build options (OpenCL 1.2, 5.6.3 and 5.6.4). */
#include "system/host/host.h"

static cl_program create_program(const Host *host, const char *source)
{
    cl_int status = 0;
    cl_program program = clCreateProgramWithSource(host->context, 1, &source, NULL, &status);
    CHECK(status);
    return program;
}

/* `header` is the text of "config.h". */
static cl_program compile_object(const Host *host, const char *source, const char *options,
                                 const char *header)
{
    cl_program object = create_program(host, source), embedded = create_program(host, header);
    CHECK(clCompileProgram(object, 0, NULL, options, 1, &embedded, (const char *[]){"config.h"},
                           NULL, NULL));
    CHECK(clReleaseProgram(embedded));
    return object;
}

/* Releases the inputs. */
static cl_program link_objects(const Host *host, const char *options, cl_program first,
                               cl_program second, cl_int expected_status)
{
    cl_int status = 0;
    cl_program program = clLinkProgram(host->context, 0, NULL, options, 2,
                                       (cl_program[]){first, second}, NULL, NULL, &status);
    g_assert_cmpint(status, ==, expected_status);
    CHECK(clReleaseProgram(first));
    CHECK(clReleaseProgram(second));
    return program;
}

/* Releases `program`, and returns one that is loaded from its binary. */
static cl_program reload_program(const Host *host, cl_program program)
{
    size_t bytes = 0;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL));
    g_autofree unsigned char *binary = g_malloc(bytes);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    CHECK(clReleaseProgram(program));
    cl_int status = 0;
    program = clCreateProgramWithBinary(host->context, 1, &host->device, &bytes,
                                        (const unsigned char **)&binary, NULL, &status);
    CHECK(status);
    return program;
}

#define GET_ID "#include \"config.h\"\nstatic int get_id(void) { return 10 * VALUE + CONFIG; }\n"

static void test_library(void)
{
    g_autoptr(Host) host = host_new(NULL);
    const char *helper = GET_ID "int NAME(void) { return get_id(); }\n";
    cl_program library = link_objects(
        host, "-create-library",
        compile_object(host, helper, "-DVALUE=1 -DNAME=get_first", "#define CONFIG 2\n"),
        compile_object(host, helper, "-DVALUE=3 -DNAME=get_second", "#define CONFIG 4\n"),
        CL_SUCCESS);
    cl_program object =
        compile_object(host,
                       GET_ID "int get_first(void), get_second(void);\n"
                              "kernel void k(global int *out, int base)\n"
                              "{ *out = (get_first() * base + get_second()) * base + get_id(); }\n",
                       "-DVALUE=5", "#define CONFIG 6\n");
    cl_program program = link_objects(host, "", object, reload_program(host, library), CL_SUCCESS);
    CHECK(clReleaseProgram(host->program));
    host->program = reload_program(host, program);
    cl_mem out = host_create_buffer(host, 1, CL_MEM_READ_WRITE);
    CHECK(clEnqueueTask(host->queue, host_create_kernel(host, "k", out, NULL, 100), 0, NULL, NULL));
    g_assert_cmpint(host_read_element(host, out, 0), ==, 123456);
}

static void test_duplicate_definition(void)
{
    g_autoptr(Host) host = host_new(NULL);
    const char *source = "kernel void k(void) {}\n";
    CHECK(clReleaseProgram(link_objects(host, "", compile_object(host, source, "", "\n"),
                                        compile_object(host, source, "", "\n"),
                                        CL_LINK_PROGRAM_FAILURE)));
}

static void test_build_options(void)
{
    static const struct {
        const char *options;
        cl_int expected_status;
    } cases[] = {{"", CL_SUCCESS},
                 {"-Werror", CL_BUILD_PROGRAM_FAILURE},
                 {"-w -Werror", CL_SUCCESS},
                 {"-cl-std=CL1.1", CL_SUCCESS},
                 {"-cl-std=CL9.9", CL_INVALID_BUILD_OPTIONS}};
    g_autoptr(Host) host = host_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cl_program program = create_program(host, "#warning example\nkernel void k(void) {}\n");
        g_assert_cmpint(clBuildProgram(program, 0, NULL, cases[i].options, NULL, NULL), ==,
                        cases[i].expected_status);
        CHECK(clReleaseProgram(program));
    }
}

/* Replays the launch of test_library. */
static void test_recording(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autoptr(Run) host =
        run_stallcast(scratch, "run --record saved -- '%s' -p /link/library", self);
    run_expect_status(host, 0);
    g_autoptr(Run) replay = run_stallcast(scratch, "sim @saved/0001-k.args --dump out=out.bin");
    run_expect_status(replay, 0);
    size_t bytes = 0;
    g_autofree void *out = scratch_read(scratch, "out.bin", &bytes);
    expect_bytes(out, bytes, &(cl_int){123456}, sizeof(cl_int));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_setenv("OCL_ICD_VENDORS", BUILD_DIRECTORY "/lib/libstallcast-opencl.so", false);
    g_test_add_func("/link/library", test_library);
    g_test_add_func("/link/duplicate-definition", test_duplicate_definition);
    g_test_add_func("/link/build-options", test_build_options);
    g_test_add_func("/link/recording", test_recording);
    return g_test_run();
}
