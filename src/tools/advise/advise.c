/* Selection and ranking of candidates. Those that remove a stall are evaluated first, since wider
 * hardware would only stall in more places. */
#include <math.h>

#include "tools/advise/candidate.h"

/* The default budget. Work is counted in tokens, so that it is the same on any machine. */
constexpr int TOP_TRIALS = 4;
constexpr int TOP_ITEMS = 3;
constexpr int FIRST_WIDENINGS = 2; /* After this many, LARGE_GAIN ends the search of a long run. */
/* A larger design builds slowly, and gets half the trials. */
constexpr int LARGE_DESIGN_SITES = 500;
constexpr int FULL_RUN_WORK = 300000; /* A trial with more work is sampled. */
constexpr int EXECUTED_WORK = 100000000;

static const double MIN_GAIN = 0.03, GOOD_GAIN = 0.1, LARGE_GAIN = 0.75, NEAR_PEAK = 0.85;

static double count_tokens(const Result *result)
{
    double tokens = 0;
    FOR_EACH (k, result->kernels, result->kernel_count) {
        tokens += (double)k->work_items / k->kernel->simd_lanes;
        for (size_t i = 0; i < k->kernel->loop_count; i++)
            tokens += (double)k->loops[i].iterations;
    }
    return tokens;
}

static size_t get_trial_budget(const Design *design)
{
    size_t sites = 0;
    for (size_t i = 0; i < design->kernel_count; i++)
        sites += design->kernels[i].site_count;
    return sites > LARGE_DESIGN_SITES ? TOP_TRIALS / 2 : TOP_TRIALS;
}

static void select_bottleneck_launch(Adviser *adviser)
{
    const Result *result = adviser->result;
    FOR_EACH (k, result->kernels, result->kernel_count)
        if (k->kernel == result->bottleneck.kernel &&
            (!adviser->run || k->cycles > adviser->run->cycles))
            adviser->run = k;
    adviser->kernel = adviser->run ? adviser->run->kernel : NULL;
}

static void select_busiest_memory(Adviser *adviser)
{
    const Result *result = adviser->result;
    const BoardMemory *memories = result->board->memories;
    double busy_us[BOARD_MAX_MEMORIES] = {};
    FOR_EACH (k, result->kernels, result->kernel_count)
        for (size_t i = 0; i < k->kernel->site_count; i++) {
            uint32_t memory = k->kernel->sites[i]->global_memory;
            busy_us[memory] += (double)k->sites[i].moved_bytes / memories[memory].peak_mb_per_s;
        }
    size_t busiest = 0;
    for (size_t i = 1; i < result->board->memory_count; i++)
        busiest = busy_us[i] > busy_us[busiest] ? i : busiest;
    adviser->memory = &memories[busiest];
    double run_us = (double)MAX(result->cycles, 1) / result->clock_mhz;
    adviser->bandwidth_fraction = MIN(busy_us[busiest] / run_us, 1); /* Stores may be queued. */
}

static const char *describe_limit(const Adviser *adviser)
{
    double used = 0, moved = 0, use = adviser->bandwidth_fraction;
    for (size_t i = 0; i < adviser->kernel->site_count; i++) {
        moved += (double)adviser->run->sites[i].moved_bytes;
        used += adviser->run->sites[i].moved_bytes ? (double)adviser->run->sites[i].used_bytes : 0;
    }
    if (use < NEAR_PEAK || used < NEAR_PEAK * moved)
        return describe_link_limit(adviser);
    double peak = adviser->memory->peak_mb_per_s / 1e3;
    return arena_printf(adviser->arena,
                        "The design is at the board's limit: it moves %.1f of the memory's %.1f "
                        "GB/s. Only moving less data can make it much faster.",
                        use * peak, peak);
}

static double compute_gain(const Candidate *candidate)
{
    const AdviceItem *item = &candidate->item;
    if (!item->cycles)
        return 0;
    return isnan(item->saved_ms) ? 1 : item->saved_ms / (item->saved_ms + item->time_ms);
}

static int compare_time_fractions(const void *a, const void *b)
{
    const Candidate *first = *(Candidate *const *)a, *second = *(Candidate *const *)b;
    return (first->time_fraction < second->time_fraction) -
           (first->time_fraction > second->time_fraction);
}

static int compare_gains(const void *a, const void *b)
{
    double first = compute_gain(*(Candidate *const *)a),
           second = compute_gain(*(Candidate *const *)b);
    return (first < second) - (first > second);
}

/* Returns why `candidate` cannot be evaluated, or NULL. */
static const char *find_skip_reason(const Adviser *adviser, const Candidate *candidate)
{
    if (candidate->may_change_output && adviser->result->sampled)
        return "it needs the output of a run that was not sampled";
    if (candidate_executes_all(adviser, candidate) && adviser->level == ADVICE_TOP &&
        adviser->token_count > EXECUTED_WORK)
        return "the run is long; `--advice all` tries it";
    return NULL;
}

static double find_best_gain(const Adviser *adviser)
{
    double best = 0;
    for (guint i = 0; i < adviser->candidates->len; i++)
        best = MAX(best, compute_gain(adviser->candidates->pdata[i]));
    return best;
}

static bool evaluate_group(Adviser *adviser, bool widening, Advice *advice)
{
    GPtrArray *chosen = arena_new_list(adviser->arena);
    FOR_EACH_IN_LIST (Candidate, candidate, adviser->candidates) {
        if (candidate->widens != widening)
            continue;
        candidate->item.skip_reason = find_skip_reason(adviser, candidate);
        candidate->variant.request.run.sample = adviser->token_count > FULL_RUN_WORK;
        if (!candidate->item.skip_reason && chosen->len < adviser->remaining_trials)
            g_ptr_array_add(chosen, candidate);
    }
    adviser->remaining_trials -= chosen->len;
    bool is_expensive =
        widening && adviser->level == ADVICE_TOP && adviser->token_count > FULL_RUN_WORK;
    size_t first = is_expensive ? MIN(chosen->len, FIRST_WIDENINGS) : chosen->len;
    Candidate *const *candidates = (Candidate *const *)chosen->pdata;
    advice->trial_count += first;
    if (!candidates_evaluate(adviser, candidates, first))
        return false;
    if (first == chosen->len || find_best_gain(adviser) >= LARGE_GAIN)
        return true;
    advice->trial_count += chosen->len - first;
    return candidates_evaluate(adviser, candidates + first, chosen->len - first);
}

static bool has_alternative(const Advice *advice, const AdviceItem *item)
{
    FOR_EACH (other, advice->items, advice->count)
        if (g_str_equal(other->kind, item->kind) && other->location.line == item->location.line)
            return true;
    return false;
}

/* An assertion without a trial might be violated by this run, so it is never advised. */
static bool is_worth_reporting(const Candidate *candidate)
{
    return candidate->item.skip_reason ? !candidate->assertion && !candidate->may_change_output
                                       : compute_gain(candidate) >= MIN_GAIN;
}

static void rank_candidates(const Adviser *adviser, Advice *advice)
{
    g_ptr_array_sort(adviser->candidates, compare_gains); /* GLib's sort is stable. */
    advice->items = ARENA_ARRAY(adviser->arena, AdviceItem, adviser->candidates->len);
    advice->skipped_count = adviser->candidates->len - advice->trial_count;
    FOR_EACH_IN_LIST (const Candidate, candidate, adviser->candidates)
        if (is_worth_reporting(candidate) && !has_alternative(advice, &candidate->item) &&
            (adviser->level == ADVICE_ALL || advice->count < TOP_ITEMS))
            advice->items[advice->count++] = candidate->item;
}

const Advice *advise_changes(Arena *arena, AdviceSubject subject, AdviceLevel level,
                             Diagnostics *diags)
{
    const Result *result = subject.result;
    if (level == ADVICE_NONE || (result->status != RUN_OK && result->status != RUN_DEADLOCK))
        return NULL;
    Advice *advice = ARENA_NEW(arena, Advice);
    if (result->status == RUN_OK && result_find_output_violation(result))
        return advice; /* Fixing the violation will change the design's time. */
    static const ServiceOptions service_options = {.cpu_timeout_s = 3600,
                                                   .timeout_option = "--advice"};
    g_autoptr(Arena) service_arena = arena_new();
    Adviser adviser = {
        .arena = arena,
        .diags = diags,
        .request = subject.request,
        .simulation = subject.simulation,
        .result = result,
        .deadlock_fix = subject.deadlock_fix,
        .bound = simulation_get_workload(subject.simulation),
        .candidates = arena_new_list(arena),
        .level = level,
        .remaining_trials = level == ADVICE_ALL ? SIZE_MAX : get_trial_budget(result->design),
        .token_count = count_tokens(result),
        .service = service_new(service_arena, &service_options, diags),
    };
    select_busiest_memory(&adviser);
    if (result->status == RUN_OK)
        select_bottleneck_launch(&adviser);
    if (adviser.run) {
        advice->at_limit = describe_limit(&adviser);
        propose_for_loops(&adviser);
        propose_for_memory(&adviser);
        if (!advice->at_limit)
            propose_widening(&adviser);
    }
    propose_for_channels(&adviser);
    g_ptr_array_sort(adviser.candidates, compare_time_fractions);

    bool ran = evaluate_group(&adviser, false, advice);
    if (ran && (level == ADVICE_ALL || find_best_gain(&adviser) < GOOD_GAIN))
        evaluate_group(&adviser, true, advice);
    rank_candidates(&adviser, advice);
    return advice;
}
