/* Nested loops of a single work-item kernel (Best Practices Guide 3.4, Programming Guide 5.2). */
#include "fixture.h"

#define ROWS "for (int r = 0; r < n; r++) "

static void expect_limit(const ConcurrencyLimit *limit, uint32_t from_node, uint32_t to_node,
                         uint32_t tokens)
{
    g_assert_cmpuint(limit->from.node, ==, from_node);
    g_assert_cmpuint(limit->to.node, ==, to_node);
    g_assert_cmpuint(limit->tokens, ==, tokens);
}

static void test_ordinary_nest(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new(TASK(
        ROWS "{ float s = 0; for (int i = key[r]; i < key[r + 1]; i++) s += x[i]; y[r] = s; }"));
    for (size_t i = 0; i < 2; i++) {
        const DesignLoop *loop = fixture->kernel->loops[i];
        g_assert_cmpint(loop->mode, ==, LOOP_PIPELINED);
        g_assert_cmpuint(loop->ii_cycles, ==, 1);
        g_assert_cmpuint(loop->body.limit_count, ==, 0);
    }
}

static void test_running_sum(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new(
        TASK("int sum = 0;" ROWS "{" LOOP "y[r * n + i] = 1;" LOOP "sum += key[i]; } z[0] = sum;"));
    const DesignLoop *outer = fixture->kernel->loops[0];
    g_assert_cmpuint(outer->body.limit_count, ==, 1);
    expect_limit(outer->body.limits, 2, 4, 1);
    g_assert_cmpuint(outer->body.limits->from.cycle, ==, outer->body.nodes[2].latency_cycles);
    g_assert_cmpuint(outer->body.limits->to.cycle, ==, 0);
    expect_text(outer->reason, "*`sum` is carried*");
}

static void test_rows_in_place(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new(TASK(ROWS "{ int left = z[r * n];\n#pragma ivdep\n" LOOP
                              "z[r * n + i] = left = max(left, z[r * n + i - n]); }"));
    const DesignLoop *outer = fixture->kernel->loops[0];
    g_assert_cmpuint(fixture->kernel->loops[1]->ii_cycles, ==, 1);
    g_assert_cmpuint(fixture->kernel->loops[1]->body.limit_count, ==, 0);
    g_assert_cmpuint(outer->body.limit_count, ==, 1);
    expect_limit(outer->body.limits, 0, 2, 1);
    g_assert_cmpuint(outer->body.limits->from.cycle, ==,
                     fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0)->start_cycle);
    g_assert_true(fixture_get_site(fixture, SITE_GLOBAL_STORE, 0)->write_ack);
}

static void test_rows_of_known_length(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new(TASK(ROWS "for (int i = 0; i < 100; i++) z[r * 100 + i] += key[i];"));
    g_assert_cmpuint(fixture->kernel->loops[0]->body.limit_count, ==, 0);
}

#define BLOCKS(pragma)                                                                 \
    TASK(pragma ROWS "{ int t[64]; for (int i = 0; i < 64; i++) t[i] = z[64 * r + i];" \
                     "for (int i = 0; i < 64; i++) z[64 * r + i] = t[63 - i]; }")

/* As in reports of aoc 18.1, with and without the pragma. */
static void test_block_stored_back(void)
{
    g_autoptr(SynthFixture) plain = fixture_new(BLOCKS(""));
    expect_text(plain->kernel->loops[0]->reason, "Only 1 iteration at a time*`z`*");
    g_assert_true(fixture_get_site(plain, SITE_GLOBAL_STORE, 0)->write_ack);
    g_autoptr(SynthFixture) asserted = fixture_new(BLOCKS("\n#pragma ivdep\n"));
    const DesignBody *body = &asserted->kernel->loops[0]->body;
    for (size_t i = 0; i < body->limit_count; i++)
        g_assert_cmpuint(body->limits[i].tokens, >, 1);
}

#define PHASES                                         \
    "for (int i = 0; i < 999; i++) t[i] = key[i] + r;" \
    "for (int i = 0; i < 999; i++) z[r * 999 + i] = t[998 - i]; }"

static void test_shared_scratch_array(void)
{
    g_autoptr(SynthFixture) fixture = fixture_new(TASK("int t[999];" ROWS "{" PHASES));
    const DesignLoop *outer = fixture->kernel->loops[0];
    g_assert_cmpuint(outer->body.limit_count, ==, 1);
    expect_limit(outer->body.limits, 0, 4, 1);
    expect_text(outer->reason, "*declare it inside the loop*");
}

static void test_private_copies(void)
{
    g_autoptr(SynthFixture) chosen = fixture_new(TASK(ROWS "{ int t[999];" PHASES));
    g_assert_cmpuint(chosen->kernel->loops[0]->body.limits->tokens, >=, 2);
    g_autoptr(SynthFixture) requested =
        fixture_new(TASK(ROWS "{ int __attribute__((private_copies(5))) t[999];" PHASES));
    expect_limit(requested->kernel->loops[0]->body.limits, 0, 4, 5);
    g_assert_cmpuint(fixture_get_memory(requested, "t")->private_copies, ==, 5);
    g_autoptr(SynthFixture) capped =
        fixture_new(TASK("\n#pragma max_concurrency 1\n" ROWS "{ int t[999];" PHASES));
    expect_limit(capped->kernel->loops[0]->body.limits, 0, 4, 1);
    g_assert_cmpuint(fixture_get_memory(capped, "t")->private_copies, ==, 1);
}

typedef struct {
    const char *name, *board;
    uint32_t invocations;
    const char *source;
} InterleaveCase;

#define PRODUCT(pragma, bound) \
    "{ float p = x[r];" pragma "for (int i = 0; i < " bound "; i++) p *= p; y[r] = p; }"

static const InterleaveCase interleave_cases[] = {
    {"up-to-the-ii", "a10gx", 4, TASK(ROWS PRODUCT("", "n"))},
    {"capped", "a10gx", 2, TASK(ROWS PRODUCT("\n#pragma max_interleaving 2\n", "n"))},
    {"off", "a10gx", 1, TASK(ROWS PRODUCT("\n#pragma max_interleaving 1\n", "n"))},
    {"varying-trip-count", "a10gx", 1, TASK(ROWS PRODUCT("", "r"))},
    {"old-compiler", "de5net", 1, TASK(ROWS PRODUCT("", "n"))},
    {"serial", "a10gx", 1, TASK("float p = 2;" ROWS LOOP "p *= p; y[0] = p;")},
};

static void test_interleaving(const void *data)
{
    const InterleaveCase *c = data;
    g_autoptr(SynthFixture) fixture = fixture_build(c->board, NULL, c->source);
    g_assert_cmpuint(fixture->kernel->loops[1]->ii_cycles, >, 1);
    g_assert_cmpuint(fixture->kernel->loops[1]->invocations, ==, c->invocations);
}

static void test_coalescing(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new(TASK("int at = 0;\n#pragma loop_coalesce\n" ROWS LOOP "y[at++] = x[i];"));
    DesignLoop **loops = fixture->kernel->loops;
    g_assert_true(loops[0]->coalesced);
    g_assert_false(loops[1]->coalesced);
    g_assert_cmpuint(loops[0]->body.limit_count, ==, 0);
    g_assert_cmpuint(loops[1]->speculated, ==, 0);
    g_assert_cmpuint(loops[1]->ii_cycles, ==, 1);
}

static void test_not_pipelined(void)
{
    g_autoptr(SynthFixture) fixture =
        fixture_new(TASK("int s = 0; do {" LOOP "s += key[i + s]; } while (s < 99); z[0] = s;"
                         "\n#pragma disable_loop_pipelining\n" LOOP "y[i] = x[i];"));
    for (size_t i = 0; i < 3; i++) {
        const DesignLoop *loop = fixture->kernel->loops[i];
        g_assert_cmpint(loop->pipelined, ==, i == 1);
        g_assert_cmpint(loop->mode, ==, i == 1 ? LOOP_PIPELINED : LOOP_SERIAL_ITERATIONS);
        g_assert_cmpuint(loop->invocations, ==, 1);
    }
    expect_text(fixture->kernel->loops[0]->reason, "*exit test depends on the inner loop*");
}

/* Three loops, with the bounds of the inner two. */
typedef struct {
    const char *name, *middle, *inner;
    bool outer_is_pipelined;
} OrderCase;

static const OrderCase order_cases[] = {
    {"even", "n", "n", true},
    {"uneven-middle", "key[r]", "n", false},
    {"uneven-inner", "n", "r", false},
    {"uneven-only-in-the-middle-loop", "n", "i", true},
};

static void test_overtaking(const void *data)
{
    const OrderCase *c = data;
    g_autofree char *source = g_strdup_printf(
        TASK(ROWS "for (int i = 0; i < %s; i++) for (int j = 0; j < %s; j++) y[j] = x[i + r];"),
        c->middle, c->inner);
    g_autoptr(SynthFixture) fixture = fixture_new(source);
    g_assert_cmpint(fixture->kernel->loops[0]->pipelined, ==, c->outer_is_pipelined);
    g_assert_true(fixture->kernel->loops[1]->pipelined);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/nests/ordinary", test_ordinary_nest);
    g_test_add_func("/nests/running-sum", test_running_sum);
    g_test_add_func("/nests/rows-in-place", test_rows_in_place);
    g_test_add_func("/nests/rows-of-known-length", test_rows_of_known_length);
    g_test_add_func("/nests/block-stored-back", test_block_stored_back);
    g_test_add_func("/nests/shared-scratch-array", test_shared_scratch_array);
    g_test_add_func("/nests/private-copies", test_private_copies);
    ENQUEUE_CASES(interleave_cases, row->board, NULL);
    ADD_CASES("/nests/interleaving/", interleave_cases, test_interleaving);
    ADD_CASES("/nests/overtaking/", order_cases, test_overtaking);
    g_test_add_func("/nests/coalescing", test_coalescing);
    g_test_add_func("/nests/not-pipelined", test_not_pipelined);
    return g_test_run();
}
