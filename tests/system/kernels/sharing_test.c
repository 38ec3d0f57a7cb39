/* Kernels that share a buffer see each other's accesses in simulated order. */
#include "system/kernels/kernel.h"

#define FENCE "mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_CHANNEL_MEM_FENCE);\n"
#define SERIAL "\n#pragma disable_loop_pipelining\n"
#define READY "channel int ready __attribute__((depth(1)));\n"

/* Neither outer loop is pipelined, so the producer is at most 4 blocks ahead in a ring of 8. */
#define BLOCK_PRODUCER(pragma, store)                                                \
    READY "kernel void produce(global int *ring, global int *other, int n) {" SERIAL \
          "for (int block = 0; block < n; block++) {\n" pragma                       \
          "\nfor (int i = 0; i < 64; i++) " store ";\n" FENCE                        \
          "write_channel_intel(ready, block); } }\n"
#define BLOCK_CONSUMER(qualifier)                                                              \
    "kernel void consume(global " qualifier " int *ring, int n) { int wrong_count = 0;" SERIAL \
    "for (int b = 0; b < n; b++) { int block = read_channel_intel(ready);\n" FENCE             \
    "for (int i = 0; i < 64; i++) wrong_count += ring[block % 8 * 64 + i] != block; }\n"       \
    "printf(\"%d\", wrong_count); }\n"
#define PRODUCE "--kernel produce --arg ring=buf:512 --arg other=buf:4096 --arg n=300 "
#define CONSUME "--kernel consume --arg ring=same:produce.ring --arg n=300 "

typedef struct {
    const char *name, *source, *options, *expected;
} SharingCase;

static const SharingCase cases[] = {
    {"/ring/volatile-consumer",
     BLOCK_PRODUCER("", "ring[block % 8 * 64 + i] = block") BLOCK_CONSUMER("volatile"),
     PRODUCE CONSUME, "0"},
    {"/ring/merged-stores",
     BLOCK_PRODUCER("#pragma unroll 8", "ring[block % 8 * 64 + i] = block") BLOCK_CONSUMER(""),
     PRODUCE CONSUME, "0"},
    {"/ring/pointer-chosen-at-run-time",
     BLOCK_PRODUCER("", "(n > 0 ? ring : other)[block % 8 * 64 + i] = block") BLOCK_CONSUMER(""),
     PRODUCE CONSUME, "0"},
    /* The header is hundreds of iterations ahead of the store, for the load's latency. The store
     * itself is only ahead of the channel by its own. */
    {"/ring/pipelined-producer",
     READY "kernel void produce(global int *restrict ring, global const int *restrict other, int n)"
           "{ for (int i = 0; i < 10 * n; i++) {\n"
           "  ring[i % 256] = i + other[other[other[i]]];" FENCE
           "  write_channel_intel(ready, i); } }\n"
           "kernel void consume(global const int *ring, int n) { int wrong_count = 0;" SERIAL
           "for (int b = 0; b < 10 * n; b++) { int i = read_channel_intel(ready);" FENCE
           "  wrong_count += ring[i % 256] != i; }\n"
           "printf(\"%d\", wrong_count); }",
     PRODUCE CONSUME, "0"},
    {"/ring/pointer-through-a-channel",
     "typedef struct { global int *data; int block; } Slot;\n"
     "channel Slot ready __attribute__((depth(1)));\n"
     "kernel void produce(global int *ring, global int *other, int n) {" SERIAL
     "for (int block = 0; block < n; block++) { global int *data = ring + block % 8 * 64;\n"
     "  for (int i = 0; i < 64; i++) data[i] = block;" FENCE
     "  write_channel_intel(ready, ((Slot){data, block})); } }\n"
     "kernel void consume(int n) { int wrong_count = 0;" SERIAL
     "for (int b = 0; b < n; b++) { Slot slot = read_channel_intel(ready);" FENCE
     "  for (int i = 0; i < 64; i++) wrong_count += slot.data[i] != slot.block; }\n"
     "printf(\"%d\", wrong_count); }",
     PRODUCE "--kernel consume --arg n=300", "0"},
    /* No channel: the store is 20,000 cycles in, and the loads 10,000 and 30,000. */
    {"/order/by-time-alone",
     "int delay(int n) { int x = 0;\n#pragma ii 100\n"
     "  for (int i = 0; i < n; i++) x = (x << 1) ^ i;\n  return x == -7; }\n"
     "kernel void produce(global int *ring, global int *other, int n) {\n"
     "  ring[delay(n - 100)] = 5; }\n"
     "kernel void consume(global int *ring, int n) {\n"
     "  int before = ring[delay(n - 200)];" FENCE
     "  printf(\"%d %d\", before, ring[delay(n - 100 + before / 9)]); }",
     PRODUCE CONSUME, "0 5"},
};

static void test_values(const void *data)
{
    const SharingCase *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Run) engine =
        kernel_simulate(scratch, test->source, 0, "%s --advice none", test->options);
    g_autoptr(Run) stepper =
        kernel_simulate(scratch, test->source, 0, "%s --advice none --stepper", test->options);
    g_assert_cmpstr(json_get_text(engine->json, "printf"), ==, test->expected);
    g_assert_cmpstr(engine->out, ==, stepper->out);
}

/* Loads cannot conflict, so the nests overlap their rows as they do on separate buffers. */
static void test_read_only_sharing(void)
{
#define SUM_ROWS(name)                                                                  \
    "kernel void " name "(global const int *restrict in, global int *restrict out) {\n" \
    "  for (int r = 0; r < 200; r++) { int sum = 0, count = in[r] + 20;\n"              \
    "    for (int i = 0; i < count; i++) sum += in[i];\n"                               \
    "    out[r] = sum; } }\n"
    double ideal_cycles[2];
    for (int is_shared = 0; is_shared < 2; is_shared++) {
        g_autoptr(Scratch) scratch = scratch_new();
        g_autoptr(Run) run =
            kernel_simulate(scratch, SUM_ROWS("a") SUM_ROWS("b"), 0,
                            "--kernel a --arg in=buf:200 --arg out=buf:200 --kernel b "
                            "--arg in=%s --arg out=buf:200 --advice none",
                            is_shared ? "same:a.in" : "buf:200");
        ideal_cycles[is_shared] = json_get_number(run->json, "ideal_memory_cycles");
    }
    g_assert_cmpfloat(ideal_cycles[1], ==, ideal_cycles[0]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_values);
    g_test_add_func("/order/read-only-sharing-costs-nothing", test_read_only_sharing);
    return g_test_run();
}
