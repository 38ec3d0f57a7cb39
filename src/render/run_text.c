/* Text of a Result (`sim`): the summary, then the stall breakdown, then the details. */
#include <math.h>

#include "render/area.h"
#include "render/buffer_comparison.h"
#include "render/comparison.h"
#include "render/compiler.h"
#include "render/labels.h"
#include "render/streams.h"
#include "render/table.h"
#include "render/terms.h"

constexpr int LABEL_COLUMNS = 14;
constexpr int BAR_COLUMNS = 40;
constexpr int MAX_ROWS = 10;
constexpr int HIGH_STALL_PCT = 20; /* The vendor's profiler marks a line from this value. */

static const char *format_kernel_location(TextWriter *writer, const char *kernel,
                                          SourceLocation location)
{
    const char *where = text_format_location(writer, location, NULL);
    return text_printf(writer, "%s%s%s%s", kernel ? " in " : "", kernel ? kernel : "",
                       *where ? " at " : "", where);
}

static void write_blocked(TextWriter *writer, const Result *result)
{
    Table *table =
        table_new(writer, (TableLayout){"~Kernel|~Location|State|~Channel|>Depth", 3, SIZE_MAX});
    FOR_EACH (blocked, result->blocked, result->blocked_count) {
        const DesignChannel *channel = blocked->channel;
        table_add(table,
                  (TableRow){CELLS(blocked->kernel->signature->name,
                                   text_format_location(writer, blocked->location, NULL),
                                   blocked->state, channel ? channel->name : NULL,
                                   channel ? text_format_count(writer, channel->depth) : NULL),
                             .quotes = &blocked->location, .quote_count = 1});
    }
    table_write(table, "Blocked", NULL);
}

static void write_failure(TextWriter *writer, const Report *report)
{
    static const char *const titles[] = {[RUN_DEADLOCK] = "Deadlock",
                                         [RUN_FAULT] = "Fault",
                                         [RUN_LIMIT] = "Limit",
                                         [RUN_OVERRUN] = "Overrun"};
    const Result *result = report->result;
    const Failure *failure = &result->failure;
    const char *where = format_kernel_location(writer, failure->kernel_name, failure->location);
    text_write_paragraph(writer, STYLE_BAD, titles[result->status], LABEL_COLUMNS, "%s",
                         failure->text);
    if (*where)
        text_write_indented(writer, LABEL_COLUMNS, "%s", where + 1);
    text_quote(writer, LABEL_COLUMNS, failure->location);
    text_write_field(writer, result->status == RUN_OVERRUN ? "Continued" : "Stopped", LABEL_COLUMNS,
                     "%s %s (%s at %g MHz on %s)",
                     result->status == RUN_OVERRUN ? "as if nothing were lost, for" : "after",
                     text_format_plural(writer, result->cycles, "cycle"),
                     text_format_ms(writer, report_cycles_to_ms(report, result->cycles)),
                     report->clock_mhz, report->board->name);
    streams_write_summary(writer, report, LABEL_COLUMNS);
    write_blocked(writer, result);
}

static void write_violations(TextWriter *writer, const Result *result)
{
    if (result->checked && result->violation_count == 0)
        text_write_field(writer, "Checks", LABEL_COLUMNS,
                         "this run broke no `ivdep` and no `restrict`, and has no data race%s",
                         result->sampled ? ", in the work-groups that it executed" : "");
    FOR_EACH (broken, result->violations, result->violation_count) {
        bool is_race = g_str_equal(broken->assertion, "race");
        text_write_paragraph(
            writer, broken->affects_output ? STYLE_BAD : STYLE_STRONG,
            is_race ? "Data race" : "Violation", LABEL_COLUMNS, "%s%s; %s",
            is_race ? "between work-items" : text_printf(writer, "`%s`", broken->assertion),
            format_kernel_location(writer, broken->kernel->signature->name, broken->location),
            broken->affects_output ? "a board can compute other values"
                                   : "it does not change this run's output");
        text_quote(writer, LABEL_COLUMNS, broken->earlier);
        if (broken->later.line != broken->earlier.line)
            text_quote(writer, LABEL_COLUMNS, broken->later);
    }
}

static void write_time(TextWriter *writer, const char *label, double ms, const char *remark)
{
    text_write_field(writer, label, LABEL_COLUMNS, "%-11s  %s", text_format_ms(writer, ms), remark);
}

static const char *describe_memory_share(TextWriter *writer, const Result *result)
{
    if (result->ideal_memory_cycles >= result->cycles)
        return "global memory costs no time";
    double lost = (double)(result->cycles - result->ideal_memory_cycles);
    return text_printf(writer, "global memory costs %s of the time",
                       text_format_percent(writer, 100 * lost / (double)result->cycles));
}

static void write_measured(TextWriter *writer, const Report *report)
{
    const Result *result = report->result;
    double error_pct =
        100 * (report_cycles_to_ms(report, result->cycles) / report->measured_ms - 1);
    const char *remark = text_printf(writer, "the prediction is %.1f%% %s", fabs(error_pct),
                                     error_pct < 0 ? "lower" : "higher");
    if (result->has_ideal && result->ideal_memory_cycles > 0)
        remark = text_printf(writer, "%s; this is %.2f times the ideal", remark,
                             report->measured_ms /
                                 report_cycles_to_ms(report, result->ideal_memory_cycles));
    write_time(writer, "Measured", report->measured_ms, remark);
    double memory_pct = report_get_measured_memory_pct(report);
    if (!isnan(memory_pct))
        text_write_indented(writer, LABEL_COLUMNS, "%s of it went to global memory, if the %s",
                            text_format_percent(writer, memory_pct),
                            report->clock_from_user ? "pipeline is as predicted"
                                                    : "clock and the pipeline are as predicted");
    else if (result->has_ideal)
        text_write_indented(writer, LABEL_COLUMNS,
                            "that is faster than the ideal, so the clock, the launch or the "
                            "modelled pipeline is not the board's");
}

static void write_summary(TextWriter *writer, const Report *report)
{
    const Result *result = report->result;
    write_time(writer, "Time", report_cycles_to_ms(report, result->cycles),
               text_printf(writer, "%s at %g MHz%s on %s",
                           text_format_plural(writer, result->cycles, "cycle"), report->clock_mhz,
                           report->clock_from_user ? "" : " (predicted)", report->board->name));
    double low_ms, high_ms;
    if (report_get_time_range(report, &low_ms, &high_ms))
        text_write_indented(writer, LABEL_COLUMNS,
                            "about %s to %s, for a clock between %g and %g MHz",
                            text_format_ms(writer, low_ms), text_format_ms(writer, high_ms),
                            report->design->clock.low_mhz, report->design->clock.high_mhz);
    if (result->sampled)
        text_write_field(writer, "Sampled", LABEL_COLUMNS,
                         "part of it was extrapolated; a full run may differ by %.1f%%",
                         result->sample_error_pct);
    if (result->has_ideal)
        write_time(writer, "Ideal memory", report_cycles_to_ms(report, result->ideal_memory_cycles),
                   text_printf(writer, "%s; %s",
                               text_format_plural(writer, result->ideal_memory_cycles, "cycle"),
                               describe_memory_share(writer, result)));
    if (report->measured_ms > 0)
        write_measured(writer, report);
    streams_write_summary(writer, report, LABEL_COLUMNS);
    const Bottleneck *bottleneck = &result->bottleneck;
    text_write_field(writer, "Bottleneck", LABEL_COLUMNS, "%s%s",
                     text_format_key(writer, get_cause_keyword(bottleneck->kind)),
                     format_kernel_location(writer, bottleneck->kernel_name, bottleneck->location));
    text_quote(writer, LABEL_COLUMNS, bottleneck->location);
    if (bottleneck->text && *bottleneck->text)
        text_write_indented(writer, LABEL_COLUMNS, "%s",
                            text_format_sentence(writer, bottleneck->text));
    if (result->launch_overhead_ms > 0)
        text_write_field(writer, "Launching", LABEL_COLUMNS,
                         "adds about %g ms, as the host sees it", result->launch_overhead_ms);
    if (!report->design)
        return;
    area_write_summary(writer, report->design, LABEL_COLUMNS);
    compiler_write_version(writer, report->design, LABEL_COLUMNS);
}

/* Rounds running totals, so that the shares add up to exactly 100.0. */
static void compute_shares(const KernelResult *run, double shares_pct[CAUSE_COUNT])
{
    uint64_t sum = 0;
    double last_tenths = 0;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        sum += run->breakdown[cause];
        double tenths = round(1000 * (double)sum / (double)MAX(run->cycles, 1));
        shares_pct[cause] = run->breakdown[cause] ? (tenths - last_tenths) / 10 : NAN;
        last_tenths = tenths;
    }
}

static void write_one_breakdown(TextWriter *writer, const KernelResult *run)
{
    double shares_pct[CAUSE_COUNT];
    compute_shares(run, shares_pct);
    Table *table = table_new(writer, (TableLayout){"Cause|>Cycles|>Share|", 0, SIZE_MAX});
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (run->breakdown[cause] == 0)
            continue;
        g_autofree char *bar =
            g_strnfill((size_t)lround(shares_pct[cause] * BAR_COLUMNS / 100), '#');
        table_add_cells(table, text_format_key(writer, get_cause_keyword(cause)),
                        text_format_count(writer, run->breakdown[cause]),
                        text_format_percent(writer, shares_pct[cause]), bar);
    }
    const char *what = "a single work-item";
    if (run->kind == KERNEL_NDRANGE)
        what = text_format_plural(writer, run->work_items, "work-item");
    table_write(table, "Where the cycles go", text_printf(writer, "%s, %s", run->name, what));
}

static const char *format_launch_name(TextWriter *writer, const KernelResult *run)
{
    return run->launch ? text_printf(writer, "%s #%u", run->name, run->launch + 1) : run->name;
}

static void write_breakdowns(TextWriter *writer, const Result *result)
{
    constexpr int LEADING_COLUMNS = 3;
    Table *table = table_new(
        writer, (TableLayout){"~Kernel|>Start|>Cycles|>Compute|>Depend.|>Global|>Local|>Barrier|"
                              ">Channel|>I/O",
                              1, MAX_ROWS});
    FOR_EACH (run, result->kernels, result->kernel_count) {
        const char *cells[LEADING_COLUMNS + CAUSE_COUNT] = {
            format_launch_name(writer, run), format_nonzero(writer, run->start_cycle),
            text_format_count(writer, run->cycles)};
        double shares_pct[CAUSE_COUNT];
        compute_shares(run, shares_pct);
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
            cells[LEADING_COLUMNS + cause] = text_format_percent(writer, shares_pct[cause]);
        uint64_t own_cycles = run->cycles - run->breakdown[CAUSE_CHANNEL];
        table_add(table, (TableRow){cells, .weight = (double)own_cycles});
    }
    table_write(table, "Where the cycles go", "each row adds up to 100%");
}

/* NULL if there is only one launch. */
static const char *get_section_name(TextWriter *writer, const Result *result,
                                    const KernelResult *run)
{
    return result->kernel_count > 1 ? format_launch_name(writer, run) : NULL;
}

static void write_loops(TextWriter *writer, const Result *result)
{
    Table *table =
        table_new(writer, (TableLayout){"~Line|Pipelined|>II|>Latency|>Invocations|>Iterations|"
                                        ">Occupancy",
                                        1, MAX_ROWS});
    FOR_EACH (run, result->kernels, result->kernel_count)
        for (size_t i = 0; i < run->kernel->loop_count; i++) {
            const DesignLoop *loop = run->kernel->loops[i];
            LoopResult counts = run->loops[i];
            if (loop->coalesced)
                continue;
            double unit_cycles = (double)MAX(run->cycles, 1) * MAX(run->kernel->compute_units, 1);
            table_add(
                table,
                (TableRow){CELLS(format_line_label(writer, run->kernel, loop->location),
                                 loop->pipelined ? "yes" : "no", format_ii_label(writer, loop),
                                 text_format_count(writer, loop->latency_cycles),
                                 text_format_count(writer, counts.invocations),
                                 text_format_count(writer, counts.iterations),
                                 text_format_percent(writer, 100 * (double)counts.iterations /
                                                                 unit_cycles)),
                           .weight = (double)counts.iterations * MAX(loop->ii_cycles, 1),
                           .section = get_section_name(writer, result, run)});
        }
    table_write(table, "Loops", "`stallcast analyze` gives the reasons");
}

static void add_site(TextWriter *writer, Table *table, const Report *report,
                     const KernelResult *run, size_t index)
{
    const DesignSite *site = run->kernel->sites[index];
    SiteProfile profile = compute_site_profile(report, run, index);
    if (isnan(profile.occupancy_pct))
        return;
    const char *lsu = format_lsu_kind(writer->arena, site);
    if (site_is_local(site))
        lsu = "on-chip, arbitrated";
    else if (!lsu && site->kind != SITE_PRINTF)
        lsu = site->non_blocking ? "channel, non-blocking" : "channel";
    const char *rate =
        isnan(profile.gb_per_s) ? NULL : text_printf(writer, "%.2f", profile.gb_per_s);
    table_add(table,
              (TableRow){CELLS(format_line_label(writer, run->kernel, site->location),
                               format_access_label(writer, site), lsu,
                               format_nonzero(writer, site->width_bits),
                               text_format_percent(writer, profile.stall_pct),
                               text_format_percent(writer, profile.occupancy_pct), rate,
                               text_format_percent(writer, profile.efficiency_pct)),
                         /* Stalled and busy together mark the origin of a stall. */
                         .weight = 2 * profile.stall_pct + profile.occupancy_pct,
                         .style = profile.stall_pct >= HIGH_STALL_PCT ? STYLE_WARNING : STYLE_PLAIN,
                         .section = get_section_name(writer, report->result, run)});
}

static void write_sites(TextWriter *writer, const Report *report)
{
    const Result *result = report->result;
    Table *table = table_new(
        writer,
        (TableLayout){"~Line|~Access|~LSU|>Bits|>Stall|>Occupancy|>GB/s|>Efficiency", 2, MAX_ROWS});
    for (size_t k = 0; k < result->kernel_count; k++)
        for (size_t i = 0; i < result->kernels[k].kernel->site_count; i++)
            add_site(writer, table, report, &result->kernels[k], i);
    table_write(table, "Accesses", "stalls overlap; of similar accesses (xN), the worst is shown");
}

static void write_channels(TextWriter *writer, const Result *result)
{
    Table *table = table_new(
        writer, (TableLayout){"~Channel|>Depth|>Peak occupancy|>Mean occupancy|>Writes|>Reads", 1,
                              MAX_ROWS});
    for (size_t i = 0; i < result->design->channel_count; i++) {
        const DesignChannel *channel = &result->design->channels[i];
        const ChannelResult *run = &result->channels[i];
        if (run->link)
            continue;
        table_add(table, (TableRow){CELLS(format_array_label(writer, channel->name),
                                          text_format_count(writer, channel->depth),
                                          text_format_count(writer, run->peak_occupancy),
                                          text_printf(writer, "%.1f", run->mean_occupancy),
                                          text_format_count(writer, run->writes),
                                          text_format_count(writer, run->reads)),
                                    .weight = run->mean_occupancy / MAX(channel->depth, 1)});
    }
    table_write(table, "Channels", NULL);
}

/* The kernel's output is neither shortened nor wrapped. */
static void write_printf_output(TextWriter *writer, const char *printed)
{
    if (!*printed)
        return;
    text_write_heading(writer, "Output of printf", NULL);
    g_autofree char *valid = g_utf8_make_valid(printed, -1);
    g_string_append(writer->out, valid);
    if (!g_str_has_suffix(valid, "\n"))
        g_string_append_c(writer->out, '\n');
}

char *render_failure_text(const Report *report, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    write_failure(writer, report);
    return text_writer_finish(writer);
}

char *render_run_text(const Report *report, bool colour)
{
    const Result *result = report->result;
    TextWriter *writer = text_writer_new(colour);
    if (result->status == RUN_OK)
        write_summary(writer, report);
    else
        write_failure(writer, report);
    buffer_comparison_write_text(writer, report, LABEL_COLUMNS);
    write_violations(writer, result);
    if (report->advice.data)
        report->advice.write_text(writer, report, report->advice.data);
    /* Shares of the few cycles before a fault or a deadlock would only mislead. */
    bool has_breakdown = result->status != RUN_FAULT && result->status != RUN_DEADLOCK;
    if (has_breakdown && result->kernel_count == 1)
        write_one_breakdown(writer, &result->kernels[0]);
    else if (has_breakdown)
        write_breakdowns(writer, result);
    if (report->design && has_breakdown) {
        write_loops(writer, result);
        write_sites(writer, report);
    }
    if (report->design)
        write_channels(writer, result);
    streams_write_tables(writer, report);
    comparison_write(writer, report->comparison);
    text_write_assumptions(writer, report->diags);
    write_printf_output(writer, result->printed);
    return text_writer_finish(writer);
}
