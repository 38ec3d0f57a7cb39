#include "tools/validate/errors.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double value;
    size_t index;
} Ranked;

static int compare_by_value(const void *first, const void *second)
{
    const Ranked *a = first, *b = second;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static double compute_percentile(const Ranked *sorted, size_t count, double share)
{
    double at = share * (double)(count - 1);
    size_t below = (size_t)at, above = MIN(below + 1, count - 1);
    return sorted[below].value + (at - (double)below) * (sorted[above].value - sorted[below].value);
}

/* The end of the run of equal values that starts at `first`. */
static size_t find_tie_end(const Ranked *sorted, size_t count, size_t first)
{
    size_t end = first + 1;
    while (end < count && sorted[end].value == sorted[first].value)
        end++;
    return end;
}

/* Returns each pair's rank minus the mean rank. */
static double *compute_centred_ranks(Arena *arena, const Ranked *sorted, size_t count,
                                     size_t pair_count)
{
    double *ranks = ARENA_ARRAY(arena, double, pair_count);
    for (size_t first = 0, end; first < count; first = end) {
        end = find_tie_end(sorted, count, first);
        for (size_t i = first; i < end; i++)
            ranks[sorted[i].index] = ((double)(first + end) - (double)count) / 2;
    }
    return ranks;
}

static double correlate_ranks(const Ranked *predicted, const Ranked *measured, size_t count,
                              size_t pair_count)
{
    g_autoptr(Arena) scratch = arena_new();
    double *x = compute_centred_ranks(scratch, predicted, count, pair_count);
    double *y = compute_centred_ranks(scratch, measured, count, pair_count);
    double xy = 0, xx = 0, yy = 0;
    for (size_t i = 0; i < pair_count; i++) {
        xy += x[i] * y[i];
        xx += x[i] * x[i];
        yy += y[i] * y[i];
    }
    return xx > 0 && yy > 0 ? xy / sqrt(xx * yy) : NAN;
}

/* The sum of |c / m - 1| = |c - m| / m is minimal at the median of the m, weighted by 1 / m. */
static void fit_constant(Errors *errors, const Ranked *measured)
{
    double total = 0, cumulative = 0, sum_pct = 0;
    for (size_t i = 0; i < errors->count; i++)
        total += 1 / measured[i].value;
    for (size_t i = 0; i < errors->count && (i == 0 || cumulative < total / 2); i++) {
        cumulative += 1 / measured[i].value;
        errors->constant = measured[i].value;
    }
    for (size_t i = 0; i < errors->count; i++)
        sum_pct += fabs(compute_error_pct(errors->constant, measured[i].value));
    errors->constant_mean_pct = sum_pct / (double)errors->count;
}

static void find_regret(Errors *errors, const Pair *pairs, const Ranked *predicted, Ranked best)
{
    size_t tied = find_tie_end(predicted, errors->count, 0);
    double sum_pct = 0;
    for (size_t i = 0; i < tied; i++)
        sum_pct += compute_error_pct(pairs[predicted[i].index].measured, best.value);
    errors->regret_pct = sum_pct / (double)tied;
    errors->predicted_best = predicted[0].index;
    errors->best = best.index;
}

Errors errors_compute(const Pair *pairs, size_t pair_count)
{
    g_autoptr(Arena) scratch = arena_new();
    Ranked *sizes = ARENA_ARRAY(scratch, Ranked, pair_count);
    Ranked *predicted = ARENA_ARRAY(scratch, Ranked, pair_count);
    Ranked *measured = ARENA_ARRAY(scratch, Ranked, pair_count);
    size_t count = 0;
    double sum_pct = 0, log_sum = 0;
    for (size_t i = 0; i < pair_count; i++) {
        double size_pct = fabs(compute_error_pct(pairs[i].predicted, pairs[i].measured));
        if (isnan(size_pct))
            continue;
        sum_pct += size_pct;
        log_sum += log(pairs[i].predicted / pairs[i].measured);
        sizes[count] = (Ranked){size_pct, i};
        predicted[count] = (Ranked){pairs[i].predicted, i};
        measured[count++] = (Ranked){pairs[i].measured, i};
    }
    if (count == 0)
        return (Errors){0, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 0, 0, NAN, NAN};
    qsort(sizes, count, sizeof *sizes, compare_by_value);
    qsort(predicted, count, sizeof *predicted, compare_by_value);
    qsort(measured, count, sizeof *measured, compare_by_value);
    Errors errors = {.count = count,
                     .mean_pct = sum_pct / (double)count,
                     .median_pct = compute_percentile(sizes, count, 0.5),
                     .p90_pct = compute_percentile(sizes, count, 0.9),
                     .worst_pct = sizes[count - 1].value,
                     .bias_pct = 100 * expm1(log_sum / (double)count),
                     .rank_correlation = correlate_ranks(predicted, measured, count, pair_count)};
    fit_constant(&errors, measured);
    find_regret(&errors, pairs, predicted, measured[0]);
    return errors;
}
