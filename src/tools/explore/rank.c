#include "tools/explore/rank.h"

#include <math.h>

/* Two builds of one design differ by several percent in their clocks. At a given clock, what is
 * left is the error of sampling. */
static const double PREDICTED_MARGIN_PCT = 5, GIVEN_MARGIN_PCT = 2;
/* Among designs with equal area and times within this ratio, only one is recommended. */
static const double REDUNDANCY_RATIO = 0.005;

static bool is_ranked(const ExploredDesign *design)
{
    return !design->reason && !design->is_waiting;
}

bool rank_is_smaller(const ExploredDesign *a, const ExploredDesign *b)
{
    if (islessgreater(a->utilization, b->utilization)) /* False if one is unknown. */
        return a->utilization < b->utilization;
    return a->area.alms < b->area.alms;
}

static int compare_designs(const void *first, const void *second)
{
    const ExploredDesign *a = *(ExploredDesign *const *)first,
                         *b = *(ExploredDesign *const *)second;
    if (is_ranked(a) != is_ranked(b))
        return is_ranked(b) - is_ranked(a);
    if (is_ranked(a) && a->time_ms != b->time_ms)
        return a->time_ms < b->time_ms ? -1 : 1;
    if (is_ranked(a) && rank_is_smaller(a, b) != rank_is_smaller(b, a))
        return rank_is_smaller(a, b) ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

static bool is_close(const Exploration *exploration, const ExploredDesign *design,
                     const ExploredDesign *fastest)
{
    return design->time_ms <= fastest->time_ms * (1 + exploration->margin_pct / 100);
}

static void mark_designs(const Exploration *exploration)
{
    ExploredDesign *const *designs = exploration->designs;
    const ExploredDesign *smallest = NULL;
    for (size_t i = 0; i < exploration->ranked_count; i++) {
        ExploredDesign *design = designs[i];
        design->rank = i + 1;
        design->is_pareto =
            !smallest || rank_is_smaller(design, smallest) ||
            (design->time_ms == smallest->time_ms && !rank_is_smaller(smallest, design));
        smallest = design->is_pareto ? design : smallest;
        if (i > 0 && is_close(exploration, design, designs[0]))
            design->is_too_close = designs[0]->is_too_close = true;
    }
}

static bool is_redundant(const Exploration *exploration, const ExploredDesign *design)
{
    for (size_t i = 0; i < exploration->recommendation_count; i++) {
        const ExploredDesign *best = exploration->recommendations[i];
        if (best->source == design->source && best->area.alms == design->area.alms &&
            best->area.ram_blocks == design->area.ram_blocks &&
            fabs(best->time_ms - design->time_ms) <= REDUNDANCY_RATIO * best->time_ms)
            return true;
    }
    return false;
}

/* Returns the smallest design within the margin of the fastest that remains. */
static ExploredDesign *find_next_recommendation(const Exploration *exploration)
{
    ExploredDesign *fastest = NULL, *best = NULL;
    FOR_EACH_POINTER (ExploredDesign, design, exploration->designs, exploration->ranked_count) {
        if (design->duplicate_of || design->is_unverifiable || is_redundant(exploration, design))
            continue;
        fastest = fastest ? fastest : design;
        if (!is_close(exploration, design, fastest))
            break;
        best = !best || rank_is_smaller(design, best) ? design : best;
    }
    return best;
}

void rank_designs(Arena *arena, const GPtrArray *designs, Exploration *exploration)
{
    exploration->margin_pct = GIVEN_MARGIN_PCT;
    for (size_t s = 0; s < exploration->source_count; s++)
        if (!exploration->sources[s].clock_from_user)
            exploration->margin_pct = PREDICTED_MARGIN_PCT;
    exploration->designs = ARENA_ARRAY(arena, ExploredDesign *, designs->len);
    exploration->design_count = designs->len;
    exploration->ranked_count = exploration->recommendation_count = 0;
    for (size_t i = 0; i < designs->len; i++) {
        ExploredDesign *design = exploration->designs[i] = designs->pdata[i];
        design->rank = design->recommendation = 0;
        design->is_pareto = design->is_too_close = false;
        exploration->ranked_count += is_ranked(design);
    }
    qsort(exploration->designs, designs->len, sizeof(ExploredDesign *), compare_designs);
    mark_designs(exploration);
    exploration->recommendations =
        ARENA_ARRAY(arena, ExploredDesign *, exploration->max_recommendations);
    for (ExploredDesign *best;
         exploration->recommendation_count < exploration->max_recommendations &&
         (best = find_next_recommendation(exploration));) {
        exploration->recommendations[exploration->recommendation_count++] = best;
        best->recommendation = exploration->recommendation_count;
    }
}

const ExploredDesign *rank_find_better(const Exploration *exploration, const ExploredDesign *design)
{
    if (exploration->recommendation_count < exploration->max_recommendations)
        return NULL;
    for (size_t i = 0; i < exploration->recommendation_count; i++)
        if (design->bound_ms <=
            exploration->recommendations[i]->time_ms * (1 + exploration->margin_pct / 100))
            return NULL;
    for (size_t i = 0; i < exploration->ranked_count; i++) {
        const ExploredDesign *other = exploration->designs[i];
        if (other->time_ms < design->bound_ms && !rank_is_smaller(design, other))
            return other;
    }
    return NULL;
}
