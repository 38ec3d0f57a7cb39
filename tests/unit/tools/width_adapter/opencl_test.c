/* The emitted OpenCL, run in `sim`. */
#include "unit/tools/width_adapter/pairs.h"

constexpr int COUNT = 20011; /* A prime, so that the last word is partial. */
constexpr int FILL_CYCLES = 1500;
constexpr int CLOCK_MHZ = 200;

static const double LINK_RATE = 40e6;

static size_t get_type_bytes(uint32_t bits)
{
    return bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : (bits + 63) / 64 * (size_t)8;
}

static void expect_one_loop_of_ii_1(const Run *run)
{
    for (size_t k = 0; k < 2; k++) {
        json_t *loops =
            json_get_path(json_array_get(json_get_path(run->json, "kernels"), k), "loops");
        g_assert_cmpuint(json_array_size(loops), ==, 1);
        g_assert_cmpfloat(json_get_number(loops, "0.ii"), ==, 1);
    }
}

static void test_pair(const void *data)
{
    Pair pair = *(const Pair *)data;
    g_autoptr(Scratch) scratch = scratch_new();
    double predicted_rate = pair_emit(pair, scratch, "gears", LINK_RATE, CLOCK_MHZ);
    g_autofree char *header = scratch_read(scratch, "gears.h", NULL);
    g_assert_false(g_regex_match_simple("(<<|>>) *[^ 0-9]|\\bfor \\(", header, 0, 0));

    g_autoptr(Run) run = run_stallcast(
        scratch,
        "sim @gears_example.args -DCOUNT=%d --dump samples=back --io-out uplink=words "
        "--io-rate uplink=%.0f --clock-mhz %d --board p520 --no-ideal --advice none --json",
        COUNT, LINK_RATE, CLOCK_MHZ);
    run_expect_status(run, 0);
    expect_one_loop_of_ii_1(run);
    double cycles = COUNT / predicted_rate * CLOCK_MHZ * 1e6;
    g_assert_cmpfloat(json_get_number(run->json, "cycles"), >=, cycles);
    g_assert_cmpfloat(json_get_number(run->json, "cycles"), <=, 1.01 * cycles + FILL_CYCLES);

    size_t sample_bytes = get_type_bytes(pair.sample_bits), bytes = COUNT * sample_bytes;
    g_autoptr(GRand) random = g_rand_new_with_seed(pair.sample_bits);
    g_autoptr(GByteArray) samples = g_byte_array_new();
    for (size_t i = 0; i < bytes; i++)
        g_byte_array_append(samples, &(uint8_t){(uint8_t)g_rand_int(random)}, 1);
    scratch_write(scratch, "samples", samples->data, bytes);
    g_autoptr(Run) given = run_stallcast(
        scratch,
        "sim gears_example.cl --io-loop uplink=downlink --io-out uplink=words "
        "--kernel send --arg samples=file:samples --arg count=%d --kernel receive "
        "--arg samples=buf:%d --arg count=%d --dump samples=back --no-ideal --advice none --json",
        COUNT, COUNT, COUNT);
    run_expect_status(given, 0);
    expect_one_loop_of_ii_1(given);

    g_autoptr(GByteArray) expected = pair_words(pair, samples->data, sample_bytes, COUNT);
    size_t size = 0;
    g_autofree uint8_t *words = scratch_read(scratch, "words", &size);
    expect_bytes(words, size, expected->data, expected->len);
    for (size_t bit = 0; bit < 8 * bytes; bit++)
        if (bit % (8 * sample_bytes) >= pair.sample_bits)
            samples->data[bit / 8] &= (uint8_t)~(1U << bit % 8);
    g_autofree uint8_t *back = scratch_read(scratch, "back", &size);
    expect_bytes(back, size, samples->data, bytes);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GArray) pairs = pairs_list();
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        g_autofree char *name = g_strdup_printf("/opencl/%s/%u-on-%u", pair->scheme,
                                                pair->sample_bits, pair->link_bits);
        g_test_add_data_func(name, pair, test_pair);
    }
    return g_test_run();
}
