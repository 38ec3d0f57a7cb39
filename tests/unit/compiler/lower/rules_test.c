/* Each rule of lowering decides what its description says, and a flipped rule decides otherwise. */
#include "lowered.h"

#define KERNEL "channel int c;\nkernel void k(global int *restrict out, int n) {\n"
#define LOOP "for (int i = 0; i < 4; i++)"

/* The body is on line 3. The counts are of loops that remain, with the rule's two values. */
typedef struct {
    const char *name;
    Rule rule;
    const char *body;
    size_t expected_loop_count, flipped_loop_count;
} LoopCase;

static const LoopCase loop_cases[] = {
    {"auto_unroll_limit", RULE_AUTO_UNROLL_LIMIT, LOOP "out[i] = n;", 0, 1},
    /* Each iteration has 5 operations: 25 * (5 + 4) > 150 >= 25 * 5. */
    {"auto_unroll_overhead", RULE_AUTO_UNROLL_OVERHEAD, "for (int i = 0; i < 25; i++) out[i] = n;",
     1, 0},
    {"auto_unroll_barriers", RULE_AUTO_UNROLL_BARRIERS, LOOP "barrier(CLK_LOCAL_MEM_FENCE);", 1, 0},
    {"auto_unroll_channel_calls", RULE_AUTO_UNROLL_CHANNEL_CALLS, LOOP "write_channel_intel(c, i);",
     1, 0},
    {"auto_unroll_with_pragma", RULE_AUTO_UNROLL_WITH_PRAGMA,
     "_Pragma(\"ivdep\")" LOOP "out[i] = n;", 1, 0},
};

static Lowered *lower_body(const char *body, LoweredOptions options)
{
    g_autofree char *source = g_strconcat(KERNEL, body, "}", NULL);
    return lowered_new_with_options(source, options);
}

static void expect_loop(const HwKernel *kernel, size_t loop_count, Rule rule)
{
    g_assert_cmpuint(kernel->loop_count, ==, loop_count);
    RuleSet rules = loop_count ? kernel->loops[0].rules : kernel->unrolled[0].rules;
    g_assert_true(rules >> rule & 1);
}

static void test_loop_rule(const void *data)
{
    const LoopCase *test = data;
    g_autoptr(Lowered) standard = lower_body(test->body, (LoweredOptions){});
    expect_loop(standard->kernel, test->expected_loop_count, test->rule);
    g_autoptr(Lowered) flipped =
        lower_body(test->body, (LoweredOptions){.flipped_rule = test->name});
    expect_loop(flipped->kernel, test->flipped_loop_count, test->rule);
}

static void test_flip_at_one_line(void)
{
    g_autoptr(Lowered) lowered =
        lower_body(LOOP "out[i] = n;\n" LOOP "out[n + i] = i;",
                   (LoweredOptions){.flipped_rule = "auto_unroll_limit", .flipped_line = 4});
    g_assert_cmpuint(lowered->kernel->loop_count, ==, 1);
    g_assert_cmpuint(lowered->kernel->loops[0].location.line, ==, 4);
    g_assert_cmpuint(lowered->kernel->unrolled[0].location.line, ==, 3);
}

static void test_unroll_pragma_overrides_rules(void)
{
    g_autoptr(Lowered) lowered =
        lower_body("_Pragma(\"unroll 1\")" LOOP "out[i] = n;",
                   (LoweredOptions){.flipped_rule = "auto_unroll_with_pragma"});
    g_assert_cmpuint(lowered->kernel->loop_count, ==, 1);
    g_assert_true(lowered->kernel->loops[0].rules == 0);
}

static void test_kernel_kind_rules(void)
{
    static const char *const cases[][2] = {
        {"barrier_implies_ndrange", "barrier(CLK_LOCAL_MEM_FENCE);"},
        {"async_copy_implies_ndrange", "local int a[8]; async_work_group_copy(a, out, 8, 0);"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Lowered) standard = lower_body(cases[i][1], (LoweredOptions){});
        g_assert_cmpint(standard->kernel->kind, ==, KERNEL_NDRANGE);
        g_autoptr(Lowered) flipped =
            lower_body(cases[i][1], (LoweredOptions){.flipped_rule = cases[i][0]});
        g_assert_cmpint(flipped->kernel->kind, ==, KERNEL_TASK);
    }
}

static void test_local_shift_registers(void)
{
    static const char body[] =
        "local int a[100]; for (int t = 0; t < n; t++) { _Pragma(\"unroll\")"
        "for (int i = 0; i < 99; i++) a[i] = a[i + 1]; a[99] = t; out[t] = a[0]; }";
    g_autoptr(Lowered) standard = lower_body(body, (LoweredOptions){});
    g_assert_cmpuint(lowered_count_ops(standard->kernel, HW_SHIFT), ==, 1);
    g_autoptr(Lowered) flipped =
        lower_body(body, (LoweredOptions){.flipped_rule = "local_shift_registers"});
    g_assert_cmpuint(lowered_count_ops(flipped->kernel, HW_SHIFT), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(loop_cases); i++) {
        g_autofree char *path = g_strconcat("/lower/rules/", loop_cases[i].name, NULL);
        g_test_add_data_func(path, &loop_cases[i], test_loop_rule);
    }
    g_test_add_func("/lower/rules/flip-at-one-line", test_flip_at_one_line);
    g_test_add_func("/lower/rules/unroll-pragma", test_unroll_pragma_overrides_rules);
    g_test_add_func("/lower/rules/kernel-kind", test_kernel_kind_rules);
    g_test_add_func("/lower/rules/local-shift-registers", test_local_shift_registers);
    return g_test_run();
}
