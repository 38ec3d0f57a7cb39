#include "clients/commands/progress.h"

constexpr int64_t INITIAL_DELAY_US = 2 * G_TIME_SPAN_SECOND;
constexpr int64_t TERMINAL_PERIOD_US = G_TIME_SPAN_SECOND / 5;
constexpr int64_t LOG_PERIOD_US = 10 * G_TIME_SPAN_SECOND;

static const char erase_line[] = "\r\033[K";

Progress progress_start(const Call *call)
{
    int64_t now_us = g_get_monotonic_time();
    return (Progress){call->error_stream, now_us, now_us + INITIAL_DELAY_US,
                      .is_terminal = call->error_is_terminal};
}

void progress_start_stage(void *context, const char *stage)
{
    Progress *progress = context;
    progress->start_us = g_get_monotonic_time();
    progress->stage = stage;
}

/* Prints a line if one is due: the formatted text, then the elapsed and the remaining time. */
G_GNUC_PRINTF(3, 4)
static void print_line(Progress *progress, double fraction, const char *format, ...)
{
    int64_t now_us = g_get_monotonic_time();
    if (!progress->stream || now_us < progress->due_us)
        return;
    progress->due_us = now_us + (progress->is_terminal ? TERMINAL_PERIOD_US : LOG_PERIOD_US);
    progress->is_shown = true;
    double elapsed_s = (double)(now_us - progress->start_us) / G_USEC_PER_SEC;
    fprintf(progress->stream, "%sstallcast: ", progress->is_terminal ? erase_line : "");
    if (progress->stage)
        fprintf(progress->stream, "%s: ", progress->stage);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(progress->stream, format, arguments);
    va_end(arguments);
    fprintf(progress->stream, " in %.0f s", elapsed_s);
    if (fraction > 0 && fraction < 1)
        fprintf(progress->stream, ", %.0f%% done, about %.0f s to go", 100 * fraction,
                elapsed_s * (1 - fraction) / fraction);
    if (!progress->is_terminal)
        fputc('\n', progress->stream);
}

bool progress_show(void *context, uint64_t cycles, double fraction)
{
    print_line(context, fraction, "%.1f million cycles", (double)cycles / 1e6);
    return true;
}

void progress_show_rows(void *context, size_t done, size_t count)
{
    print_line(context, (double)done / (double)count, "%zu of %zu rows", done, count);
}

void progress_show_designs(void *context, size_t done, size_t count)
{
    static const char full[] = "####################", empty[] = "....................";
    int columns = (int)sizeof full - 1, filled = (int)((size_t)columns * done / count);
    print_line(context, (double)done / (double)count, "[%.*s%.*s] %zu of %zu", filled, full,
               columns - filled, empty, done, count);
}

void progress_end(const Progress *progress)
{
    if (progress->is_shown && progress->is_terminal)
        fputs(erase_line, progress->stream);
}
