#include "evaluation/outputs.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

#include "runtime/data/compare.h"
#include "runtime/data/scalars.h"

typedef struct {
    const char *name;
    ValueType type;
    const void *data;
    size_t bytes;
    bool is_written;
    OutputOrigin origin;
    bool is_unordered; /* The order of its elements depends on the schedule. */
} Output;

typedef struct {
    Arena *arena;
    const Workload *workload;
    bool reorders_sums;
} ComparisonRules;

constexpr double REORDERED_SUM_TOLERANCE = 0.01;
static const ValueType BYTE_TYPE = {.name = "byte", .lanes = 1, .bytes = 1};

/* A store through a pointer that is chosen at run time names no argument. */
static bool has_site(const DesignKernel *kernel, SiteKind kind, const KernelArg *arg)
{
    FOR_EACH (site, kernel->sites, kernel->site_count) {
        if ((*site)->kind != kind)
            continue;
        bool names_another = false;
        for (size_t a = 0; arg && a < kernel->signature->arg_count; a++)
            names_another |= &kernel->signature->args[a] != arg &&
                             g_str_equal(kernel->signature->args[a].name, (*site)->target);
        if (!names_another)
            return true;
    }
    return false;
}

/* A kernel can cast the `const` of an argument away. */
static bool may_be_written(const DesignKernel *kernel, const KernelArg *arg)
{
    FOR_EACH (site, kernel->sites, kernel->site_count)
        if ((*site)->kind == SITE_GLOBAL_STORE && g_str_equal((*site)->target, arg->name))
            return true;
    return !arg->is_const;
}

static Output *find_output(const GPtrArray *outputs, const char *name, const void *data)
{
    FOR_EACH_IN_LIST (Output, output, outputs)
        if (name ? g_str_equal(output->name, name) : output->data == data)
            return output;
    return NULL;
}

/* A duplicate name, such as that of another launch's argument, gets a number. */
static Output *add_output(Arena *arena, GPtrArray *outputs, Output output)
{
    const char *name = output.name = arena_adopt(arena, g_utf8_make_valid(output.name, -1), g_free);
    for (int number = 2; find_output(outputs, output.name, NULL); number++)
        output.name = arena_printf(arena, "%s#%d", name, number);
    g_ptr_array_add(outputs, arena_copy(arena, &output, 1, sizeof output));
    return outputs->pdata[outputs->len - 1];
}

static bool has_expectation(const BoundWorkload *bound, const Buffer *buffer)
{
    for (size_t i = 0; i < bound->expectation_count; i++)
        if (bound->expectations[i].buffer->buffer.data == buffer->data)
            return true;
    return false;
}

/* Buffers without a store are listed too, since a wrong design may lack the store. */
static void add_buffers(Arena *arena, RunOutputs run, const Launch *launch, GPtrArray *outputs)
{
    const DesignKernel *kernel = launch->kernel;
    for (size_t a = 0; a < kernel->signature->arg_count; a++) {
        const KernelArg *arg = &kernel->signature->args[a];
        const Buffer *buffer = launch->args[a].buffer;
        if (arg->kind != ARG_GLOBAL || !buffer || !may_be_written(kernel, arg) ||
            (!run.includes_expected &&
             has_expectation(simulation_get_workload(run.simulation), buffer)))
            continue;
        Output *output = find_output(outputs, NULL, buffer->data);
        if (!output)
            output = add_output(
                arena, outputs,
                (Output){.name = arg->name, .data = buffer->data, .bytes = buffer->bytes});
        bool has_atomic = has_site(kernel, SITE_GLOBAL_ATOMIC, arg);
        bool is_written = has_atomic || has_site(kernel, SITE_GLOBAL_STORE, arg);
        if (is_written || !output->is_written)
            output->type = buffer->bytes % arg->type.bytes == 0 ? arg->type : BYTE_TYPE;
        output->is_written |= is_written;
        /* As in b[atomic_inc(count)] = x. */
        output->is_unordered |=
            is_written && !has_atomic && has_site(kernel, SITE_GLOBAL_ATOMIC, NULL);
    }
}

static void add_io_output(Arena *arena, const Simulation *simulation, const char *io_name,
                          GPtrArray *outputs)
{
    const DesignChannel *channel =
        design_find_io_channel(simulation_get_built(simulation)->design, io_name, false);
    Output output = {.name = io_name, .is_written = true, .origin = FROM_IO_CHANNEL};
    output.data = simulation_get_io_output(simulation, io_name, &output.bytes);
    bool is_typed = channel && channel->type.bytes && output.bytes % channel->type.bytes == 0;
    output.type = is_typed ? channel->type : BYTE_TYPE;
    if (output.bytes > 0)
        add_output(arena, outputs, output);
}

static int compare_lines(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

/* Only a single task prints its lines in a defined order. */
static const char *normalize_printed(Arena *arena, const Result *result)
{
    size_t printer_count = 0;
    for (size_t k = 0; k < result->kernel_count; k++) {
        const DesignKernel *kernel = result->kernels[k].kernel;
        if (has_site(kernel, SITE_PRINTF, NULL))
            printer_count += kernel->kind == KERNEL_NDRANGE ? 2 : 1;
    }
    if (printer_count < 2)
        return result->printed;
    /* Without any line break, each blank-separated field counts as a line. */
    const char *first_break = strchr(result->printed, '\n');
    g_auto(GStrv) lines =
        g_strsplit_set(result->printed, first_break && first_break[1] ? "\n" : " \t\n", 0);
    qsort(lines, g_strv_length(lines), sizeof *lines, compare_lines);
    return g_strchug(arena_adopt(arena, g_strjoinv("\n", lines), g_free));
}

static GPtrArray *list_outputs(Arena *arena, RunOutputs run)
{
    GPtrArray *outputs = arena_new_list(arena);
    const BoundWorkload *bound = simulation_get_workload(run.simulation);
    for (size_t i = 0; i < bound->launch_count; i++)
        add_buffers(arena, run, &bound->launches[i], outputs);
    for (size_t i = 0; i < bound->io_end_count; i++)
        if (bound->io_ends[i].keep_output)
            add_io_output(arena, run.simulation, bound->io_ends[i].io_name, outputs);
    const char *text = normalize_printed(arena, run.result);
    if (*text)
        add_output(arena, outputs,
                   (Output){"printf", BYTE_TYPE, text, strlen(text), .is_written = true,
                            .origin = FROM_PRINTF});
    return outputs;
}

/* The default allows for another order of floating-point operations. For float it is about 100
 * units in the last place: above the typical rounding error of a sum of 10^5 terms, and below the
 * effect of a term that is missing from a sum of 10^4. */
static double get_tolerance(const Workload *workload, const ValueType *type)
{
    if (workload->has_tolerance || type->scalar != SCALAR_FLOAT)
        return workload->tolerance;
    return type->scalar_bytes == sizeof(double)  ? 1e-12
           : type->scalar_bytes == sizeof(float) ? 1e-5
                                                 : 4e-3;
}

static bool is_integer(const Output *output)
{
    return output->type.scalar == SCALAR_SIGNED || output->type.scalar == SCALAR_UNSIGNED;
}

OutputDigests outputs_compute_digests(Arena *arena, RunOutputs run)
{
    const GPtrArray *outputs = list_outputs(arena, run);
    OutputDigest *digests = ARENA_ARRAY(arena, OutputDigest, outputs->len);
    for (size_t i = 0; i < outputs->len; i++) {
        const Output *output = outputs->pdata[i];
        bool is_exact = output->origin != FROM_PRINTF && !output->is_unordered &&
                        output->type.lanes != 3 && output->type.scalar != SCALAR_FLOAT &&
                        run.workload->tolerance == 0;
        digests[i] = (OutputDigest){output->name,
                                    XXH3_64bits(output->data, output->bytes),
                                    output->origin,
                                    output->bytes,
                                    output->is_written,
                                    is_integer(output),
                                    is_exact};
    }
    return (OutputDigests){digests, outputs->len};
}

const OutputDigest *outputs_find_digest(OutputDigests digests, const char *name)
{
    for (size_t i = 0; i < digests.count; i++)
        if (g_strcmp0(digests.items[i].name, name) == 0)
            return &digests.items[i];
    return NULL;
}

static const char *describe_mismatch(Arena *arena, const char *name, const ValueType *type,
                                     const BufferComparison *comparison)
{
    bool is_float = type->scalar == SCALAR_FLOAT;
    int digits = !is_float ? 20 : type->scalar_bytes == sizeof(double) ? 17 : 9;
    const char *text = arena_printf(
        arena,
        "%s of the %s %s of `%s` differ%s; at index %" PRIu64 " it has %.*Lg, expected %.*Lg",
        arena_format_count(arena, comparison->mismatch_count),
        arena_format_count(arena, comparison->scalar_count),
        type->scalar == SCALAR_OTHER ? "bytes" : "values", name,
        comparison->mismatch_count == 1 ? "s" : "", comparison->first_mismatch_index, digits,
        comparison->first_actual, digits, comparison->first_expected);
    if (!is_float && comparison->tolerance == 0)
        return text;
    return arena_printf(arena, "%s (largest relative error %.3g, --tolerance %g)", text,
                        comparison->max_relative_error, comparison->tolerance);
}

const char *outputs_check_expectations(Arena *arena, RunOutputs run)
{
    const BoundWorkload *bound = simulation_get_workload(run.simulation);
    const BufferComparison *comparisons =
        compare_expectations(arena, bound, run.workload->tolerance);
    for (size_t i = 0; i < bound->expectation_count; i++)
        if (comparisons[i].mismatch_count > 0)
            return arena_printf(arena, "compared with %s, %s", comparisons[i].path,
                                describe_mismatch(arena, comparisons[i].argument,
                                                  &bound->expectations[i].buffer->type,
                                                  &comparisons[i]));
    return NULL;
}

/* The lower quartile of the nonzero finite magnitudes, rounded down to a power of two. The rounding
 * error of a sum that cancels to nearly 0 is relative to this, not to the sum. */
static double get_typical_magnitude(const Output *output)
{
    constexpr int MIN_EXPONENT = DBL_MIN_EXP - DBL_MANT_DIG;
    constexpr int EXPONENT_COUNT = DBL_MAX_EXP - MIN_EXPONENT + 1;
    uint64_t counts[EXPONENT_COUNT] = {}, total = 0;
    ScalarLayout layout = scalar_get_layout(&output->type);
    for (size_t i = 0; i < output->bytes / layout.bytes; i++) {
        double value =
            (double)scalar_load((const uint8_t *)output->data + i * layout.bytes, &layout);
        int exponent;
        if (value == 0 || !isfinite(value) || i % layout.stored >= layout.count)
            continue;
        frexp(value, &exponent);
        counts[exponent - MIN_EXPONENT]++;
        total++;
    }
    for (uint64_t i = 0, sum = 0; total > 0; i++) {
        sum += counts[i];
        if (4 * sum >= total)
            return ldexp(1, (int)i + MIN_EXPONENT - 1);
    }
    return 0;
}

static int compare_elements(const void *first, const void *second, void *element_bytes)
{
    return memcmp(first, second, *(const uint64_t *)element_bytes);
}

static bool is_permutation(Arena *arena, const Output *actual, const Output *expected)
{
    uint64_t element_bytes = expected->type.bytes, count = expected->bytes / element_bytes;
    void *sorted[] = {arena_copy(arena, actual->data, count, element_bytes),
                      arena_copy(arena, expected->data, count, element_bytes)};
    for (size_t i = 0; i < G_N_ELEMENTS(sorted); i++)
        g_qsort_with_data(sorted[i], (gint)MIN(count, G_MAXINT), element_bytes, compare_elements,
                          &element_bytes);
    return memcmp(sorted[0], sorted[1], expected->bytes) == 0;
}

static OutputDifference compare_data(const ComparisonRules *rules, const Output *actual,
                                     const Output *expected)
{
    Arena *arena = rules->arena;
    const ValueType *type = &expected->type;
    if (actual->bytes != expected->bytes)
        return (OutputDifference){true,
                                  arena_printf(arena, "`%s` has %zu bytes, expected %zu",
                                               expected->name, actual->bytes, expected->bytes)};
    bool is_sum = rules->reorders_sums;
    if (is_sum && !is_integer(expected))
        return (OutputDifference){};
    double tolerance = is_sum ? REORDERED_SUM_TOLERANCE : get_tolerance(rules->workload, type);
    double min_magnitude = is_sum                         ? 1 / tolerance
                           : type->scalar == SCALAR_FLOAT ? get_typical_magnitude(expected)
                                                          : 0;
    BufferComparison comparison = compare_buffers(type, actual->data, expected->data,
                                                  expected->bytes, tolerance, min_magnitude);
    if (comparison.max_error == 0)
        return (OutputDifference){};
    if (comparison.mismatch_count == 0)
        return (OutputDifference){
            false,
            arena_printf(arena, "`%s` has a relative error of at most %.3g, within %g",
                         expected->name, comparison.max_relative_error, comparison.tolerance)};
    if (expected->is_unordered && is_permutation(arena, actual, expected))
        return (OutputDifference){
            false, arena_printf(arena,
                                "`%s` has the same elements in another order, which depends "
                                "on the order of atomic operations",
                                expected->name)};
    return (OutputDifference){true, describe_mismatch(arena, expected->name, type, &comparison)};
}

/* The length of the number at `text` if it has a decimal point or an exponent, else 0. */
static size_t scan_real_number(const char *text, double *value)
{
    char *end = (char *)text;
    if (g_ascii_isdigit(text[*text == '-']))
        *value = g_ascii_strtod(text, &end);
    size_t length = (size_t)(end - text);
    return length > strspn(text, "-" G_CSET_DIGITS) && !memchr(text, 'x', length) ? length : 0;
}

/* Real numbers may differ within the tolerance; all other text must be equal. */
static bool match_line(const char *actual, const char *expected, double tolerance)
{
    while (*actual && *expected) {
        double a = 0, b = 0;
        size_t actual_length = scan_real_number(actual, &a);
        size_t expected_length = scan_real_number(expected, &b);
        bool are_real = actual_length > 0 && expected_length > 0;
        if (are_real ? !(a == b || fabs(a - b) <= tolerance * fabs(b)) : *actual != *expected)
            return false;
        actual += are_real ? actual_length : 1;
        expected += are_real ? expected_length : 1;
    }
    return *actual == *expected;
}

static OutputDifference compare_text(const ComparisonRules *rules, const char *actual,
                                     const char *expected)
{
    static const ValueType float_type = {.scalar = SCALAR_FLOAT, .scalar_bytes = sizeof(float)};
    double tolerance = get_tolerance(rules->workload, &float_type);
    if (rules->reorders_sums || g_str_equal(actual, expected))
        return (OutputDifference){};
    g_auto(GStrv) actual_lines = g_strsplit(actual, "\n", 0);
    g_auto(GStrv) expected_lines = g_strsplit(expected, "\n", 0);
    size_t i = 0;
    while (actual_lines[i] && expected_lines[i] &&
           match_line(actual_lines[i], expected_lines[i], tolerance))
        i++;
    if (!actual_lines[i] && !expected_lines[i])
        return (OutputDifference){
            false, arena_printf(rules->arena, "the numbers that `printf` wrote differ within %g",
                                tolerance)};
    return (OutputDifference){true, arena_printf(rules->arena,
                                                 "`printf` wrote \"%.80s\", expected \"%.80s\"",
                                                 actual_lines[i] ? actual_lines[i] : "",
                                                 expected_lines[i] ? expected_lines[i] : "")};
}

/* An output that one design lacks is empty in it. */
static OutputDifference compare_output(const ComparisonRules *rules, const Output *actual,
                                       const Output *expected)
{
    Output empty = actual ? *actual : *expected;
    empty.data = "";
    empty.bytes = 0;
    actual = actual ? actual : &empty;
    expected = expected ? expected : &empty;
    return actual->origin == FROM_PRINTF && expected->origin == FROM_PRINTF
               ? compare_text(rules, actual->data, expected->data)
               : compare_data(rules, actual, expected);
}

OutputDifference outputs_compare(Arena *arena, RunOutputs actual_run, RunOutputs expected_run,
                                 bool reorders_sums)
{
    const ComparisonRules *rules = &(ComparisonRules){arena, actual_run.workload, reorders_sums};
    const GPtrArray *actual = list_outputs(arena, actual_run);
    const GPtrArray *expected = list_outputs(arena, expected_run);
    OutputDifference worst = {};
    for (guint i = 0; i < expected->len + actual->len && !worst.is_mismatch; i++) {
        bool is_expected = i < expected->len;
        const Output *output = is_expected ? expected->pdata[i] : actual->pdata[i - expected->len];
        const Output *other = find_output(is_expected ? actual : expected, output->name, NULL);
        OutputDifference difference = is_expected ? compare_output(rules, other, output)
                                      : other     ? (OutputDifference){}
                                                  : compare_output(rules, output, NULL);
        worst = difference.is_mismatch || !worst.text ? difference : worst;
    }
    return worst;
}
