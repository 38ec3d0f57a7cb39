#include "unit/tools/width_adapter/pairs.h"

static const char *const schemes[] = {"pad", "pack", "gearbox"};

GArray *pairs_list(void)
{
    static const Pair chosen[] = {
        {8, 64, "pack"},       {10, 64, "gearbox"},  {12, 64, "gearbox"},  {24, 64, "gearbox"},
        {48, 64, "gearbox"},   {8, 256, "gearbox"},  {10, 256, "gearbox"}, {12, 256, "gearbox"},
        {24, 256, "gearbox"},  {48, 256, "gearbox"}, {12, 64, "pad"},      {24, 256, "pack"},
        {100, 64, "gearbox"},  {100, 64, "pad"},     {64, 64, "gearbox"},  {1, 8, "pack"},
        {127, 128, "gearbox"}, {9, 1, "gearbox"},
    };
    GArray *pairs = g_array_new(false, false, sizeof(Pair));
    g_array_append_vals(pairs, chosen, G_N_ELEMENTS(chosen));
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int i = 0; i < 8; i++) {
        Pair pair = {.scheme = schemes[MIN(i % 4, 2)]};
        pair.sample_bits = (uint32_t)g_rand_int_range(random, 1, 300);
        pair.link_bits = (uint32_t)g_rand_int_range(random, 1, 300);
        g_array_append_val(pairs, pair);
    }
    return pairs;
}

double pair_emit(Pair pair, const char *directory, const char *name, double link_rate,
                 double clock_mhz)
{
    g_autoptr(Run) run =
        run_stallcast(directory,
                      "link --sample-bits %u --link-bits %u --link-rate %.0f --clock-mhz %.0f "
                      "--scheme %s --name %s --emit . --json",
                      pair.sample_bits, pair.link_bits, link_rate, clock_mhz, pair.scheme, name);
    run_expect_status(run, 0);
    size_t index = 0;
    while (index < 2 && !g_str_equal(schemes[index], pair.scheme))
        index++;
    return json_get_number(json_array_get(json_get_path(run->json, "options"), index),
                           "max_sample_rate");
}

GByteArray *pair_words(Pair pair, const uint8_t *samples, size_t sample_bytes, size_t count)
{
    GByteArray *words = g_byte_array_new();
    size_t word_bytes = (pair.link_bits + 7) / 8, filled = pair.link_bits;
    for (size_t i = 0; i < count; i++) {
        bool fits = filled + pair.sample_bits <= pair.link_bits;
        if (g_str_equal(pair.scheme, "pad") || (g_str_equal(pair.scheme, "pack") && !fits))
            filled = pair.link_bits;
        for (size_t bit = 0; bit < pair.sample_bits; bit++, filled++) {
            if (filled == pair.link_bits) {
                for (size_t k = 0; k < word_bytes; k++)
                    g_byte_array_append(words, &(uint8_t){0}, 1);
                filled = 0;
            }
            words->data[words->len - word_bytes + filled / 8] |=
                (uint8_t)(get_bit(samples + i * sample_bytes, bit) << filled % 8);
        }
    }
    return words;
}
