/* The error statistics, against values worked out by hand and against brute force. */
#include <glib.h>
#include <math.h>

#include "tools/validate/errors.h"

#define NEAR(value, expected) g_assert_cmpfloat_with_epsilon(value, expected, 1e-9)

static void test_by_hand(void)
{
    const Pair pairs[] = {{11, 10}, {16, 20}, {NAN, 1}, {9, 30}, {5, NAN}, {40, 40}, {1, 0}};
    Errors errors = errors_compute(pairs, G_N_ELEMENTS(pairs)); /* 10, 20, 70 and 0%. */
    g_assert_cmpuint(errors.count, ==, 4);
    NEAR(errors.mean_pct, 25);
    NEAR(errors.median_pct, 15);
    NEAR(errors.p90_pct, 20 + 0.7 * 50);
    NEAR(errors.worst_pct, 70);
    NEAR(errors.bias_pct, 100 * (pow(1.1 * 0.8 * 0.3, 0.25) - 1));
    NEAR(errors.rank_correlation, 1 - 6.0 * (1 + 1 + 4) / (4 * 15));
    NEAR(errors.regret_pct, 200);
    g_assert_cmpuint(errors.predicted_best, ==, 3);
    g_assert_cmpuint(errors.best, ==, 0);
}

static void test_ties(void)
{
    /* Ranks 1.5, 1.5, 3 against 1, 2, 3; and either of two could be the favourite. */
    Errors errors = errors_compute((const Pair[]){{5, 10}, {5, 14}, {7, 20}}, 3);
    NEAR(errors.rank_correlation, sqrt(3) / 2);
    NEAR(errors.regret_pct, 20);
    g_assert_true(isnan(errors_compute((const Pair[]){{5, 10}, {5, 14}}, 2).rank_correlation));
    g_assert_true(isnan(errors_compute((const Pair[]){{5, 10}}, 1).rank_correlation));
    g_assert_true(isnan(errors_compute(NULL, 0).mean_pct));
}

static void test_no_constant_is_better(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (size_t count = 1; count <= 30; count++) {
        Pair pairs[30];
        for (size_t i = 0; i < count; i++)
            pairs[i] = (Pair){1, exp(g_rand_double_range(random, 0, 4))};
        double best_pct = errors_compute(pairs, count).constant_mean_pct, min_pct = INFINITY;
        for (size_t c = 0; c < count; c++) {
            for (size_t i = 0; i < count; i++)
                pairs[i].predicted = pairs[c].measured;
            min_pct = fmin(min_pct, errors_compute(pairs, count).mean_pct);
        }
        NEAR(best_pct, min_pct);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/errors/by-hand", test_by_hand);
    g_test_add_func("/errors/ties", test_ties);
    g_test_add_func("/errors/no-constant-is-better", test_no_constant_is_better);
    return g_test_run();
}
