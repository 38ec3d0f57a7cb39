#include "tools/realtime/realtime.h"

#include <math.h>

#include "tools/realtime/depths.h"

/* No kernel is clocked higher. */
constexpr double MAX_CLOCK_MHZ = 1000;
/* The relative precision of the minimum clock. */
constexpr double CLOCK_PRECISION = 0.005;

static const LinkResult *get_real_time_link(const Result *result, size_t channel)
{
    const LinkResult *link = result->channels[channel].link;
    return link && link->need_per_s > 0 && link->words > 0 ? link : NULL;
}

static bool has_finished(const Result *result)
{
    return result && (result->status == RUN_OK || result->status == RUN_OVERRUN);
}

/* A run that is too short to overflow a FIFO must not count as sustaining the rate. */
static bool is_clock_sufficient(Simulation *simulation, double clock_mhz)
{
    const Result *result = simulation_run_trial(simulation, (Trial){.clock_mhz = clock_mhz});
    if (!result || result->status != RUN_OK)
        return false;
    for (size_t i = 0; i < result->design->channel_count; i++)
        if (get_real_time_link(result, i) && !get_real_time_link(result, i)->keeps_up)
            return false;
    return true;
}

/* Rounds up to three digits, or four from 100 MHz. */
static double round_up_mhz(double mhz)
{
    double resolution = fmin(pow(10, floor(log10(mhz)) - 2), 0.1);
    return ceil(mhz / resolution - 1e-6) * resolution;
}

/* Steps away from the guess, further each time, and then halves the interval. */
static double find_lowest_mhz(Simulation *simulation, double guess_mhz, double max_mhz)
{
    const double min_mhz = 1; /* The minimum of --clock-mhz. */
    double failing = 0, passing = INFINITY, step = CLOCK_PRECISION;
    double mhz = round_up_mhz(CLAMP(guess_mhz, min_mhz, max_mhz));
    while (mhz > failing && mhz < passing) {
        *(is_clock_sufficient(simulation, mhz) ? &passing : &failing) = mhz;
        if (passing <= failing * (1 + CLOCK_PRECISION))
            break;
        mhz = isinf(passing) ? fmin(round_up_mhz(failing * (1 + step)), max_mhz)
              : failing == 0 ? fmax(round_up_mhz(passing / (1 + 2 * step)), min_mhz)
                             : round_up_mhz(sqrt(failing * passing));
        step *= 4;
    }
    return isinf(passing) ? NAN : passing;
}

typedef struct {
    Simulation *simulation;
    uint32_t *depths;
    size_t channel;
} Sink;

static bool is_sink_lossless(const Sink *sink, uint64_t depth)
{
    sink->depths[sink->channel] = (uint32_t)depth;
    const Result *result = simulation_run_trial(sink->simulation, (Trial){.depths = sink->depths});
    return has_finished(result) && !result->channels[sink->channel].link->loss;
}

/* A deeper FIFO lets the kernel run further ahead, so each depth needs a run. */
static uint64_t find_sink_depth(Simulation *simulation, const Result *result, size_t channel)
{
    g_autoptr(Arena) arena = arena_new();
    Sink sink = {simulation, depths_get_declared(arena, result->design), channel};
    const LinkResult *link = result->channels[channel].link;
    uint64_t failing = IO_FIFO_WORDS - 1, passing = link->fifo_words;
    /* A sink whose FIFO holds the whole stream would not start before its end. */
    uint64_t max = MIN(link->words, DEPTHS_MAX_IO_WORDS);
    for (bool is_late = link->loss; is_late; is_late = !is_sink_lossless(&sink, passing)) {
        if (passing >= max)
            return 0;
        failing = passing;
        passing = MIN(passing * 4, max);
    }
    while (passing - failing > 1) {
        uint64_t depth = (failing + passing) / 2;
        *(is_sink_lossless(&sink, depth) ? &passing : &failing) = depth;
    }
    return passing;
}

/* Returns the clock at which the slowest end would just sustain its rate, if only the clock
 * mattered. */
static double measure_margins(RealTime *analysis, Simulation *simulation, const Result *result)
{
    const Result *unthrottled =
        simulation_run_trial(simulation, (Trial){.ignores_required_rates = true});
    double guess_mhz = 0;
    for (size_t i = 0; i < result->design->channel_count; i++) {
        const LinkResult *link = get_real_time_link(result, i);
        if (!link)
            continue;
        const LinkResult *fastest = unthrottled ? unthrottled->channels[i].link : NULL;
        double per_s = fastest ? fastest->moved_per_s : NAN;
        analysis->ends[i].margin_pct = 100 * (per_s / link->need_per_s - 1);
        guess_mhz = fmax(
            guess_mhz, fmax(result->clock_mhz * link->need_per_s / per_s, link->need_per_s / 1e6));
    }
    return guess_mhz;
}

const RealTime *realtime_analyze(Arena *arena, Simulation *simulation, const Result *result,
                                 Diagnostics *diags)
{
    const Design *design = result->design;
    bool has_end = false;
    for (size_t i = 0; i < design->channel_count; i++)
        has_end |= get_real_time_link(result, i) != NULL;
    if (!has_end || !has_finished(result))
        return NULL;
    RealTime *analysis = ARENA_NEW(arena, RealTime);
    analysis->ends = ARENA_ARRAY(arena, RealTimeEnd, design->channel_count);
    analysis->highest_tried_mhz = fmax(MAX_CLOCK_MHZ, result->clock_mhz);
    double guess_mhz = measure_margins(analysis, simulation, result);
    analysis->lowest_mhz = find_lowest_mhz(simulation, guess_mhz, analysis->highest_tried_mhz);
    for (size_t i = 0; i < design->channel_count; i++) {
        const LinkResult *link = get_real_time_link(result, i);
        if (!link)
            continue;
        if (link->keeps_up || analysis->ends[i].margin_pct >= 0)
            analysis->ends[i].depth_words =
                link->is_input ? link->peak_words : find_sink_depth(simulation, result, i);
        else if (!link->loss)
            diag_warn(diags, design->channels[i].location,
                      "the kernel is slower than `%s`, which lost nothing only because the run is "
                      "short",
                      design->channels[i].io_name);
    }
    return analysis;
}
