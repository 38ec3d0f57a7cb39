#include "tools/explore/exploration.h"

const char *explored_get_status_name(VariantStatus status)
{
    static const char *const names[VARIANT_STATUS_COUNT] = {
        "ranked", "illegal", "does_not_fit", "deadlock", "fault",
        "limit",  "overrun", "wrong_output", "crash",    "pruned"};
    return names[status];
}

const char *explored_format_label(Arena *arena, const ExploredDesign *design, bool includes_source)
{
    const ExploredSource *source = design->source;
    g_autoptr(GString) label =
        g_string_new(includes_source || !source->parameter_count ? source->name : "");
    for (size_t k = 0; k < source->parameter_count; k++)
        g_string_append_printf(label, "%s%s=%s", label->len ? " " : "", source->parameters[k].name,
                               design->values[k]);
    return arena_strdup(arena, label->str);
}
