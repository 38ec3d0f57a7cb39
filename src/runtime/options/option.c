#include "runtime/options/option.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

bool option_fail(const CommandLine *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return diag_fail(line->diags, line->argument.location, "%s %s", line->option_name, text);
}

const char *option_resolve_path(CommandLine *line, const char *path)
{
    const char *value = line->current.text;
    line->current.text =
        arena_printf(line->arena, "%.*s", (int)(strlen(value) - strlen(path)), value);
    return line->current.path = argument_resolve_path(line->arena, line->argument, path);
}

bool option_parse_number(const char *text, double *number, const char **suffix)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    *suffix = end;
    return end != text && isfinite(*number);
}

bool option_parse_real(const CommandLine *line, const char *text, double min, double max,
                       double *number)
{
    const char *suffix;
    if (option_parse_number(text, number, &suffix) && !*suffix && *number >= min && *number <= max)
        return true;
    return option_fail(line, "takes a number from %g to %g, not '%s'", min, max, text);
}

bool option_parse_integer(const CommandLine *line, const char *text, double min, double max,
                          uint64_t *number)
{
    double real;
    if (!option_parse_real(line, text, min, max, &real))
        return false;
    *number = (uint64_t)real;
    return real == floor(real) || option_fail(line, "takes an integer, not %s", text);
}

bool option_parse_rate(const CommandLine *line, const char *text, double *per_s)
{
    static const struct {
        const char *suffix;
        double factor;
    } scales[] = {{"", 1}, {"k", 1e3}, {"K", 1e3}, {"M", 1e6}, {"G", 1e9}};
    double number;
    const char *suffix;
    bool is_number = option_parse_number(text, &number, &suffix);
    suffix += strspn(suffix, " ");
    for (size_t i = 0; is_number && i < G_N_ELEMENTS(scales); i++) {
        const char *unit = suffix + strlen(scales[i].suffix);
        *per_s = number * scales[i].factor;
        if (g_str_has_prefix(suffix, scales[i].suffix) &&
            (!*unit || g_ascii_strcasecmp(unit, "Hz") == 0) && *per_s >= 1 && *per_s <= 1e12)
            return true;
    }
    return option_fail(line, "takes from 1 to 1000G a second, such as 156.25M, not '%s'", text);
}

bool option_set_flag(CommandLine *line, const char *)
{
    *(bool *)line->field = true;
    return true;
}

bool option_set_text(CommandLine *line, const char *value)
{
    *(const char **)line->field = value;
    return true;
}

bool option_set_path(CommandLine *line, const char *value)
{
    return option_set_text(line, option_resolve_path(line, value));
}

bool option_set_real(CommandLine *line, const char *value)
{
    const Option *option = line->current.option;
    return option_parse_real(line, value, option->min, option->max, line->field);
}

bool option_set_uint64(CommandLine *line, const char *value)
{
    const Option *option = line->current.option;
    return option_parse_integer(line, value, option->min, option->max, line->field);
}

bool option_set_uint32(CommandLine *line, const char *value)
{
    const Option *option = line->current.option;
    uint64_t number = 0;
    bool is_valid = option_parse_integer(line, value, option->min, option->max, &number);
    *(uint32_t *)line->field = (uint32_t)number;
    return is_valid;
}

bool option_set_rate(CommandLine *line, const char *value)
{
    return option_parse_rate(line, value, line->field);
}

void *option_grow_array(Arena *arena, const void *array, size_t count, size_t element_bytes)
{
    if (count & (count - 1)) /* The capacity is the next power of two. */
        return (void *)array;
    void *larger = arena_alloc(arena, MAX(2 * count, 1), element_bytes);
    return count ? memcpy(larger, array, count * element_bytes) : larger;
}

void option_append_text(Arena *arena, const char *const **list, size_t *count, const char *text)
{
    const char **grown = option_grow_array(arena, *list, *count, sizeof *grown);
    grown[(*count)++] = text;
    *list = grown;
}
