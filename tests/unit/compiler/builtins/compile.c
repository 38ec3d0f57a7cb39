#include "compile.h"

#include <gio/gio.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

char *capture_clang_output(const char *source, const char *options)
{
    g_autofree char *line = g_strconcat(
        "clang -x cl -target spir64 -cl-no-stdinc -Xclang -cl-ext=-all,+cl_khr_fp64,"
        "+__opencl_c_fp64,+cl_khr_fp16,+__opencl_c_int64,+cl_khr_global_int32_base_atomics,"
        "+cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_base_atomics,"
        "+cl_khr_local_int32_extended_atomics,+cl_khr_int64_base_atomics,"
        "+cl_khr_int64_extended_atomics - -o - ",
        options, NULL);
    g_auto(GStrv) argv = g_strsplit(line, " ", -1);
    g_free(argv[0]);
    argv[0] = g_strdup(STALLCAST_CLANG);
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) clang =
        g_subprocess_newv((const char *const *)argv,
                          G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, &error);
    g_assert_no_error(error);
    char *output = NULL;
    g_subprocess_communicate_utf8(clang, source, NULL, &output, NULL, &error);
    g_assert_no_error(error);
    g_assert_true(g_subprocess_get_successful(clang));
    return output;
}

LLVMModuleRef compile_source(LLVMContextRef context, const char *source)
{
    g_autofree char *full_source =
        g_strconcat("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#line 1\n", source, NULL);
    g_autofree char *text = capture_clang_output(
        full_source,
        "-cl-std=CL3.0 -Xclang -finclude-default-header -Xclang -fdeclare-opencl-builtins "
        "-O1 -Xclang -disable-llvm-passes -gline-tables-only -S -emit-llvm");
    LLVMModuleRef module;
    char *message = NULL;
    LLVMParseIRInContext(context, LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), ""),
                         &module, &message);
    g_assert_cmpstr(message, ==, NULL);
    return module;
}

void run_passes(LLVMModuleRef module, const char *passes)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    g_assert_null(LLVMRunPasses(module, passes, NULL, options));
    LLVMDisposePassBuilderOptions(options);
}

const char *value_name(LLVMValueRef value)
{
    size_t length;
    return LLVMGetValueName2(value, &length);
}
