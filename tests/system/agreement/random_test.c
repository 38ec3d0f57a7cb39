/* Seeded random kernels give PoCL's values, and the same cycles in both engines. */
#include "base/arena.h"
#include "trial.h"

constexpr int KERNELS = 16; /* With -m thorough, twenty times as many. */
constexpr int WORDS = 1024;
constexpr int ITEMS = 64;
constexpr int GROUP_ITEMS = 16;

typedef struct {
    Arena *arena;
    GRand *random;
    GString *text;
    bool is_ndrange;
    int counters; /* Of the loops around the current statement. */
} Generator;

static int draw_below(const Generator *generator, int bound)
{
    return g_rand_int_range(generator->random, 0, bound);
}

/* Unsigned, so nothing is undefined. A work-item writes only its own part of `out`. */
static const char *generate_expression(const Generator *generator, int depth)
{
    static const char *const operators[] = {"+", "-", "*", "^", "&", "|", "<", "=="};
    static const char *const functions[] = {"min", "max", "rotate", "mul_hi", "add_sat"};
    Arena *arena = generator->arena;
    int kind = draw_below(generator, depth > 0 ? 12 : 3);
    if (kind == 0)
        return arena_printf(arena, "%du", draw_below(generator, 40));
    if (kind == 1 && generator->counters > 0)
        return arena_printf(arena, "i%d", draw_below(generator, generator->counters));
    if (kind < 3)
        return arena_printf(arena, "%c", 'a' + draw_below(generator, 3));
    const char *left = generate_expression(generator, depth - 1),
               *right = generate_expression(generator, depth - 1);
    switch (kind) {
    case 3:
        return arena_printf(arena, "in[%s %% %d]", left, WORDS);
    case 4:
        return arena_printf(arena, "%s[%s %% 8]", draw_below(generator, 2) ? "own" : "mine", left);
    case 5:
        return arena_printf(arena, "%s(%s, %s)", functions[draw_below(generator, 5)], left, right);
    case 6:
        return arena_printf(arena, "(%s & 1 ? %s : %s >> 3)", left, right, left);
    case 7:
        return arena_printf(arena, "(%s / (%s | 1))", left, right);
    default:
        return arena_printf(arena, "(uint)(%s %s %s)", left, operators[draw_below(generator, 8)],
                            right);
    }
}

static void write_block(Generator *generator, int depth, bool is_uniform);

static void write_loop(Generator *generator, int depth, bool is_uniform)
{
    static const char *const pragmas[] = {"", "", "#pragma unroll 2\n", "#pragma unroll 1\n"};
    bool is_fixed = draw_below(generator, 2);
    const char *bound =
        is_fixed ? arena_printf(generator->arena, "%d", 1 + draw_below(generator, 7))
                 : arena_printf(generator->arena, "%s %% 7", generate_expression(generator, 1));
    int n = generator->counters++;
    g_string_append_printf(generator->text, "%sfor (uint i%d = 0; i%d < %s; i%d++) {\n",
                           pragmas[draw_below(generator, 4)], n, n, bound, n);
    bool leaves = draw_below(generator, 4) == 0;
    if (leaves)
        g_string_append_printf(generator->text, "if (%s %% 5 == 0) %s;\n",
                               generate_expression(generator, 1),
                               draw_below(generator, 2) ? "break" : "continue");
    write_block(generator, depth - 1, is_uniform && is_fixed && !leaves);
    generator->counters--;
    g_string_append(generator->text, "}\n");
}

static void write_statement(Generator *generator, int depth, bool is_uniform)
{
    GString *text = generator->text;
    const char *value = generate_expression(generator, 2),
               *index = generate_expression(generator, 1);
    int kind = draw_below(generator, depth > 0 ? 9 : 5);
    if (kind < 2) {
        g_string_append_printf(text, "%c += %s;\n", 'a' + draw_below(generator, 3), value);
    } else if (kind < 4) {
        g_string_append_printf(text, "%s[%s %% 8] = %s;\n", kind == 2 ? "own" : "mine", index,
                               value);
    } else if (kind == 4 && generator->is_ndrange && is_uniform) {
        g_string_append_printf(text,
                               "shared[get_local_id(0)] = %s; barrier(CLK_LOCAL_MEM_FENCE);\n"
                               "b ^= shared[%s %% %d]; barrier(CLK_LOCAL_MEM_FENCE);\n",
                               value, index, GROUP_ITEMS);
    } else if (kind == 4) {
        g_string_append_printf(text, "for (int k = 7; k > 0; k--) own[k] = own[k - 1];\n");
    } else if (kind == 5) {
        g_string_append_printf(text, "if (%s & 2) {\n", value);
        write_block(generator, depth - 1, false);
        g_string_append(text, "} else {\n");
        write_block(generator, depth - 1, false);
        g_string_append(text, "}\n");
    } else {
        write_loop(generator, depth, is_uniform);
    }
}

static void write_block(Generator *generator, int depth, bool is_uniform)
{
    for (int left = 1 + draw_below(generator, 3); left > 0; left--)
        write_statement(generator, depth, is_uniform);
}

static void write_kernel(Generator *generator)
{
    if (generator->is_ndrange)
        g_string_append_printf(generator->text,
                               "__attribute__((reqd_work_group_size(%d, 1, 1)))\n"
                               "__attribute__((num_compute_units(%d)))\n",
                               GROUP_ITEMS, 1 + draw_below(generator, 2));
    g_string_append_printf(
        generator->text,
        "kernel void run(global const uint *restrict in, global uint *%s out) {\n"
        "local uint shared[%d];\n"
        "%s\n"
        "global uint *mine = out + 16 * id;\n"
        "uint a = id, b = in[id], c = 3, own[8] = {1, 2, 3, 4, 5, 6, 7, 8};\n",
        draw_below(generator, 2) ? "restrict" : "", GROUP_ITEMS,
        generator->is_ndrange ? "{ uint id = get_global_id(0);"
                              : "for (uint id = 0; id < 24; id++) {");
    write_block(generator, 3, true);
    write_block(generator, 2, true);
    g_string_append(generator->text, "mine[8] = a; mine[9] = b; mine[10] = c + own[a % 8];\n}}\n");
}

/* The seed determines the kernel. */
static Generator generate_kernel(unsigned seed)
{
    Generator generator = {arena_new(), g_rand_new_with_seed(seed), g_string_new(NULL), seed % 2,
                           0};
    write_kernel(&generator);
    return generator;
}

static void clear_generator(Generator *generator)
{
    arena_free(generator->arena);
    g_rand_free(generator->random);
    g_string_free(generator->text, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Generator, clear_generator)

static void test_kernel(const void *seed)
{
    g_auto(Generator) generator = generate_kernel(GPOINTER_TO_UINT(seed));
    g_test_message("%s", generator.text->str);
    uint32_t in[WORDS], outs[3][WORDS] = {0};
    for (size_t i = 0; i < WORDS; i++)
        in[i] = g_rand_int(generator.random) >> draw_below(&generator, 32);
    TrialArg args[] = {{TRIAL_BUFFER, in, sizeof in}, {TRIAL_BUFFER, outs[0], sizeof in}};
    Trial trial = {generator.text->str, args, 2, generator.is_ndrange, {ITEMS},
                   {GROUP_ITEMS},       false};
    if (!trial_run_reference(&trial))
        return;
    args[1].data = outs[1];
    uint64_t cycles = trial_run_product(&trial);
    args[1].data = outs[2];
    trial.uses_reference_engine = true;
    g_assert_cmpuint(trial_run_product(&trial), ==, cycles);
    for (size_t i = 0; i < WORDS; i++) {
        g_assert_cmpuint(outs[1][i], ==, outs[0][i]);
        g_assert_cmpuint(outs[2][i], ==, outs[0][i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (unsigned seed = 1; seed <= (g_test_thorough() ? 20 * KERNELS : KERNELS); seed++) {
        g_autofree char *name = g_strdup_printf("/random/%u", seed);
        g_auto(Generator) generator = generate_kernel(seed);
        trial_register_source(generator.text->str);
        g_test_add_data_func(name, GUINT_TO_POINTER(seed), test_kernel);
    }
    return g_test_run();
}
