/* Boards with several memories, buffer_location, and buffers that exceed a bank. */
#include <string.h>

#include "support/run.h"

#define INPUTS PROJECT_ROOT "/tests/system/faults/inputs"
#define BLEND                                                                          \
    "sim hbm_placement.cl --clock-mhz 300 --arg left=buf:20000 --arg right=buf:20000 " \
    "--arg mean=buf:20000 --arg difference=buf:20000 --arg vector_count=20000 --json"

constexpr int WORD_COUNT = 16384;
constexpr int CLOCK_MHZ = 300;

/* DDR has 2 x 6,400 MB/s. QDR has 2 banks of 32 bytes at 50 MHz in each direction. */
static const char mixed_board[] =
    "<board name='mixed'><device device_model='10ax115_dm.xml'/>"
    "<global_mem name='host' max_bandwidth='4000' allocation_type='host, shared'>"
    " <interface width='512' maxburst='16' size='0x1000000000000'/></global_mem>"
    "<global_mem name='DDR' max_bandwidth='12800' interleaved_bytes='1024' default='1'>"
    " <interface width='512' maxburst='16' size='0x40000000'/>"
    " <interface width='512' maxburst='16' size='0x40000000'/></global_mem>"
    "<global_mem name='QDR' max_bandwidth='6400' interleaved_bytes='32'>"
    " <interface width='256' maxburst='1' size='0x100000'>"
    "  <port direction='r'/><port direction='w'/></interface>"
    " <interface width='256' maxburst='1' size='0x100000'/></global_mem></board>";

/* Two banks of 1 MiB with 3,200 MB/s each, and a second memory with 1,600 MB/s. */
static const char small_board[] = "[board]\nformat = 1\nname = small\nbase = p385a\n"
                                  "[memory]\nbank_mib = 1\ncontroller_mhz = 50\n"
                                  "[memory SLOW]\nbanks = 1\nbank_mib = 4\ncontroller_mhz = 25\n";

static const char kernels[] =
    "#define IN(name) __attribute__((buffer_location(name)))\n"
    "kernel void copy(global const IN(FROM) float16 *restrict in,\n"
    "                 global IN(TO) float16 *restrict out)\n"
    "{ out[get_global_id(0)] = in[get_global_id(0)]; }\n"
    "kernel void choose(global const IN(FROM) float16 *in, global const IN(TO) float16 *other,\n"
    "                   global float16 *restrict out, int use_other)\n"
    "{ out[get_global_id(0)] = (use_other ? other : in)[get_global_id(0)]; }\n";

static Run *simulate(const char *board, const char *from, const char *to, const char *options)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "mixed.xml", mixed_board);
    scratch_write_text(scratch, "small.ini", small_board);
    scratch_write_text(scratch, "k.cl", kernels);
    return run_stallcast(scratch,
                         "sim k.cl --board %s '-DFROM=\"%s\"' '-DTO=\"%s\"' -DN=%d --clock-mhz %d "
                         "--no-ideal --advice none --json %s",
                         board, from, to, WORD_COUNT, CLOCK_MHZ, options);
}

#define COPY "--kernel copy --global N --arg in=buf:N --arg out=buf:N"
#define CHOOSE \
    "--kernel choose --global N --arg in=buf:N --arg other=buf:N --arg out=buf:N --arg use_other="

typedef struct {
    const char *name, *board, *from, *to, *options;
    double expected_mb_per_s; /* The peak of the memory that limits a stream of N words. */
} RateCase;

static const RateCase rate_cases[] = {
    {"sram-source", "mixed.xml", "QDR", "DDR", COPY, 3200},
    {"sram-is-duplex", "mixed.xml", "QDR", "QDR", COPY, 3200},
    {"host-source", "mixed.xml", "host", "DDR", COPY, 2000},
    {"host-is-duplex", "mixed.xml", "host", "host", COPY, 2000},
    {"named-group", "small.ini", "DDR", "SLOW", COPY, 1600},
    {"pointer-chosen-at-run-time", "mixed.xml", "DDR", "host", CHOOSE "1", 2000},
    {"one-memory-not-interleaved", "mixed.xml", "QDR", "DDR", COPY " -no-interleaving=QDR", 1600},
    {"built-in-host", "ofs_d5005_usm", "host", "device0", COPY, 15000},
    /* `in` fills bank 1, so `out` lies in bank 2, and the two do not compete. */
    {"spill-to-next-bank", "small.ini", "DDR", "DDR", COPY " -no-interleaving=default", 3200},
};

static void test_rate(const void *data)
{
    const RateCase *test = data;
    g_autoptr(Run) run = simulate(test->board, test->from, test->to, test->options);
    run_expect_status(run, 0);
    double expected_cycles = 64. * WORD_COUNT / test->expected_mb_per_s * CLOCK_MHZ;
    g_assert_cmpfloat(json_get_number(run->json, "cycles"), >, 0.97 * expected_cycles);
    g_assert_cmpfloat(json_get_number(run->json, "cycles"), <, 1.15 * expected_cycles);
}

typedef struct {
    const char *name, *board, *from, *to, *options;
    int status;
    const char *message;
} MessageCase;

static const MessageCase message_cases[] = {
    {"unknown-name", "mixed.xml", "HBM0", "DDR", COPY, 1, "no such memory, only DDR, host, QDR"},
    {"letter-case", "mixed.xml", "qdr", "DDR", COPY, 1, "no such memory"},
    {"past-last-channel", "s10mx", "HBM32", "HBM0", COPY, 1, "only HBM0 to HBM31"},
    {"ddr-bank-is-no-memory", "p385a", "DDR1", "DDR", COPY, 1, "no such memory"},
    {"memory-is-full", "mixed.xml", "QDR", "QDR",
     "--kernel copy --global N --arg in=buf:N --arg out=buf:N+1", 1, "has in QDR"},
    {"flagged-buffer-spills", "small.ini", "DDR", "DDR", COPY " --bank in=2 --bank out=2", 0,
     "`out` does not fit in bank 2"},
    {"bank-in-interleaved-memory", "mixed.xml", "QDR", "DDR", COPY " --bank in=2", 0,
     "without -no-interleaving=QDR"},
    {"migration", "mixed.xml", "QDR", "DDR",
     COPY " --kernel choose --global N --arg in=same:copy.out --arg other=buf:N --arg out=buf:N "
          "--arg use_other=0",
     0, "is in DDR, but that argument accesses QDR"},
};

static void test_message(const void *data)
{
    const MessageCase *test = data;
    g_autoptr(Run) run = simulate(test->board, test->from, test->to, test->options);
    run_expect_status(run, test->status);
    expect_contains(run->out, test->message);
}

/* 1.5 MiB from offset 0.5 MiB: the second half of bank 1, and then bank 2. Only the accesses to
 * bank 1 compete with those of `in`. */
static void test_buffer_spans_two_banks(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "small.ini", small_board);
    scratch_write_text(scratch, "k.cl",
                       "kernel void copy(global const float16 *restrict in,\n"
                       "                 global float16 *restrict out, int offset)\n"
                       "{ out[offset + get_global_id(0)] = in[get_global_id(0)]; }\n");
    for (int offset = 0; offset <= 8192; offset += 8192) {
        g_autoptr(Run) run = run_stallcast(
            scratch,
            "sim k.cl --board small.ini -no-interleaving=default --clock-mhz 300 --global 8192 "
            "--arg in=buf:8192 --arg out=buf:24576 --arg offset=%d --no-ideal --advice none --json",
            offset);
        run_expect_status(run, 0);
        double expected_cycles = (offset ? 1 : 2) * 8192. * 300 / 50;
        g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "cycles"), expected_cycles,
                                       0.15 * expected_cycles);
    }
}

/* Each memory gives 12,800 MB/s and the loop needs 9,600, so the loop runs at its II of 1. */
static void test_each_buffer_has_its_memory(void)
{
    g_autoptr(Run) run =
        run_stallcast(INPUTS, "sim buffer_location.cl --board four_memories.xml --clock-mhz 300 "
                              "--arg a=buf:65536 --arg b=buf:65536 --arg c=buf:65536 --json "
                              "--no-ideal --advice none");
    run_expect_status(run, 0);
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "cycles"), 65536, 655);
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "warnings")), ==, 0);
}

static void test_hbm_advice(const void *board)
{
    g_autoptr(Run) run = run_stallcast(INPUTS, BLEND " --board %s", (const char *)board);
    g_autoptr(Run) placed = run_stallcast(
        INPUTS, BLEND " --board %s -DPLACED --no-ideal --advice none", (const char *)board);
    run_expect_status(run, 0);
    const char *text = json_get_text(run->json, "advice.0.write");
    expect_contains(text, "buffer_location(\"HBM0\")");
    expect_contains(text, "buffer_location(\"HBM3\")");
    expect_contains(text, "CL_MEM_HETEROGENEOUS_INTELFPGA");
    g_assert_null(strstr(run->out, "CL_CHANNEL"));
    g_assert_cmpfloat(json_get_number(run->json, "advice.0.cycles"), ==,
                      json_get_number(placed->json, "cycles"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rate_cases); i++) {
        g_autofree char *path = g_strconcat("/memories/rate/", rate_cases[i].name, NULL);
        g_test_add_data_func(path, &rate_cases[i], test_rate);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(message_cases); i++) {
        g_autofree char *path = g_strconcat("/memories/message/", message_cases[i].name, NULL);
        g_test_add_data_func(path, &message_cases[i], test_message);
    }
    g_test_add_func("/memories/buffer-spans-two-banks", test_buffer_spans_two_banks);
    g_test_add_func("/memories/each-buffer-has-its-memory", test_each_buffer_has_its_memory);
    g_test_add_data_func("/memories/hbm-advice/named-banks", "s10mx", test_hbm_advice);
    g_test_add_data_func("/memories/hbm-advice/board-spec", "four_memories.xml", test_hbm_advice);
    return g_test_run();
}
