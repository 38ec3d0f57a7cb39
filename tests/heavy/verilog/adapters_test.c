/* The emitted Verilog and its test bench, in Verilator. One build holds all the pairs. */
#include <stdio.h>
#include <string.h>

#include "heavy/verilog/verilate.h"
#include "unit/tools/width_adapter/pairs.h"

constexpr int COUNT = 1009;
constexpr int LINK_PCT = 20;
constexpr int CLOCK_MHZ = 100;
constexpr int FILL_CYCLES = 300; /* For each stream: a flush, and a few registers. */

/* The values of all lines that start so, each in whole bytes, lowest first. */
static GByteArray *parse_printed_values(char **lines, const char *start, size_t *count)
{
    GByteArray *bytes = g_byte_array_new();
    for (*count = 0; *lines; lines++) {
        if (!g_str_has_prefix(*lines, start))
            continue;
        const char *digits = *lines + strlen(start);
        for (size_t left = strlen(digits); left > 0; left -= MIN(left, 2)) {
            int high = left > 1 ? g_ascii_xdigit_value(digits[left - 2]) : 0;
            uint8_t byte = (uint8_t)(16 * high + g_ascii_xdigit_value(digits[left - 1]));
            g_byte_array_append(bytes, &byte, 1);
        }
        ++*count;
    }
    return bytes;
}

static void check_words(Pair pair, char **lines, guint index)
{
    g_autofree char *of_samples = g_strdup_printf("TOP.top.stalled%u sample ", index);
    g_autofree char *of_words = g_strdup_printf("TOP.top.stalled%u word ", index);
    size_t count = 0;
    g_autoptr(GByteArray) words = parse_printed_values(lines, of_words, &count);
    g_autoptr(GByteArray) samples = parse_printed_values(lines, of_samples, &count);
    g_assert_cmpuint(count, ==, COUNT);
    g_autoptr(GByteArray) expected = pair_words(pair, samples->data, samples->len / COUNT, COUNT);
    expect_bytes(words->data, words->len, expected->data, expected->len);
}

static double passed_in_cycles(const char *out, const char *bench, guint index)
{
    g_autofree char *start =
        g_strdup_printf("top.%s%u PASS: %d samples in ", bench, index, 2 * COUNT);
    const char *found = strstr(out, start);
    if (!found)
        g_error("%s%u did not pass", bench, index);
    return g_ascii_strtod(found + strlen(start), NULL);
}

static void test_adapters(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(GArray) pairs = pairs_list();
    g_autoptr(GArray) predicted_rates = g_array_new(false, false, sizeof(double));
    g_autoptr(GString) top = g_string_new("module top;\n");
    g_autoptr(GString) files = g_string_new("top.v");
    for (guint i = 0; i < pairs->len; i++) {
        g_autofree char *name = g_strdup_printf("pair%u", i);
        double predicted_rate = pair_emit(g_array_index(pairs, Pair, i), scratch, name,
                                          CLOCK_MHZ * 1e6 * LINK_PCT / 100, CLOCK_MHZ);
        g_array_append_val(predicted_rates, predicted_rate);
        g_string_append_printf(files, " %s.v %s_tb.v", name, name);
        g_string_append_printf(
            top, "%s_tb #(.COUNT(%d), .SEED(%u), .SHOW(1), .FINISH(0)) stalled%u();\n", name, COUNT,
            i + 1, i);
        g_string_append_printf(
            top, "%s_tb #(.COUNT(%d), .STALL_PCT(0), .LINK_PCT(%d), .FINISH(0)) paced%u();\n", name,
            COUNT, LINK_PCT, i);
    }
    scratch_write_text(scratch, "top.v", g_string_append(top, "endmodule\n")->str);
    g_autofree char *out = verilate(scratch, files->str);
    g_auto(GStrv) lines = g_strsplit(out, "\n", -1);
    for (guint i = 0; i < pairs->len; i++) {
        double cycles = 2 * COUNT * CLOCK_MHZ * 1e6 / g_array_index(predicted_rates, double, i);
        g_assert_cmpfloat_with_epsilon(passed_in_cycles(out, "paced", i), cycles, 2 * FILL_CYCLES);
        g_assert_cmpfloat(passed_in_cycles(out, "stalled", i), >, 2 * COUNT);
        check_words(g_array_index(pairs, Pair, i), lines, i);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/verilog/adapters", test_adapters);
    return g_test_run();
}
