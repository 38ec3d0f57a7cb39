/* The evaluation of candidates: the variant of each, and whether its result is accepted. */
#include <math.h>

#include "tools/advise/candidate.h"

typedef enum {
    OUTPUT_SAME,
    OUTPUT_ROUNDED,          /* Differs as a reordered sum may. */
    OUTPUT_NEEDS_COMPARISON, /* Integers of a reordered sum differ, by an unknown amount. */
    OUTPUT_WRONG,
} OutputChange;

static Variant make_trial_variant(const Adviser *adviser, const Candidate *candidate)
{
    const Result *original = adviser->result;
    Variant variant = candidate->variant;
    for (size_t i = 0; i < variant.request.workload.launch_count; i++)
        variant.request.workload.launches[i].expects = (Settings){};
    if (simulation_get_built(adviser->simulation)->clock_from_user)
        variant.request.run.clock_mhz = original->clock_mhz;
    if (original->status == RUN_OK) /* A higher clock could make up for a few more cycles. */
        variant.request.run.max_cycles = original->cycles + original->cycles / 2;
    /* Other changes keep every address, but may bring a known dependence inside the pipeline. */
    variant.request.build.check_assertions =
        candidate->assertion || candidate->may_change_output || original->violation_count > 0;
    variant.request.run.needs_values = candidate_executes_all(adviser, candidate);
    variant.must_fit = original->design->area.fits;
    variant.digests_outputs = adviser->run && !original->sampled;
    return variant;
}

static OutputChange compare_digest(const Adviser *adviser, const Candidate *candidate,
                                   const OutputDigest *digest, const OutputDigest *other)
{
    /* Work-items and concurrent kernels print in an order that depends on their timing. */
    bool is_ordered = adviser->kernel->kind != KERNEL_NDRANGE && adviser->result->kernel_count == 1;
    if (digest->origin == FROM_IO_CHANNEL || (digest->origin == FROM_PRINTF && !is_ordered) ||
        (other && digest->digest == other->digest))
        return OUTPUT_SAME;
    if (!candidate->variant.reorders_sums ||
        (digest->origin == FROM_BUFFER && (!other || digest->bytes != other->bytes)))
        return OUTPUT_WRONG;
    return digest->is_integer ? OUTPUT_NEEDS_COMPARISON : OUTPUT_ROUNDED;
}

static OutputChange compare_digests(Adviser *adviser, const Candidate *candidate,
                                    const Evaluation *trial)
{
    if (!adviser->run || adviser->result->sampled || !trial->has_outputs)
        return OUTPUT_SAME;
    RunOutputs original = {adviser->simulation, adviser->result, &adviser->request->workload, true};
    if (!adviser->outputs.items)
        adviser->outputs = outputs_compute_digests(adviser->arena, original);
    const OutputDigests sides[] = {adviser->outputs, trial->outputs};
    OutputChange worst = OUTPUT_SAME;
    for (size_t side = 0; side < 2; side++)
        FOR_EACH (digest, sides[side].items, sides[side].count) {
            OutputChange change = compare_digest(adviser, candidate, digest,
                                                 outputs_find_digest(sides[!side], digest->name));
            worst = MAX(worst, change);
        }
    return worst;
}

static OutputChange compare_values(const Adviser *adviser, const Candidate *candidate)
{
    Candidate unchanged = *candidate;
    unchanged.variant = variant_from_request(adviser->arena, adviser->request);
    Variant variant = make_trial_variant(adviser, candidate),
            reference = make_trial_variant(adviser, &unchanged);
    variant.reference = &reference;
    const Evaluation *comparison = service_evaluate(
        adviser->service, adviser->arena, (VariantBatch){&variant, .count = 1}, adviser->diags);
    return comparison && comparison->status == VARIANT_OK && !comparison->difference.is_mismatch
               ? OUTPUT_ROUNDED
               : OUTPUT_WRONG;
}

/* Even a violation that does not affect the output contradicts what the advice would assert. */
static bool violates_assertion(const Evaluation *trial, const Candidate *candidate)
{
    for (size_t i = 0; i < trial->violation_count; i++)
        if (g_strcmp0(trial->violations[i].assertion, candidate->assertion) == 0 &&
            trial->violations[i].location.line == candidate->item.location.line)
            return true;
    return false;
}

static void record_gain(const Adviser *adviser, AdviceItem *item, const Evaluation *trial)
{
    const Result *original = adviser->result;
    item->write = arena_printf(adviser->arena, "%s%s", trial->patch.summary, item->write);
    item->cycles = trial->timing.cycles;
    item->clock_mhz = trial->clock_mhz;
    item->sampled = !isnan(trial->timing.sample_error_pct);
    item->time_ms = (double)trial->timing.cycles / trial->clock_mhz / 1e3;
    item->saved_ms = original->status == RUN_OK
                         ? (double)original->cycles / original->clock_mhz / 1e3 - item->time_ms
                         : NAN;
    item->extra_area = trial->area;
    area_add(&item->extra_area, original->design->area.usage.total, -1);
}

static void apply_trial(Adviser *adviser, Candidate *candidate, const Evaluation *trial)
{
    AdviceItem *item = &candidate->item;
    bool is_violated = violates_assertion(trial, candidate);
    if (trial->timed_out || trial->status == VARIANT_CRASH)
        diag_add(adviser->diags, DIAG_NOTE, item->location,
                 "the advice `%s` is omitted, since its trial did not finish", item->kind);
    if (is_violated && g_str_equal(item->kind, candidate->assertion))
        diag_add(adviser->diags, DIAG_NOTE, item->location,
                 "do not add `%s` here: this run's addresses would violate it", item->kind);
    if (is_violated || trial->status != VARIANT_OK)
        return;
    OutputChange change = compare_digests(adviser, candidate, trial);
    if (change == OUTPUT_NEEDS_COMPARISON)
        change = compare_values(adviser, candidate);
    if (change != OUTPUT_WRONG)
        record_gain(adviser, item, trial);
    if (change == OUTPUT_ROUNDED)
        item->precondition = arena_printf(adviser->arena, "%s This run's output changes with it.",
                                          item->precondition);
}

bool candidates_evaluate(Adviser *adviser, Candidate *const *candidates, size_t count)
{
    Variant *variants = ARENA_ARRAY(adviser->arena, Variant, count);
    for (size_t i = 0; i < count; i++)
        variants[i] = make_trial_variant(adviser, candidates[i]);
    const Evaluation *trials = service_evaluate(
        adviser->service, adviser->arena, (VariantBatch){variants, .count = count}, adviser->diags);
    for (size_t i = 0; trials && i < count; i++)
        apply_trial(adviser, candidates[i], &trials[i]);
    return trials;
}
