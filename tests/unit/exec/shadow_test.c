/* The shadow memory of the checks stays within its limit, and says when it has lost a page. */
#include "exec/checker/shadow.h"

constexpr int BASE_ADDRESS = 1 << 20;
constexpr int LIMIT_BYTES = 1 << 20;

static uint64_t *access_cell(Shadow *shadow, uint64_t offset, uint64_t bytes)
{
    g_assert_cmpuint(shadow_fit_access(shadow, BASE_ADDRESS + offset, bytes), ==, bytes);
    return shadow_get_cell(shadow, BASE_ADDRESS + offset);
}

static void test_split(void)
{
    ShadowBudget budget = {.limit_bytes = LIMIT_BYTES};
    Shadow shadow = {0};
    shadow_init(&shadow, &budget, 1);
    for (uint64_t i = 0; i < 1000; i++)
        *access_cell(&shadow, 8 * i, 8) = i;
    for (uint64_t offset = 0; offset < 8000; offset++)
        g_assert_cmpuint(*access_cell(&shadow, offset, 1), ==, offset / 8);
    g_assert_false(budget.has_evicted);
    shadow_clear(&shadow);
    g_assert_cmpuint(budget.used_bytes, ==, 0);
}

static void test_eviction(void)
{
    ShadowBudget budget = {.limit_bytes = LIMIT_BYTES};
    Shadow shadow = {0};
    shadow_init(&shadow, &budget, 1);
    for (uint64_t i = 0; i < LIMIT_BYTES; i++)
        *access_cell(&shadow, 4 * i, 4) = i + 1;
    g_assert_true(budget.has_evicted);
    g_assert_cmpuint(budget.used_bytes, <, LIMIT_BYTES + LIMIT_BYTES / 100);
    uint64_t recent = LIMIT_BYTES - LIMIT_BYTES / 16;
    g_assert_cmpuint(*access_cell(&shadow, 4 * recent, 4), ==, recent + 1);
    g_assert_cmpuint(*access_cell(&shadow, 0, 4), ==, 0);
    shadow_clear(&shadow);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shadow/split", test_split);
    g_test_add_func("/shadow/eviction", test_eviction);
    return g_test_run();
}
