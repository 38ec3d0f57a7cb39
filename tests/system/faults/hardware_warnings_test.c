/* What aoc warns of, and the correct designs beside it that must get no warning. */
#include <string.h>

#include "support/run.h"

#define CHANNELS "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
#define FENCE "mem_fence(CLK_CHANNEL_MEM_FENCE);"
#define UNROLL "_Pragma(\"unroll\") "

#define WORK_ITEMS(body)                                                                 \
    CHANNELS                                                                             \
    "channel int c; kernel void sink(global int *out) { *out = read_channel_intel(c); }" \
    "kernel void k(global const int *restrict in, int n) { int id = get_global_id(0);" body "}"

#define PAIR(declarations, first, second, fence)                                    \
    CHANNELS declarations "kernel void send(int n) { for (int i = 0; i < n; i++) {" \
                          "write_channel_intel(" first ", i);" fence "\n"           \
                          "write_channel_intel(" second ", i * i); } }\n"           \
                          "kernel void receive(global int2 *out, int n) {"          \
                          "for (int i = 0; i < n; i++) {"                           \
                          "out[i].x = read_channel_intel(" first ");" FENCE         \
                          "out[i].y = read_channel_intel(" second "); } }"

#define REQUEST(fence)                                                                 \
    CHANNELS                                                                           \
    "channel int request, reply; kernel void client(global int *out) {"                \
    "write_channel_intel(request, 1);" fence "\n*out = read_channel_intel(reply); }\n" \
    "kernel void server(void) { write_channel_intel(reply, read_channel_intel(request)); }"

#define WIDE(factor)                                                                          \
    "kernel void k(global int *restrict out, int n) {\n"                                      \
    "for (int base = 0; base < n; base += " #factor ")" UNROLL "for (int j = 0; j < " #factor \
    "; j++)\nout[base + j] = j; }"

typedef struct {
    const char *name, *source;
    const char *expected_text; /* Of the one warning, which is on line 3; NULL for no warning. */
} WarningCase;

static const WarningCase cases[] = {
    {"order/divergent-loop",
     WORK_ITEMS("for (int left = in[id] & 3; left >= 0; left--)\nwrite_channel_intel(c, id);"),
     "loop on line 2 differs"},
    {"order/after-divergent-loop",
     WORK_ITEMS("int sum = 0; for (int j = 0; j < id; j++) sum += in[j];\n"
                "write_channel_intel(c, sum);"),
     "loop on line 2 differs"},
    {"order/barrier-restores-it",
     WORK_ITEMS("int sum = 0; for (int j = 0; j < id; j++) sum += in[j];"
                "barrier(CLK_LOCAL_MEM_FENCE); write_channel_intel(c, sum);"),
     NULL},
    {"order/uniform-loop",
     WORK_ITEMS("for (int j = id; j < id + *in; j++) write_channel_intel(c, j);"), NULL},
    {"order/range-guard",
     WORK_ITEMS("if (id < n) for (int j = 0; j < n; j++) write_channel_intel(c, j);"), NULL},
    {"fence/missing", PAIR("channel int a, b;", "a", "b", ""), "`b` after the one on `a` (line 2)"},
    {"fence/present", PAIR("channel int a, b;", "a", "b", FENCE), NULL},
    {"fence/buffered",
     PAIR("channel int a __attribute__((depth(8))); channel int b __attribute__((depth(8)));", "a",
          "b", ""),
     NULL},
    {"fence/one-array", PAIR("channel int a[2];", "a[0]", "a[1]", ""), NULL},
    {"fence/request-and-reply", REQUEST(""), "`reply` after the one on `request`"},
    {"fence/fenced-request", REQUEST(FENCE), NULL},
    {"width/16-times", WIDE(256), "8192 bits, 16 times as wide"},
    {"width/4-times", WIDE(64), "by at most 16"},
    {"width/equal", WIDE(16), NULL},
};

static void test_warning(const void *data)
{
    const WarningCase *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", test->source);
    g_autoptr(Run) run = run_stallcast(scratch, "analyze k.cl --board a10gx --json");
    run_expect_status(run, 0);
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "warnings")), ==,
                     test->expected_text != NULL);
    if (!test->expected_text)
        return;
    expect_contains(json_get_text(run->json, "warnings.0"), "k.cl:3: ");
    expect_contains(json_get_text(run->json, "warnings.0"), test->expected_text);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/warnings/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_warning);
    }
    return g_test_run();
}
