/* Calls every overload that clang's opencl-c.h declares for OpenCL C 1.2, and links the calls. */
#include <glib/gstdio.h>
#include <llvm-c/Analysis.h>
#include <string.h>

#include "compile.h"
#include "compiler/builtins/builtins.h"
#include "compiler/frontend/frontend.h"

constexpr int CALLS_IN_KERNEL = 200;

/* What kernels use of OpenCL 2.0. */
static const char newer_kernel[] =
    "kernel void caller_newer(global atomic_int *g, local atomic_uint *l) {\n"
    "atomic_store(g, atomic_fetch_add(g, atomic_load(g)));\n"
    "atomic_fetch_max_explicit(l, 1u, memory_order_relaxed, memory_scope_work_group); }\n";

static void append_caller(GString *out, const char *name, const char *parameters)
{
    g_auto(GStrv) types = g_strsplit(parameters, ",", -1);
    g_string_append_c(out, '{');
    for (size_t i = 0; types[i]; i++)
        g_string_append_printf(out, "%s p%zu;", types[i], i);
    g_string_append_printf(out, " %s(", name);
    for (size_t i = 0; types[i]; i++)
        g_string_append_printf(out, "%sp%zu", i ? "," : "", i);
    g_string_append(out, "); }\n");
}

/* Kernels with a call for each prototype. Returns how many calls. */
static size_t append_callers(GString *out)
{
    g_autofree char *header =
        capture_clang_output("#include <opencl-c.h>\n", "-cl-std=CL1.2 -E -P");
    g_autoptr(GRegex) prototype =
        g_regex_new("^\\w+ (?:__attribute__\\(\\(\\w+\\)\\) *)+(\\w+) ?\\((.*)\\);$", 0, 0, NULL);
    g_autoptr(GRegex) foreign =
        g_regex_new("image|\\bget_|barrier|mem_fence", G_REGEX_OPTIMIZE, 0, NULL);
    /* The header names a few of its parameters. */
    g_autoptr(GRegex) parameter_name = g_regex_new("(?<=[\\w*]) +[a-z](?=,|$)", 0, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(header, "\n", -1);
    size_t count = 0;
    for (char **line = lines; *line; line++) {
        if (!strstr(*line, "overloadable") || g_regex_match(foreign, *line, 0, NULL))
            continue;
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(prototype, *line, 0, &match))
            g_error("not a prototype: %s", *line);
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autofree char *types = g_regex_replace(parameter_name, parts[2], -1, 0, "", 0, NULL);
        if (count % CALLS_IN_KERNEL == 0)
            g_string_append_printf(out, "%skernel void caller_%zu(void) {\n", count ? "}" : "",
                                   count);
        append_caller(out, parts[1], types);
        count++;
    }
    g_string_append(out, "}\n");
    return count;
}

static bool is_host_function(const char *name)
{
    size_t count;
    const HostFunction *functions = builtins_get_host_functions(&count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(functions[i].name, name) == 0)
            return true;
    return false;
}

static bool takes_pointer(LLVMValueRef function)
{
    for (LLVMValueRef p = LLVMGetFirstParam(function); p; p = LLVMGetNextParam(p))
        if (LLVMGetTypeKind(LLVMTypeOf(p)) == LLVMPointerTypeKind)
            return true;
    return false;
}

static LLVMModuleRef compile_kernels(Arena *arena, const char *source)
{
    g_autofree char *path = NULL;
    g_assert_true(g_close(g_file_open_tmp("stallcast-XXXXXX.cl", &path, NULL), NULL));
    g_assert_true(g_file_set_contents(path, source, -1, NULL));
    const char *paths[] = {path};
    BuildOptions options = {.source_paths = paths, .source_count = 1};
    g_autoptr(Diagnostics) diags = diag_new();
    FrontendProgram *program = frontend_compile(arena, &options, NULL, NULL, diags);
    g_unlink(path);
    if (!program)
        g_error("%s", diag_format(diag_get_item(diags, 0)));
    return program->module;
}

static void link_set(LLVMModuleRef module, BuiltinSet set)
{
    g_autoptr(Diagnostics) diags = diag_new();
    if (!builtins_link(module, set, diags))
        g_error("%s", diag_format(diag_get_item(diags, 0)));
    g_assert_false(LLVMVerifyModule(module, LLVMPrintMessageAction, NULL));
}

static void test_every_overload(void)
{
    g_autoptr(GString) source = g_string_new(newer_kernel);
    g_assert_cmpuint(append_callers(source), >, 10000);
    g_autoptr(Arena) arena = arena_new();
    LLVMModuleRef module = compile_kernels(arena, source->str);

    link_set(module, BUILTINS_MEMORY);
    g_assert_true(LLVMIsDeclaration(LLVMGetNamedFunction(module, "_Z3sinf")));
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
        if (LLVMIsDeclaration(f) && !LLVMGetIntrinsicID(f) && takes_pointer(f))
            g_error("%s would hide an access", value_name(f));

    link_set(module, BUILTINS_VALUE);
    const char *const of_work_items[] = {"_Z12get_local_idj", "_Z14get_local_sizej", "_Z7barrierj",
                                         NULL};
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
        const char *name = value_name(f);
        if (!LLVMIsDeclaration(f))
            g_assert_true(g_str_has_prefix(name, "caller_") ||
                          LLVMGetLinkage(f) == LLVMInternalLinkage);
        else if (!LLVMGetIntrinsicID(f) && !is_host_function(name) &&
                 !g_strv_contains(of_work_items, name))
            g_error("%s has no body", name);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/builtins/every-overload", test_every_overload);
    return g_test_run();
}
