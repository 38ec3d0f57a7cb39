/* The solver of --where against an evaluation of every point, and on spaces too large for that. */
#include "tools/explore/solver.h"

constexpr int PARAMETER_COUNT = 3;

static DesignParameter make_range_parameter(Arena *arena, const char *name, int first, int last)
{
    GPtrArray *values = arena_new_list(arena);
    for (int value = last; value >= first; value--)
        g_ptr_array_add(values, arena_printf(arena, "%d", value));
    return (DesignParameter){
        .name = name, .values = (const char **)values->pdata, .value_count = values->len};
}

static const char *make_expression(Arena *arena, GRand *random, int depth)
{
    static const char *const leaves[] = {"A", "B", "C", "A", "B", "M", "0", "1", "3", "12"};
    static const char *const operators[] = {"||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "|",
                                            "^",  "&",  "<",  ">",  "+",  "-",  "*",  "/",  "%"};
    if (depth == 0)
        return leaves[g_rand_int(random) % G_N_ELEMENTS(leaves)];
    const char *left = make_expression(arena, random, depth - 1);
    const char *right = make_expression(arena, random, g_rand_int_range(random, 0, depth));
    size_t choice = g_rand_int(random) % (G_N_ELEMENTS(operators) + 4);
    if (choice < G_N_ELEMENTS(operators))
        return arena_printf(arena, "((%s) %s %s)", left, operators[choice], right);
    if (choice == G_N_ELEMENTS(operators))
        return arena_printf(arena, "(%s ? %s : %s)", left, right,
                            make_expression(arena, random, 1));
    return arena_printf(arena, "%c(%s)", "-~!"[choice % 3], left);
}

/* Returns whether the conditions have both solutions and other points. */
static bool compare_with_enumeration(Arena *arena, const ExploredSource *source)
{
    const DesignParameter *parameters = source->parameters;
    g_autoptr(Diagnostics) expected_diags = diag_new();
    g_autoptr(Diagnostics) diags = diag_new();
    size_t expected_count = 0;
    uint32_t point[PARAMETER_COUNT];
    for (point[0] = 0; point[0] < parameters[0].value_count; point[0]++)
        for (point[1] = 0; point[1] < parameters[1].value_count; point[1]++)
            for (point[2] = 0; point[2] < parameters[2].value_count; point[2]++)
                expected_count += solver_check_point(source, point, expected_diags);
    const Solutions *solutions = solver_solve(arena, source, diags);
    g_assert_cmpint(!solutions, ==, diag_has_errors(expected_diags));
    if (!solutions)
        return false;
    g_assert_cmpfloat(solutions_get_count(solutions), ==, (double)expected_count);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < expected_count; i++) {
        solutions_get_point(solutions, (double)i, point);
        g_assert_true(solver_check_point(source, point, diags));
        g_assert_true(
            g_hash_table_add(seen, arena_printf(arena, "%u %u %u", point[0], point[1], point[2])));
    }
    return expected_count > 0 && expected_count < parameters[0].value_count *
                                                      parameters[1].value_count *
                                                      parameters[2].value_count;
}

static void test_random_conditions(void)
{
    static const char *const texts[] = {"1+1", "B", "0x7"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Settings macros = {&(Setting){"M", "A + B"}, 1};
    size_t partial_count = 0;
    for (int i = 0; i < 300; i++) {
        g_autoptr(Arena) arena = arena_new();
        DesignParameter parameters[PARAMETER_COUNT] = {
            make_range_parameter(arena, "A", i % 2 ? -4 : 1, 6),
            make_range_parameter(arena, "B", 1, 7),
            {.name = "C", .values = texts, .value_count = 3}};
        const char *conditions[] = {make_expression(arena, random, 3),
                                    make_expression(arena, random, 1)};
        ExploredSource source = {.parameters = parameters, .parameter_count = PARAMETER_COUNT};
        source.conditions = conditions;
        source.condition_count = i % 3 ? 1 : 2;
        source.macros = macros;
        partial_count += compare_with_enumeration(arena, &source);
    }
    g_assert_cmpuint(partial_count, >, 60);
}

static void test_large_spaces(void)
{
    static const struct {
        const char *condition;
        double count;
    } cases[] = {
        {"A*B*C==1024", 66},           /* 10 factors of 2 among 3 parameters: 12 choose 2. */
        {"A+B+C==10", 36},             /* 9 choose 2. */
        {"A*B==16 && C==A", 5},        /* The divisors of 16. */
        {"A==10000 || B==1", 19999e4}, /* 2 * 10^4 - 1 pairs, with any C. */
        {"1024%A==0 && (B&(B-1))==0 && C<=2", 11 * 14 * 2},
    };
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    DesignParameter parameters[PARAMETER_COUNT] = {make_range_parameter(arena, "A", 1, 10000),
                                                   make_range_parameter(arena, "B", 1, 10000),
                                                   make_range_parameter(arena, "C", 1, 10000)};
    ExploredSource source = {.parameters = parameters, .parameter_count = PARAMETER_COUNT};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        source.conditions = &cases[i].condition;
        source.condition_count = 1;
        const Solutions *solutions = solver_solve(arena, &source, diags);
        g_assert_true(solutions_are_complete(solutions));
        g_assert_cmpfloat(solutions_get_count(solutions), ==, cases[i].count);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/solver/random-conditions", test_random_conditions);
    g_test_add_func("/solver/large-spaces", test_large_spaces);
    return g_test_run();
}
