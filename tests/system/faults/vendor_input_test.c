/* Board files and the vendor's files, as editors, terminals and oneAPI write them. */
#include <string.h>

#include "support/run.h"

#define BOARD_HEAD "[board]\nformat = 1\nname = card\nbase = p385a\n"

static void test_comment_after_list(void)
{
    g_autoptr(Run) run = run_stallcast(PROJECT_ROOT "/tests/system/faults/inputs",
                                       "boards inline_comment.ini --json");
    run_expect_status(run, 0);
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "io_channels")), ==, 2);
    g_assert_cmpstr(json_get_text(run->json, "io_channels.1.name"), ==, "adc1");
}

typedef struct {
    const char *name, *text, *key, *expected;
} BoardCase;

static const BoardCase board_cases[] = {
    {"hash", BOARD_HEAD "[memory]\ntype = DDR3 # old\n", "memories.0.type", "DDR3"},
    {"semicolon", BOARD_HEAD "[memory]\ntype = DDR3\t; old\n", "memories.0.type", "DDR3"},
    {"semicolon-line", BOARD_HEAD "; type = x\n[memory]\ntype = DDR3", "memories.0.type", "DDR3"},
    {"header", BOARD_HEAD "[ Memory ] # [new]\ntype = DDR3", "memories.0.type", "DDR3"},
    {"latin-1", BOARD_HEAD "# 5 \xB5s\n[memory]\ntype = DDR3", "memories.0.type", "DDR3"},
    {"no-break-space", BOARD_HEAD "[memory]\ntype\u00A0=\u00A0DDR3", "memories.0.type", "DDR3"},
    {"free-text", BOARD_HEAD "description = Card #2 ; rev B", "description", "Card #2 ; rev B"},
    {"memory-name", BOARD_HEAD "[Memory QDR]\nbanks = 1", "memories.1.name", "QDR"},
};

static void test_board_text(const void *data)
{
    const BoardCase *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "card.ini", test->text);
    g_autoptr(Run) run = run_stallcast(scratch, "boards card.ini --json");
    run_expect_status(run, 0);
    g_assert_cmpstr(json_get_text(run->json, test->key), ==, test->expected);
}

static void test_vendor_board_names(void)
{
    static const struct {
        const char *name, *family;
        size_t memory_count;
        double bank_mib;
    } boards[] = {
        {"s5_ref", "stratix5", 1, 4096},
        {"ofs_d5005_usm", "stratix10", 2, 8192},
        {"pac_s10_usm", "stratix10", 2, 8192},
        {"ofs_n6001_usm", "agilex7", 2, 4096},
        {"a10s_ddr", "arria10", 1, 1024},
        {"p385_hpc_d5", "stratix5", 1, 4096},
        {"p520_hpc_m210h_g3x16", "stratix10", 1, 512},
        {"p510t_sch_ax115", "arria10", 1, 4096},
        {"de1soc_sharedonly_io", "cyclone5", 1, 1024},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(boards); i++) {
        g_autoptr(Run) run = run_stallcast(PROJECT_ROOT, "boards %s --json", boards[i].name);
        run_expect_status(run, 0);
        g_assert_cmpstr(json_get_text(run->json, "family"), ==, boards[i].family);
        g_assert_cmpuint(json_array_size(json_get_path(run->json, "memories")), ==,
                         boards[i].memory_count);
        g_assert_cmpfloat(json_get_number(run->json, "memories.0.bank_bytes"), ==,
                          boards[i].bank_mib * 0x1p20);
    }
}

static void test_formatted_timing_summary(void)
{
    static const char *const slack_lines[] = {
        "Slack :\u00A0-1.250",
        "Slack\xA0: -1.250",
        "\x1B[1;31mSlack\x1B[0m : \x1B[31m-1.250\x1B[m\x1B[K",
        "Slack : \u22121.250\u200B",
    };
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(slack_lines); i++) {
        g_autofree char *text = g_strdup_printf(
            "Type  : Slow 1100mV 85C Model Setup 'clk'\n%s\nTNS   : -9.000\n", slack_lines[i]);
        scratch_write_text(scratch, "top.sta.summary", text);
        g_autoptr(Run) run = run_stallcast(scratch, "clock top.sta.summary --json");
        run_expect_status(run, 0);
        g_assert_cmpfloat(json_get_number(run->json, "clocks.0.setup_slack_ns"), ==, -1.25);
    }
}

#define AT(line) "\"debug\":[[{\"filename\":\"k.cpp\",\"line\":" #line "}]]"
#define VIEW_ROW(id, latency)                                                                     \
    "{\"type\":\"kernel\",\"id\":" #id ",\"name\":\"'lambda'()\",\"children\":[{\"type\":\"bb\"," \
    "\"id\":1" #id ",\"name\":\"'lambda'().B1\",\"details\":[{\"Latency\":\"" #latency "\"}]}]}"
#define LOOP_ROW(line, ii)                                                                \
    "{\"name\":\"Kernel: 'lambda'()\",\"details\":[\"Single work-item\"],\"children\":[{" \
    "\"name\":\"'lambda'().B1\",\"data\":[\"Yes\",\"" #ii "\",\"0\"]," AT(line) "}]}"
#define ATTRIBUTE_ROW(line, trips)                                                            \
    "{\"name\":\"'lambda'()\",\"type\":\"kernel\",\"children\":[{\"name\":\"'lambda'().B1\"," \
    "\"tc\":\"" #trips "\"," AT(line) "}]}"

/* The attributes list the two kernels in the opposite order. Both kernels start together. */
static void test_kernels_share_a_name(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "reports/lib/json/mav.json",
                       "{\"nodes\":[" VIEW_ROW(1, 10) "," VIEW_ROW(2, 20) "]}");
    scratch_write_text(scratch, "reports/lib/json/loops.json",
                       "{\"children\":[" LOOP_ROW(5, 1) "," LOOP_ROW(9, 3) "]}");
    scratch_write_text(scratch, "reports/lib/json/loop_attr.json",
                       "{\"nodes\":[" ATTRIBUTE_ROW(9, 1000) "," ATTRIBUTE_ROW(5, 2000) "]}");
    g_autoptr(Run) run = run_stallcast(scratch, "estimate . --json");
    run_expect_status(run, 0);
    g_assert_cmpuint(json_array_size(json_get_path(run->json, "kernels")), ==, 2);
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "kernels.0.cycles"), 10 + 2000, 10);
    g_assert_cmpfloat_with_epsilon(json_get_number(run->json, "cycles"), 20 + 3 * 1000, 10);
    g_autoptr(Run) selected = run_stallcast(
        scratch, "estimate . --kernel \"'lambda'()@1\" --trips \"'lambda'()@1.B1=500\" --json");
    run_expect_status(selected, 0);
    g_assert_cmpfloat_with_epsilon(json_get_number(selected->json, "cycles"), 10 + 500, 10);
}

/* Each trip loads 128 bytes from one HBM channel, which moves 12,800 MB/s. */
static void test_memory_bound_of_one_channel(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(
        scratch, "reports/lib/json/mav.json",
        "{\"nodes\":[{\"type\":\"kernel\",\"id\":1,\"name\":\"k\",\"children\":[{\"type\":\"bb\","
        "\"id\":2,\"name\":\"k.B1\",\"details\":[{\"Latency\":\"9\"}],\"children\":[{\"type\":"
        "\"inst\",\"id\":3,\"name\":\"Load\",\"details\":[{\"Width\":\"1024 bits\"}]}]}]},"
        "{\"type\":\"memtype\",\"id\":4,\"name\":\"Global Memory\",\"children\":[{\"type\":"
        "\"memsys\",\"id\":5,\"name\":\"HBM3\"}]}],\"links\":[{\"from\":5,\"to\":3}]}");
    scratch_write_text(
        scratch, "reports/lib/json/loops.json",
        "{\"children\":[{\"name\":\"Kernel:\u00A0k\",\"children\":[{\"name\":\"k.B1\","
        "\"data\":[\"Yes\",\"1\",\"0\"]}]}]}");
    g_autoptr(Run) run =
        run_stallcast(scratch, "estimate . --board s10mx --clock-mhz 300 --trips k.B1=1000 --json");
    run_expect_status(run, 0);
    g_assert_cmpfloat(json_get_number(run->json, "cycles"), ==, 1000. * 128 * 300 / 12800);
}

static void test_report_without_loops(void)
{
    g_autoptr(Scratch) scratch = scratch_copy(PROJECT_ROOT "/tests/system/reports/fixtures/15");
    scratch_remove(scratch, "rows.log");
    g_autoptr(Run) run = run_stallcast(scratch, "estimate .");
    run_expect_status(run, 1);
    expect_contains(run->err, "cannot be timed");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/vendor-input/comment-after-list", test_comment_after_list);
    for (size_t i = 0; i < G_N_ELEMENTS(board_cases); i++) {
        g_autofree char *path = g_strconcat("/vendor-input/board/", board_cases[i].name, NULL);
        g_test_add_data_func(path, &board_cases[i], test_board_text);
    }
    g_test_add_func("/vendor-input/board-names", test_vendor_board_names);
    g_test_add_func("/vendor-input/formatted-timing-summary", test_formatted_timing_summary);
    g_test_add_func("/vendor-input/kernels-share-a-name", test_kernels_share_a_name);
    g_test_add_func("/vendor-input/memory-bound-of-one-channel", test_memory_bound_of_one_channel);
    g_test_add_func("/vendor-input/report-without-loops", test_report_without_loops);
    return g_test_run();
}
