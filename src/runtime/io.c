#include "runtime/io.h"

#include <math.h>

#include "model/streams.h"

static void check_port(const DesignChannel *channel, const Board *board, Diagnostics *diags)
{
    const BoardIoChannel *port = board_find_io_channel(board, channel->io_name);
    uint32_t type_bits = channel->element_bytes * 8;
    if (!port)
        diag_warn(diags, channel->location,
                  "board %s has no I/O channel `%s`, so it is taken to be a custom BSP's, "
                  "of the type's %u bits",
                  board->name, channel->io_name, type_bits);
    else if (port->is_input != channel->has_reader)
        diag_warn(diags, channel->location,
                  "on board %s, `%s` has the opposite direction, and aoc would refuse this",
                  board->name, channel->io_name);
    else if (port->width_bits != type_bits)
        diag_warn(diags, channel->location,
                  "`%s` is %u bits wide and the channel's type %u. Each element is taken to fill "
                  "whole words of the link, but newer compilers refuse the mismatch; `stallcast "
                  "link --sample-bits %u --link-bits %u` compares the adapters and writes them",
                  channel->io_name, port->width_bits, type_bits, type_bits, port->width_bits);
}

/* Programming Guide, "Omit Communication Hardware between the Host and the Kernel". */
static void check_autorun_kernel(const Design *design, const DesignKernel *kernel,
                                 Diagnostics *diags)
{
    FOR_EACH_POINTER (const DesignSite, site, kernel->sites, kernel->site_count) {
        bool is_channel_call = site->kind == SITE_CHANNEL_READ || site->kind == SITE_CHANNEL_WRITE;
        if (is_channel_call && design->channels[site->channel].io_name)
            diag_warn(diags, site->location,
                      "the autorun kernel '%s' uses the I/O channel `%s`, which the Programming "
                      "Guide forbids; aoc may refuse it",
                      kernel->signature->name, design->channels[site->channel].io_name);
    }
}

void io_check_ports(const Design *design, const Board *board, Diagnostics *diags)
{
    FOR_EACH (channel, design->channels, design->channel_count)
        if (channel->io_name && channel->has_reader != channel->has_writer)
            check_port(channel, board, diags);
    FOR_EACH (kernel, design->kernels, design->kernel_count)
        if (kernel->kind == KERNEL_AUTORUN)
            check_autorun_kernel(design, kernel, diags);
}

static bool fail_unknown_io_name(const Design *design, const char *io_name, Diagnostics *diags)
{
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (c, design->channels, design->channel_count) {
        if (c->io_name && g_str_equal(c->name, io_name))
            return diag_fail(diags, c->location, "name channel `%s` by the id in its io(), `%s`",
                             c->name, c->io_name);
        if (c->io_name)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", c->io_name);
    }
    return diag_fail(diags, NO_LOCATION, "no channel of the source has io(\"%s\"); %s%s", io_name,
                     names->len ? "it has " : "it has no I/O channel", names->str);
}

static bool check_loop(const Design *design, const RunOptions *options, const IoEnd *end,
                       Diagnostics *diags)
{
    const DesignChannel *output = design_find_io_channel(design, end->io_name, false);
    const DesignChannel *input = design_find_io_channel(design, end->loops_to, true);
    if (!input)
        return fail_unknown_io_name(design, end->loops_to, diags);
    if (!output->has_writer || !input->has_reader)
        return diag_fail(diags, output->has_writer ? input->location : output->location,
                         "--io-loop takes OUTPUT=INPUT, but no kernel %s `%s`",
                         output->has_writer ? "reads" : "writes",
                         output->has_writer ? input->io_name : output->io_name);
    if (output->element_bytes != input->element_bytes)
        return diag_fail(diags, input->location,
                         "`%s` cannot be looped back to `%s`: their types have %u and %u bits",
                         output->io_name, input->io_name, output->element_bytes * 8,
                         input->element_bytes * 8);
    const IoEnd *input_end = run_options_find_io_end(options, input->io_name);
    bool is_fed = input_end && input_end->input;
    for (const IoEnd *other = options->io_ends; other < end; other++)
        is_fed |= g_strcmp0(other->loops_to, input->io_name) == 0;
    if (is_fed)
        return diag_fail(diags, input->location,
                         "`%s` is looped back from `%s`, so it can have no other data",
                         input->io_name, output->io_name);
    if (end->need_per_s > 0 || (input_end && input_end->need_per_s > 0))
        return diag_fail(diags, input->location,
                         "a looped link has a kernel at each end, so it takes no --need-rate");
    return true;
}

static bool check_end(const Design *design, const RunOptions *options, const IoEnd *end,
                      Diagnostics *diags)
{
    const DesignChannel *input = design_find_io_channel(design, end->io_name, true);
    const DesignChannel *output = design_find_io_channel(design, end->io_name, false);
    if (!input)
        return fail_unknown_io_name(design, end->io_name, diags);
    if (end->input && input->has_writer)
        return diag_fail(diags, input->location, "the kernels write `%s`, so it takes --io-out",
                         end->io_name);
    if (end->keep_output && output->has_reader)
        return diag_fail(diags, output->location, "the kernels read `%s`, so it takes --io-in",
                         end->io_name);
    if (end->need_per_s > 0 && !input->has_reader && !output->has_writer)
        return diag_fail(diags, input->location, "no kernel uses `%s`, so it takes no --need-rate",
                         end->io_name);
    if (end->input_bytes % input->element_bytes != 0)
        return diag_fail(
            diags, input->location,
            "the input for `%s` ends in the middle of an element: it has %" G_GUINT64_FORMAT
            " bytes, and an element has %u",
            end->io_name, end->input_bytes, input->element_bytes);
    return !end->loops_to || check_loop(design, options, end, diags);
}

static void add_link_assumptions(const Design *design, const DesignChannel *channel,
                                 const Board *board, const RunOptions *options, Diagnostics *diags)
{
    const BoardIoChannel *port = board_find_io_channel(board, channel->io_name);
    const IoEnd *end = run_options_find_io_end(options, channel->io_name);
    if (!(end && end->words_per_s > 0) && !(port && port->words_per_s > 0))
        diag_assume(diags, channel->location,
                    "the link `%s` moves a word in every kernel cycle; --io-rate sets its rate",
                    channel->io_name);
    if (run_options_find_looped_input(options, design, channel))
        diag_assume(diags, channel->location,
                    "the looped link `%s` has flow control: it waits while its input is full",
                    channel->io_name);
    if (!end || end->need_per_s == 0)
        return;
    diag_assume(diags, channel->location,
                channel->has_reader ? "the source `%s` starts when the kernel first reads it"
                                    : "the sink `%s` starts when its FIFO is half full",
                channel->io_name);
    if (channel->depth < IO_FIFO_WORDS)
        diag_assume(diags, channel->location,
                    "the BSP gives `%s` a FIFO of %d words; a greater depth() replaces it",
                    channel->io_name, IO_FIFO_WORDS);
}

bool io_check(const Design *design, const Board *board, const RunOptions *options,
              Diagnostics *diags)
{
    for (size_t i = 0; i < options->io_end_count; i++)
        if (!check_end(design, options, &options->io_ends[i], diags))
            return false;
    FOR_EACH (c, design->channels, design->channel_count) {
        if (c->io_name && c->has_reader && c->has_writer)
            return diag_fail(diags, c->location,
                             "the kernels both read and write I/O channel `%s`, which has one end "
                             "outside them; use two channels, and --io-loop to join them",
                             c->name);
        if (c->io_name && (c->has_reader || c->has_writer))
            add_link_assumptions(design, c, board, options, diags);
    }
    return true;
}

static void measure_payload(LinkResult *link, const DesignChannel *channel, const uint8_t *set_bits)
{
    uint32_t field_bytes = MAX(channel->field_bytes, 1), active_bits = 0, payload_bytes = 0;
    for (uint32_t field = 0; field < channel->element_bytes; field += field_bytes) {
        uint32_t end = MIN(field + field_bytes, channel->element_bytes),
                 previous_bits = active_bits;
        for (uint32_t i = field; i < end; i++)
            active_bits += (uint32_t)__builtin_popcount(set_bits[i]);
        payload_bytes += active_bits > previous_bits ? end - field : 0;
    }
    double link_bits = ceil((double)link->type_bits / link->port_bits) * link->port_bits;
    if (active_bits > 0) {
        link->payload_pct = 800.0 * payload_bytes / link_bits;
        link->active_bits_pct = 100.0 * active_bits / link_bits;
    } else if (link->type_bits < link_bits) { /* All-zero data: use the type's width. */
        link->payload_pct = 100.0 * link->type_bits / link_bits;
    }
}

void io_complete_result(Result *result, const Executor *executor, const RunOptions *options,
                        Diagnostics *diags)
{
    for (uint32_t i = 0; i < result->design->channel_count; i++) {
        const DesignChannel *channel = &result->design->channels[i];
        LinkResult *link = result->channels[i].link;
        if (!link)
            continue;
        g_autofree uint8_t *set_bits = executor_get_set_bits(executor, i);
        measure_payload(link, channel, set_bits);
        const IoEnd *end = run_options_find_io_end(options, channel->io_name);
        uint64_t input_count =
            end && link->is_input ? end->input_bytes / channel->element_bytes : 0;
        if (link->words < input_count && result->status == RUN_OK)
            diag_add(diags, DIAG_NOTE, channel->location,
                     "the kernels read %" G_GUINT64_FORMAT " of the %" G_GUINT64_FORMAT
                     " elements given for `%s`",
                     link->words, input_count, channel->io_name);
    }
}
