/* The kernels, loops, objects and ops of the hardware form. */
#include <llvm-c/Core.h>

#include "compiler/lower/lir.h"
#include "lowered.h"

static void test_kinds(void)
{
    g_autoptr(Lowered) lowered = lowered_new(
        "int id(void) { return get_local_id(0); }\n"
        "kernel void sizes(global int *p) { *p = get_global_size(0) + 6; }\n"
        "kernel void ids(global int *p) { p[id()] = 1; }\n"
        "kernel void waits(global int *p) { barrier(CLK_LOCAL_MEM_FENCE); }\n"
        "__attribute__((max_global_work_dim(0)))\n"
        "kernel void forced(global int *p) { p[id()] = 1; barrier(CLK_GLOBAL_MEM_FENCE); }\n"
        "kernel void copies(global int *p) { local int t[64];\n"
        "    event_t e = async_work_group_copy(t, p, 64, 0); wait_group_events(1, &e); *p = t[9]; "
        "}\n"
        "kernel void calls(global int *p) { ids(p); }\n");
    static const KernelKind kinds[] = {KERNEL_TASK, KERNEL_NDRANGE, KERNEL_NDRANGE,
                                       KERNEL_TASK, KERNEL_NDRANGE, KERNEL_NDRANGE};
    const HwKernel *kernels = lowered->program->kernels;
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        g_assert_cmpint(kernels[k].kind, ==, kinds[k]);
        bool waits = k == 2 || k == 4; /* The items of a group wait for their shared copy. */
        g_assert_cmpuint(lowered_count_ops(&kernels[k], HW_BARRIER), ==, waits);
    }
    LLVMValueRef stored = LLVMGetOperand(kernels[0].ops[0].instruction, 0);
    g_assert_cmpint(LLVMConstIntGetSExtValue(stored), ==, 7);
    g_assert_cmpuint(lowered_get_op(&kernels[3], HW_FENCE, 0)->fence_flags, ==, 2);
}

static void test_autorun_copies(void)
{
    g_autoptr(Lowered) lowered =
        lowered_new("channel int link[2][4] __attribute__((depth(5)));\n"
                    "__attribute__((autorun, max_global_work_dim(0), num_compute_units(2, 3)))\n"
                    "kernel void cell(void) { int x = get_compute_id(0), y = get_compute_id(1);\n"
                    "    int v = read_channel_intel(link[x][y]);\n"
                    "    if (y < 2) write_channel_intel(link[x][y + 1], v); }\n");
    const HwProgram *program = lowered->program;
    g_assert_cmpuint(program->kernel_count, ==, 6);
    for (uint32_t copy = 0; copy < 6; copy++) {
        const HwKernel *kernel = &program->kernels[copy];
        g_assert_cmpint(kernel->kind, ==, KERNEL_AUTORUN);
        g_assert_cmpuint(kernel->copy, ==, copy);
        g_assert_cmpuint(kernel->op_count, ==, copy < 4 ? 2 : 1);
        g_assert_cmpuint(kernel->ops[0].channel, ==, copy % 2 * 4 + copy / 2);
        g_assert_cmpuint(kernel->ops[0].location.line, ==, 4);
    }
    g_assert_cmpuint(program->channel_count, ==, 8);
    g_assert_cmpstr(program->channels[6].name, ==, "link[1][2]");
    for (uint32_t c = 0; c < 8; c++) {
        g_assert_cmpuint(program->channels[c].declared_depth, ==, 5);
        g_assert_cmpint(program->channels[c].has_reader, ==, c % 4 < 3);
        g_assert_cmpint(program->channels[c].has_writer, ==, c % 4 == 1 || c % 4 == 2);
    }
}

static void test_chosen_channel(void)
{
    g_autoptr(Lowered) lowered =
        lowered_new("channel int a[2][3], b;\n"
                    "kernel void k(global int *p, int n) { bool ok;\n"
                    "    write_channel_intel(a[1][n], 1);\n"
                    "    *p = read_channel_nb_intel(n ? b : a[0][2], &ok); }\n");
    g_assert_cmpuint(lowered_find_message(lowered, DIAG_WARNING, "not a constant")->location.line,
                     ==, 3);
    g_assert_cmpuint(lowered_count_ops(lowered->kernel, HW_CHANNEL_WRITE), ==, 3);
    g_assert_true(lowered_get_op(lowered->kernel, HW_CHANNEL_READ, 1)->non_blocking);
    for (uint32_t c = 0; c < 7; c++) {
        g_assert_cmpint(lowered->program->channels[c].has_writer, ==, c >= 3 && c < 6);
        g_assert_cmpint(lowered->program->channels[c].has_reader, ==, c == 2 || c == 6);
    }
}

static void test_channel_loops(void)
{
    g_autoptr(Lowered) lowered =
        lowered_new("#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
                    "channel int a[3], b, c;\n"
                    "kernel void k(void) {\n"
                    "    for (int i = 0; i < 3; i++) write_channel_intel(a[i], i);\n"
                    "    for (int i = 0; i < 3; i++) write_channel_intel(b, i);\n"
                    "    while (read_channel_intel(c)) {} }\n");
    g_assert_cmpuint(lowered->kernel->loop_count, ==, 2);
    g_assert_cmpuint(lowered->kernel->op_count, ==, 5);
    g_assert_null(lowered_find_message(lowered, DIAG_WARNING, ""));
}

static void test_refusals(void)
{
    static const struct {
        const char *source, *text;
    } cases[] = {
        {"channel int a[2];\nkernel void k(void) { int i = 2; write_channel_intel(a[i], 1); }",
         "out of bounds for a"},
        {"channel int a[2000];\nkernel void k(int i) { write_channel_intel(a[i], 1); }",
         "not a constant"},
        {"#define TEN(f, g) int f(int x) { return g(g(g(g(g(g(g(g(g(g(x)))))))))); }\n"
         "int a(int x) { return x * x; } TEN(b, a) TEN(c, b) TEN(d, c) TEN(e, d) TEN(f, e) TEN(g, "
         "f) "
         "TEN(h, g) TEN(i, h) kernel void k(global int *p) { *p = i(*p); }",
         "operations"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Lowered) lowered = lowered_new(cases[i].source);
        g_assert_cmpuint(lowered_find_message(lowered, DIAG_ERROR, cases[i].text)->location.line,
                         ==, 2);
    }
}

static void test_pragmas_and_scopes(void)
{
    g_autoptr(Lowered) lowered =
        lowered_new("kernel void k(global int *p, global int *q, int n) {\n"
                    "    int outer[100];\n"
                    "#pragma max_concurrency 3\n"
                    "#pragma loop_coalesce\n"
                    "    for (int r = 0; r < n; r++) {\n"
                    "        int inner[10][20];\n"
                    "#pragma ii 4\n"
                    "#pragma ivdep array(q) safelen(8)\n"
                    "#pragma ivdep array(outer)\n"
                    "        for (int c = 0; c < n; c++)\n"
                    "            inner[c][r] = outer[c]++ + q[c];\n"
                    "        p[r] = inner[*p][*q];\n"
                    "    }\n"
                    "}\n");
    const HwKernel *kernel = lowered->kernel;
    const HwLoop *rows = &kernel->loops[0], *columns = &kernel->loops[1];
    g_assert_cmpuint(rows->location.line, ==, 5);
    g_assert_cmpuint(rows->pragmas.max_concurrency, ==, 3);
    g_assert_cmpuint(rows->pragmas.coalesce_levels, ==, UINT32_MAX);
    g_assert_cmpint(rows->pragmas.speculated, ==, -1);
    g_assert_true(columns->parent == rows);
    g_assert_cmpuint(columns->location.line, ==, 10);
    g_assert_cmpuint(columns->pragmas.ii, ==, 4);
    g_assert_cmpuint(columns->pragmas.ivdep_count, ==, 2);
    g_assert_true(columns->pragmas.ivdeps[0].object == lowered_find_object(kernel, "q"));
    g_assert_cmpuint(columns->pragmas.ivdeps[0].safelen, ==, 8);
    g_assert_true(columns->pragmas.ivdeps[1].object == lowered_find_object(kernel, "outer"));

    const HwObject *inner = lowered_find_object(kernel, "inner");
    g_assert_true(inner->scope == rows);
    g_assert_cmpuint(inner->location.line, ==, 6);
    g_assert_cmpuint(inner->bytes, ==, 800);
    g_assert_cmpuint(inner->element_bytes, ==, 4);
    g_assert_null(lowered_find_object(kernel, "outer")->scope);
}

static void test_storage(void)
{
    g_autoptr(Lowered) lowered = lowered_new(
        "typedef struct { int v[4]; } Box;\n"
        "kernel void k(global int *p, Box box, int n) {\n"
        "    int __attribute__((memory, numbanks(2))) ram[4];\n"
        "    local int __attribute__((register)) wish[2];\n"
        "    local int shared[2];\n"
        "    int plain[2], table[3] = {5, 6, 7};\n"
        "    for (int i = 0; i < n; i++) {\n"
        "        p[i] = ram[1] + wish[1] + shared[1] + plain[1] + table[i] + box.v[i];\n"
        "        ram[1] = wish[1] = shared[1] = plain[1] = i; } }\n");
    const HwKernel *kernel = lowered->kernel;
    g_assert_cmpuint(lowered_find_object(kernel, "ram")->hints.banks, ==, 2);
    g_assert_cmpint(lowered_find_object(kernel, "shared")->space, ==, SPACE_LOCAL);
    g_assert_cmpint(lowered_find_object(kernel, "table")->space, ==, SPACE_CONSTANT);
    g_assert_cmpint(lowered_find_object(kernel, "box")->space, ==, SPACE_PRIVATE);
    g_assert_cmpuint(lowered_find_object(kernel, "box")->bytes, ==, 16);
    g_assert_cmpuint(kernel->register_count, ==, 2);
    g_assert_cmpstr(kernel->registers[0].name, ==, "plain");
    g_assert_cmpstr(kernel->registers[1].name, ==, "wish");
    g_assert_cmpint(kernel->registers[0].storage, ==, STORAGE_REGISTERS);
}

static void test_register_attribute_refused(void)
{
    g_autoptr(Lowered) lowered = lowered_new("kernel void k(global int *p, int n) { int b[40];\n"
                                             "    int __attribute__((register)) a[40];\n"
                                             "    (n ? a : b)[*p] = 1; *p = a[n] + b[n]; }\n");
    g_assert_cmpuint(lowered_find_message(lowered, DIAG_WARNING, "of a is ignored")->location.line,
                     ==, 2);
    g_assert_false(lowered_find_object(lowered->kernel, "a")->hints.in_registers);
}

static size_t count_ops_in_loops(const HwKernel *kernel)
{
    size_t count = 0;
    for (size_t i = 0; i < kernel->op_count; i++)
        count += kernel->blocks[kernel->ops[i].block].loop != NULL;
    return count;
}

static void test_restrict_allows_hoisting(void)
{
    g_autoptr(Lowered) lowered = lowered_new(
        "#define BODY for (int i = 0; i < n; i++)\\\n"
        "    *sum += in[i] * in[n] + in[i];\n"
        "kernel void apart(global int *restrict in, global int *restrict sum, int n) {\n"
        "    BODY }\n"
        "kernel void overlap(global int *in, global int *sum, int n) { BODY }\n");
    const HwKernel *apart = &lowered->program->kernels[0];
    g_assert_cmpuint(count_ops_in_loops(apart), ==, 1);
    g_assert_cmpuint(apart->op_count, ==, 4);
    for (size_t i = 0; i < apart->op_count; i++)
        g_assert_cmpuint(apart->ops[i].location.line, ==, 4);
    g_assert_cmpuint(count_ops_in_loops(&lowered->program->kernels[1]), >=, 3);
}

static void test_all_coefficients_are_hoisted(void)
{
    g_autoptr(Lowered) lowered =
        lowered_new("kernel void k(global int *restrict c, global int *restrict out, int n) {\n"
                    "    for (int i = 0; i < n; i++) { int sum = 0;\n"
                    "#pragma unroll\n"
                    "        for (int j = 0; j < 600; j++) sum += c[j] ^ i;\n"
                    "        out[i] = sum; } }\n");
    g_assert_cmpuint(lowered_count_ops(lowered->kernel, HW_LOAD), ==, 600);
    g_assert_cmpuint(count_ops_in_loops(lowered->kernel), ==, 1);
}

static void test_barrier_orders_restrict(void)
{
    g_autoptr(Lowered) lowered =
        lowered_new("kernel void k(global int *restrict p, global int *restrict out) {\n"
                    "    int before = *p; barrier(CLK_GLOBAL_MEM_FENCE); *out = *p - before; }\n");
    g_assert_cmpuint(lowered_count_ops(lowered->kernel, HW_LOAD), ==, 2);
}

static void test_endless_loop_stores(void)
{
    g_autoptr(Lowered) lowered = lowered_new(
        "channel int c;\n"
        "kernel void k(global int *restrict p) { for (;;) *p = read_channel_intel(c); }");
    g_assert_cmpuint(count_ops_in_loops(lowered->kernel), ==, 2);
}

static void test_lane_stores_load_nothing(void)
{
    g_autoptr(Lowered) lowered =
        lowered_new("kernel void k(global float4 *p) { p->x = 1; p[1].w = 2; }");
    g_assert_cmpuint(lowered->kernel->op_count, ==, 2);
    g_assert_cmpuint(lowered_get_op(lowered->kernel, HW_STORE, 1)->bytes, ==, 4);
}

/* Only the counter and `stop` decide when the loop ends, whatever `continue` does. */
static void test_scopes_leave_no_logic(void)
{
    g_autoptr(Lowered) lowered = lowered_new("kernel void k(global float *p, int n, int stop) {\n"
                                             "    for (int i = 0; i < n; i++) { float x = p[i];\n"
                                             "        if (i == stop) break;\n"
                                             "        if (x < 0) continue;\n"
                                             "        p[i] = 1; } }\n");
    const HwLoop *loop = lowered->kernel->loops;
    size_t phis = 0;
    for (uint32_t b = loop->first_block; b < loop->end_block; b++)
        LIR_EACH_IN_BLOCK (at, lowered->kernel->blocks[b].ref)
            phis += LLVMIsAPHINode(at) || LLVMIsASelectInst(at);
    g_assert_cmpuint(phis, ==, 1);
}

static void test_out_of_bounds_stays(void)
{
    g_autoptr(Lowered) lowered = lowered_new(
        "kernel void k(global int *p) { local int t[4]; int i = 4; t[i] = p[-1]; *p = t[i + 1]; }");
    g_assert_cmpuint(lowered->kernel->op_count, ==, 4);
}

static void test_ops(void)
{
    g_autoptr(Lowered) lowered = lowered_new(
        "typedef struct { int v[20]; } Box;\n"
        "kernel void k(global Box *b, volatile global int *v, global float *f, int n) {\n"
        "    b[0] = b[1];\n"
        "    atomic_add(v, *v);\n"
        "    __pipelined_store(f, __fpga_reg(__burst_coalesced_cached_load(f + 1, 512)));\n"
        "    printf(\"%d\", *(n ? (global int *)b : (global int *)f + n));\n"
        "    vstore4(1.0f, 0, f); }\n");
    static const HwOpKind kinds[] = {HW_LOAD,     HW_STORE, HW_LOAD, HW_ATOMIC, HW_LOAD,
                                     HW_REGISTER, HW_STORE, HW_LOAD, HW_PRINTF, HW_STORE};
    static const uint32_t lines[] = {3, 3, 4, 4, 5, 5, 5, 6, 6, 7};
    const HwOp *ops = lowered->kernel->ops;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_assert_cmpint(ops[i].kind, ==, kinds[i]);
        g_assert_cmpuint(ops[i].location.line, ==, lines[i]);
    }
    g_assert_true(ops[0].instruction == ops[1].instruction && ops[0].pointer_operand == 1);
    g_assert_cmpuint(ops[1].bytes, ==, 80);
    g_assert_true(ops[2].is_volatile);
    g_assert_cmpint(ops[4].lsu, ==, HW_LSU_BURST_COALESCED_CACHED);
    g_assert_cmpuint(ops[4].cache_bytes, ==, 512);
    g_assert_cmpint(ops[6].lsu, ==, HW_LSU_PIPELINED);
    g_assert_cmpstr(ops[6].object->name, ==, "f");
    g_assert_null(ops[7].object);
    g_assert_cmpuint(lowered->kernel->object_count, ==, 3);
}

#define LIBRARY_USER                                                   \
    "typedef struct { int a; char b; } Pair;\n"                        \
    "int twice(int x); Pair swap(Pair p); void poke(global int *p);\n" \
    "kernel void k(global int *p, global Pair *q) {\n"                 \
    "    p[0] = twice(p[1]); q[0] = swap(q[1]); poke(p + 2); }\n"

static void test_libraries(void)
{
    g_autoptr(Lowered) bare = lowered_new(LIBRARY_USER);
    g_assert_cmpuint(lowered_count_ops(bare->kernel, HW_LIBRARY), ==, 3);
    g_assert_nonnull(
        lowered_find_message(bare, DIAG_WARNING, "poke takes a pointer and has no model"));

    g_autoptr(Lowered) modelled = lowered_new_with_options(
        LIBRARY_USER,
        (LoweredOptions){.models = "typedef struct { int a; char b; } Pair;\n"
                                   "int twice(int x) { int s = 0;\n#pragma unroll\n"
                                   "    for (int i = 0; i < 2; i++) s += x; return s; }\n"
                                   "Pair swap(Pair p) { return (Pair){p.b, p.a}; }\n"
                                   "void poke(global int *p) { *p = 1; }\n"});
    g_assert_cmpuint(lowered_count_ops(modelled->kernel, HW_LIBRARY), ==, 2);
    LLVMValueRef swap =
        LLVMGetCalledValue(lowered_get_op(modelled->kernel, HW_LIBRARY, 1)->instruction);
    g_assert_false(LLVMIsDeclaration(swap));
    g_assert_cmpint(LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(swap, 0))), ==, LLVMArrayTypeKind);
    g_assert_nonnull(lowered_find_message(modelled, DIAG_WARNING, "timed as ordinary code"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/lower/form/kinds", test_kinds);
    g_test_add_func("/lower/form/autorun-copies", test_autorun_copies);
    g_test_add_func("/lower/form/chosen-channel", test_chosen_channel);
    g_test_add_func("/lower/form/channel-loops", test_channel_loops);
    g_test_add_func("/lower/form/refusals", test_refusals);
    g_test_add_func("/lower/form/pragmas-and-scopes", test_pragmas_and_scopes);
    g_test_add_func("/lower/form/storage", test_storage);
    g_test_add_func("/lower/form/register-refused", test_register_attribute_refused);
    g_test_add_func("/lower/form/restrict-allows-hoisting", test_restrict_allows_hoisting);
    g_test_add_func("/lower/form/all-coefficients-hoisted", test_all_coefficients_are_hoisted);
    g_test_add_func("/lower/form/barrier-orders-restrict", test_barrier_orders_restrict);
    g_test_add_func("/lower/form/endless-loop-stores", test_endless_loop_stores);
    g_test_add_func("/lower/form/lane-stores-load-nothing", test_lane_stores_load_nothing);
    g_test_add_func("/lower/form/scopes-leave-no-logic", test_scopes_leave_no_logic);
    g_test_add_func("/lower/form/out-of-bounds-stays", test_out_of_bounds_stays);
    g_test_add_func("/lower/form/ops", test_ops);
    g_test_add_func("/lower/form/libraries", test_libraries);
    return g_test_run();
}
