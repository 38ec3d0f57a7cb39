#include "tools/explore/explore.h"

#include "runtime/board_open.h"
#include "tools/explore/rank.h"
#include "tools/explore/space.h"
#include "tools/explore/sweep_design.h"
#include "tools/explore/sweep_diagnostics.h"
#include "tools/explore/verify.h"

/* Designs are sampled in waves, so that each wave's times can prune the next. */
constexpr int FIRST_WAVE = 16;
constexpr int WAVE_GROWTH = 2;
constexpr int MAX_LOCATED_MISMATCHES = 4;

static const uint64_t MAX_FULL_CYCLES = 100000000; /* About a minute. */

typedef struct {
    Arena *arena;
    const ExploreRequest *request;
    Diagnostics *diags;
    Exploration *exploration;
    Space **spaces; /* One for each source. */
    GPtrArray *designs;
    GHashTable *by_fingerprint;
    size_t round;
    size_t step_count; /* Batches run so far. */
} Sweep;

static ExploredDesign *create_design(const Sweep *sweep, ExploredSource *source,
                                     const uint32_t *point)
{
    const char **values = ARENA_ARRAY(sweep->arena, const char *, source->parameter_count);
    for (size_t k = 0; k < source->parameter_count; k++)
        values[k] = source->parameters[k].values[point[k]];
    ExploredDesign design = {source, values, sweep->designs->len, .point = point};
    return arena_copy(sweep->arena, &design, 1, sizeof design);
}

static const Evaluation *inspect_design(const Sweep *sweep, const ExploredDesign *design, Step step)
{
    Variant variant = sweep_make_variant(sweep->arena, design, step);
    VariantBatch batch = {&variant, 1, &design_inspector, .is_local = true};
    return service_evaluate(sweep->request->service, sweep->arena, batch, sweep->diags);
}

static bool choose_parameters(const Sweep *sweep, ExploredSource *source)
{
    const Evaluation *probe =
        inspect_design(sweep, &(ExploredDesign){.source = source}, STEP_PROBE);
    if (!probe || probe->reason)
        return probe && diag_fail(sweep->diags, NO_LOCATION, "%s", probe->reason);
    const ExploredSource *chosen = &((const Inspection *)probe->details)->source;
    source->parameters = chosen->parameters;
    source->parameter_count = chosen->parameter_count;
    source->choice = chosen->choice;
    return true;
}

/* Returns the macros that the conditions use, from the first build to succeed: the unchanged
 * source, then with each parameter at its first value, its second, and so on. */
static Settings find_macros(const Sweep *sweep, ExploredSource *source)
{
    constexpr uint32_t MAX_ATTEMPTS = 4;
    uint32_t *point = ARENA_ARRAY(sweep->arena, uint32_t, source->parameter_count);
    for (uint32_t attempt = 0; source->condition_count > 0 && attempt <= MAX_ATTEMPTS; attempt++) {
        for (size_t k = 0; attempt > 0 && k < source->parameter_count; k++)
            point[k] = MIN(attempt, (uint32_t)source->parameters[k].value_count) - 1;
        const ExploredDesign *design =
            attempt ? create_design(sweep, source, point) : &(ExploredDesign){.source = source};
        const Evaluation *evaluation = inspect_design(sweep, design, STEP_MACROS);
        if (!evaluation || evaluation->is_built)
            return evaluation ? ((const Inspection *)evaluation->details)->macros : (Settings){};
    }
    return (Settings){};
}

static bool open_source(const Sweep *sweep, size_t index)
{
    ExploredSource *source = &sweep->exploration->sources[index];
    const char *path = source->name = source->request.build.source_paths[0];
    FOR_EACH (other, sweep->exploration->sources, sweep->exploration->source_count)
        if (other != source && g_str_equal(path, other->request.build.source_paths[0]))
            source->name = arena_printf(sweep->arena, "%s#%zu", path, index + 1);
    source->board = board_open(sweep->arena, source->request.board, sweep->diags);
    source->clock_from_user = source->request.run.clock_mhz > 0;
    if (!source->board || (source->parameter_count == 0 && !choose_parameters(sweep, source)))
        return false;
    source->macros = find_macros(sweep, source);
    sweep->spaces[index] = space_new(sweep->arena, source, sweep->request->budget, sweep->diags);
    return sweep->spaces[index];
}

static void update_ranking(const Sweep *sweep)
{
    for (size_t i = 0; i < sweep->designs->len; i++) {
        ExploredDesign *design = sweep->designs->pdata[i], own = *design;
        if (!own.duplicate_of)
            continue;
        *design = *own.duplicate_of;
        design->number = own.number;
        design->point = own.point;
        design->magnitude = own.magnitude;
        design->group = own.group;
        design->values = own.values;
        design->facts.flags = own.facts.flags;
        design->facts.flag_count = own.facts.flag_count;
        design->duplicate_of = own.duplicate_of;
        design->warnings = own.warnings;
    }
    rank_designs(sweep->arena, sweep->designs, sweep->exploration);
}

static const Evaluation *run_step(Sweep *sweep, const GPtrArray *designs, Step step)
{
    static const char *const stages[] = {[STEP_BUILD] = "building",
                                         [STEP_SAMPLE] = "sampling",
                                         [STEP_FULL] = "running in full",
                                         [STEP_EXECUTE] = "executing in full",
                                         [STEP_COMPARE] = "comparing outputs"};
    const char *stage = stages[step];
    sweep->step_count++;
    if (sweep->round > 1)
        stage = arena_printf(sweep->arena, "%u designs so far, %s", sweep->designs->len, stage);
    g_autoptr(Arena) scratch = arena_new();
    Variant *variants = ARENA_ARRAY(scratch, Variant, designs->len);
    for (size_t i = 0; i < designs->len; i++) {
        const ExploredDesign *design = designs->pdata[i];
        variants[i] = sweep_make_variant(scratch, design, step);
        if (step == STEP_COMPARE) {
            Variant reference = sweep_make_variant(scratch, design->reference, step);
            variants[i].reference = arena_copy(scratch, &reference, 1, sizeof reference);
        }
    }
    const Evaluator *evaluator = step == STEP_BUILD ? &design_inspector : NULL;
    VariantBatch batch = {variants, designs->len, evaluator, .stage = stage};
    return service_evaluate(sweep->request->service, sweep->arena, batch, sweep->diags);
}

static bool build_designs(Sweep *sweep, const GPtrArray *new_designs)
{
    const Evaluation *evaluations = run_step(sweep, new_designs, STEP_BUILD);
    for (size_t i = 0; evaluations && i < new_designs->len; i++) {
        ExploredDesign *design = new_designs->pdata[i];
        sweep_record_build(sweep->arena, design, &evaluations[i]);
        if (design->is_built) {
            design->source->aoc_version = evaluations[i].aoc_version;
            verify_assign_group(sweep->arena, design);
        }
        if (!design->is_waiting)
            continue;
        char *key =
            arena_printf(sweep->arena, "%s %s", design->source->name, design->facts.fingerprint);
        design->duplicate_of = g_hash_table_lookup(sweep->by_fingerprint, key);
        if (!design->duplicate_of)
            g_hash_table_insert(sweep->by_fingerprint, key, design);
    }
    return evaluations;
}

static int compare_bounds(const void *first, const void *second)
{
    const ExploredDesign *a = *(void *const *)first, *b = *(void *const *)second;
    return (a->bound_ms > b->bound_ms) - (a->bound_ms < b->bound_ms);
}

/* Times every design that is waiting and is not ruled out. */
static bool time_designs(Sweep *sweep)
{
    size_t max = sweep->exploration->ranked_count < FIRST_WAVE ? FIRST_WAVE : G_MAXUINT;
    for (;; max *= WAVE_GROWTH) {
        update_ranking(sweep);
        g_autoptr(GPtrArray) wave = g_ptr_array_new();
        FOR_EACH_IN_LIST (ExploredDesign, design, sweep->designs)
            if (design->is_waiting && !design->duplicate_of &&
                !rank_find_better(sweep->exploration, design))
                g_ptr_array_add(wave, design);
        if (wave->len == 0)
            return true;
        g_ptr_array_sort(wave, compare_bounds); /* The sort is stable. */
        if (wave->len > max && ((ExploredDesign *)wave->pdata[wave->len - 1])->bound_ms > 0)
            g_ptr_array_set_size(wave, (gint)max);
        const Evaluation *evaluations =
            run_step(sweep, wave, sweep->request->never_samples ? STEP_FULL : STEP_SAMPLE);
        if (!evaluations)
            return false;
        for (size_t i = 0; i < wave->len; i++)
            sweep_record_run(sweep->arena, wave->pdata[i], &evaluations[i]);
    }
}

static bool add_round(const Sweep *sweep, size_t index, GPtrArray *new_designs)
{
    const Exploration *exploration = sweep->exploration;
    ExploredSource *source = &exploration->sources[index];
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    for (size_t i = 0; i < exploration->ranked_count; i++) {
        const ExploredDesign *design = exploration->designs[i];
        if (design->source == source && !design->duplicate_of)
            g_ptr_array_add(best, (void *)design->point);
    }
    const GPtrArray *points = space_generate_round(sweep->spaces[index], best, sweep->diags);
    for (size_t i = 0; points && i < points->len; i++) {
        ExploredDesign *design = create_design(sweep, source, points->pdata[i]);
        design->magnitude = solutions_measure_point(sweep->spaces[index]->solutions, design->point);
        g_ptr_array_add(sweep->designs, design);
        g_ptr_array_add(new_designs, design);
    }
    return points;
}

static bool search_spaces(Sweep *sweep)
{
    for (sweep->round = 1;; sweep->round++) {
        g_autoptr(GPtrArray) new_designs = g_ptr_array_new();
        for (size_t s = 0; s < sweep->exploration->source_count; s++)
            if (!add_round(sweep, s, new_designs))
                return false;
        if (new_designs->len == 0)
            break;
        if (!build_designs(sweep, new_designs) || !time_designs(sweep))
            return false;
    }
    sweep->round = 0;
    return true;
}

static void add_finalist(GPtrArray *finalists, const ExploredDesign *design)
{
    design = design && design->duplicate_of ? design->duplicate_of : design;
    if (design && !design->is_unverifiable && !g_ptr_array_find(finalists, design, NULL))
        g_ptr_array_add(finalists, (void *)design);
}

/* Lists the recommendations, each source's fastest and smallest designs, and the `extra_count`
 * fastest of all. */
static GPtrArray *list_finalists(const Exploration *exploration, size_t extra_count)
{
    GPtrArray *finalists = g_ptr_array_new();
    for (size_t i = 0; i < exploration->recommendation_count; i++)
        add_finalist(finalists, exploration->recommendations[i]);
    for (size_t s = 0; s < exploration->source_count; s++) {
        const ExploredDesign *fastest = NULL, *smallest = NULL;
        for (size_t i = 0; i < exploration->ranked_count; i++) {
            const ExploredDesign *design = exploration->designs[i];
            if (design->source != &exploration->sources[s])
                continue;
            fastest = fastest ? fastest : design;
            smallest = !smallest || rank_is_smaller(design, smallest) ? design : smallest;
        }
        add_finalist(finalists, fastest);
        add_finalist(finalists, smallest);
    }
    for (size_t i = 0; i < MIN(extra_count, exploration->ranked_count); i++)
        add_finalist(finalists, exploration->designs[i]);
    return finalists;
}

/* The designs for which `step` is due. A finalist's reference is executed along with it. */
static GPtrArray *list_pending(const Sweep *sweep, const GPtrArray *finalists, Step step)
{
    GPtrArray *pending = g_ptr_array_new();
    FOR_EACH_IN_LIST (const ExploredDesign, design, finalists) {
        bool is_due = step == STEP_EXECUTE ? verify_needs_execution(design)
                      : step == STEP_COMPARE
                          ? verify_needs_comparison(design)
                          : !design->had_full_run && !sweep->request->only_samples &&
                                design->timing.cycles <= MAX_FULL_CYCLES;
        if (is_due)
            add_finalist(pending, design);
        const ExploredDesign *reference = design->reference;
        bool suits_reference =
            step == STEP_EXECUTE ||
            (step == STEP_FULL && sweep->request->never_samples && !reference->had_full_run);
        if (suits_reference && verify_needs_execution(reference))
            add_finalist(pending, reference);
    }
    return pending;
}

static bool run_pending(Sweep *sweep, const GPtrArray *pending, Step step)
{
    const Evaluation *evaluations = run_step(sweep, pending, step);
    for (size_t i = 0; evaluations && i < pending->len; i++) {
        ExploredDesign *design = pending->pdata[i];
        design->had_full_run |= step == STEP_FULL;
        if (step == STEP_COMPARE)
            verify_take_comparison(sweep->arena, design, &evaluations[i]);
        else if (!evaluations[i].timed_out)
            sweep_record_run(sweep->arena, design, &evaluations[i]);
        else if (step == STEP_EXECUTE)
            design->execution_timeout = evaluations[i].reason;
    }
    return evaluations;
}

/* Runs the first step that is due for any of the finalists, if there is one. */
static bool advance_finalists(Sweep *sweep, const GPtrArray *finalists)
{
    static const Step steps[] = {STEP_FULL, STEP_EXECUTE, STEP_COMPARE};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autoptr(GPtrArray) pending = list_pending(sweep, finalists, steps[i]);
        if (pending->len > 0)
            return run_pending(sweep, pending, steps[i]);
    }
    return true;
}

/* Ends when every finalist is verified. A run can move a design down or reject it, and then others
 * become finalists. Each rejected finalist adds one more, so that many wrong designs take few
 * batches. */
static bool run_finalists(Sweep *sweep)
{
    g_autoptr(GPtrArray) finalists = g_ptr_array_new();
    for (size_t rejected_count = 0, steps_before = SIZE_MAX; steps_before != sweep->step_count;) {
        steps_before = sweep->step_count;
        verify_designs(sweep->arena, sweep->designs);
        if (!time_designs(sweep))
            return false;
        if (steps_before != sweep->step_count)
            continue;
        for (guint i = 0; i < finalists->len; i++)
            rejected_count += ((const ExploredDesign *)finalists->pdata[i])->reason != NULL;
        g_ptr_array_unref(finalists);
        finalists = list_finalists(sweep->exploration, rejected_count);
        if (!advance_finalists(sweep, finalists))
            return false;
    }
    return true;
}

/* A digest does not tell where two outputs differ, so the first few wrong designs are compared. */
static bool locate_mismatches(Sweep *sweep)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (guint i = 0; i < sweep->designs->len && pending->len < MAX_LOCATED_MISMATCHES; i++) {
        ExploredDesign *design = sweep->designs->pdata[i];
        if (design->status == VARIANT_WRONG_OUTPUT && design->is_compared && !design->duplicate_of)
            g_ptr_array_add(pending, design);
    }
    return pending->len == 0 || run_pending(sweep, pending, STEP_COMPARE);
}

static void reject_pruned(const Sweep *sweep)
{
    const Exploration *exploration = sweep->exploration;
    for (size_t i = exploration->ranked_count; i < exploration->design_count; i++) {
        ExploredDesign *design = exploration->designs[i];
        if (design->reason)
            continue;
        const ExploredDesign *better = rank_find_better(exploration, design);
        design->status = VARIANT_PRUNED;
        design->reason = arena_printf(
            sweep->arena, "it needs at least %.4g ms, and %s is no larger and takes %.4g ms",
            design->bound_ms,
            explored_format_label(sweep->arena, better, exploration->source_count > 1),
            better->time_ms);
    }
}

bool explore_designs(Arena *arena, ExploreRequest *request, Diagnostics *diags)
{
    g_autoptr(GHashTable) by_fingerprint = g_hash_table_new(g_str_hash, g_str_equal);
    Sweep sweep = {.arena = arena,
                   .request = request,
                   .diags = diags,
                   .exploration = &request->exploration,
                   .spaces = ARENA_ARRAY(arena, Space *, request->exploration.source_count),
                   .designs = arena_new_list(arena),
                   .by_fingerprint = by_fingerprint};
    for (size_t s = 0; s < request->exploration.source_count; s++)
        if (!open_source(&sweep, s))
            return false;
    if (!search_spaces(&sweep) || !run_finalists(&sweep) || !locate_mismatches(&sweep))
        return false;
    update_ranking(&sweep);
    reject_pruned(&sweep);
    verify_finish(arena, sweep.exploration, diags);
    sweep_add_diagnostics(arena, sweep.exploration, diags);
    return true;
}
