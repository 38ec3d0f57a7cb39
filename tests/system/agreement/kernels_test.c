/* Standard kernels leave the same buffers under stallcast as under PoCL. Their arithmetic is exact
 * or correctly rounded, so no bit may differ. */
#include <inttypes.h>
#include <string.h>

#include "numbers.h"
#include "trial.h"

/* Buffers, outputs too, start with moderate random values, as do values unless one is given. */
typedef struct {
    TrialArgKind kind;
    const char *type;
    size_t count;
    uint64_t given;
} Arg;

#define BUFFER(type, count) {TRIAL_BUFFER, #type, (size_t)(count), 0}
#define LOCAL(type, count) {TRIAL_LOCAL, #type, (size_t)(count), 0}
#define INTS(count) {TRIAL_VALUE, "int", count, 0}
#define INT(value) {TRIAL_VALUE, "int", 1, value}

typedef struct {
    const char *name;           /* Of a file of kernels/. */
    size_t global[3], local[3]; /* Zeros for a task. */
    Arg args[TRIAL_MAX_ARGS];
} Case;

static const Case cases[] = {
    {"vector_add",
     {1024},
     {64},
     {BUFFER(float, 1000), BUFFER(float, 1000), BUFFER(float, 1024), INT(1000)}},
    {"matrix_product",
     {32, 32},
     {8, 8},
     {BUFFER(float, 1024), BUFFER(float, 1024), BUFFER(float, 1024), INT(32)}},
    {"reduction", {1024}, {128}, {BUFFER(int, 1024), BUFFER(int, 8), LOCAL(int, 128)}},
    {"histogram", {2048}, {32}, {BUFFER(uchar, 2048), BUFFER(uint, 17)}},
    {"atomics",
     {64},
     {16},
     {BUFFER(int, 64), BUFFER(ulong, 64), BUFFER(float, 64), BUFFER(long, 35 * 64)}},
    {"prefix_scan", {256}, {64}, {BUFFER(uint, 256)}},
    {"stencil", {0}, {0}, {BUFFER(float, 1200), BUFFER(float, 1200), INT(1200)}},
    {"mandelbrot", {48, 32}, {8, 4}, {BUFFER(ushort, 48 * 32), INT(100)}},
    {"n_body", {45}, {15}, {BUFFER(double, 4 * 45), BUFFER(double, 3 * 45), INT(45)}},
    {"structs", {96}, {32}, {INTS(6), INTS(4), BUFFER(int, 2 * 96), BUFFER(int, 2 * 96)}},
    {"constant_tables", {256}, {16}, {BUFFER(int, 16), BUFFER(uchar, 256), BUFFER(int, 256)}},
    {"private_arrays", {64}, {8}, {BUFFER(int, 9 * 64), BUFFER(int, 9 * 64)}},
    {"switch", {0}, {0}, {BUFFER(uchar, 500), BUFFER(int, 501), INT(500)}},
    {"async_copies",
     {12, 2},
     {4, 2},
     {BUFFER(float, 4 * 63), BUFFER(float, 4 * 189), LOCAL(float, 4 * 21)}},
    {"vector_data",
     {32},
     {8},
     {BUFFER(float, 8 * 32 + 1), BUFFER(float, 6 * 32), BUFFER(half, 4 * 32)}},
    {"simd_and_units", {24, 4, 4}, {8, 2, 2}, {BUFFER(short, 384), BUFFER(int, 384)}},
};

/* Deterministic. `owner` keeps the data. */
static size_t make_args(const Case *c, TrialArg *args, GPtrArray *owner)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t count = 0;
    for (const Arg *arg = c->args; count < TRIAL_MAX_ARGS && arg->type; arg++, count++) {
        const NumberType *type = number_type(arg->type);
        args[count] = (TrialArg){arg->kind, NULL, arg->count * type->bytes};
        if (arg->kind == TRIAL_LOCAL)
            continue;
        args[count].data = g_malloc(args[count].bytes);
        g_ptr_array_add(owner, args[count].data);
        for (size_t i = 0; i < arg->count; i++)
            number_store(type, args[count].data, i,
                         arg->given ? arg->given : number_draw_moderate(type, random));
    }
    return count;
}

static void compare_results(const Arg *arg, size_t index, const void *actual, const void *expected)
{
    const NumberType *type = number_type(arg->type);
    for (size_t i = 0; i < arg->count; i++) {
        uint64_t actual_value = number_load(type, actual, i),
                 expected_value = number_load(type, expected, i);
        if (actual_value != expected_value) {
            g_test_fail_printf("element %zu of argument %zu is %" PRIx64 ", and PoCL's %" PRIx64, i,
                               index, actual_value, expected_value);
            return;
        }
    }
}

static char *read_source(const Case *c)
{
    g_autofree char *path =
        g_strdup_printf(PROJECT_ROOT "/tests/system/agreement/kernels/%s.cl", c->name);
    char *source = NULL;
    g_assert_true(g_file_get_contents(path, &source, NULL, NULL));
    return source;
}

static void run_case(const void *data)
{
    const Case *c = data;
    g_autofree char *source = read_source(c);
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(g_free);
    TrialArg before[TRIAL_MAX_ARGS], expected[TRIAL_MAX_ARGS], actual[TRIAL_MAX_ARGS];
    Trial trial = {.source = source, .args = expected, .arg_count = make_args(c, expected, owner)};
    make_args(c, before, owner);
    make_args(c, actual, owner);
    for (size_t i = 0; i < 3 && c->global[i]; i++, trial.dimensions++) {
        trial.global[i] = c->global[i];
        trial.local[i] = c->local[i];
    }
    if (!trial_run_reference(&trial))
        return;
    trial.args = actual;
    trial_run_product(&trial);

    bool wrote = false;
    for (size_t i = 0; i < trial.arg_count; i++) {
        if (expected[i].kind != TRIAL_BUFFER)
            continue;
        wrote |= memcmp(before[i].data, expected[i].data, expected[i].bytes) != 0;
        compare_results(&c->args[i], i, actual[i].data, expected[i].data);
    }
    g_assert_true(wrote);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/kernels/", cases[i].name, NULL);
        g_autofree char *source = read_source(&cases[i]);
        trial_register_source(source);
        g_test_add_data_func(path, &cases[i], run_case);
    }
    return g_test_run();
}
