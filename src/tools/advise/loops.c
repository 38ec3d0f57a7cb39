/* Candidates for loops whose initiation interval (II) is above 1. */
#include "tools/advise/candidate.h"

constexpr int MAX_PARTIAL_SUMS = 256;
/* With a larger trip count, restarting a loop costs little. */
constexpr int SHORT_TRIP_COUNT = 256;

static const char IVDEP_PRECONDITION[] = "It held for this run's addresses. It must hold for every "
                                         "input, or the board gives wrong results.";

static double get_busy_fraction(const Adviser *adviser, const DesignLoop *loop)
{
    const KernelResult *run = adviser->run;
    double cycles = (double)run->loops[loop->index].iterations * MAX(loop->ii_cycles, 1);
    return cycles / (double)MAX(run->cycles, 1) / run->kernel->compute_units;
}

/* An outer loop can only make its inner loops overlap, so it comes after them. */
static double get_time_fraction(const Adviser *adviser, const DesignLoop *loop)
{
    size_t inner = adviser_count_inner_loops(adviser, loop);
    double fraction = get_busy_fraction(adviser, loop);
    for (size_t i = 1; i <= inner; i++)
        fraction += get_busy_fraction(adviser, adviser->kernel->loops[loop->index + i]);
    /* Short invocations that run one at a time are idle, and still take all of the time. */
    double iterations = (double)adviser->run->loops[loop->index].iterations;
    if (inner && iterations > 1)
        fraction = MAX(fraction, iterations * loop->latency_cycles / (double)adviser->run->cycles);
    return MIN(fraction, 1) / (inner ? 2 : 1);
}

static void propose_restrict(Adviser *adviser, double time_fraction)
{
    const KernelSignature *signature = adviser->kernel->signature;
    GPtrArray *unqualified = arena_new_list(adviser->arena);
    size_t pointer_count = 0;
    FOR_EACH (arg, signature->args, signature->arg_count) {
        bool is_pointer = arg->kind == ARG_GLOBAL || arg->kind == ARG_LOCAL;
        pointer_count += is_pointer;
        if (is_pointer && !arg->is_restrict)
            g_ptr_array_add(unqualified, (char *)arg->name);
    }
    if (pointer_count < 2 || unqualified->len == 0)
        return;
    Candidate *candidate = candidate_new(adviser, "restrict", signature->location, time_fraction,
                                         "Declare the pointer arguments `restrict`.");
    candidate->item.precondition = "The host must never pass overlapping buffers for them.";
    candidate->assertion = "restrict";
    for (guint i = 0; i < unqualified->len; i++)
        variant_add_edit(adviser->arena, &candidate->variant,
                         (SourceEdit){EDIT_RESTRICT, signature->location, unqualified->pdata[i],
                                      signature->name, 0});
}

static bool has_site(const DesignBody *body, bool is_load, const char *array, uint32_t line)
{
    FOR_EACH (node, body->nodes, body->node_count)
        FOR_EACH_POINTER (const DesignSite, site, node->sites, node->site_count) {
            bool is_of_kind =
                is_load ? site->kind == SITE_GLOBAL_LOAD || site->kind == SITE_LOCAL_LOAD
                        : site->kind == SITE_GLOBAL_STORE || site->kind == SITE_LOCAL_STORE;
            if (is_of_kind && site->location.line == line && g_strcmp0(site->target, array) == 0)
                return true;
        }
    return false;
}

/* Returns NULL for an outermost loop. */
static const DesignLoop *find_parent(const Adviser *adviser, const DesignLoop *loop)
{
    for (size_t i = loop->index; i-- > 0;)
        if (adviser->kernel->loops[i]->depth < loop->depth)
            return adviser->kernel->loops[i];
    return NULL;
}

/* Whether the loop stores to one element in every iteration: the load of that statement has been
 * hoisted into the body around it. */
static bool updates_one_element(const Adviser *adviser, const DesignLoop *loop, const char *array)
{
    const DesignLoop *parent = find_parent(adviser, loop);
    const DesignBody *around = parent ? &parent->body : &adviser->kernel->body;
    for (size_t i = 0; i < loop->body.nodes[0].site_count; i++) {
        uint32_t line = loop->body.nodes[0].sites[i]->location.line;
        if (has_site(&loop->body, false, array, line) && has_site(around, true, array, line))
            return true;
    }
    return false;
}

static void propose_accumulating(Adviser *adviser, const DesignLoop *loop, double time_fraction)
{
    const char *name = loop->constraints[CONSTRAINT_ARRAY].name;
    const DesignLoop *parent = find_parent(adviser, loop);
    SourceEdit edit = {EDIT_ACCUMULATE, loop->location, .name = name};
    if (parent) {
        Candidate *candidate =
            candidate_new(adviser, "accumulate", parent->location, time_fraction,
                          "Let the loop at line %u accumulate its element of `%s` in a "
                          "variable, and put `ivdep` on this loop around it.",
                          loop->location.line, name);
        candidate_add_pragma(adviser, candidate, "ivdep array(%s)", name);
        variant_add_edit(adviser->arena, &candidate->variant, edit);
        candidate->item.precondition = IVDEP_PRECONDITION;
        candidate->assertion = "ivdep";
        candidate->may_change_output = true;
    }
    Candidate *candidate =
        candidate_new(adviser, "accumulate", loop->location, time_fraction,
                      "Accumulate this loop's element of `%s` in a variable.", name);
    variant_add_edit(adviser->arena, &candidate->variant, edit);
    candidate->item.precondition =
        "No other access in the loop may reach that element. This run's buffers are unchanged.";
    candidate->may_change_output = true;
}

static void propose_for_array(Adviser *adviser, const DesignLoop *loop, double time_fraction)
{
    const char *name = loop->constraints[CONSTRAINT_ARRAY].name;
    Candidate *candidate = candidate_new(
        adviser, "ivdep", loop->location, time_fraction,
        "Assert that no iteration of this loop reads what an earlier one wrote to `%s`.", name);
    candidate_add_pragma(adviser, candidate, "ivdep array(%s)", name);
    candidate->item.precondition = IVDEP_PRECONDITION;
    candidate->assertion = "ivdep";
    if (adviser_count_inner_loops(adviser, loop))
        return;
    if (updates_one_element(adviser, loop, name)) {
        propose_accumulating(adviser, loop, time_fraction);
        return;
    }

    /* A store to a RAM completes within two iterations; one to global memory takes hundreds. */
    const KernelSignature *signature = adviser->kernel->signature;
    uint32_t safelen = 2;
    for (size_t i = 0; i < signature->arg_count; i++)
        if (signature->args[i].kind == ARG_GLOBAL && g_strcmp0(signature->args[i].name, name) == 0)
            safelen = 0;
    candidate =
        candidate_new(adviser, "forward", loop->location, time_fraction,
                      "Keep the latest store to `%s` in a variable, and read it from there.", name);
    variant_add_edit(adviser->arena, &candidate->variant,
                     (SourceEdit){EDIT_FORWARD, loop->location, name, NULL, safelen});
    if (!safelen)
        candidate->item.precondition =
            "No iteration may read what an earlier one stored, except the previous "
            "iteration. That held for this run's addresses.";
    candidate->assertion = "ivdep";
    candidate->may_change_output = true;
}

static void allow_rounding(Candidate *candidate)
{
    candidate->item.precondition = "The additions change their order, and so their rounding.";
    candidate->variant.reorders_sums = true;
}

static void propose_for_variable(Adviser *adviser, const DesignLoop *loop, double time_fraction)
{
    LoopConstraint hold = loop->constraints[CONSTRAINT_VARIABLE];
    /* Splitting one sum gains nothing while another has the same latency. */
    char **all = (char **)loop->slow_variables;
    if (all && g_strv_length(all) > 1) {
        g_autofree char *listed = g_strjoinv("` and `", all);
        uint32_t each = MIN(loop->ii_cycles, MAX_PARTIAL_SUMS);
        Candidate *together =
            candidate_new(adviser, "partial_sums", loop->location, time_fraction,
                          "Keep %u partial sums of each of `%s` in shift registers.", each, listed);
        const char *names = arena_adopt(adviser->arena, g_strjoinv(" ", all), g_free);
        variant_add_edit(adviser->arena, &together->variant,
                         (SourceEdit){EDIT_PARTIAL_SUMS, loop->location, names, NULL, each});
        allow_rounding(together);
    }
    uint32_t parts = hold.count ? 1 : MIN(loop->ii_cycles, MAX_PARTIAL_SUMS);
    Candidate *candidate =
        hold.count
            ? candidate_new(adviser, "partial_sums", loop->location, time_fraction,
                            "Start `%s` at zero, so that a DSP block can accumulate it.", hold.name)
            : candidate_new(adviser, "partial_sums", loop->location, time_fraction,
                            "Keep %u partial sums of `%s` in a shift register.", parts, hold.name);
    variant_add_edit(adviser->arena, &candidate->variant,
                     (SourceEdit){EDIT_PARTIAL_SUMS, loop->location, hold.name, NULL, parts});
    allow_rounding(candidate);
    if (adviser->request->build.fp_reassociate ||
        (loop->unroll_factor == 1 && adviser->kernel->unrolled_count == 0))
        return;
    candidate = candidate_new(
        adviser, "reassociate", loop->location, time_fraction,
        "Let the compiler add up an iteration's terms before it adds them to `%s`.", hold.name);
    candidate->variant.request.build.fp_reassociate = true;
    candidate_add_text(adviser, candidate,
                       "aoc -fp-relaxed   (-ffp-reassociate in newer releases)");
    allow_rounding(candidate);
}

static void propose_overlap(Adviser *adviser, const DesignLoop *loop, double time_fraction)
{
    const LoopConstraint *holds = loop->constraints;
    if (holds[CONSTRAINT_EXIT_TEST].applies)
        candidate_add_pragma(
            adviser,
            candidate_new(adviser, "speculate", loop->location, time_fraction,
                          "Start further iterations while the exit test is computed."),
            "speculated_iterations %u", holds[CONSTRAINT_EXIT_TEST].count);
    if (holds[CONSTRAINT_INTERLEAVING].applies)
        candidate_add_pragma(
            adviser,
            candidate_new(adviser, "interleave", loop->location, time_fraction,
                          "Let other iterations of the outer loop fill this loop's idle cycles."),
            "max_interleaving 0");
    if (holds[CONSTRAINT_CONCURRENCY].applies)
        candidate_add_pragma(
            adviser,
            candidate_new(adviser, "concurrency", loop->location, time_fraction,
                          "Let more iterations of this loop run at once."),
            "max_concurrency %u",
            adviser_count_inner_loops(adviser, loop) ? 2 * holds[CONSTRAINT_CONCURRENCY].count : 0);
    const DesignMemory *memory = NULL;
    for (size_t i = 0; i < adviser->kernel->memory_count && !memory; i++)
        if (g_strcmp0(adviser->kernel->memories[i].name, holds[CONSTRAINT_COPIES].name) == 0)
            memory = &adviser->kernel->memories[i];
    if (!holds[CONSTRAINT_COPIES].applies || holds[CONSTRAINT_CONCURRENCY].applies || !memory)
        return;
    const char *copies =
        arena_printf(adviser->arena, "private_copies(%u)", 2 * holds[CONSTRAINT_COPIES].count);
    Candidate *candidate =
        candidate_new(adviser, "private_copies", memory->location, time_fraction / 2,
                      "Give `%s` more copies, so that more iterations run at once.", memory->name);
    variant_add_edit(adviser->arena, &candidate->variant,
                     (SourceEdit){EDIT_ATTRIBUTE, memory->location, memory->name, copies, 0});
}

static void propose_coalescing(Adviser *adviser, const DesignLoop *loop, double time_fraction)
{
    size_t levels = adviser_count_inner_loops(adviser, loop);
    const DesignLoop *innermost = adviser->kernel->loops[loop->index + levels];
    LoopResult counts = adviser->run->loops[innermost->index];
    bool is_chain = levels > 0 && innermost->depth == loop->depth + levels;
    if (!is_chain || loop->coalesced || counts.iterations > SHORT_TRIP_COUNT * counts.invocations)
        return;
    candidate_add_pragma(
        adviser,
        candidate_new(adviser, "coalesce", loop->location, time_fraction / (double)levels,
                      "Merge this nest into one loop, so that the inner one never restarts."),
        "loop_coalesce %zu", levels + 1);
}

void propose_for_loops(Adviser *adviser)
{
    if (adviser_get_fraction(adviser, CAUSE_COMPUTE) > 1 - MIN_TIME_FRACTION &&
        adviser->result->bottleneck.kind == CAUSE_COMPUTE && adviser->kernel->loop_count < 2)
        return;
    double alias_time_fraction = 0;
    FOR_EACH_POINTER (const DesignLoop, loop, adviser->kernel->loops, adviser->kernel->loop_count) {
        double time_fraction = get_time_fraction(adviser, loop);
        if (time_fraction < MIN_TIME_FRACTION)
            continue;
        if (loop->constraints[CONSTRAINT_ALIAS].applies)
            alias_time_fraction = MAX(alias_time_fraction, time_fraction);
        if (adviser->kernel->kind == KERNEL_NDRANGE)
            continue;
        if (loop->constraints[CONSTRAINT_ARRAY].applies)
            propose_for_array(adviser, loop, time_fraction);
        if (loop->constraints[CONSTRAINT_VARIABLE].applies && loop->ii_cycles > 1)
            propose_for_variable(adviser, loop, time_fraction);
        propose_overlap(adviser, loop, time_fraction);
        if (adviser_get_fraction(adviser, CAUSE_DEPENDENCE) >= MIN_TIME_FRACTION)
            propose_coalescing(adviser, loop,
                               MIN(time_fraction, adviser_get_fraction(adviser, CAUSE_DEPENDENCE)));
    }
    /* In an NDRange, a pointer that may alias costs a store its acknowledgement. */
    for (size_t i = 0; i < adviser->kernel->site_count; i++)
        if (adviser->kernel->sites[i]->write_ack)
            alias_time_fraction =
                MAX(alias_time_fraction, adviser_get_fraction(adviser, CAUSE_GLOBAL_MEMORY) / 2);
    if (alias_time_fraction >= MIN_TIME_FRACTION)
        propose_restrict(adviser, alias_time_fraction);
}
