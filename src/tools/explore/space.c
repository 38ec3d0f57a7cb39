#include "tools/explore/space.h"

#include <math.h>
#include <string.h>

constexpr int MAX_MISSES = 1000000; /* Random draws that give nothing new. */
constexpr int ELITE_COUNT = 6;
constexpr int MIN_ROUND_SIZE = 4;

Space *space_new(Arena *arena, ExploredSource *source, size_t budget, Diagnostics *diags)
{
    Space *space = ARENA_NEW(arena, Space);
    *space = (Space){
        .arena = arena,
        .source = source,
        .budget = budget,
        .seen = arena_adopt(
            arena,
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
            (GDestroyNotify)g_hash_table_unref),
        .random = arena_adopt(arena, g_rand_new_with_seed(1), (GDestroyNotify)g_rand_free),
        .point = ARENA_ARRAY(arena, uint32_t, source->parameter_count + 1),
        .diags = diags,
    };
    source->combinations = 1;
    for (size_t k = 0; k < source->parameter_count; k++)
        source->combinations *= (double)source->parameters[k].value_count;
    space->solutions = solver_solve(arena, space->source, diags);
    if (!space->solutions)
        return NULL;
    bool is_complete = solutions_are_complete(space->solutions);
    source->design_count = is_complete ? solutions_get_count(space->solutions) : NAN;
    source->is_guided = !is_complete || source->design_count > (double)budget;
    return space;
}

static size_t get_point_bytes(const Space *space)
{
    return space->source->parameter_count * sizeof *space->point;
}

/* Adds the current point to `round` if it is a solution and is new. */
static bool add_current_point(Space *space, GPtrArray *round)
{
    if (diag_has_errors(space->diags) ||
        !solver_check_point(space->source, space->point, space->diags) ||
        !g_hash_table_add(space->seen, g_bytes_new(space->point, get_point_bytes(space))))
        return false;
    g_ptr_array_add(round, arena_copy(space->arena, space->point,
                                      space->source->parameter_count + 1, sizeof *space->point));
    space->source->tried++;
    return true;
}

static uint32_t draw_index(const Space *space, size_t count)
{
    return (uint32_t)g_rand_int_range(space->random, 0, (int32_t)count);
}

/* Incomplete solutions lie in one corner of the space, and a double cannot index a huge number of
 * them. Then all combinations are drawn from first, for as long as that finds designs. */
static void add_random_points(Space *space, GPtrArray *round, size_t size)
{
    double count = solutions_get_count(space->solutions);
    bool is_indexable = solutions_are_complete(space->solutions) && count < 0x1p53;
    while (round->len < size && space->misses < MAX_MISSES) {
        if (is_indexable || (count > 0 && space->misses > MAX_MISSES / 2))
            solutions_get_point(space->solutions, floor(g_rand_double(space->random) * count),
                                space->point);
        else
            for (size_t k = 0; k < space->source->parameter_count; k++)
                space->point[k] = draw_index(space, space->source->parameters[k].value_count);
        space->misses += !add_current_point(space, round);
    }
}

static int compare_points(const void *first, const void *second, void *context)
{
    const uint32_t *a = *(const uint32_t *const *)first, *b = *(const uint32_t *const *)second;
    const Space *space = context;
    for (size_t k = 0; k < space->source->parameter_count; k++)
        if (a[k] != b[k])
            return a[k] < b[k] ? -1 : 1;
    return 0;
}

/* In the order of the values as given, the last parameter changing fastest. */
static void add_all_solutions(Space *space, GPtrArray *round)
{
    size_t count = (size_t)solutions_get_count(space->solutions);
    for (size_t i = 0; i < count; i++) {
        solutions_get_point(space->solutions, (double)i, space->point);
        add_current_point(space, round);
    }
    g_ptr_array_sort_with_data(round, compare_points, space);
}

/* Each parameter takes its value from one of the fastest designs, so that several move at once. */
static void add_crossovers(Space *space, const GPtrArray *best, GPtrArray *round, size_t size)
{
    for (size_t tries = 0; best->len > 1 && round->len < size && tries < 20 * size; tries++) {
        for (size_t k = 0; k < space->source->parameter_count; k++) {
            /* The lesser of two draws favours the faster. */
            uint32_t a = draw_index(space, MIN(best->len, ELITE_COUNT)),
                     b = draw_index(space, MIN(best->len, ELITE_COUNT));
            space->point[k] = ((const uint32_t *)best->pdata[MIN(a, b)])[k];
        }
        add_current_point(space, round);
    }
}

/* One parameter moves by `distance` values, either way. */
static void add_steps(Space *space, const uint32_t *from, uint32_t distance, GPtrArray *round,
                      size_t size)
{
    size_t parameter_count = space->source->parameter_count,
           first = draw_index(space, parameter_count);
    for (size_t move = 0; move < 2 * parameter_count && round->len < size; move++) {
        size_t k = (first + move / 2) % parameter_count;
        memcpy(space->point, from, get_point_bytes(space));
        space->point[k] =
            move % 2 ? from[k] - distance : from[k] + distance; /* An underflow is out of range. */
        if (space->point[k] < space->source->parameters[k].value_count)
            add_current_point(space, round);
    }
}

/* Doubling strides cover a parameter with many values quickly. */
static void add_neighbours(Space *space, const GPtrArray *best, GPtrArray *round, size_t size)
{
    size_t longest = 0;
    for (size_t k = 0; k < space->source->parameter_count; k++)
        longest = MAX(longest, space->source->parameters[k].value_count);
    for (size_t i = 0; i < best->len && round->len < size; i++)
        for (uint32_t distance = 1; distance < longest; distance *= 2)
            add_steps(space, best->pdata[i], distance, round, size);
}

GPtrArray *space_generate_round(Space *space, const GPtrArray *best, Diagnostics *diags)
{
    ExploredSource *source = space->source;
    GPtrArray *round = arena_new_list(space->arena);
    bool is_first = source->tried == 0;
    if (is_first && solutions_get_count(space->solutions) <= (double)space->budget) {
        add_all_solutions(space, round);
    } else if (is_first) { /* The likely reference for the outputs. */
        solutions_get_lowest_point(space->solutions, space->point);
        add_current_point(space, round);
    }
    if (source->is_guided) {
        size_t size = MAX(space->budget / (is_first ? 4 : 16), MIN_ROUND_SIZE);
        size = MIN(size, space->budget - (source->tried - round->len));
        add_crossovers(space, best, round, size / 3);
        add_neighbours(space, best, round, size);
        add_random_points(space, round, size);
    }
    if (source->tried == 0 && !diag_has_errors(diags))
        diag_fail(diags, NO_LOCATION,
                  solutions_are_complete(space->solutions)
                      ? "no design of %s satisfies --where"
                      : "no design of %s that satisfies --where was found within the search "
                        "limit; give --vary fewer values",
                  source->name);
    return diag_has_errors(diags) ? NULL : round;
}
