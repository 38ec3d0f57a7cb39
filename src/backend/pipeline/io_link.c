#include "backend/pipeline/io_link.h"

#include <math.h>

#include "backend/pipeline/stall_tracer.h"

constexpr int LINK_TICKS = 65536; /* Per cycle. */

static const double rounding_cycles = 1e-6;
/* Minimum utilization, between the first and last word, of a saturated link. */
static const double saturated_share = 0.995;

void link_init(Channel *channel, Sim *sim)
{
    const DesignChannel *design = channel->design;
    const BoardIoChannel *port = board_find_io_channel(sim->board, design->io_name);
    const IoEnd *given = run_options_find_io_end(&sim->options, design->io_name);
    IoEnd end = given ? *given : (IoEnd){0};
    double clock_hz = sim->options.clock_mhz * 1e6;
    LinkResult result = {
        .is_input = design->has_reader,
        .is_custom = !port,
        .port_bits = port ? port->width_bits : design->element_bytes * 8,
        .type_bits = design->element_bytes * 8,
        .words_per_s = end.words_per_s > 0             ? end.words_per_s
                       : port && port->words_per_s > 0 ? port->words_per_s
                                                       : clock_hz,
        .latency_ns = port ? port->latency_ns : 0,
        .fifo_words = channel->capacity,
        .need_per_s = end.need_per_s,
    };
    double words = ceil((double)result.type_bits / result.port_bits);
    double period_cycles = CLAMP(words * clock_hz / result.words_per_s, 1e-3, 1e9);
    sim->options.simulates_idle_time |= end.need_per_s > 0;
    channel->link = ARENA_NEW(sim->arena, IoLink);
    *channel->link = (IoLink){
        .sim = sim,
        .result = result,
        .input_elements = result.is_input ? end.input_bytes / design->element_bytes : 0,
        .period = (uint64_t)llround(period_cycles * LINK_TICKS),
        .latency_cycles = (Cycle)ceil(result.latency_ns * clock_hz / 1e9),
        .need_cycles = end.need_per_s > 0 ? clock_hz / end.need_per_s : 0,
        .start = NEVER,
        .min_slack_cycles = INFINITY,
        .min_lag_cycles = INFINITY,
    };
}

/* Sends one element over the link, no sooner than `from`. Returns when it has passed. */
static Cycle send_element(IoLink *link, Cycle from)
{
    link->free = MAX(link->free, from * LINK_TICKS) + link->period;
    return (link->free + LINK_TICKS - 1) / LINK_TICKS;
}

static double get_period_cycles(const IoLink *link)
{
    return (double)link->period / LINK_TICKS;
}

static bool is_too_slow(const IoLink *link)
{
    return get_period_cycles(link) - 1.0 / LINK_TICKS > link->need_cycles;
}

/* Returns when a real-time endpoint produces or needs `element`. */
static double get_due_cycle(const IoLink *link, uint64_t element)
{
    return (double)link->start + (double)element * link->need_cycles;
}

/* Returns when the link can carry `element`. */
static double get_carried_cycle(const IoLink *link, uint64_t element)
{
    return is_too_slow(link) ? (double)link->start + (double)element * get_period_cycles(link)
                             : get_due_cycle(link, element);
}

static Cycle round_up_cycle(double time)
{
    return (Cycle)ceil(time - rounding_cycles);
}

static void refill_input(Channel *channel, Cycle from)
{
    IoLink *link = channel->link;
    for (; channel->writes < link->input_elements &&
           channel->writes - channel->reads < channel->capacity;
         channel->writes++)
        *channel_get_time(channel, channel->writes) =
            link->need_cycles > 0
                ? MAX(round_up_cycle(get_carried_cycle(link, channel->writes)), from)
                : send_element(link, from);
}

/* A loop-back sends only while the input's FIFO and the link have a free slot. */
static void forward_elements(Channel *output, Cycle now)
{
    IoLink *link = output->link;
    Channel *input = link->peer;
    if (link->sent == output->writes || input->writes - input->reads == input->capacity)
        return;
    while (link->sent < output->writes && input->writes - input->reads < input->capacity) {
        Cycle left = *channel_get_time(output, link->sent++) = send_element(link, now);
        *channel_get_time(input, input->writes++) = left + link->latency_cycles;
    }
    channel_wake(input, now + 1);
    channel_wake(output, now + 1);
}

static void join_loopback(Channel *output, Channel *input)
{
    IoLink *out = output->link, *in = input->link;
    out->peer = input;
    in->peer = output;
    out->result.peer = input->design;
    in->result.peer = output->design;
    out->period = in->period = MAX(out->period, in->period);
    out->latency_cycles = MAX(out->latency_cycles, in->latency_cycles);
    out->result.words_per_s = in->result.words_per_s =
        fmin(out->result.words_per_s, in->result.words_per_s);
    double in_transit = ceil((double)out->latency_cycles / fmax(get_period_cycles(out), 1));
    channel_resize(input, out->sim->arena, input->capacity + (uint64_t)in_transit);
}

void link_connect(Channel *channel)
{
    IoLink *link = channel->link;
    Sim *sim = link->sim;
    const DesignChannel *input =
        run_options_find_looped_input(&sim->options, sim->design, channel->design);
    if (input)
        join_loopback(channel, &sim->channels[input - sim->design->channels]);
    else if (link->result.is_input && link->need_cycles == 0)
        refill_input(channel, link->latency_cycles);
}

static void start_stream(Channel *channel, Cycle now)
{
    channel->link->start = now;
    channel->link->stall_tracer = stall_tracer_new(channel->link->sim, channel, now);
}

void link_request_element(Channel *channel, Cycle now)
{
    channel->link->last_request_cycle = now;
    if (channel->link->need_cycles == 0 || channel->link->start != NEVER)
        return;
    start_stream(channel, now);
    refill_input(channel, now);
}

static void count_transfer(IoLink *link, Cycle now)
{
    if (link->result.words++ == 0)
        link->first_cycle = now;
    link->last_cycle = now;
}

/* The lag is the time from an element's due cycle to its transfer. While the lag is at its minimum,
 * no earlier stall can cause a loss. */
static void record_lag(IoLink *link, uint64_t element, double lag_cycles, Cycle now)
{
    link->min_lag_cycles = fmin(link->min_lag_cycles, lag_cycles);
    if (lag_cycles > link->min_lag_cycles + link->need_cycles + 1)
        return;
    link->min_lag_element = element;
    if (!link->result.loss)
        stall_tracer_reset(link->stall_tracer, now);
}

static void record_slack(Channel *channel, uint64_t element, double slack_cycles, Cycle now)
{
    IoLink *link = channel->link;
    link->min_slack_cycles = fmin(link->min_slack_cycles, slack_cycles);
    if (slack_cycles > -rounding_cycles || link->result.loss)
        return;
    Loss *loss = ARENA_NEW(link->sim->arena, Loss);
    *loss = (Loss){element, round_up_cycle(get_due_cycle(link, element)), CAUSE_IO,
                   .location = channel->design->location};
    if (is_too_slow(link) && link->result.words_per_s != link->sim->options.clock_mhz * 1e6)
        loss->text = "the link itself is slower than the stream";
    else
        stall_tracer_explain(link->stall_tracer, link->need_cycles, now, loss);
    link->result.loss = loss;
}

void link_handle_read(Channel *channel, Cycle now)
{
    IoLink *link = channel->link;
    count_transfer(link, now);
    if (link->peer) {
        forward_elements(link->peer, now);
        return;
    }
    refill_input(channel, now);
    if (link->need_cycles == 0)
        return;
    uint64_t element = channel->reads - 1, next_in_slot = element + channel->capacity;
    double lag_cycles = (double)now - get_due_cycle(link, element);
    double waiting = fmin(fmax(ceil((lag_cycles - rounding_cycles) / link->need_cycles), 1),
                          (double)(link->input_elements - element));
    link->result.peak_words = MAX(link->result.peak_words, (uint64_t)waiting);
    if (next_in_slot < link->input_elements)
        record_slack(channel, next_in_slot, get_due_cycle(link, next_in_slot) - (double)now, now);
    record_lag(link, element, lag_cycles, now);
}

static void write_to_sink(Channel *channel, Cycle now)
{
    IoLink *link = channel->link;
    uint64_t element = channel->writes - 1;
    if (link->start == NEVER && channel->writes < channel->capacity / 2)
        return;
    if (link->start == NEVER) {
        start_stream(channel, now);
    } else {
        /* A link that is too slow empties the half of the FIFO that lies at the sink. */
        double arrival =
            fmax((double)now, get_carried_cycle(link, element - channel->capacity / 2));
        double lag_cycles = arrival - get_due_cycle(link, element);
        record_slack(channel, element, -lag_cycles, now);
        record_lag(link, element, lag_cycles, now);
    }
    for (; link->sent < channel->writes; link->sent++)
        *channel_get_time(channel, link->sent) =
            MAX(round_up_cycle(get_carried_cycle(link, link->sent)), now + 1);
}

void link_handle_write(Channel *channel, Cycle now)
{
    IoLink *link = channel->link;
    count_transfer(link, now);
    if (link->peer)
        forward_elements(channel, now);
    else if (link->need_cycles > 0)
        write_to_sink(channel, now);
    else
        *channel_get_time(channel, link->sent++) = send_element(link, now);
    while (channel->reads < link->sent && *channel_get_time(channel, channel->reads) <= now)
        channel->reads++;
}

bool link_is_exhausted(const Channel *channel)
{
    return channel->link && channel->reads > 0 && channel->reads == channel->link->input_elements;
}

static void count_stalls(LinkResult *link, const Result *result, size_t channel)
{
    double cycles = 0;
    FOR_EACH (run, result->kernels, result->kernel_count) {
        uint64_t stalls = 0;
        bool calls = false;
        for (size_t i = 0; i < run->kernel->site_count; i++) {
            const DesignSite *site = run->kernel->sites[i];
            if (is_channel_call(site) && site->channel == channel) {
                calls = true;
                stalls += run->sites[i].stall_cycles;
            }
        }
        link->stall_cycles += MIN(stalls, run->cycles);
        cycles += calls ? (double)run->cycles : 0;
    }
    link->stall_pct = cycles > 0 ? 100 * (double)link->stall_cycles / cycles : NAN;
}

static LinkResult *make_link_result(const IoLink *link, const Result *result, size_t channel)
{
    LinkResult *run = arena_copy(link->sim->arena, &link->result, 1, sizeof *run);
    double clock_hz = result->clock_mhz * 1e6, words = (double)run->words;
    count_stalls(run, result, channel);
    run->moved_per_s = link->last_cycle > link->first_cycle
                           ? (words - 1) * clock_hz / (double)(link->last_cycle - link->first_cycle)
                           : NAN;
    run->use_pct = fmin(100 * words * get_period_cycles(link) /
                            (double)MAX(sim_to_engine_time(link->sim, result->cycles), 1),
                        100);
    run->payload_pct = run->active_bits_pct = NAN;
    run->margin_ns = isinf(link->min_slack_cycles) ? NAN : link->min_slack_cycles * 1e9 / clock_hz;
    run->keeps_up = !is_too_slow(link) &&
                    (isinf(link->min_lag_cycles) || 2 * (link->min_lag_element + 1) >= run->words);
    return run;
}

/* Returns the cycles for which the link ran at the maximum rate of itself or its endpoint. */
static double count_saturated_cycles(const IoLink *link, const LinkResult *result)
{
    /* Without a rate of its own a link follows the kernel's clock, and limits nothing. */
    bool has_rate = result->words_per_s != link->sim->options.clock_mhz * 1e6 ||
                    result->type_bits > result->port_bits;
    double interval_cycles = fmax(has_rate ? get_period_cycles(link) : 0, link->need_cycles);
    double cycles = interval_cycles * (double)result->words;
    return cycles >= saturated_share * (double)(link->last_cycle - link->first_cycle) ? cycles : 0;
}

/* A kernel that is only just faster than a link hardly stalls, yet a faster one gains nothing. */
static void report_saturated_link(const Sim *sim, Result *result)
{
    double max_cycles = (double)sim_to_engine_time(sim, result->cycles) / 2;
    if (result->bottleneck.kind == CAUSE_IO)
        return;
    for (size_t i = 0; i < sim->design->channel_count; i++) {
        const Channel *channel = &sim->channels[i];
        const LinkResult *link = result->channels[i].link;
        if (!channel->link || link->loss)
            continue;
        double cycles = count_saturated_cycles(channel->link, link);
        if (cycles <= max_cycles)
            continue;
        max_cycles = cycles;
        result->bottleneck = make_bottleneck(
            CAUSE_IO, (link->is_input ? channel->reader : channel->writer)->kernel,
            (link->is_input ? channel->read_site : channel->write_site)->location,
            arena_printf(sim->arena,
                         "The link `%s` runs at its full rate, so a faster kernel would only wait "
                         "for it.",
                         channel->design->io_name));
    }
}

void link_report(Sim *sim, Result *result)
{
    const char *io_name = NULL;
    const LinkResult *first = NULL;
    for (size_t i = 0; i < sim->design->channel_count; i++) {
        const Channel *channel = &sim->channels[i];
        if (!channel->link)
            continue;
        const LinkResult *link = result->channels[i].link =
            make_link_result(channel->link, result, i);
        if (link->loss && (!first || link->loss->cycle < first->loss->cycle)) {
            first = link;
            io_name = channel->design->io_name;
        }
    }
    report_saturated_link(sim, result);
    if (!first || (result->status != RUN_OK && result->status != RUN_LIMIT))
        return;
    result->status = RUN_OVERRUN;
    result->failure = (Failure){
        .kernel_name = first->loss->kernel ? first->loss->kernel->signature->name : NULL,
        .location = first->loss->location,
        .text = arena_printf(sim->arena, "word %s of `%s` %s in cycle %s: %s",
                             arena_format_count(sim->arena, first->loss->word), io_name,
                             first->is_input ? "is lost" : "is late",
                             arena_format_count(sim->arena, first->loss->cycle), first->loss->text),
    };
}
