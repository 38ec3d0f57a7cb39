#include "runtime/data/compare.h"

#include "runtime/data/scalars.h"

typedef struct {
    BufferComparison comparison;
    double min_magnitude;
    long double signal_energy, error_energy;
} Accumulator;

static void compare_scalars(Accumulator *accumulator, long double actual, long double expected)
{
    BufferComparison *comparison = &accumulator->comparison;
    uint64_t index = comparison->scalar_count++;
    if (isfinite(expected))
        accumulator->signal_energy += expected * expected;
    if (actual == expected || (isnan(actual) && isnan(expected)))
        return;
    bool is_finite = isfinite(actual) && isfinite(expected);
    long double error = is_finite ? fabsl(actual - expected) : INFINITY;
    long double magnitude = fmaxl(fabsl(expected), accumulator->min_magnitude);
    double relative_error = is_finite && magnitude > 0 ? (double)(error / magnitude) : INFINITY;
    accumulator->error_energy += error * error;
    comparison->max_error = fmax(comparison->max_error, (double)error);
    comparison->max_relative_error = fmax(comparison->max_relative_error, relative_error);
    if (relative_error > comparison->tolerance && comparison->mismatch_count++ == 0) {
        comparison->first_mismatch_index = index;
        comparison->first_actual = actual;
        comparison->first_expected = expected;
    }
}

BufferComparison compare_buffers(const ValueType *type, const void *actual, const void *expected,
                                 uint64_t bytes, double tolerance, double min_magnitude)
{
    ScalarLayout layout = scalar_get_field_layout(type);
    /* A tolerance on one byte of a field would be meaningless. */
    Accumulator accumulator = {
        .comparison.tolerance = type->scalar == SCALAR_OTHER && !type->field_scalar ? 0 : tolerance,
        .min_magnitude = min_magnitude};
    for (uint64_t start = 0; start + type->bytes <= bytes; start += type->bytes)
        for (size_t lane = 0; lane < layout.count; lane++) {
            uint64_t offset = start + lane * layout.bytes;
            compare_scalars(&accumulator, scalar_load((const uint8_t *)actual + offset, &layout),
                            scalar_load((const uint8_t *)expected + offset, &layout));
        }
    accumulator.comparison.snr_db =
        accumulator.error_energy == 0
            ? INFINITY
            : (double)(10 * log10l(accumulator.signal_energy / accumulator.error_energy));
    return accumulator.comparison;
}

const BufferComparison *compare_expectations(Arena *arena, const BoundWorkload *bound,
                                             double tolerance)
{
    BufferComparison *comparisons = ARENA_ARRAY(arena, BufferComparison, bound->expectation_count);
    for (size_t i = 0; i < bound->expectation_count; i++) {
        const Expectation *expectation = &bound->expectations[i];
        const HostBuffer *actual = expectation->buffer;
        comparisons[i] = compare_buffers(&actual->type, actual->buffer.data, expectation->expected,
                                         actual->buffer.bytes, tolerance, 0);
        comparisons[i].kernel = expectation->kernel;
        comparisons[i].argument = expectation->argument;
        comparisons[i].path = expectation->path;
    }
    return comparisons;
}
