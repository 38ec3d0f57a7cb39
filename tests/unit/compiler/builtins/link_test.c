/* What the other stages see of the built-ins once they are linked and inlined. */
#include <llvm-c/Analysis.h>
#include <llvm-c/Object.h>
#include <llvm-c/TargetMachine.h>
#include <string.h>

#include "compile.h"
#include "compiler/builtins/builtins.h"

#define CLEAN_UP "always-inline,globaldce,function(sroa,instsimplify,simplifycfg,adce)"

typedef struct {
    const char *name, *source;
    /* The loads, stores, atomics and calls that are left, each as a glob pattern. */
    const char *expected[6];
} Shape;

static const Shape shapes[] = {
    {"vload",
     "float8 f(global float *p, int i) { return vload8(i, p); }",
     {"*= load <8 x float>, ptr addrspace(1) *, align 4,*"}},
    {"three-lanes",
     "void f(local short *to, constant short *from) { vstore3(vload3(1, from), 2, to); }",
     {"*= load <3 x i16>, ptr addrspace(2) *", "*store <3 x i16> *, ptr addrspace(3) *"}},
    {"vstore-half",
     "void f(global half *p, float4 x) { vstore_half4_rtz(x, 0, p); }",
     {"*call*convert_half4_rtz*", "*store <4 x half> *"}},
    {"atomic", "uint f(local uint *p) { return atomic_max(p, 3u); }", {"*= atomicrmw umax ptr *"}},
    {"atom", "long f(global long *p) { return atom_cmpxchg(p, 1, 2); }", {"*= cmpxchg ptr *i64*"}},
    {"ordered-atomics",
     "void f(global atomic_int *p) {\n"
     "#define HOW memory_order_relaxed, memory_scope_work_group\n"
     "atomic_store_explicit(p, atomic_fetch_add_explicit(p, atomic_load_explicit(p, HOW), HOW),"
     "HOW); }",
     {"*= load volatile i32*", "*= atomicrmw add *", "*store volatile i32*"}},
    {"second-result",
     "float f(global float *p, float x) { return sincos(x, p); }",
     {"*call*_Z3cosf*", "*store float *", "*call*_Z3sinf*"}},
    {"private-second-result",
     "int f(float x) { int e; frexp(x, &e); return e; }",
     {"*call*__sc_frexp_exponent*"}},
    {"prefetch", "void f(global int *p) { prefetch(p, 64); }", {NULL}},
};

static LLVMModuleRef linked(LLVMContextRef context, const char *source, BuiltinSet last_set)
{
    g_autoptr(Diagnostics) diags = diag_new();
    LLVMModuleRef module = compile_source(context, source);
    g_assert_true(builtins_link(module, BUILTINS_MEMORY, diags));
    if (last_set == BUILTINS_VALUE)
        g_assert_true(builtins_link(module, BUILTINS_VALUE, diags));
    run_passes(module, CLEAN_UP);
    g_assert_false(LLVMVerifyModule(module, LLVMPrintMessageAction, NULL));
    return module;
}

/* The lines of the function `f` that match the regular expression. */
static GStrv count_matching_instructions(LLVMModuleRef module, const char *pattern)
{
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    char *text = LLVMPrintValueToString(LLVMGetNamedFunction(module, "f"));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    LLVMDisposeMessage(text);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, "  ") && g_regex_match_simple(pattern, *line, 0, 0))
            g_strv_builder_add(found, *line);
    return g_strv_builder_end(found);
}

static void test_shape(const void *data)
{
    const Shape *shape = data;
    LLVMContextRef context = LLVMContextCreate();
    g_auto(GStrv) actual =
        count_matching_instructions(linked(context, shape->source, BUILTINS_MEMORY),
                                    "\\b(load|store|atomicrmw|cmpxchg|call)\\b");
    size_t i = 0;
    for (; actual[i]; i++) {
        if (!shape->expected[i] || !g_pattern_match_simple(shape->expected[i], actual[i]))
            g_error("unexpected: %s", actual[i]);
        g_assert_nonnull(strstr(actual[i], "!dbg")); /* It has the line of the user's call. */
    }
    g_assert_cmpstr(shape->expected[i], ==, NULL);
    LLVMContextDispose(context);
}

static void assert_only(const char *source, BuiltinSet last_set, const char *opcodes)
{
    LLVMContextRef context = LLVMContextCreate();
    g_autofree char *others = g_strdup_printf("^(?!.*(%s|ret ))", opcodes);
    g_auto(GStrv) actual = count_matching_instructions(linked(context, source, last_set), others);
    g_assert_cmpstr(actual[0], ==, NULL);
    LLVMContextDispose(context);
}

static void test_constant_shuffle_folds(void)
{
    assert_only("float4 f(float8 a, float8 b) { return shuffle2(a, b, (uint4)(1, 9, 31, 0)); }",
                BUILTINS_MEMORY, "(extract|insert)element .*, i\\d+ \\d+,");
}

static void test_cheap_functions_stay_vectors(void)
{
    assert_only("float16 f(float16 a, int16 n) {"
                "return mad(sqrt(fabs(a)), min(a, 1.0f), convert_float16(clamp(n, 0, 9))); }",
                BUILTINS_VALUE, "<16 x ");
}

static void test_no_event_is_left(void)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module =
        linked(context,
               "void f(local int *to, global int *from, int n) { event_t events[4], last = 0;"
               "for (int i = 0; i < n; i++) last = events[i] = "
               "    async_work_group_copy(to + i, from, 1, i & 1 ? last : events[0]);"
               "wait_group_events(n, events); }",
               BUILTINS_MEMORY);
    g_auto(GStrv) events = count_matching_instructions(module, "spirv.Event");
    g_assert_cmpstr(events[0], ==, NULL);
    g_auto(GStrv) barriers = count_matching_instructions(module, "_Z7barrierj");
    g_assert_cmpuint(g_strv_length(barriers), ==, 1);
    LLVMContextDispose(context);
}

static void test_unknown_overload_is_refused(void)
{
    static const char *const declarations[] = {"int sin(int)", "float sin(int2)", "float sin(long)",
                                               "float2 sin(int4)", "int sin(bool)"};
    for (size_t i = 0; i < G_N_ELEMENTS(declarations); i++) {
        g_autofree char *source = g_strdup_printf(
            "__attribute__((overloadable)) %s;\nvoid f(void) { sin(0); }", declarations[i]);
        g_autoptr(Diagnostics) diags = diag_new();
        LLVMContextRef context = LLVMContextCreate();
        g_assert_false(builtins_link(compile_source(context, source), BUILTINS_VALUE, diags));
        g_assert_nonnull(strstr(diag_get_item(diags, 0)->text, "'sin'"));
        g_assert_cmpuint(diag_get_item(diags, 0)->location.line, ==, 2);
        LLVMContextDispose(context);
    }
}

/* For the plainest processor of the host's kind, which leaves the most to functions. */
static LLVMMemoryBufferRef emit_object(LLVMModuleRef module)
{
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    char *triple = LLVMGetDefaultTargetTriple();
    LLVMTargetRef target;
    g_assert_false(LLVMGetTargetFromTriple(triple, &target, NULL));
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
        target, triple, "", "", LLVMCodeGenLevelDefault, LLVMRelocStatic, LLVMCodeModelDefault);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetTarget(module, triple);
    LLVMSetModuleDataLayout(module, layout);
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
        LLVMSetFunctionCallConv(f, LLVMCCallConv);
        for (LLVMUseRef use = LLVMGetFirstUse(f); use; use = LLVMGetNextUse(use))
            LLVMSetInstructionCallConv(LLVMGetUser(use), LLVMCCallConv);
    }
    LLVMMemoryBufferRef object;
    char *message = NULL;
    LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &object);
    g_assert_cmpstr(message, ==, NULL);
    LLVMDisposeTargetData(layout);
    LLVMDisposeTargetMachine(machine);
    LLVMDisposeMessage(triple);
    return object;
}

static const char demanding_source[] =
    "typedef _BitInt(128) wide; typedef unsigned _BitInt(128) uwide;\n"
    "#define FLOATS(T) void f_##T(global T *x, global wide *w, global uwide *u) {"
    "  x[0] = fma(rint(x[1]), round(x[2]), floor(x[3])) + ceil(x[4]) * trunc(x[5]);"
    "  x[6] = fmin(x[7], fmax(x[8], sqrt(x[9]))) + (T)w[0] + (T)u[0] + __builtin_fmod(x[0], x[1]);"
    "  w[1] = x[10]; u[1] = x[11]; }\n"
    "FLOATS(half) FLOATS(float) FLOATS(double)\n"
    "typedef struct { int words[999]; } large;\n"
    "void f_integers(global wide *w, global uwide *u, global large *l) {"
    "  w[0] = (w[1] / w[2] * w[3] % w[4]) >> w[5]; u[0] = (u[1] / u[2] % u[3]) << u[4];"
    "  l[0] = l[1]; l[2] = (large){0}; }";

static void test_host_functions_suffice(void)
{
    g_autoptr(GHashTable) offered = g_hash_table_new(g_str_hash, g_str_equal);
    size_t count;
    const HostFunction *functions = builtins_get_host_functions(&count);
    for (size_t i = 0; i < count; i++) /* The JIT refuses a name that is defined twice. */
        g_assert_true(g_hash_table_add(offered, (void *)functions[i].name));

    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = linked(context, demanding_source, BUILTINS_VALUE);
    LLVMMemoryBufferRef object = emit_object(module);
    LLVMBinaryRef binary = LLVMCreateBinary(object, context, NULL);
    LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(binary);
    size_t called = 0;
    for (; !LLVMObjectFileIsSymbolIteratorAtEnd(binary, symbol); LLVMMoveToNextSymbol(symbol)) {
        const char *name = LLVMGetSymbolName(symbol);
        if (g_hash_table_contains(offered, name))
            called++;
        else if (g_regex_match_simple("^(?!f_)\\w+$", name, 0, 0))
            g_error("the code generator calls %s", name);
    }
    g_assert_cmpuint(called, >=, 10);
    LLVMDisposeSymbolIterator(symbol);
    LLVMDisposeBinary(binary);
    LLVMDisposeMemoryBuffer(object);
    LLVMContextDispose(context);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autofree char *path = g_strconcat("/builtins/shape/", shapes[i].name, NULL);
        g_test_add_data_func(path, &shapes[i], test_shape);
    }
    g_test_add_func("/builtins/constant-shuffle-folds", test_constant_shuffle_folds);
    g_test_add_func("/builtins/cheap-functions-stay-vectors", test_cheap_functions_stay_vectors);
    g_test_add_func("/builtins/no-event-is-left", test_no_event_is_left);
    g_test_add_func("/builtins/unknown-overload-is-refused", test_unknown_overload_is_refused);
    g_test_add_func("/builtins/host-functions-suffice", test_host_functions_suffice);
    return g_test_run();
}
