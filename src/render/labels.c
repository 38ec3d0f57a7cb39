#include "render/labels.h"

#include "render/terms.h"

const char *format_line_label(TextWriter *writer, const DesignKernel *kernel,
                              SourceLocation location)
{
    return text_format_location(writer, location, kernel->signature->location.file);
}

const char *format_access_label(TextWriter *writer, const DesignSite *site)
{
    static const char *const verbs[] = {
        [SITE_GLOBAL_LOAD] = "load",     [SITE_GLOBAL_STORE] = "store",
        [SITE_GLOBAL_ATOMIC] = "atomic", [SITE_LOCAL_LOAD] = "load",
        [SITE_LOCAL_STORE] = "store",    [SITE_LOCAL_ATOMIC] = "atomic",
        [SITE_CHANNEL_READ] = "read",    [SITE_CHANNEL_WRITE] = "write",
        [SITE_PRINTF] = "printf",
    };
    if (!site->target || site->kind == SITE_PRINTF)
        return verbs[site->kind];
    return text_printf(writer, "%s %s", verbs[site->kind],
                       format_array_label(writer, site->target));
}

const char *format_ii_label(TextWriter *writer, const DesignLoop *loop)
{
    return loop->ii_cycles ? text_format_count(writer, loop->ii_cycles) : "-";
}

const char *format_nonzero(TextWriter *writer, uint64_t value)
{
    return value ? text_format_count(writer, value) : NULL;
}

const char *format_array_label(TextWriter *writer, const char *name)
{
    char *label = arena_strdup(writer->arena, name), *end = label;
    bool in_index = false;
    for (; *name; name++) {
        in_index &= *name != ']';
        if (!in_index)
            *end++ = *name;
        in_index |= *name == '[';
    }
    *end = '\0';
    return label;
}

const char *format_rate(TextWriter *writer, double per_s)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t scale = 0;
    for (; per_s >= 1000 && scale + 1 < G_N_ELEMENTS(prefixes); scale++)
        per_s /= 1000;
    return text_printf(writer, "%.5g%s/s", per_s, prefixes[scale]);
}

const char *format_ns(TextWriter *writer, double ns)
{
    if (ns >= 999.5e3)
        return text_format_ms(writer, ns / 1e6);
    return ns < 999.5 ? text_printf(writer, "%.3g ns", ns)
                      : text_printf(writer, "%.3g us", ns / 1e3);
}
