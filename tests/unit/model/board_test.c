#include "model/board.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "model/board_file.h"
#include "model/family.h"

#define HEAD "[board]\nformat = 1\nname = mine\nbase = p520\n"

static const Board *load_text(Arena *arena, const char *text, Diagnostics *diags)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp("board-XXXXXX.ini", &path, NULL));
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    const Board *board = board_load(arena, path, diags);
    if (!board)
        g_assert_cmpstr(diag_get_item(diags, 0)->location.file, ==, path);
    g_unlink(path);
    return board;
}

/* The peaks are those of the vendors' board_spec.xml files and data sheets. */
static void test_built_in_boards(void)
{
    static const struct {
        const char *name;
        uint32_t banks;
        double peak_mb_per_s;
    } expected[] = {{"a10gx", 1, 19200},         {"a10s", 1, 8533},       {"de10nano", 1, 3200},
                    {"de1soc", 1, 3200},         {"de5anet", 2, 34133},   {"de5net", 2, 25600},
                    {"n6001", 4, 38400},         {"n6001_usm", 4, 38400}, {"ofs_d5005", 4, 76800},
                    {"ofs_d5005_usm", 4, 76800}, {"p385", 2, 25600},      {"p385a", 2, 34133},
                    {"p510t", 4, 68267},         {"p520", 4, 76800},      {"p520mx", 32, 409600},
                    {"pac_a10", 2, 34133},       {"pac_s10", 4, 76800},   {"pac_s10_usm", 4, 76800},
                    {"s10gx", 1, 14928},         {"s10mx", 32, 409600},   {"s5_ref", 2, 25600}};
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    const Board *const *boards = board_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_assert_cmpstr(boards[i]->name, ==, expected[i].name);
        g_assert_nonnull(family_load(arena, boards[i]->family, diags));
        g_assert_cmpuint(boards[i]->memories[0].banks, ==, expected[i].banks);
        g_assert_cmpfloat_with_epsilon(boards[i]->memories[0].peak_mb_per_s,
                                       expected[i].peak_mb_per_s, 1);
    }
    g_assert_null(boards[G_N_ELEMENTS(expected)]);
}

static void test_every_alias_finds_its_board_in_any_case(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    for (const Board *const *board = board_list(arena); *board; board++)
        for (const char *const *alias = (*board)->aliases; *alias; alias++) {
            g_autofree char *upper = g_ascii_strup(*alias, -1);
            g_assert_cmpstr(board_load(arena, upper, diags)->name, ==, (*board)->name);
        }
    g_assert_cmpstr(board_load(arena, "p520_max_sg280l", diags)->name, ==, "p520");
    g_assert_cmpstr(board_load(arena, "DE5Net", diags)->name, ==, "de5net");
}

static void test_an_unknown_board_lists_the_names(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    g_assert_null(board_load(arena, "a11gx", diags));
    g_assert_nonnull(strstr(diag_get_item(diags, 0)->text, "a10gx, a10s, de10nano, de1soc"));
    g_assert_null(board_load(arena, PROJECT_ROOT, diags));
    g_assert_nonnull(strstr(diag_get_item(diags, 1)->text, "not a regular file"));
}

static void test_a_users_file_changes_its_base(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    const Board *board =
        load_text(arena,
                  "\xEF\xBB\xBF[board]\r\nformat = 1\r\nname = mine \r\n"
                  "base = P520\r\n\r\n[Memory]\r\n  BANKS=3\r\n"
                  "[io inputs]\r\nwidth_bits = 128\r\n"
                  "[io adc]\r\nnames = adc\r\ndirection = Input\r\nwidth_bits = 12",
                  diags);
    g_assert_cmpstr(board->name, ==, "mine");
    g_assert_null(board->aliases[0]);
    g_assert_nonnull(strstr(board->assumptions[0], "not checked"));
    g_assert_cmpfloat(board->memories[0].peak_mb_per_s, ==, 3 * 19200);
    g_assert_cmpuint(board->io_channel_count, ==, 9);
    g_assert_true(board->io_channels[0].is_input);
    g_assert_cmpstr(board->io_channels[1].name, ==, "kernel_input_ch0");
    g_assert_cmpuint(board->io_channels[1].width_bits, ==, 128);
    g_assert_cmpfloat(board->io_channels[1].words_per_s, ==, 156.25e6);
    g_assert_false(board->io_channels[8].is_input);
}

static void test_aoc_version_is_inherited_within_a_family(void)
{
    static const char *const cases[][2] = {
        {"base = p385a", NULL},
        {"base = pac_a10", "20.3"},
        {"base = pac_a10\nfamily = Arria10", "20.3"},
        {"base = pac_a10\nfamily = stratix10", NULL},
        {"base = pac_a10\naoc_version =", NULL},
        {"base = pac_a10\naoc_version = 17.1", "17.1"},
    };
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *text = arena_printf(arena, "[board]\nformat = 1\nname = x\n%s", cases[i][0]);
        const Board *board = load_text(arena, text, diags);
        g_assert_cmpstr(board->aoc_version, ==, cases[i][1]);
        const Board *copy = board_file_read(arena, board_file_create(arena, board, "copy"), diags);
        g_assert_cmpstr(copy->aoc_version, ==, cases[i][1]);
    }
}

/* `calibrate` of the first release wrote the file. Writing the board again must give each key the
 * same value, so none is lost or reinterpreted. */
static void test_a_released_file_opens(void)
{
    static const char path[] = PROJECT_ROOT "/tests/unit/model/released_board.ini";
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    const Board *board = board_load(arena, path, diags);
    g_assert_cmpuint(diag_count(diags), ==, 0);
    g_assert_cmpfloat(board->launch_overhead_ms, ==, 0.1999);
    g_assert_cmpfloat(board->memories[0].peak_mb_per_s, ==, 2 * 64 * 100);
    g_autoptr(GKeyFile) stored = g_key_file_new();
    g_assert_true(g_key_file_load_from_file(stored, path, G_KEY_FILE_NONE, NULL));
    GKeyFile *written = board_file_create(arena, board, "copy")->keys;
    g_auto(GStrv) groups = g_key_file_get_groups(stored, NULL);
    for (char **group = groups; *group; group++) {
        g_auto(GStrv) keys = g_key_file_get_keys(stored, *group, NULL, NULL);
        for (char **key = keys; *key; key++) {
            g_autofree char *expected = g_key_file_get_value(stored, *group, *key, NULL);
            g_autofree char *actual = g_key_file_get_value(written, *group, *key, NULL);
            g_assert_cmpstr(actual, ==, expected);
        }
    }
}

typedef struct {
    const char *name, *text, *message;
} BadFile;

static const BadFile bad_files[] = {
    {"/board/bad/empty", "", "add 'format = 1'"},
    {"/board/bad/later-format", "[board]\nformat = 2\nnovelty = 1", "reads format 1"},
    {"/board/bad/encoding", "\xFF\xFE\x5B\x4E", "key = value"}, /* One character of UTF-16. */
    {"/board/bad/syntax", "[board]\nformat 1", "key = value"},
    {"/board/bad/no-name", "[board]\nformat = 1", "lacks name"},
    {"/board/bad/missing", "[board]\nformat = 1\nname = x", "lacks family"},
    {"/board/bad/base", "[board]\nformat = 1\nbase = x", "built-in board: a10gx"},
    {"/board/bad/family", HEAD "family = arria11", "family: there is no device family"},
    {"/board/bad/group", HEAD "[memories]", "unknown group [memories]"},
    {"/board/bad/key", HEAD "[memory]\nbank = 2", "'bank' in [memory], whose keys are name, type"},
    {"/board/bad/twice", HEAD "[memory]\nbanks = 2\nbanks = 4", "sets banks twice"},
    {"/board/bad/range", HEAD "[memory]\nbanks = 0", "an integer from 1 to 32"},
    {"/board/bad/fraction", HEAD "[memory]\nbanks = 1.5", "banks is '1.5'"},
    {"/board/bad/nan", HEAD "[memory]\ncontroller_mhz = nan", "a number from 10 to 4000"},
    {"/board/bad/unit", HEAD "[memory]\ncontroller_mhz = 300 MHz", "is '300 MHz'"},
    {"/board/bad/comment", HEAD "[memory]\nbanks = 2 // two", "banks is '2 // two'"},
    {"/board/bad/list-comment", HEAD "[io inputs]\nnames = a; b ; two ADCs", "starts with ' #'"},
    {"/board/bad/list-quotes", HEAD "[io inputs]\nnames = \"a\"", "unquoted names"},
    {"/board/bad/dram-alone", HEAD "[dram QDR]\nrefresh_ns = 0", "needs a group [memory QDR]"},
    {"/board/bad/memory-twice", HEAD "[memory DDR]\nbanks = 1", "repeats the name"},
    {"/board/bad/named-memory", HEAD "[memory QDR]\nbanks = 0", "[memory QDR] banks is '0'"},
    {"/board/bad/named-banks", HEAD "[memory]\nnamed_banks = yes", "interleave_bytes must be 0"},
    {"/board/bad/width", HEAD "[memory]\nwidth_bits = 500", "a power of two"},
    {"/board/bad/stripe", HEAD "[memory]\ninterleave_bytes = 64", "1024 bytes"},
    {"/board/bad/row", HEAD "[dram]\nrow_bytes = 512", "1024 bytes"},
    {"/board/bad/refresh", HEAD "[dram]\nrefresh_ns = 7800", "at most half"},
    {"/board/bad/choice", HEAD "[io inputs]\ndirection = up", "output or input"},
    {"/board/bad/io-names", HEAD "[io a]\ndirection = input\nwidth_bits = 8", "lacks names"},
    {"/board/bad/io-twice", HEAD "[io inputs]\nnames = a, a", "already an I/O channel"},
};

static void run_bad_file(const void *data)
{
    const BadFile *bad = data;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    g_assert_null(load_text(arena, bad->text, diags));
    if (!strstr(diag_get_item(diags, 0)->text, bad->message))
        g_assert_cmpstr(diag_get_item(diags, 0)->text, ==, bad->message);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/board/built-in", test_built_in_boards);
    g_test_add_func("/board/aliases", test_every_alias_finds_its_board_in_any_case);
    g_test_add_func("/board/unknown", test_an_unknown_board_lists_the_names);
    g_test_add_func("/board/aoc-version", test_aoc_version_is_inherited_within_a_family);
    g_test_add_func("/board/released-file", test_a_released_file_opens);
    g_test_add_func("/board/users-file", test_a_users_file_changes_its_base);
    for (size_t i = 0; i < G_N_ELEMENTS(bad_files); i++)
        g_test_add_data_func(bad_files[i].name, &bad_files[i], run_bad_file);
    return g_test_run();
}
