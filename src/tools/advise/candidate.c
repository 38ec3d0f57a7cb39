#include "tools/advise/candidate.h"

#include <stdarg.h>

#define FORMAT_ARGUMENTS(adviser, format, text)                                              \
    do {                                                                                     \
        va_list arguments;                                                                   \
        va_start(arguments, format);                                                         \
        (text) = arena_adopt((adviser)->arena, g_strdup_vprintf(format, arguments), g_free); \
        va_end(arguments);                                                                   \
    } while (0)

Candidate *candidate_new(Adviser *adviser, const char *kind, SourceLocation location,
                         double time_fraction, const char *format, ...)
{
    Candidate *candidate = ARENA_NEW(adviser->arena, Candidate);
    const char *kernel = adviser->kernel ? adviser->kernel->signature->name : NULL;
    *candidate = (Candidate){{kind, kernel, location, .write = ""},
                             variant_from_request(adviser->arena, adviser->request),
                             .time_fraction = time_fraction};
    FORMAT_ARGUMENTS(adviser, format, candidate->item.title);
    g_ptr_array_add(adviser->candidates, candidate);
    return candidate;
}

void candidate_add_pragma(const Adviser *adviser, Candidate *candidate, const char *format, ...)
{
    SourceEdit edit = {EDIT_PRAGMA, .location = candidate->item.location};
    FORMAT_ARGUMENTS(adviser, format, edit.text);
    variant_add_edit(adviser->arena, &candidate->variant, edit);
}

void candidate_add_text(const Adviser *adviser, Candidate *candidate, const char *format, ...)
{
    const char *line;
    FORMAT_ARGUMENTS(adviser, format, line);
    candidate->item.write = arena_printf(adviser->arena, "%s%s\n", candidate->item.write, line);
}

void adviser_set_value(const Adviser *adviser, Settings *settings, const char *name, uint64_t value)
{
    Setting *items = ARENA_ARRAY(adviser->arena, Setting, settings->count + 1);
    size_t count = 0;
    for (size_t i = 0; i < settings->count; i++)
        if (!g_str_equal(settings->items[i].name, name))
            items[count++] = settings->items[i];
    items[count++] = (Setting){name, arena_printf(adviser->arena, "%" PRIu64, value)};
    *settings = (Settings){items, count};
}

bool candidate_executes_all(const Adviser *adviser, const Candidate *candidate)
{
    return candidate->assertion || candidate->may_change_output || adviser->kernel == NULL ||
           adviser->kernel->kind != KERNEL_NDRANGE || adviser->result->kernel_count > 1;
}

double adviser_get_fraction(const Adviser *adviser, Cause cause)
{
    return (double)adviser->run->breakdown[cause] / (double)MAX(adviser->run->cycles, 1);
}

const Launch *adviser_find_launch(const Adviser *adviser)
{
    for (size_t i = 0; i < adviser->bound->launch_count; i++)
        if (adviser->bound->launches[i].kernel == adviser->kernel)
            return &adviser->bound->launches[i];
    return NULL;
}

size_t adviser_count_inner_loops(const Adviser *adviser, const DesignLoop *loop)
{
    size_t end = loop->index + 1;
    while (end < adviser->kernel->loop_count && adviser->kernel->loops[end]->depth > loop->depth)
        end++;
    return end - loop->index - 1;
}
