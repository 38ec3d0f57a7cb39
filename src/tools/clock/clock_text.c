/* The text output of `clock`. */
#include "render/table.h"
#include "tools/clock/clock.h"

constexpr int LABEL_COLUMNS = 14;
constexpr int ITEM_COLUMNS = 5;
constexpr int NAME_COLUMNS = 8;
constexpr int MAX_ROWS = 10;

/* Returns "" if `value` is NAN. */
static const char *format_number(TextWriter *writer, int decimals, double value)
{
    return isnan(value) ? "" : text_printf(writer, "%.*f", decimals, value);
}

static const char *format_check(TextWriter *writer, TimingCheck check)
{
    return check == CHECK_COUNT ? "" : text_format_key(writer, get_check_key(check));
}

static void write_name(TextWriter *writer, const char *label, size_t indent, const char *name)
{
    text_write_paragraph(writer, STYLE_PLAIN, label, indent, "%s",
                         text_shorten(writer, name, TEXT_COLUMNS - indent));
}

static void write_frequency(TextWriter *writer, const ClockDiagnosis *diagnosis)
{
    const char *rate = "these files do not give its frequency";
    if (!isnan(diagnosis->actual_mhz))
        rate = text_printf(writer, "%.2f MHz", diagnosis->actual_mhz);
    else if (!isnan(diagnosis->limit_mhz))
        rate = text_printf(writer, "at most %.2f MHz", diagnosis->limit_mhz);
    const TypicalClock *typical = &diagnosis->typical;
    if (get_typical_position(diagnosis))
        rate = text_printf(writer, "%s, %s the %g to %g MHz typical of %s", rate,
                           get_typical_position(diagnosis), typical->low_mhz, typical->high_mhz,
                           typical->family);
    text_write_field(writer, "Kernel clock", LABEL_COLUMNS, "%s", rate);
    if (diagnosis->clock_names[0])
        write_name(writer, "", LABEL_COLUMNS, diagnosis->clock_names[0]);
    double margin = diagnosis->margin_mhz;
    if (!isnan(margin))
        text_write_paragraph(writer, margin < 0 ? STYLE_BAD : STYLE_STRONG, "Needed", LABEL_COLUMNS,
                             "%g MHz: %s %.2f MHz (%.1f%%)", diagnosis->need_mhz,
                             margin < 0 ? "MISSED by" : "met, with a margin of", fabs(margin),
                             100 * fabs(margin) / diagnosis->need_mhz);
}

static void write_origin(TextWriter *writer, const ClockDiagnosis *diagnosis)
{
    if (!isnan(diagnosis->target_mhz) && !isnan(diagnosis->target_slack_ns))
        text_write_field(writer, "Target", LABEL_COLUMNS,
                         "%.2f MHz, with a setup slack of %+.3f ns. The BSP fixes it%s",
                         diagnosis->target_mhz, diagnosis->target_slack_ns,
                         diagnosis->target_slack_ns < 0 ? ", and to miss it is normal." : ".");
    else
        text_write_field(writer, "Target", LABEL_COLUMNS,
                         "not in these files; see quartus_sh_compile.log or the .sta-orig.rpt");
    const char *check = format_check(writer, diagnosis->limiting_check);
    if (diagnosis->is_limited_by_2x)
        check = text_printf(writer, "the doubled clock%s%s", *check ? ", in " : "", check);
    if (*check && !isnan(diagnosis->limit_mhz))
        check = text_printf(writer, "%s, to %.2f MHz", check, diagnosis->limit_mhz);
    if (*check)
        text_write_field(writer, "Limited by", LABEL_COLUMNS, "%s%s", check,
                         diagnosis->is_limit_inferred ? " (inferred from the slacks)" : "");
    const double *fmax_mhz = diagnosis->build->choice.fmax_mhz;
    if (!isnan(fmax_mhz[0]) && !isnan(fmax_mhz[1]))
        text_write_field(writer, "2x clock", LABEL_COLUMNS,
                         "in use: it allows %.2f / 2 = %.2f MHz, and the 1x clock %.2f MHz",
                         fmax_mhz[1], fmax_mhz[1] / 2, fmax_mhz[0]);
    if (!isnan(diagnosis->final_slack_ns))
        text_write_field(writer, "Final slack", LABEL_COLUMNS, "%+.3f ns%s",
                         diagnosis->final_slack_ns,
                         diagnosis->final_slack_ns < 0
                             ? ": setup still fails after the retune"
                             : ", after the PLL was retuned: it passes by construction");
}

static void write_path_class(TextWriter *writer, const ClockDiagnosis *diagnosis)
{
    text_write_field(writer, "Critical path", LABEL_COLUMNS, "%s. %s",
                     get_path_class_key(diagnosis->path_class), diagnosis->summary);
    if (!isnan(diagnosis->mhz_without_crossing))
        text_write_indented(
            writer, LABEL_COLUMNS,
            "Without them the clock could rise to about %.2f MHz, as it is placed now.",
            diagnosis->mhz_without_crossing);
    if (diagnosis->cause && diagnosis->cause->loop.line)
        text_write_indented(writer, LABEL_COLUMNS, "The path is in the loop at %s.",
                            text_format_location(writer, diagnosis->cause->loop, NULL));
}

static void write_build(TextWriter *writer, const TimingBuild *build)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < build->files->len; i++) {
        g_autofree char *name = g_path_get_basename(build->files->pdata[i]);
        g_string_append_printf(names, "%s%s", i ? ", " : "", name);
    }
    if (build->device && build->version)
        text_write_field(writer, "Build", LABEL_COLUMNS, "%s, Quartus %s", build->device,
                         build->version);
    text_write_field(writer, "Read", LABEL_COLUMNS, "%s%s", names->str,
                     build->is_truncated ? " (truncated: see the warning)" : "");
}

static void write_evidence(TextWriter *writer, const ClockDiagnosis *diagnosis)
{
    if (diagnosis->evidence->len > 0)
        text_write_heading(writer, "Evidence", NULL);
    for (guint i = 0; i < diagnosis->evidence->len; i++)
        text_write_paragraph(writer, STYLE_PLAIN, "  -", 4, "%s",
                             (char *)diagnosis->evidence->pdata[i]);
    if (diagnosis->cause) {
        write_name(writer, "    from", NAME_COLUMNS + 2, diagnosis->cause->worst->from_node);
        write_name(writer, "    to", NAME_COLUMNS + 2, diagnosis->cause->worst->to_node);
    }
}

static void write_retunes(TextWriter *writer, const GPtrArray *retunes)
{
    Table *table = table_new(
        writer, (TableLayout){">Round|>Period|>Setup|>Recovery|>Pulse width|Limited by|>Limit|>PLL",
                              0, SIZE_MAX});
    for (guint i = 0; i < retunes->len; i++) {
        const Retune *retune = retunes->pdata[i];
        bool by_2x = retune->clocks[1].fmax_mhz / 2 < retune->clocks[0].fmax_mhz;
        const RetunedClock *clock = &retune->clocks[by_2x];
        const char *check = text_printf(writer, "%s%s", by_2x ? "2x clock, " : "",
                                        format_check(writer, clock->limited_by));
        table_add(
            table,
            (TableRow){.cells = CELLS(text_format_count(writer, i + 1),
                                      format_number(writer, 3, clock->period_ns),
                                      format_number(writer, 3, clock->slack_ns[CHECK_SETUP]),
                                      format_number(writer, 3, clock->slack_ns[CHECK_RECOVERY]),
                                      format_number(writer, 3, clock->slack_ns[CHECK_PULSE_WIDTH]),
                                      check, format_number(writer, 2, retune->kernel_fmax_mhz),
                                      format_number(writer, 2, retune->pll_mhz))});
    }
    table_write(table, "Retunes of the PLL", "period and slacks in ns, the rest in MHz");
}

static void write_groups(TextWriter *writer, const GPtrArray *groups)
{
    Table *table =
        table_new(writer, (TableLayout){"Cause|~Where|~Loop|>Paths|>Slack|>Allows", 0, MAX_ROWS});
    FOR_EACH_IN_LIST (const PathGroup, group, groups) {
        auto loop = group->loop.line ? text_format_location(writer, group->loop, NULL) : NULL;
        table_add(table,
                  (TableRow){.cells = CELLS(get_path_class_key(group->path_class), group->text,
                                            loop, text_format_count(writer, group->path_count),
                                            format_number(writer, 3, group->worst->slack_ns),
                                            format_number(writer, 2, group->limit_mhz)),
                             .weight = -group->worst->slack_ns});
    }
    table_write(table, "Worst paths by cause", "ns and MHz");
}

static void write_crossings(TextWriter *writer, const GPtrArray *crossings)
{
    if (crossings->len > 0)
        text_write_heading(writer, "Crossings", "that fail setup, or set the kernel clock");
    for (guint i = 0; i < MIN(crossings->len, MAX_ROWS); i++) {
        const ClockCrossing *crossing = crossings->pdata[i];
        write_name(writer, "  from", NAME_COLUMNS, crossing->from_clock);
        write_name(writer, "  to", NAME_COLUMNS, crossing->to_clock);
        if (!isnan(crossing->slack_ns))
            text_write_indented(writer, NAME_COLUMNS, "%s slack %.3f ns%s%s",
                                format_check(writer, crossing->check), crossing->slack_ns,
                                crossing->timed_reason ? "; " : "",
                                crossing->timed_reason ? crossing->timed_reason : "");
    }
    if (crossings->len > MAX_ROWS)
        text_write_indented(writer, 2, "and %u more", crossings->len - MAX_ROWS);
}

static void write_failing_clocks(TextWriter *writer, const ClockDiagnosis *diagnosis)
{
    bool is_opencl = diagnosis->path_class != PATH_CLASS_NOT_OPENCL;
    Table *table =
        table_new(writer, (TableLayout){"~Clock|Of|Check|>Slack", 0, 2 * (size_t)MAX_ROWS});
    FOR_EACH_IN_LIST (const FailingClock, failure, diagnosis->failing) {
        const char *owner = failure->is_kernel_clock ? "kernel" : "BSP";
        double slack_ns = failure->clock->slack_ns[failure->check];
        table_add(table, (TableRow){.cells = CELLS(failure->clock->name, is_opencl ? owner : NULL,
                                                   format_check(writer, failure->check),
                                                   format_number(writer, 3, slack_ns)),
                                    .weight = -slack_ns});
    }
    table_write(table, "Failing clocks", is_opencl ? "in ns; aoc lets these pass" : "in ns");
}

static void write_clocks(TextWriter *writer, const TimingRun *run)
{
    Table *table =
        table_new(writer, (TableLayout){"~Clock|>Period|>Setup slack|>Fmax", 0, MAX_ROWS});
    FOR_EACH_IN_LIST (const TimingClock, clock, run->clocks)
        if (!isnan(clock->slack_ns[CHECK_SETUP]))
            table_add(table, (TableRow){.cells = CELLS(
                                            clock->name, format_number(writer, 3, clock->period_ns),
                                            format_number(writer, 3, clock->slack_ns[CHECK_SETUP]),
                                            format_number(writer, 2, clock->fmax_mhz)),
                                        .weight = -clock->slack_ns[CHECK_SETUP]});
    table_write(table, "Clocks", "ns and MHz");
}

static void write_unconstrained(TextWriter *writer, const ClockDiagnosis *diagnosis)
{
    const GPtrArray *names = diagnosis->unconstrained;
    double count = fmax(diagnosis->unconstrained_count, names->len);
    guint shown = MIN(names->len, 2 * MAX_ROWS);
    if (count > 0)
        text_write_heading(writer, "Unconstrained clocks",
                           "not timed, so they slow no other clock");
    for (guint i = 0; i < shown; i++)
        write_name(writer, "", 2, names->pdata[i]);
    if (count > shown)
        text_write_indented(writer, 2, "%.0f not named here", count - shown);
}

/* Code is never wrapped or shortened, so that it can be pasted. */
static void write_steps(TextWriter *writer, const GPtrArray *steps)
{
    if (steps->len > 0)
        text_write_heading(writer, "Next steps", NULL);
    for (guint i = 0; i < steps->len; i++) {
        const NextStep *step = steps->pdata[i];
        text_write_paragraph(writer, STYLE_PLAIN, text_printf(writer, "  %u.", i + 1), ITEM_COLUMNS,
                             "%s", step->text);
        g_auto(GStrv) lines = g_strsplit(step->code ? step->code : "", "\n", -1);
        for (char **line = lines; *line && **line; line++) {
            text_pad(writer, ITEM_COLUMNS + 2);
            text_write(writer, STYLE_STRONG, text_sanitize(writer, *line));
            text_end_line(writer);
        }
    }
}

char *render_clock_text(const ClockDiagnosis *diagnosis, const Diagnostics *diags, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    bool is_opencl = diagnosis->path_class != PATH_CLASS_NOT_OPENCL;
    if (is_opencl)
        write_frequency(writer, diagnosis);
    write_path_class(writer, diagnosis);
    if (is_opencl)
        write_origin(writer, diagnosis);
    write_build(writer, diagnosis->build);
    write_evidence(writer, diagnosis);
    write_retunes(writer, diagnosis->build->retunes);
    write_groups(writer, diagnosis->groups);
    if (!is_opencl)
        write_clocks(writer, diagnosis->latest);
    write_crossings(writer, diagnosis->crossings);
    write_failing_clocks(writer, diagnosis);
    write_unconstrained(writer, diagnosis);
    write_steps(writer, diagnosis->steps);
    text_write_assumptions(writer, diags);
    return text_writer_finish(writer);
}
