/* Candidates for kernels that stall on channels or on I/O links. */
#include <math.h>
#include <string.h>

#include "tools/advise/candidate.h"

constexpr int DEEPER_FACTOR = 16;
constexpr int BLOCK_WORDS = 512; /* A RAM block is at least this deep, so less saves little. */
constexpr int LINK_FULL_PCT = 90;

static void set_depth(const Adviser *adviser, Candidate *candidate, const DesignChannel *channel,
                      uint32_t depth)
{
    const char *name =
        arena_printf(adviser->arena, "%.*s", (int)strcspn(channel->name, "["), channel->name);
    const BuildOptions *build = &candidate->variant.request.build;
    for (size_t i = 0; i < build->edit_count; i++)
        if (g_str_equal(build->edits[i].name, name)) /* Another channel of the same array. */
            return;
    variant_add_edit(adviser->arena, &candidate->variant,
                     (SourceEdit){EDIT_ATTRIBUTE, channel->location, name,
                                  arena_printf(adviser->arena, "depth(%u)", depth), 0});
}

static void propose_deadlock_fix(Adviser *adviser, const DepthPlan *plan)
{
    Candidate *candidate =
        candidate_new(adviser, "channel_depth", plan->choices[0].channel->location, 1,
                      "Deepen `%s`%s, which clears the deadlock.", plan->choices[0].name,
                      plan->choice_count > 1 ? " and the others shown" : "");
    for (size_t i = 0; i < plan->choice_count; i++)
        set_depth(adviser, candidate, plan->choices[i].channel, plan->choices[i].depth);
    candidate->item.precondition = "That is enough for this launch. A larger one may need more.";
}

/* Returns the fraction of the run in which calls of `kind` stalled on `channel`. */
static double get_stall_fraction(const Result *result, size_t channel, SiteKind kind)
{
    double max = 0;
    FOR_EACH (k, result->kernels, result->kernel_count)
        for (size_t s = 0; s < k->kernel->site_count; s++)
            if (k->kernel->sites[s]->kind == kind && k->kernel->sites[s]->channel == channel)
                max = MAX(max, (double)k->sites[s].stall_cycles / k->kernel->compute_units);
    return max / (double)MAX(result->cycles, 1);
}

/* FIFO depth helps only where the rate is uneven: a writer stalls on a full FIFO while the
 * bottleneck kernel, at other times, stalls on a channel. */
static void propose_deepening(Adviser *adviser)
{
    const Result *result = adviser->result;
    double time_fraction = adviser_get_fraction(adviser, CAUSE_CHANNEL);
    Candidate *candidate = NULL;
    for (size_t i = 0; time_fraction >= MIN_TIME_FRACTION && i < result->design->channel_count;
         i++) {
        const DesignChannel *channel = &result->design->channels[i];
        if (channel->io_name ||
            get_stall_fraction(result, i, SITE_CHANNEL_WRITE) < MIN_TIME_FRACTION)
            continue;
        if (!candidate)
            candidate = candidate_new(
                adviser, "channel_depth", channel->location, time_fraction,
                "Deepen the channels that fill up, to decouple their writers and readers.");
        set_depth(adviser, candidate, channel, MAX(DEEPER_FACTOR * channel->depth, BLOCK_WORDS));
        candidate->item.precondition =
            "A smaller depth may suffice: `--size-channels` finds the smallest depths.";
    }
}

static const LinkResult *find_saturated_link(const Result *result, size_t channel)
{
    const LinkResult *link = result->channels[channel].link;
    return link && !link->peer && link->need_per_s == 0 && link->use_pct >= LINK_FULL_PCT ? link
                                                                                          : NULL;
}

/* With N elements in each of its words, a link takes N times as many in a second. */
static void propose_packing(Adviser *adviser)
{
    const Result *result = adviser->result;
    Candidate *candidate = NULL;
    for (size_t i = 0; i < result->design->channel_count; i++) {
        const DesignChannel *channel = &result->design->channels[i];
        const LinkResult *link = find_saturated_link(result, i);
        if (!link || !(link->payload_pct > 0 && link->payload_pct <= 50))
            continue;
        uint32_t bits = (uint32_t)lround(link->port_bits * link->payload_pct / 100);
        uint32_t per_word = link->port_bits / MAX(bits, 1);
        if (!candidate)
            candidate = candidate_new(
                adviser, "pack_link", channel->location, 1,
                "Pack %u samples into each word of `%s`, of whose %u bits only %u carry data.",
                per_word, channel->name, link->port_bits, bits);
        variant_ensure_io(adviser->arena, &candidate->variant, channel->io_name)->words_per_s =
            link->words_per_s * per_word;
        candidate_add_text(
            adviser, candidate,
            "stallcast link --sample-bits %u --link-bits %u --link-rate %gM --emit adapters", bits,
            link->port_bits, link->words_per_s / 1e6);
        candidate->item.precondition =
            "The other end of the link must agree. The bits that this run left at 0 must be "
            "unused. The area leaves out the adapter, which that command writes with its area.";
    }
}

const char *describe_link_limit(const Adviser *adviser)
{
    const Result *result = adviser->result;
    for (size_t i = 0; i < result->design->channel_count; i++) {
        const LinkResult *link = find_saturated_link(result, i);
        if (link && link->payload_pct > 50 && result->bottleneck.kind == CAUSE_IO)
            return arena_printf(adviser->arena,
                                "The design is at the board's limit: the link `%s` is busy for "
                                "%.0f%% of the time. Only sending less can make it much faster.",
                                result->design->channels[i].io_name, link->use_pct);
    }
    return NULL;
}

void propose_for_channels(Adviser *adviser)
{
    if (adviser->deadlock_fix && adviser->deadlock_fix->found)
        propose_deadlock_fix(adviser, adviser->deadlock_fix);
    if (!adviser->run)
        return;
    propose_deepening(adviser);
    propose_packing(adviser);
}
