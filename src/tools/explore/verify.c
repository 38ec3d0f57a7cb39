#include "tools/explore/verify.h"

#include "tools/explore/rank.h"

void verify_assign_group(Arena *arena, ExploredDesign *design)
{
    const ExploredSource *source = design->source;
    const char *group = arena_printf(arena, "%s %s", source->name, design->group);
    for (size_t k = 0; k < source->parameter_count; k++)
        for (size_t i = 0; i < source->output_parameter_count; i++)
            if (g_str_equal(source->output_parameters[i], source->parameters[k].name))
                group = arena_printf(arena, "%s %u", group, design->point[k]);
    design->group = group;
}

/* Returns the design that is simulated in place of `design`. */
static ExploredDesign *resolve_duplicate(ExploredDesign *design)
{
    return design->duplicate_of ? design->duplicate_of : design;
}

/* Area comes last, since a wrong design is often small for lack of some of its logic. */
static bool is_less_parallel(const ExploredDesign *a, const ExploredDesign *b)
{
    if (a->facts.parallelism != b->facts.parallelism)
        return a->facts.parallelism < b->facts.parallelism;
    if (a->magnitude.product != b->magnitude.product)
        return a->magnitude.product < b->magnitude.product;
    if (a->magnitude.sum != b->magnitude.sum)
        return a->magnitude.sum < b->magnitude.sum;
    return rank_is_smaller(a, b);
}

static bool has_expectations(const ExploredDesign *design)
{
    const Workload *workload = &design->source->request.workload;
    for (size_t i = 0; i < workload->launch_count; i++)
        if (workload->launches[i].expects.count > 0)
            return true;
    return false;
}

/* Returns the name of an output that has the same size and a different digest in `others`, and in
 * both lists `is_exact` or, if `requires_exact` is false, `is_written`. */
static const char *find_differing_output(const OutputDigests *outputs, const OutputDigests *others,
                                         bool requires_exact)
{
    for (size_t i = 0; outputs && others && i < outputs->count; i++) {
        const OutputDigest *output = &outputs->items[i];
        const OutputDigest *other = outputs_find_digest(*others, output->name);
        if (other && output->bytes == other->bytes && output->digest != other->digest &&
            (requires_exact ? output->is_exact && other->is_exact
                            : output->is_written && other->is_written))
            return output->name;
    }
    return NULL;
}

static bool have_equal_digests(OutputDigests outputs, OutputDigests others)
{
    FOR_EACH (output, outputs.items, outputs.count) {
        const OutputDigest *other = outputs_find_digest(others, output->name);
        if (!other || output->digest != other->digest)
            return false;
    }
    return outputs.count == others.count;
}

static void record_comparison(Arena *arena, ExploredDesign *design, bool is_mismatch,
                              const char *difference)
{
    const ExploredDesign *reference = design->reference;
    if (difference)
        difference = arena_printf(arena, "compared with the least parallel design (%s), %s",
                                  explored_format_label(arena, reference, false), difference);
    design->is_compared = true;
    if (is_mismatch && !has_expectations(design)) {
        design->status = VARIANT_WRONG_OUTPUT;
        design->reason = difference;
        return;
    }
    design->output_was_compared |= reference != design;
    design->output_difference = difference;
}

static void compare_digests(Arena *arena, ExploredDesign *design)
{
    const ExploredDesign *reference = design->reference;
    design->matches_expected = has_expectations(design) && design->outputs;
    design->output_was_compared |= design->matches_expected;
    if (!reference->outputs) {
        design->is_unverifiable = reference->execution_timeout && !design->matches_expected;
    } else if (design->outputs) {
        const char *name = find_differing_output(design->outputs, reference->outputs, true);
        if (name || have_equal_digests(*design->outputs, *reference->outputs))
            record_comparison(arena, design, name,
                              name ? arena_printf(arena, "`%s` differs", name) : NULL);
    } else if (design->execution_timeout) {
        design->status = VARIANT_LIMIT;
        design->reason = design->execution_timeout;
    }
}

void verify_designs(Arena *arena, const GPtrArray *designs)
{
    g_autoptr(GHashTable) references = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_IN_LIST (ExploredDesign, design, designs) {
        const ExploredDesign *simulated = resolve_duplicate(design);
        /* A run that overran a real-time link continued without loss, so its outputs are valid. */
        if (simulated->reason && !(simulated->status == VARIANT_OVERRUN && simulated->outputs))
            continue;
        const ExploredDesign *current = g_hash_table_lookup(references, design->group);
        if (!current || is_less_parallel(design, current))
            g_hash_table_insert(references, (char *)design->group, design);
    }
    FOR_EACH_IN_LIST (ExploredDesign, design, designs) {
        if (design->reason || design->duplicate_of || design->is_compared)
            continue;
        design->reference = resolve_duplicate(g_hash_table_lookup(references, design->group));
        compare_digests(arena, design);
    }
}

bool verify_needs_execution(const ExploredDesign *design)
{
    return !design->outputs && !design->execution_timeout && !design->is_unverifiable;
}

bool verify_needs_comparison(const ExploredDesign *design)
{
    return !design->is_compared && design->outputs && design->reference->outputs;
}

void verify_take_comparison(Arena *arena, ExploredDesign *design, const Evaluation *evaluation)
{
    const char *failure = evaluation->reason;
    bool is_mismatch = evaluation->difference.is_mismatch;
    if (design->reason && !is_mismatch) /* The digests have already rejected it. */
        return;
    if (!failure || has_expectations(design)) {
        record_comparison(arena, design, is_mismatch, evaluation->difference.text);
        return;
    }
    design->status = evaluation->status;
    design->reason = arena_printf(arena, "its output could not be compared: %s", failure);
}

/* Sources may differ in their algorithms and layouts, so neither is the other's reference. */
static void compare_sources(Arena *arena, const Exploration *exploration, Diagnostics *diags)
{
    const ExploredDesign *first = NULL;
    for (size_t i = 0; i < exploration->ranked_count; i++) {
        const ExploredDesign *design = exploration->designs[i];
        if (design->is_compared && (!first || design->source < first->source))
            first = design;
    }
    for (size_t i = 0; first && i < exploration->ranked_count; i++) {
        ExploredDesign *design = exploration->designs[i];
        const char *name = design->source == first->source
                               ? NULL
                               : find_differing_output(design->outputs, first->outputs, false);
        if (!name)
            continue;
        const char *other = first->source->name;
        design->output_was_compared = true;
        design->output_difference =
            arena_printf(arena, "`%s` is not bit for bit that of %s", name, other);
        diag_warn(diags, NO_LOCATION,
                  "the output `%s` of %s is not bit for bit that of %s; give both sources the same "
                  "--expect to reject the one that is wrong",
                  name, design->source->name, other);
    }
}

/* Whether `design` had no other design to be compared with, although its source has designs
 * with other inputs. */
static bool is_alone_in_group(const Exploration *exploration, const ExploredDesign *design)
{
    bool has_other_group = false;
    for (size_t i = 0; i < exploration->design_count; i++) {
        const ExploredDesign *other = exploration->designs[i];
        if (other == design || !other->is_built || other->source != design->source)
            continue;
        if (g_str_equal(other->group, design->group))
            return false;
        has_other_group = true;
    }
    return has_other_group && !design->output_was_compared;
}

/* A design that hit a limit or crashed may have had another output than the reference in use. */
static void warn_of_lost_reference(Arena *arena, const Exploration *exploration,
                                   const ExploredDesign *design, Diagnostics *diags)
{
    for (size_t i = exploration->ranked_count; i < exploration->design_count; i++) {
        const ExploredDesign *other = exploration->designs[i];
        if ((other->status != VARIANT_LIMIT && other->status != VARIANT_CRASH) ||
            g_strcmp0(other->group, design->group) != 0 ||
            !is_less_parallel(other, design->reference))
            continue;
        diag_warn(
            diags, NO_LOCATION,
            "the reference for the outputs is %s, since the less parallel %s did not finish: %s",
            explored_format_label(arena, design->reference, exploration->source_count > 1),
            explored_format_label(arena, other, false), other->reason);
        return;
    }
}

void verify_finish(Arena *arena, const Exploration *exploration, Diagnostics *diags)
{
    compare_sources(arena, exploration, diags);
    for (size_t i = 0; i < exploration->recommendation_count; i++) {
        const ExploredDesign *design = exploration->recommendations[i];
        if (!design->matches_expected)
            warn_of_lost_reference(arena, exploration, design, diags);
        if (is_alone_in_group(exploration, design))
            diag_warn(diags, NO_LOCATION,
                      "no other design has the same inputs as %s, so its output is its own "
                      "reference; --expect compares it with a file",
                      explored_format_label(arena, design, exploration->source_count > 1));
    }
    for (size_t i = 0; i < exploration->design_count; i++) {
        const ExploredDesign *design = exploration->designs[i];
        if (design->is_unverifiable && design->rank)
            diag_warn(diags, NO_LOCATION,
                      "designs of %s are ranked but not recommended, since their reference could "
                      "not be executed in full: %s",
                      design->source->name, design->reference->execution_timeout);
        if (design->status == VARIANT_WRONG_OUTPUT && design->is_compared)
            diag_warn(diags, NO_LOCATION,
                      "designs whose output differs from that of the least parallel design were "
                      "rejected. If the difference is intended, name the macro with "
                      "--changes-output, or give --tolerance or --expect");
    }
}
