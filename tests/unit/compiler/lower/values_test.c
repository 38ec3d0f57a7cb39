/* Lowering never changes values: each kernel here is also compiled as plain C, and both are run. */
#include <glib.h>

#include "runner.h"

typedef struct {
    const char *name, *body;
    void (*function)(const int *in, int *out, int n);
} ValueCase;

#define FULL
#define BY(factor)
#define LOCAL

static const char prelude[] =
    "#define TEXT(words) #words\n"
    "#define FULL _Pragma(\"unroll\")\n"
    "#define BY(factor) _Pragma(TEXT(unroll factor))\n"
    "#define LOCAL local\n"
    "#define KERNEL(name) "
    "kernel void name(global const int *restrict in, global int *restrict out, int n)\n";

#define VALUE_CASE(name, ...)                                                \
    static void name##_in_c([[maybe_unused]] const int *in, int *out, int n) \
        __VA_ARGS__ static const ValueCase name = {                          \
            #name,                                                           \
            #__VA_ARGS__,                                                    \
            name##_in_c                                                      \
        };

// clang-format off
VALUE_CASE(partial_with_unknown_count, {
    int i, sum = 0;
    BY(4) for (i = 0; i < n; i++) { sum += in[i]; out[i + 2] = sum; }
    out[0] = i;
    out[1] = sum;
})
VALUE_CASE(partial_with_known_counts, {
    int i, j, sum = n;
    BY(4) for (i = 0; i < 43; i++) sum = (sum * 3 + in[i]) % 1009;
    BY(3) for (j = 90; j > 0; j -= 2) out[j + 3] = in[j] + sum;
    out[0] = i;
    out[1] = j;
})
VALUE_CASE(partial_with_pointer_steps, {
    int at = 0;
    BY(3) while (at < n) { *out++ = *in++ + at; at += 1; }
    *out = at;
})
VALUE_CASE(early_exits, {
    int i, found = -1;
    FULL for (i = 0; i < 20; i++) {
        int value = in[i + n];
        if (value % 3 == 0) continue;
        if (value % 7 == 0) { found = value; break; }
        if (value % 31 == 0) return;
        out[i + 2] = value;
    }
    out[0] = i;
    out[1] = found;
})
VALUE_CASE(two_conditions, {
    int i = 0;
    FULL while (i < 9 && in[i + n] % 5 != 0) i++;
    out[0] = i;
    BY(2) for (i = 0; i < 11 && i < n; i++) out[1 + i] = i;
})
VALUE_CASE(exit_from_a_nest, {
    FULL for (int r = 0; r < 5; r++)
        for (int c = 0; c < n; c++) {
            if (in[r * n + c] % 41 == 0) goto done;
            out[r] += in[c];
        }
    out[9] = 1;
done:
    out[10] = 2;
})
VALUE_CASE(triangle, {
    FULL for (int r = 0; r < 6; r++)
        FULL for (int c = r; c < 6; c++) out[r * 6 + c] = in[r] - in[c] + n;
})
VALUE_CASE(irregular_counters, {
    int at = 0;
    FULL for (int s = 64; s > 0; s >>= 1) out[at++] = in[s];
    FULL for (int s = 1; s < 100; s *= 3) out[at++] = in[s];
    FULL for (unsigned char c = 250; c != 4; c++) out[at++] = c;
    FULL for (int a = 0, b = 9; a < b; a++, b -= 2) out[at++] = a * b;
    FULL for (int i = n; i <= n + 4; i += 2) out[at++] = in[i];
    FULL for (unsigned u = 3; u < 9; u--) out[at++] = (int)u;
    int d = 0;
    FULL do out[at++] = d; while (++d < 3);
})
VALUE_CASE(swapping_counters, {
    int a = n, b = 1;
    BY(3) for (int i = 0; i < n; i++) { int t = a; a = b; b = t; out[i] = a; }
    FULL for (int i = 0; i < 5; i++) { int t = a; a = b; b = t + i; }
    out[500] = a;
    out[501] = b;
})
VALUE_CASE(jump_into_a_loop, {
    int i = 0;
    if (n % 2) goto middle;
    while (i < n) {
        out[i] = in[i];
middle:
        out[i + 200] = i + 1;
        i++;
    }
})
VALUE_CASE(table, {
    int weights[5] = {3, -1, 4, -1, 5};
    for (int i = 0; i < n; i++) out[i] = weights[in[i] % 5];
})
VALUE_CASE(shifts_in_one_loop, {
    int a[100] = {0}, b[100] = {0}, c[100] = {0};
    for (int t = 0; t < 3 * n; t++) {
        int last = a[0];
        FULL for (int i = 0; i < 100; i++) {
            a[i] = i == 99 ? in[t] : a[i + 1];
            if (t % 3) b[99 - i] = i < 99 ? b[98 - i] : last;
            if (i < 5) c[i] = c[i + 1];
        }
        c[5] = a[70];
        out[t] = a[0] + 2 * b[99] + 3 * b[7] + 5 * c[0];
    }
})
VALUE_CASE(rotation, {
    int ring[90];
    for (int i = 0; i < 90; i++) ring[i] = in[i];
    for (int t = 0; t < n; t++) {
        int first = ring[0], i;
        FULL for (i = 0; i < 89; i++) ring[i] = ring[i + 1];
        ring[i] = first;
        out[t] = ring[t % 90];
    }
})
VALUE_CASE(wrong_direction_broadcasts, {
    int a[200] = {0};
    for (int t = 0; t < n; t++) {
        a[0] = in[t];
        FULL for (int i = 1; i < 200; i++) a[i] = a[i - 1];
        out[t] = a[199];
    }
})
VALUE_CASE(struct_elements, {
    struct { int key; short tag; bool flag; } slow[80] = {{0, 0, false}}, fast[4] = {{0, 0, false}};
    bool valid[100] = {false};
    for (int t = 0; t < 2 * n; t++) {
        FULL for (int i = 0; i < 80; i++) slow[i] = i < 79 ? slow[i + 1] : fast[0];
        FULL for (int i = 0; i < 3; i++) fast[i] = fast[i + 1];
        FULL for (int i = 99; i > 0; i--) valid[i] = valid[i - 1];
        fast[3].key = in[t];
        fast[3].tag = (short)t;
        fast[3].flag = valid[0] = in[t] % 2;
        out[t] = slow[0].key + slow[40].tag + 1000 * slow[2].flag + 2000 * valid[99];
    }
})
VALUE_CASE(local_arrays, {
    LOCAL int slow[150];
    LOCAL int fast[6];
    FULL for (int i = 0; i < 150; i++) slow[i] = -1;
    FULL for (int i = 0; i < 6; i++) fast[i] = i;
    for (int t = 0; t < 2 * n; t++) {
        FULL for (int i = 0; i < 148; i++) slow[i] = slow[i + 2];
        FULL for (int i = 0; i < 5; i++) fast[i] = fast[i + 1];
        slow[148] = in[t];
        fast[5] = slow[149] = t;
        out[t] = slow[0] + slow[1] + fast[0];
    }
})
VALUE_CASE(fills, {
    int a[3000];
    FULL for (int i = 0; i < 3000; i++) a[i] = i < 100 ? 0 : i < 1500 ? n : i < 2999 ? 7 : 8;
    for (int i = 0; i < 3000; i++) out[i] = a[i] + in[0];
})
// clang-format on

static int *make_random_input(Arena *arena, GRand *random)
{
    int *values = ARENA_ARRAY(arena, int, RUNNER_ELEMENT_COUNT);
    for (int i = 0; i < RUNNER_ELEMENT_COUNT; i++)
        values[i] = g_rand_int_range(random, 1, 1000);
    return values;
}

static void test_values(const void *data)
{
    const ValueCase *test = data;
    g_autoptr(Arena) arena = arena_new();
    const Runner *runner =
        runner_new(arena, arena_printf(arena, "%sKERNEL(k) %s", prelude, test->body));
    g_assert_null(lowered_find_message(&runner->lowered, DIAG_WARNING, "stays rolled"));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const int *in = make_random_input(arena, random);
    static const int counts[] = {0, 6, 101};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        int *expected = ARENA_ARRAY(arena, int, RUNNER_ELEMENT_COUNT);
        test->function(in, expected, counts[i]);
        runner_expect_output(runner, 0, in, counts[i], expected);
    }
}

static void test_lane_stores(void)
{
    static const int in[RUNNER_ELEMENT_COUNT] = {5, 7},
                     expected[RUNNER_ELEMENT_COUNT] = {0, 5, 0, 0, 0, 0, 0, 7};
    g_autoptr(Arena) arena = arena_new();
    const char *source = arena_printf(
        arena,
        "%sKERNEL(k) { global int4 *v = (global int4 *)out; v[0].y = in[0]; v[n].w = in[1]; }",
        prelude);
    runner_expect_output(runner_new(arena, source), 0, in, 1, expected);
}

/* A random shift of part of a two-dimensional array, along its rows or its columns. */
typedef struct {
    int size[2];
    int axis, distance;
    int first, end; /* The written elements, along the axis. */
    bool descends;  /* Against the data flow, one element is broadcast. */
    bool is_local, is_conditional;
    enum {
        FEED_APART,
        FEED_BEFORE,
        FEED_AFTER
    } feed; /* Where each line takes its new element. */
    int feed_to, feed_from, feed_line_step;
} Shape;

enum {
    SHAPE_STEPS = 12
};

static Shape make_random_shape(GRand *random)
{
    Shape shape = {.axis = g_rand_boolean(random)};
    int length = g_rand_int_range(random, 0, 5) ? g_rand_int_range(random, 130, 260) : 12;
    shape.size[shape.axis] = length;
    shape.size[!shape.axis] = g_rand_int_range(random, 1, 6);
    shape.distance = g_rand_int_range(random, 1, 4) * (g_rand_boolean(random) ? 1 : -1);
    shape.first = MAX(-shape.distance, 0) + g_rand_int_range(random, 0, 2);
    shape.end = length - MAX(shape.distance, 0) - g_rand_int_range(random, 0, 2);
    shape.descends = (shape.distance < 0) != (g_rand_int_range(random, 0, 8) == 0);
    shape.is_local = g_rand_boolean(random);
    shape.is_conditional = g_rand_boolean(random);
    shape.feed = (unsigned)g_rand_int_range(random, FEED_APART, FEED_AFTER + 1);
    const int indices[] = {0, length - 1, 0, length - 1, length / 2};
    shape.feed_to = indices[g_rand_int_range(random, 0, 5)];
    shape.feed_from = indices[g_rand_int_range(random, 0, 5)];
    shape.feed_line_step = g_rand_int_range(random, 0, shape.size[!shape.axis]);
    return shape;
}

static void append_shape_kernel(GString *source, const Shape *s, uint32_t index)
{
    int lines = s->size[!s->axis], cells = s->size[0] * s->size[1];
    g_autofree char *feed = g_strdup_printf("AT(l, %d) = AT((l + %d) %% %d, %d) + in[t];",
                                            s->feed_to, s->feed_line_step, lines, s->feed_from);
    g_autofree char *range = s->descends
                                 ? g_strdup_printf("i = %d; i >= %d; i--", s->end - 1, s->first)
                                 : g_strdup_printf("i = %d; i < %d; i++", s->first, s->end);
    g_string_append_printf(
        source,
        "#undef AT\n#define AT(l, i) %s\nKERNEL(k%u) {\n"
        "    %s int a[%d][%d];\n"
        "    for (int c = 0; c < %d; c++) a[c / %d][c %% %d] = in[c];\n"
        "    for (int t = 0; t < n; t++) {\n"
        "        if (%s) FULL for (int l = 0; l < %d; l++) {\n"
        "            %s\n"
        "            FULL for (int %s) AT(l, i) = AT(l, i + %d);\n"
        "            %s\n"
        "        }\n"
        "        FULL for (int l = 0; l < %d; l++) { %s }\n"
        "    }\n"
        "    for (int c = 0; c < %d; c++) out[c] = a[c / %d][c %% %d];\n"
        "}\n",
        s->axis ? "a[l][i]" : "a[i][l]", index, s->is_local ? "local" : "", s->size[0], s->size[1],
        cells, s->size[1], s->size[1], s->is_conditional ? "in[t] % 3" : "1", lines,
        s->feed == FEED_BEFORE ? feed : "", range, s->distance, s->feed == FEED_AFTER ? feed : "",
        lines, s->feed == FEED_APART ? feed : "", cells, s->size[1], s->size[1]);
}

static int *get_element(const Shape *s, int *a, int line, int i)
{
    return &a[s->axis ? line * s->size[1] + i : i * s->size[1] + line];
}

static void feed_line(const Shape *s, int *a, int line, int value)
{
    int from_line = (line + s->feed_line_step) % s->size[!s->axis];
    *get_element(s, a, line, s->feed_to) = *get_element(s, a, from_line, s->feed_from) + value;
}

static void simulate_step(const Shape *s, int *a, int value)
{
    int lines = s->size[!s->axis];
    for (int l = 0; l < lines && (!s->is_conditional || value % 3); l++) {
        if (s->feed == FEED_BEFORE)
            feed_line(s, a, l, value);
        for (int k = 0; k < s->end - s->first; k++) {
            int i = s->descends ? s->end - 1 - k : s->first + k;
            *get_element(s, a, l, i) = *get_element(s, a, l, i + s->distance);
        }
        if (s->feed == FEED_AFTER)
            feed_line(s, a, l, value);
    }
    for (int l = 0; l < lines && s->feed == FEED_APART; l++)
        feed_line(s, a, l, value);
}

static void test_random_shifts(void)
{
    uint32_t collapsed_count = 0, shape_count = g_test_thorough() ? 300 : 24;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) source = g_string_new(prelude);
    Shape *shapes = ARENA_ARRAY(arena, Shape, shape_count);
    const int **inputs = ARENA_ARRAY(arena, const int *, shape_count);
    for (uint32_t i = 0; i < shape_count; i++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(i);
        shapes[i] = make_random_shape(random);
        inputs[i] = make_random_input(arena, random);
        append_shape_kernel(source, &shapes[i], i);
    }
    const Runner *runner = runner_new(arena, source->str);
    for (uint32_t i = 0; i < shape_count; i++) {
        int *expected = ARENA_ARRAY(arena, int, RUNNER_ELEMENT_COUNT);
        for (int c = 0; c < shapes[i].size[0] * shapes[i].size[1]; c++)
            expected[c] = inputs[i][c];
        for (int t = 0; t < SHAPE_STEPS; t++)
            simulate_step(&shapes[i], expected, inputs[i][t]);
        runner_expect_output(runner, i, inputs[i], SHAPE_STEPS, expected);
        collapsed_count += lowered_count_ops(&runner->lowered.program->kernels[i], HW_SHIFT) > 0;
    }
    g_assert_cmpuint(collapsed_count, >, shape_count / 3);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    static const ValueCase *const cases[] = {
        &partial_with_unknown_count,
        &partial_with_known_counts,
        &partial_with_pointer_steps,
        &early_exits,
        &two_conditions,
        &exit_from_a_nest,
        &triangle,
        &irregular_counters,
        &swapping_counters,
        &jump_into_a_loop,
        &table,
        &shifts_in_one_loop,
        &rotation,
        &wrong_direction_broadcasts,
        &struct_elements,
        &local_arrays,
        &fills,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/lower/values/", cases[i]->name, NULL);
        g_test_add_data_func(path, cases[i], test_values);
    }
    g_test_add_func("/lower/values/lane-stores", test_lane_stores);
    g_test_add_func("/lower/values/random-shifts", test_random_shifts);
    return g_test_run();
}
