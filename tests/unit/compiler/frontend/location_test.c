/* Columns and byte ranges. Each expectation is the text that the range cuts from the file. */
#include <llvm-c/DebugInfo.h>

#include "runtime/program.h"
#include "unit/compiler/frontend/compiled.h"

/* Also checks the line and the column against the offset. */
static const char *slice_file(const Compiled *compiled, SourceLocation location)
{
    g_autofree char *text = NULL;
    size_t bytes;
    g_assert_true(g_file_get_contents(location.file, &text, &bytes, NULL));
    g_assert_cmpuint(location.begin_byte, <, location.end_byte);
    g_assert_cmpuint(location.end_byte, <=, bytes);
    uint32_t line = 1, column = 1;
    for (uint32_t i = g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0; i < location.begin_byte;
         i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + 1;
    }
    g_assert_cmpuint(location.line, ==, line);
    g_assert_cmpuint(location.column, ==, column);
    return arena_printf(compiled->arena, "%.*s", (int)(location.end_byte - location.begin_byte),
                        text + location.begin_byte);
}

static bool is_global_access(LLVMValueRef instruction)
{
    if (!LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction))
        return false;
    LLVMValueRef pointer = LLVMGetOperand(instruction, LLVMIsAStoreInst(instruction) != NULL);
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) == 1;
}

/* Returns the text of each global access, channel read and loop, in order, joined by "|". */
static const char *slice_constructs(const Compiled *compiled)
{
    const char *joined = "";
    GPtrArray *instructions = compiled_list_instructions(compiled);
    LLVMContextRef context = LLVMGetModuleContext(compiled->program->module);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef instruction = instructions->pdata[i];
        LLVMValueRef loop = LLVMGetMetadata(
            instruction, LLVMGetMDKindIDInContext(context, "llvm.loop", strlen("llvm.loop")));
        if (!loop && !is_global_access(instruction) &&
            frontend_classify_call(instruction) != FRONTEND_CALL_READ)
            continue;
        LLVMMetadataRef debug_location = loop ? LLVMValueAsMetadata(LLVMGetOperand(loop, 1))
                                              : LLVMInstructionGetDebugLoc(instruction);
        joined = arena_printf(
            compiled->arena, "%s%s%s", joined, *joined ? "|" : "",
            slice_file(compiled, frontend_get_location(compiled->program, debug_location)));
    }
    return joined;
}

typedef struct {
    const char *name, *source, *expected;
} ConstructCase;

#define KERNEL(body) "kernel void k(global int *a, global int *b, int i) {" body "}\n"

static const ConstructCase construct_cases[] = {
    {"tabs-and-comments", KERNEL("\n\ta[ 1 ]\t/* b[9] */ =   b[i /* ] */ + 1]; // a[2]\n"),
     "b[i /* ] */ + 1]|a[ 1 ]"},
    {"byte-order-mark", "\xEF\xBB\xBF" KERNEL("a[0] = b[1];"), "b[1]|a[0]"},
    {"crlf", KERNEL("\r\n\r\n a[0] = 1;\r\n b[1] += 2;\r\n"), "a[0]|b[1]|b[1]"},
    {"continuations", KERNEL("a[0] = \\\n  b[1] + \\\r\n b\\\n[2]; i +\\\n= 1; a[i] = 0;"),
     "b[1]|b\\\n[2]|a[0]|a[i]"},
    {"multi-line-comment", KERNEL("a[0] = /* one\n two */ b[1];"), "b[1]|a[0]"},
    {"operand-forms",
     "typedef struct { int x[2]; } S;\nkernel void k(global S *s, global int *p) {\n"
     "s->x[1] = 2 * *p; *(p + 1) = s[2].x[0]; p[3]++; --p[4]; p[5] <<= 1; }",
     "*p|s->x[1]|s[2].x[0]|*(p + 1)|p[3]|p[3]|p[4]|p[4]|p[5]|p[5]"},
    {"macros-on-the-line",
     "#define N 2 * 3\n#define EMPTY\n" KERNEL("a[N * N] = EMPTY b[N] * b[__LINE__];"),
     "b[N]|b[__LINE__]|a[N * N]"},
    {"adjacent-invocations",
     "#define ZERO(x) a[x] = 0;\n#define TWO(x) ZERO(x) ZERO(x + 1)\n" KERNEL(
         "TWO(0) ZERO( 2 ) ZERO(\n3\n) b[0] = 1;"),
     "TWO(0)|TWO(0)|ZERO( 2 )|ZERO(\n3\n)|b[0]"},
    {"pasting-and-variadic",
     "#define CAT(x, y) x ## y\n#define SET_A(...) a[__VA_ARGS__] = sizeof #__VA_ARGS__;\n"
     "#define ALIAS SET_A\n" KERNEL("CAT(SET, _A)(1) ALIAS(min(1, i)) b[CAT(1, 0)] = 0;"),
     "CAT(SET, _A)(1)|ALIAS(min(1, i))|b[CAT(1, 0)]"},
    {"redefined-macro",
     "#define X a[0] = 0;\n" KERNEL("X X\n#undef X\n#define X a[1] = a[2];\nX b[0] = 0;"),
     "X|X|X|X|b[0]"},
    {"unpredicted-expansion",
     "#define SET(...) a[0 __VA_OPT__(+) __VA_ARGS__] = 0;\n" KERNEL(
         "b[0] = 0; SET(1) b[1] = 0;\nb[2] = 0;"),
     "b[0]|SET(1) b[1] = 0;|SET(1) b[1] = 0;|b[2]"},
    {"loops",
     KERNEL("\n#pragma unroll 2\nfor (; i; i--) while (i > 9) { i--; }\ndo i++; while (i < 3);"),
     "while (i > 9) { i--; }|for (; i; i--) while (i > 9) { i--; }|do i++; while (i < 3);"},
    {"loop-in-macro",
     "#define FOR(j) _Pragma(\"unroll 2\") for (int j = 0; j < i; j++)\n" KERNEL(
         "b[0] = 0; FOR(j) a[j] = 0; b[1] = 0;"),
     "b[0]|a[j]|FOR(j) a[j] = 0;|b[1]"},
    {"channel-call",
     "#pragma OPENCL EXTENSION cl_intel_channels : enable\nchannel int c;\n" KERNEL(
         "a[0] = read_channel_intel(c) + b[0];"),
     "read_channel_intel(c)|b[0]|a[0]"},
    {"promotion-casts",
     "#include \"ihc_apint.h\"\n" KERNEL(
         "int5_t x = i; char c = i; a[0] = (x + c) / x + b[1];\nwhile (x + c) x--;"),
     "b[1]|a[0]|while (x + c) x--;"},
};

static void test_constructs(const void *data)
{
    const ConstructCase *test = data;
    g_autoptr(Compiled) compiled = compiled_new();
    compiled_clean(compiled, test->source);
    g_assert_cmpstr(slice_constructs(compiled), ==, test->expected);
}

/* The same line of a header expands to texts of different lengths. */
static void test_header_included_twice(void)
{
    g_autoptr(Compiled) compiled = compiled_new();
    compiled_write("inc/body.h", "a[INDEX] = b[INDEX] + b[7];", -1);
    compiled_clean(compiled, KERNEL("\n#define INDEX 1\n#include \"inc/body.h\"\n#undef INDEX\n"
                                    "#define INDEX i + 100000\n#include \"inc/body.h\"\n"));
    g_assert_cmpstr(slice_constructs(compiled), ==,
                    "b[INDEX]|b[7]|a[INDEX]|b[INDEX]|b[7]|a[INDEX]");
}

static void test_declarations(void)
{
    g_autoptr(Compiled) compiled = compiled_new();
    compiled_write("c.h",
                   "#pragma OPENCL EXTENSION cl_intel_channels : enable\r\n"
                   "#define T unsigned int\r\nchannel T first, second[2];\r\n",
                   -1);
    const FrontendProgram *program = compiled_clean(
        compiled, "#include \"c.h\"\n#define NAME(x) x##_kernel\n#define GLOBAL global\n"
                  "kernel void NAME(my)(GLOBAL T *restrict data,\n\tT count) {\n"
                  "{ T v = 1; } { T v = 2; local T tile[4]; tile[count] = v; *data = tile[1]; } }");
    g_assert_cmpstr(slice_file(compiled, program->channels[1].location), ==, "second");
    g_assert_cmpstr(program->channels[1].location.file, ==, "c.h");
    g_assert_cmpstr(slice_file(compiled, program->signatures->location), ==, "NAME(my)");
    g_assert_cmpstr(slice_file(compiled, program->signatures->args[0].location), ==, "data");
    g_assert_cmpstr(slice_file(compiled, program->signatures->args[1].location), ==, "count");
    const char *columns = "";
    for (size_t i = 0; i < program->variable_count; i++) {
        const FrontendVariable *variable = &program->variables[i];
        g_assert_cmpstr(slice_file(compiled, variable->location), ==, variable->name);
        if (variable->location.line == 6)
            columns = arena_printf(compiled->arena, "%s %s:%u", columns, variable->name,
                                   variable->location.column);
    }
    g_assert_cmpstr(columns, ==, " tile:33 v:5 v:18");
}

/* The ranges survive inlining, unrolling and synthesis. */
static void test_design(void)
{
    g_autoptr(Compiled) compiled = compiled_new();
    compiled_write("get.h", "#define N 64\nint get(global int *p, int i) {\treturn p[i % N]; }",
                   -1);
    compiled_write("k.cl",
                   "#pragma OPENCL EXTENSION cl_intel_channels : enable\r\n#include \"get.h\"\r\n"
                   "channel int out __attribute__((io(\"x\")));\r\n"
                   "kernel void k(global int *a, int n) { local int tile[N];\r\n"
                   "\tfor (int i = 0; i < n; i++) /* N */ tile[i % N] = get(a, i);\r\n"
                   "\twrite_channel_intel(out, tile[n]); }\r\n",
                   -1);
    BuildOptions options = {.source_paths = (const char *[]){"k.cl"}, .source_count = 1};
    const Board *board = board_load(compiled->arena, "a10gx", compiled->diags);
    g_autoptr(Program) program = program_open(&options, board, compiled->diags);
    const Design *design = program_synthesize(program, compiled->diags);
    const DesignKernel *kernel = design->kernels;
    g_assert_cmpstr(slice_file(compiled, kernel->signature->location), ==, "k");
    g_assert_cmpstr(slice_file(compiled, design->channels->location), ==, "out");
    g_assert_cmpstr(slice_file(compiled, kernel->memories->location), ==, "tile");
    g_assert_cmpstr(slice_file(compiled, kernel->loops[0]->location), ==,
                    "for (int i = 0; i < n; i++) /* N */ tile[i % N] = get(a, i);");
    const char *const expected[] = {"p[i % N]", "tile[i % N]", "tile[n]",
                                    "write_channel_intel(out, tile[n])"};
    g_assert_cmpuint(kernel->site_count, ==, G_N_ELEMENTS(expected));
    for (size_t i = 0; i < kernel->site_count; i++)
        g_assert_cmpstr(slice_file(compiled, kernel->sites[i]->location), ==, expected[i]);
}

/* A #line directive names a file in which the offsets would mean nothing. */
static void test_line_directive(void)
{
    g_autoptr(Compiled) compiled = compiled_new();
    SourceLocation location =
        compiled_clean(compiled, "#line 40 \"template.in\"\n" KERNEL(""))->signatures->location;
    g_assert_cmpstr(location.file, ==, "template.in");
    g_assert_cmpuint(location.line, ==, 40);
    g_assert_cmpuint(location.end_byte, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(construct_cases); i++) {
        g_autofree char *path = g_strconcat("/location/", construct_cases[i].name, NULL);
        g_test_add_data_func(path, &construct_cases[i], test_constructs);
    }
    g_test_add_func("/location/header-included-twice", test_header_included_twice);
    g_test_add_func("/location/declarations", test_declarations);
    g_test_add_func("/location/design", test_design);
    g_test_add_func("/location/line-directive", test_line_directive);
    return g_test_run();
}
