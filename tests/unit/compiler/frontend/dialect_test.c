/* Each construct of the dialect reaches the tables and calls of front.h. */
#include <llvm-c/DebugInfo.h>

#include "unit/compiler/frontend/compiled.h"

#define CHANNELS "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"

static uint64_t get_constant_operand(LLVMValueRef call, unsigned index)
{
    LLVMValueRef operand = LLVMGetOperand(call, index);
    g_assert_nonnull(LLVMIsAConstantInt(operand));
    return LLVMConstIntGetZExtValue(operand);
}

static LLVMValueRef only_call(const Compiled *c, FrontendCall kind)
{
    GPtrArray *calls = compiled_calls(c, kind);
    g_assert_cmpuint(calls->len, ==, 1);
    return calls->pdata[0];
}

static void expect_type(ValueType type, const char *name, ScalarKind scalar, uint32_t lanes,
                        uint64_t bytes)
{
    g_assert_cmpstr(type.name, ==, name);
    g_assert_cmpint(type.scalar, ==, scalar);
    g_assert_cmpuint(type.lanes, ==, lanes);
    g_assert_cmpuint(type.bytes, ==, bytes);
}

static void expect_numbers(const uint32_t *numbers, size_t count, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, i ? " %u" : "%u", numbers[i]);
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_arguments(void)
{
    g_autoptr(Compiled) c = compiled_new();
    FrontendProgram *program = compiled_clean(
        c, "typedef struct { char a; double b; } pair; typedef ushort pixel; enum e { A = -1 };\n"
           "kernel void k(global const float3 *restrict a, constant pair *b, pair c,\n"
           "  local pixel *__attribute__((local_mem_size(4 * 256))) d, global void *e,\n"
           "  __attribute__((buffer_location(\"H\" \"BM\"))) global volatile long *f,\n"
           "  char16 g, enum e h, global half *i, int generic) {}\n");
    const KernelSignature *kernel = program->signatures;
    g_assert_cmpstr(kernel->location.file, ==, "k.cl");
    g_assert_cmpuint(kernel->location.line, ==, 2);
    g_assert_cmpuint(kernel->arg_count, ==, 10);
    const KernelArg *args = kernel->args;
    const ArgKind kinds[] = {ARG_GLOBAL, ARG_CONSTANT, ARG_VALUE, ARG_LOCAL,  ARG_GLOBAL,
                             ARG_GLOBAL, ARG_VALUE,    ARG_VALUE, ARG_GLOBAL, ARG_VALUE};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_assert_cmpint(args[i].kind, ==, kinds[i]);
    expect_type(args[0].type, "float3", SCALAR_FLOAT, 3, 16);
    g_assert_cmpuint(args[0].type.scalar_bytes, ==, 4);
    g_assert_true(args[0].is_const && args[0].is_restrict && !args[0].is_volatile);
    expect_type(args[1].type, "pair", SCALAR_OTHER, 1, 16);
    expect_type(args[2].type, "pair", SCALAR_OTHER, 1, 16);
    expect_type(args[3].type, "pixel", SCALAR_UNSIGNED, 1, 2);
    g_assert_cmpuint(args[3].local_mem_bytes, ==, 1024);
    expect_type(args[4].type, "void", SCALAR_OTHER, 1, 1);
    g_assert_true(args[5].is_volatile && !args[5].is_const && !args[5].is_restrict);
    g_assert_cmpstr(args[5].buffer_location, ==, "HBM");
    g_assert_null(args[4].buffer_location);
    expect_type(args[6].type, "char16", SCALAR_SIGNED, 16, 16);
    expect_type(args[7].type, "enum e", SCALAR_SIGNED, 1, 4);
    expect_type(args[8].type, "half", SCALAR_FLOAT, 1, 2);
    g_assert_cmpstr(args[9].name, ==, "generic");
}

static void test_kernel_attributes(void)
{
    g_autoptr(Compiled) c = compiled_new();
    FrontendProgram *program = compiled_clean(
        c, "#define N 4\n"
           "kernel void plain() {}\n"
           "__attribute((reqd_work_group_size(8 * N, 2, 1), num_simd_work_items(N)))\n"
           "__attribute__((__num_compute_units__(2), uses_global_work_offset(0)))\n"
           "kernel void wide() {}\n"
           "kernel __attribute__((max_global_work_dim(0))) __attribute__((autorun))\n"
           "void __attribute__((num_compute_units(N, 3))) grid() { get_compute_id(1); }\n"
           "__attribute__((task, scheduler_target_fmax_mhz(312.5))) kernel void old() {}\n"
           "__attribute__((max_work_group_size(N, N, 2))) kernel void bounded();\n"
           "kernel void bounded() {}\n");
    g_assert_cmpuint(program->kernel_count, ==, 5);
    const KernelSignature *k = program->signatures;
    g_assert_cmpstr(k[0].name, ==, "plain");
    g_assert_true(k[0].max_global_dims == -1 && k[0].simd_lanes == 1 && k[0].compute_units[0] == 1);
    g_assert_true(!k[0].is_autorun && !k[0].required_group[0] && !k[0].max_group_items);
    expect_numbers(k[1].required_group, 3, "32 2 1");
    expect_numbers(k[1].compute_units, 3, "2 1 1");
    g_assert_cmpuint(k[1].simd_lanes, ==, 4);
    g_assert_true(k[2].is_autorun && k[2].max_global_dims == 0);
    expect_numbers(k[2].compute_units, 3, "4 3 1");
    g_assert_cmpuint(get_constant_operand(only_call(c, FRONTEND_CALL_COMPUTE_ID), 0), ==, 1);
    g_assert_cmpint(k[3].max_global_dims, ==, 0);
    g_assert_cmpfloat(k[3].target_mhz, ==, 312.5);
    g_assert_cmpuint(k[4].max_group_items, ==, 32);
}

static void test_host_queries(void)
{
    g_autoptr(Compiled) c = compiled_new();
    const KernelSignature *kernels =
        compiled_clean(
            c, "typedef struct { float re, im[3]; } uniform;\n"
               "typedef struct { int a; float b; } mixed; typedef ap_int<40> wide;\n"
               "__attribute__((work_group_size_hint(4, 1, 1), vec_type_hint(unsigned int)))\n"
               "kernel void __attribute__((max_work_group_size(8, 2, 1), "
               "uses_global_work_offset(0)))\n"
               "k(global unsigned int *a, ap_uint<5> b, global wide *c, uniform d, mixed e) {}\n"
               "kernel void plain(global int *__attribute__((aligned(4))) a) {}\n")
            ->signatures;
    g_assert_cmpstr(kernels[0].attributes, ==,
                    "work_group_size_hint(4,1,1) vec_type_hint(unsigned int) "
                    "max_work_group_size(8,2,1) uses_global_work_offset(0)");
    g_assert_cmpstr(kernels[1].attributes, ==, "");
    expect_numbers(kernels[0].max_group, 3, "8 2 1");
    g_assert_true(kernels[0].forbids_global_offset && !kernels[1].forbids_global_offset);
    const KernelArg *args = kernels[0].args;
    g_assert_cmpstr(args[0].type_name, ==, "uint*");
    g_assert_cmpstr(args[2].type_name, ==, "wide*");
    g_assert_cmpuint(args[0].type.value_bits, ==, 0);
    g_assert_true(args[1].type.value_bits == 5 && args[1].type.scalar == SCALAR_UNSIGNED);
    g_assert_true(args[2].type.value_bits == 40 && args[2].type.scalar == SCALAR_SIGNED);
    g_assert_cmpint(args[3].type.field_scalar, ==, SCALAR_FLOAT);
    g_assert_cmpint(args[4].type.field_scalar, ==, SCALAR_OTHER);
}

static void test_channel_declarations(void)
{
    g_autoptr(Compiled) c = compiled_new();
    FrontendProgram *program = compiled_clean(
        c, "#pragma OPENCL EXTENSION cl_altera_channels : enable\n"
           "constant int N = 3;\n"
           "channel float2 lane[4][2] __attribute__((depth(2 * N))), spare;\n"
           "__attribute__((depth(7))) channel struct w { uchar b[3]; } in\n"
           "    __attribute((io(\"eth0\")));\n"
           "kernel void k() { read_channel_intel(in); read_channel_intel(lane[1][1]); }\n");
    g_assert_cmpuint(program->channel_count, ==, 3);
    const FrontendChannel *channels = program->channels;
    g_assert_cmpstr(channels[0].name, ==, "lane");
    g_assert_cmpuint(channels[0].location.line, ==, 3);
    expect_numbers(channels[0].dims, channels[0].dim_count, "4 2");
    g_assert_true(channels[0].count == 8 && channels[0].depth == 6 && !channels[0].io);
    expect_type(channels[0].type, "float2", SCALAR_FLOAT, 2, 8);
    g_assert_cmpstr(channels[1].name, ==, "spare");
    g_assert_true(channels[1].count == 1 && !channels[1].dim_count && !channels[1].depth);
    expect_type(channels[2].type, "struct w", SCALAR_OTHER, 1, 3);
    g_assert_cmpuint(channels[2].depth, ==, 7);
    g_assert_cmpstr(channels[2].io, ==, "eth0");
}

/* After SROA nothing may be left in memory, and the value is converted as by assignment. */
static void test_channel_calls(void)
{
    g_autoptr(Compiled) c = compiled_new();
    FrontendProgram *program = compiled_clean(
        c, CHANNELS
        "typedef struct { int a; float3 b; } item;\n"
        "channel item items; channel bool flag;\n"
        "void raise(channel bool which, int value) { write_channel_intel(which, value); }\n"
        "kernel void k(global int *out) {\n"
        "  bool valid; item x = read_channel_nb_intel(items, &valid);\n"
        "  *out = valid + write_channel_nb_intel(items, (item){x.a + 1, x.b});\n"
        "  raise(flag, 256);\n"
        "}\n");
    compiled_optimise(c);
    LLVMValueRef read = only_call(c, FRONTEND_CALL_READ_NB);
    g_assert_cmpuint(LLVMGetDebugLocLine(read), ==, 6);
    LLVMTypeRef item = LLVMTypeOf(LLVMGetOperand(only_call(c, FRONTEND_CALL_WRITE_NB), 1));
    g_assert_true(LLVMStructGetTypeAtIndex(LLVMTypeOf(read), 0) == item);
    LLVMValueRef write = only_call(c, FRONTEND_CALL_WRITE);
    g_assert_true(LLVMGetOperand(write, 0) == program->channels[1].global);
    g_assert_cmpuint(get_constant_operand(write, 1), ==, 1);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(program->functions[0]);
    g_assert_null(LLVMIsAAllocaInst(LLVMGetFirstInstruction(entry)));
}

/* LLVM's type for this union is the vector, which has no fourth lane. */
static void test_union_keeps_every_byte(void)
{
    g_autoptr(Compiled) c = compiled_new();
    compiled_clean(c, CHANNELS
                   "typedef struct { union { float3 v; int a[4]; } u; } word; channel word c;\n"
                   "kernel void k() { word w = {.u.a = {1, 2, 3, 4}};\n"
                   "  write_channel_intel(c, w); }\n");
    compiled_optimise(c);
    LLVMValueRef value = LLVMGetOperand(only_call(c, FRONTEND_CALL_WRITE), 1);
    g_assert_cmpuint(LLVMConstIntGetZExtValue(LLVMGetAggregateElement(value, 3)), ==, 4);
}

static void test_pipes(void)
{
    g_autoptr(Compiled) c = compiled_new();
    FrontendProgram *program = compiled_clean(
        c, "kernel void a(write_only pipe long __attribute__((blocking, depth(5))) p,\n"
           "              global long *in) { write_pipe(p, in); }\n"
           "kernel void b(__attribute__((io(\"x\"))) __read_only pipe int q,\n"
           "              read_only pipe long p, global long *out) {\n"
           "  while (read_pipe(p, out) != 0); }\n");
    g_assert_cmpuint(program->channel_count, ==, 2);
    const FrontendChannel *pipe = program->channels;
    g_assert_cmpstr(pipe->name, ==, "p");
    g_assert_cmpuint(pipe->depth, ==, 5);
    g_assert_cmpstr(program->channels[1].io, ==, "x");
    expect_type(pipe->type, "long", SCALAR_SIGNED, 1, 8);
    g_assert_cmpint(program->signatures[1].args[1].kind, ==, ARG_PIPE);
    compiled_optimise(c);
    g_assert_true(LLVMGetOperand(only_call(c, FRONTEND_CALL_WRITE), 0) == pipe->global);
    g_assert_true(LLVMGetOperand(compiled_calls(c, FRONTEND_CALL_READ_NB)->pdata[0], 0) ==
                  pipe->global);
    g_assert_cmpuint(compiled_calls(c, FRONTEND_CALL_READ)->len, ==, 0);
}

static void test_loop_pragmas(void)
{
    g_autoptr(Compiled) c = compiled_new();
    FrontendProgram *program =
        compiled_clean(c, "#define N 4\n#define PRAGMA(x) _Pragma(#x)\n#define ii 3\n"
                          "kernel void k(global int *a, int n) { enum { E = 5 }; const int m = 2;\n"
                          "#pragma unroll N * m\n#pragma ii ii\n#pragma speculated_iterations 0\n"
                          "  for (int i = 0; i < n; i++) a[i] = 0;\n"
                          "#pragma unroll\n"
                          "  for (;;) if (a[n++]) break; outer:\n"
                          "#pragma loop_coalesce\n#pragma max_concurrency(E)\n#pragma nofusion\n"
                          "  while (n--)\n"
                          "    PRAGMA(max_interleaving N) PRAGMA(disable_loop_pipelining)\n"
                          "    do a[n]++; while (a[n] < 9);\n"
                          "#pragma loop_coalesce 2\n"
                          "  __attribute__((opencl_unroll_hint(1))) do { n++; } while (n < 4);\n"
                          "}\n");
    g_assert_cmpuint(program->loop_count, ==, 5);
    const FrontendLoop *loops = program->loops;
    g_assert_true(loops[0].unroll == 8 && loops[0].ii == 3 && loops[0].speculated == 0);
    g_assert_true(loops[1].unroll == FRONTEND_ALL && !loops[1].ii && loops[1].speculated == -1);
    g_assert_true(loops[2].coalesce_levels == FRONTEND_ALL && loops[2].max_concurrency == 5);
    g_assert_true(!loops[2].unroll && !loops[2].disable_pipelining);
    g_assert_true(loops[3].max_interleaving == 4 && loops[3].disable_pipelining);
    g_assert_true(loops[4].unroll == 1 && loops[4].coalesce_levels == 2);
    GPtrArray *markers = compiled_calls(c, FRONTEND_CALL_LOOP);
    const uint32_t lines[] = {8, 10, 14, 16, 18};
    g_assert_cmpuint(markers->len, ==, G_N_ELEMENTS(lines));
    for (guint i = 0; i < markers->len; i++) {
        g_assert_cmpuint(get_constant_operand(markers->pdata[i], 0), ==, i);
        g_assert_cmpuint(LLVMGetDebugLocLine(markers->pdata[i]), ==, lines[i]);
        g_assert_cmpuint(loops[i].location.line, ==, lines[i]);
    }
}

/* Their markers would seem to belong to the loop around them. */
static void test_loops_that_do_not_loop(void)
{
    g_autoptr(Compiled) c = compiled_new();
    compiled_clean(c, "kernel void k(global int *a) { while (*a) {\n"
                      "#pragma unroll\n do { a[1]++; } while (0);\n"
                      "#pragma ivdep\n for (;;) { a[2]++; break; } } }\n");
    g_assert_cmpuint(compiled_calls(c, FRONTEND_CALL_LOOP)->len, ==, 0);
    g_assert_cmpuint(compiled_calls(c, FRONTEND_CALL_IVDEP)->len, ==, 0);
}

static void test_ivdep(void)
{
    g_autoptr(Compiled) c = compiled_new();
    FrontendProgram *program = compiled_clean(
        c, "kernel void k(global int *a, int n) { if (n) { local int t[9];\n"
           "#pragma ivdep\n#pragma ivdep safelen((2 + 2) * 4) array(a)\n#pragma ivdep array( t )\n"
           "  for (int i = 0; i < n; i++) a[i] = t[i]++; } }\n");
    compiled_optimise(c);
    LLVMValueRef *calls = (LLVMValueRef *)compiled_calls(c, FRONTEND_CALL_IVDEP)->pdata;
    g_assert_true(LLVMIsNull(LLVMGetOperand(calls[0], 0)));
    g_assert_cmpuint(get_constant_operand(calls[0], 1), ==, 0);
    g_assert_true(LLVMGetOperand(calls[1], 0) == LLVMGetParam(program->functions[0], 0));
    g_assert_cmpuint(get_constant_operand(calls[1], 1), ==, 16);
    g_assert_cmpstr(frontend_find_variable(program, LLVMGetOperand(calls[2], 0))->name, ==, "t");
}

static void test_memory_attributes(void)
{
    g_autoptr(Compiled) c = compiled_new();
    FrontendProgram *program = compiled_clean(
        c, "void keep(private int *); void keep_local(local int *);\n"
           "void helper() { const int banks = 2;\n"
           "  int __attribute__((memory(\"BLOCK_RAM\"), numbanks(2 * banks), bankwidth(8),\n"
           "    doublepump, bank_bits(4, 3), private_copies(3))) tile[64]; keep(tile); }\n"
           "kernel void k() { helper();\n"
           "  local int line[8] __attribute__((singlepump, numreadports(2), numwriteports(1),\n"
           "    max_replicates(5), simple_dual_port_memory)); keep_local(line);\n"
           "  __attribute((register)) int window[3]; keep(window); }\n");
    compiled_optimise(c);
    const FrontendVariable *found[3] = {0};
    size_t count = 0;
    for (LLVMValueRef at = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(program->functions[0]));
         at; at = LLVMGetNextInstruction(at))
        if (LLVMIsACallInst(at) && frontend_find_library(program, LLVMGetCalledValue(at)) &&
            count < 3)
            found[count++] = frontend_find_variable(program, LLVMGetOperand(at, 0));
    const FrontendVariable *tile = found[0], *line = found[1], *window = found[2];
    g_assert(tile && line && window);
    g_assert_cmpstr(tile->name, ==, "tile");
    g_assert_true(tile->in_memory && tile->double_pump && !tile->single_pump);
    g_assert_true(tile->banks == 4 && tile->bank_width_bytes == 8 && tile->private_copies == 3);
    expect_numbers(tile->bank_bits, tile->bank_bit_count, "4 3");
    g_assert_cmpuint(line->location.line, ==, 6);
    g_assert_true(line->single_pump && line->simple_dual_port && line->max_replicates == 5);
    g_assert_true(line->read_ports == 2 && line->write_ports == 1 && !line->banks);
    g_assert_true(window->in_registers && !window->in_memory);
}

static void test_access_builtins(void)
{
    g_autoptr(Compiled) c = compiled_new();
    compiled_clean(c,
                   "kernel void k(global const float4 *a, global float4 *b) {\n"
                   "  float4 x = __pipelined_load(a); x += __prefetching_load(a + 1);\n"
                   "  x += __burst_coalesced_load(a); x += __burst_coalesced_cached_load(a, 512);\n"
                   "  __pipelined_store(b, __fpga_reg(x)); __burst_coalesced_store(b, 1); }\n");
    GPtrArray *loads = compiled_calls(c, FRONTEND_CALL_LOAD);
    GPtrArray *stores = compiled_calls(c, FRONTEND_CALL_STORE);
    g_assert_true(loads->len == 4 && stores->len == 2);
    g_assert_cmpuint(get_constant_operand(loads->pdata[0], 1), ==, FRONTEND_LSU_PIPELINED);
    g_assert_cmpuint(get_constant_operand(loads->pdata[1], 1), ==, FRONTEND_LSU_PREFETCHING);
    g_assert_cmpuint(get_constant_operand(loads->pdata[2], 1), ==, FRONTEND_LSU_BURST_COALESCED);
    g_assert_cmpuint(get_constant_operand(loads->pdata[3], 1), ==,
                     FRONTEND_LSU_BURST_COALESCED_CACHED);
    g_assert_cmpuint(get_constant_operand(loads->pdata[3], 2), ==, 512);
    g_assert_cmpuint(get_constant_operand(stores->pdata[0], 2), ==, FRONTEND_LSU_PIPELINED);
    g_assert_cmpuint(get_constant_operand(stores->pdata[1], 2), ==, FRONTEND_LSU_BURST_COALESCED);
    LLVMTypeRef float4 =
        LLVMVectorType(LLVMFloatTypeInContext(LLVMGetModuleContext(c->program->module)), 4);
    g_assert_true(LLVMTypeOf(loads->pdata[0]) == float4);
    g_assert_true(LLVMTypeOf(LLVMGetOperand(stores->pdata[1], 1)) == float4);
    g_assert_true(LLVMTypeOf(only_call(c, FRONTEND_CALL_REGISTER)) == float4);
}

static const char library_user[] = "#include \"lib.h\"\n"
                                   "int unused(int x) { return never(x); }\n"
                                   "kernel void k(global pair *p) { p->a = mix2(*p, twice(1)); }\n";
static const char library_header[] = "typedef struct { int a, b; } pair;\n"
                                     "int mix2(pair p, int x); int never(int);\n"
                                     "int twice(int x) { return 2 * x; }\n";

static void test_library_without_model(void)
{
    g_autoptr(Compiled) c = compiled_new();
    compiled_write("lib.h", library_header, -1);
    FrontendProgram *program = compiled_clean(c, library_user);
    g_assert_cmpuint(program->library_count, ==, 1);
    g_assert_false(program->libraries->has_model || program->libraries->has_latency);
    g_assert_false(frontend_check_libraries(program, DIAG_ERROR, c->diags));
    compiled_expect(c, DIAG_ERROR, "k.cl:3: 'mix2'*--rtl-model FILE.cl*--rtl-latency mix2=CYCLES");
}

static void test_library_with_model(void)
{
    g_autoptr(Compiled) c = compiled_new();
    compiled_write("lib.h", library_header, -1);
    compiled_write("model.c",
                   "#include \"lib.h\"\nkernel void bench() {}\n"
                   "int mix2(pair p, int x) {\n#pragma unroll STEPS\n"
                   "  for (int i = 0; i < p.b; i++) x = twice(x); return x + p.a; }\n",
                   -1);
    c->options = (BuildOptions){
        .defines = (const char *[]){"STEPS=6"},
        .define_count = 1,
        .model_paths = (const char *[]){"model.c"},
        .model_count = 1,
        .latencies = &(LibraryLatency){"mix2", 7},
        .latency_count = 1,
    };
    FrontendProgram *program = compiled_clean(c, library_user);
    g_assert_true(program->kernel_count == 1 && program->library_count == 1);
    g_assert_cmpuint(program->libraries->latency_cycles, ==, 7);
    g_assert_false(LLVMIsDeclaration(program->libraries->function));
    g_assert_true(frontend_check_libraries(program, DIAG_ERROR, c->diags));
    g_assert_cmpuint(program->loops->unroll, ==, 6);
    g_assert_cmpstr(program->loops->location.file, ==, "model.c");

    compiled_write("model.c", "int mix2(int x) { return x; }\n", -1);
    compiled_try(c, library_user);
    compiled_expect(c, DIAG_ERROR, "model.c:1: the model of 'mix2' must have the parameters*");
}

/* Only aoc 17.0 and later refuse the _altera calls, and only a known version rules those out. */
static void test_compiler_version(void)
{
    static const char source[] =
        "#pragma OPENCL EXTENSION cl_altera_channels : enable\n"
        "#if INTELFPGA_CL != VERSION || ALTERA_CL != VERSION\n#error\n#endif\n"
        "channel int c;\nkernel void k() { write_channel_altera(c, 1); }\n";
    static const struct {
        const char *version, *define;
        size_t warning_count;
    } cases[] = {{"16.1", "VERSION=161", 0}, {"17.0", "VERSION=170", 1}, {NULL, "VERSION=191", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Compiled) c = compiled_new();
        CompilerRequest request = {.family = "arria10", .user_version = cases[i].version};
        c->compiler = compiler_profile_load(c->arena, request, c->diags);
        c->options.defines = &cases[i].define;
        c->options.define_count = 1;
        compiled_try(c, source);
        g_assert_nonnull(c->program);
        g_assert_cmpuint(diag_count(c->diags), ==, cases[i].warning_count);
    }
}

static void test_macros(void)
{
    g_autoptr(Compiled) c = compiled_new();
    c->options.defines = (const char *[]){"VEC=4", "FAST", "ADD(x)=x+1"};
    c->options.define_count = 3;
    c->board = &(Board){.name = "my-board", .aliases = (const char *[]){"de5net_a7", NULL}};
    c->compiler = compiler_profile_load(c->arena, (CompilerRequest){.family = "arria10"}, c->diags);
    FrontendProgram *program = compiled_clean(
        c, "#if !(AOCL_BOARD_my_board && AOCL_BOARD_de5net_a7 && INTELFPGA_CL && ALTERA_CL)\n"
           "#error\n#elif __OPENCL_C_VERSION__ != CL_VERSION_1_2 || ADD(1) != 2\n#error\n#endif\n"
           "#define WIDTH (VEC * 8) /* pixels */\n#define GONE 1\n#undef GONE\n"
           "kernel void k() {}\n");
    g_assert_cmpstr(frontend_get_macro(program, "WIDTH"), ==, "(VEC * 8)");
    g_assert_cmpstr(frontend_get_macro(program, "VEC"), ==, "4");
    g_assert_cmpstr(frontend_get_macro(program, "FAST"), ==, "1");
    g_assert_null(frontend_get_macro(program, "GONE"));
    g_assert_null(frontend_get_macro(program, "ADD"));
}

/* 0.1 + 0.2 is not 0.3 in double, and 0.1f + 0.2f is 0.3f. */
static void test_single_precision_constants(void)
{
    g_autoptr(Compiled) c = compiled_new();
    c->options.single_precision_constants = true;
    compiled_expect_value(c, "", "", "0.1 + 0.2 == 0.3", 1);
}

/* One call hides the ambiguity of the one around it. */
static void test_ambiguous_calls(void)
{
    g_autoptr(Compiled) c = compiled_new();
    compiled_try(c, "kernel void k(global float *a, int n, uint u) {\n"
                    "  a[0] = sqrt(n) + exp(min(u, n));\n  a[1] = pow(n, 2) + clamp(u, 0, n); }\n");
    const FrontendProgram *program = c->program;
    g_assert(program);
    compiled_expect(c, DIAG_ASSUMPTION, "k.cl:2: no form of sqrt*float");
    const char *const symbols[] = {"_Z4sqrtf", "_Z3expf", "_Z3powff", "_Z5clampjjj"};
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        g_assert_nonnull(LLVMGetNamedFunction(program->module, symbols[i]));
}

typedef struct {
    const char *name, *declarations, *statements, *expression;
    int64_t expected;
} ValueCase;

static const ValueCase value_cases[] = {
    {"words-as-names", "constant int depth = 2; struct s { int channel; };",
     "int channel = 3, pipe = 5, generic = 7; struct s x = {.channel = 11};",
     "depth * channel * pipe * generic * x.channel", 2310},
    {"channel-as-parameter-name", "int f(int channel, int pipe) { return channel - pipe; }", "",
     "f(9, 4)", 5},
    {"pipe-as-type", "typedef short pipe; int f(pipe p) { return sizeof p; }", "", "f(1)", 2},
    {"own-fixed-width-names", "typedef uchar uint52_t; typedef short uint64_t;", "",
     "sizeof(uint52_t) + sizeof(uint64_t)", 3},
    {"inline", "inline int f(int x) { return x + 1; } extern inline int g() { return 4; }", "",
     "f(g())", 5},
    {"double-literal", "", "", "0.1 + 0.2 == 0.3", 0},
    /* Fused, the product would keep its last bit and the difference would be 2^-24. */
    {"no-contraction", "", "float x = 1 + 0x1p-12f;", "(x * x - (1 + 0x1p-11f)) * 0x1p24f", 0},
    {"bit-fields", "struct s { uint a : 3, b : 5; };", "struct s x = {0}; x.b--;", "x.b", 31},
    {"pragma-pack", "#pragma pack(1)\nstruct s { char a; int b; };", "", "sizeof(struct s)", 5},
    {"vendor-address-space", "void f(__attribute__((address_space(16776960))) int *p) {}",
     "f((global int *)0);", "1", 1},
    {"channel-fence", "", "", "CLK_CHANNEL_MEM_FENCE", 4},
    /* The Programming Guide's example: a product of 10-bit integers has 10 bits. */
    {"apint-not-promoted", "#include \"ihc_apint.h\"", "int10_t a = 30, b = 20; int20_t r = a * b;",
     "r", 600 - 1024},
    {"apint-cast", "#include <ihc_apint.h>", "int10_t a = 30, b = 20;", "(int20_t)a * b", 600},
    {"apint-with-int", "#include \"ihc_apint.h\"\n#include \"ihc_apint.h\"",
     "uint5_t a = 31; uint1_t b = 1; uint64_t c = 2;", "a + 1 + b + c", 35},
    {"apint-signed-wrap", "", "ap_int<4> a = 7, one = 1;", "a + one > a", 0},
    {"apint-template", "#define W 3", "ap_uint<W * 2> a = 63; a++; a--;", "a", 63},
    {"apint-attribute",
     "typedef unsigned int __attribute__((__ap_int(200))) wide;\n"
     "typedef unsigned nine __attribute__((__ap_int(9)));",
     "wide a = 5; a <<= 190; nine b = 0; b--;", "(a >> 189) + b", 521},
    {"local-in-helper",
     "static inline void f(int x, local int *out);\n"
     "static inline void f(int x, local int *out) { local int t[4]; t[1] = x; *out = t[1] + 1; }",
     "local int r; f(6, &r);", "r", 7},
    {"constant-in-helper",
     "int f(int i) { constant int t[] = {5, 6}; constant int *p = t; return p[i]; }",
     "int n = 1; { const __constant int u[2] = {0, 30}; n = f(n) + u[n]; }", "n", 36},
    {"prototype-without-kernel", "void k();", "", "1", 1},
    {"local-in-blocks", "struct s { int t; };",
     "int t = 1, sum = 0; struct s x = {100};\n"
     "if (t == 0) sum = 9; else { local int t[2], u; t[0] = 20; u = x.t; sum += t[0] + u; }\n"
     "{ local int t; t = 300; { int t = 4000; sum += t; } sum += t; }",
     "sum + t", 4421},
    {"pragma-keeps-else", "",
     "int n = 0;\nif (n)\n#pragma ii 1\ndo n += 1; while (n < 5);\nelse n = 8;", "n", 8},
};

static void run_value_case(const void *data)
{
    const ValueCase *test = data;
    g_autoptr(Compiled) c = compiled_new();
    compiled_expect_value(c, test->declarations, test->statements, test->expression,
                          test->expected);
}

static void test_channel_as_type_name(void)
{
    g_autoptr(Compiled) c = compiled_new();
    FrontendProgram *program = compiled_clean(
        c, "typedef int channel; constant channel first = 1; kernel void k(channel c) {}\n");
    g_assert_cmpuint(program->channel_count, ==, 0);
    expect_type(program->signatures->args->type, "channel", SCALAR_SIGNED, 1, 4);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dialect/arguments", test_arguments);
    g_test_add_func("/dialect/kernel-attributes", test_kernel_attributes);
    g_test_add_func("/dialect/channel-declarations", test_channel_declarations);
    g_test_add_func("/dialect/channel-calls", test_channel_calls);
    g_test_add_func("/dialect/channel-as-type-name", test_channel_as_type_name);
    g_test_add_func("/dialect/union-keeps-every-byte", test_union_keeps_every_byte);
    g_test_add_func("/dialect/pipes", test_pipes);
    g_test_add_func("/dialect/loop-pragmas", test_loop_pragmas);
    g_test_add_func("/dialect/loops-that-do-not-loop", test_loops_that_do_not_loop);
    g_test_add_func("/dialect/ivdep", test_ivdep);
    g_test_add_func("/dialect/memory-attributes", test_memory_attributes);
    g_test_add_func("/dialect/access-builtins", test_access_builtins);
    g_test_add_func("/dialect/library-without-model", test_library_without_model);
    g_test_add_func("/dialect/library-with-model", test_library_with_model);
    g_test_add_func("/dialect/macros", test_macros);
    g_test_add_func("/dialect/compiler-version", test_compiler_version);
    g_test_add_func("/dialect/host-queries", test_host_queries);
    g_test_add_func("/dialect/single-precision-constants", test_single_precision_constants);
    g_test_add_func("/dialect/ambiguous-calls", test_ambiguous_calls);
    for (size_t i = 0; i < G_N_ELEMENTS(value_cases); i++) {
        g_autofree char *path = g_strconcat("/dialect/value/", value_cases[i].name, NULL);
        g_test_add_data_func(path, &value_cases[i], run_value_case);
    }
    return g_test_run();
}
