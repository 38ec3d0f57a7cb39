#include "render/text_writer.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/text_file.h"

TextWriter *text_writer_new(bool colour)
{
    Arena *arena = arena_new();
    TextWriter *writer = ARENA_NEW(arena, TextWriter);
    *writer = (TextWriter){
        arena, g_string_new(NULL), colour,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev)};
    return writer;
}

char *text_writer_finish(TextWriter *writer)
{
    char *text = g_string_free(writer->out, false);
    g_hash_table_unref(writer->sources);
    arena_free(writer->arena);
    return text;
}

static size_t count_character_columns(const char *at)
{
    return g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1;
}

size_t text_count_columns(const char *clean_text)
{
    size_t columns = 0;
    for (const char *at = clean_text; *at; at = g_utf8_next_char(at))
        columns += count_character_columns(at);
    return columns;
}

/* Returns the end of the longest prefix that fits in `columns`. */
static const char *skip_columns(const char *at, size_t columns)
{
    for (; *at && count_character_columns(at) <= columns; at = g_utf8_next_char(at))
        columns -= count_character_columns(at);
    return at;
}

const char *text_sanitize(TextWriter *writer, const char *text)
{
    char *clean = arena_adopt(writer->arena, g_utf8_make_valid(text ? text : "", -1), g_free);
    for (char *at = clean, *next; *at; at = next) {
        next = g_utf8_next_char(at);
        if (g_unichar_iscntrl(g_utf8_get_char(at)))
            memset(at, ' ', (size_t)(next - at));
    }
    return clean;
}

const char *text_shorten(TextWriter *writer, const char *text, size_t columns)
{
    const char *clean = text_sanitize(writer, text);
    size_t total_columns = text_count_columns(clean);
    if (total_columns <= columns)
        return clean;
    size_t kept = columns - strlen("..."), tail_columns = kept / 2;
    const char *tail = skip_columns(clean, total_columns - tail_columns);
    if (text_count_columns(tail) > tail_columns)
        tail = g_utf8_next_char(tail);
    return text_printf(writer, "%.*s...%s", (int)(skip_columns(clean, kept - tail_columns) - clean),
                       clean, tail);
}

void text_write(TextWriter *writer, Style style, const char *clean_text)
{
    static const char *const codes[] = {
        [STYLE_STRONG] = "1", [STYLE_FAINT] = "2", [STYLE_BAD] = "1;31", [STYLE_WARNING] = "33"};
    if (writer->colour && style != STYLE_PLAIN && *clean_text)
        g_string_append_printf(writer->out, "\033[%sm%s\033[0m", codes[style], clean_text);
    else
        g_string_append(writer->out, clean_text);
}

void text_pad(TextWriter *writer, size_t columns)
{
    for (size_t i = 0; i < columns; i++)
        g_string_append_c(writer->out, ' ');
}

void text_end_line(TextWriter *writer)
{
    GString *out = writer->out;
    while (out->len > 0 && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

void text_write_heading(TextWriter *writer, const char *title, const char *remark)
{
    constexpr int TITLE_COLUMNS = 60;
    constexpr int GAP = 2;
    text_end_line(writer);
    title = text_shorten(writer, title, TITLE_COLUMNS);
    text_write(writer, STYLE_STRONG, title);
    text_pad(writer, GAP);
    text_write(writer, STYLE_FAINT,
               text_shorten(writer, remark, TEXT_COLUMNS - GAP - text_count_columns(title)));
    text_end_line(writer);
}

/* Fills the rest of the current line, and returns the remainder of `text`. */
static const char *write_wrapped_line(TextWriter *writer, const char *text, size_t columns)
{
    const char *end = skip_columns(text, columns), *space = end;
    while (*end && space > text && *space != ' ')
        space--;
    if (space > text)
        end = space;
    g_string_append_len(writer->out, text, end - text);
    text_end_line(writer);
    return end + strspn(end, " ");
}

void text_write_paragraph(TextWriter *writer, Style label_style, const char *label, size_t indent,
                          const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_write(writer, label_style, label);
    text_pad(writer, indent - MIN(indent, text_count_columns(label)));
    const char *rest = text_sanitize(writer, text);
    while (*(rest = write_wrapped_line(writer, rest, TEXT_COLUMNS - indent)))
        text_pad(writer, indent);
}

static char **read_source_lines(TextWriter *writer, const char *path)
{
    char **lines = g_hash_table_lookup(writer->sources, path);
    if (lines)
        return lines;
    g_autofree char *text = text_file_try_read(path);
    lines = g_strsplit(text ? text : "", "\n", -1);
    g_hash_table_insert(writer->sources, g_strdup(path), lines);
    return lines;
}

void text_quote(TextWriter *writer, size_t indent, SourceLocation location)
{
    if (!location.file || location.line == 0)
        return;
    char **lines = read_source_lines(writer, location.file);
    if (location.line > g_strv_length(lines) || !*g_strstrip(lines[location.line - 1]))
        return;
    const char *gutter = text_printf(writer, "%4u | ", location.line);
    const char *line = text_sanitize(writer, lines[location.line - 1]);
    size_t free_columns = TEXT_COLUMNS - indent - strlen(gutter);
    if (text_count_columns(line) > free_columns)
        line = text_printf(writer, "%.*s...",
                           (int)(skip_columns(line, free_columns - strlen("...")) - line), line);
    text_pad(writer, indent);
    text_write(writer, STYLE_FAINT, gutter);
    text_write(writer, STYLE_PLAIN, line);
    text_end_line(writer);
}

void text_write_assumptions(TextWriter *writer, const Diagnostics *diags)
{
    bool started = false;
    for (size_t i = 0; i < diag_count(diags); i++) {
        const Diagnostic *item = diag_get_item(diags, i);
        if (item->level != DIAG_ASSUMPTION)
            continue;
        if (!started)
            text_write_heading(writer, "Assumptions", NULL);
        started = true;
        const char *location = text_format_location(writer, item->location, NULL);
        text_write_paragraph(writer, STYLE_PLAIN, "  -", 4, "%s%s%s", location,
                             *location ? ": " : "", text_format_sentence(writer, item->text));
    }
}

const char *text_format_count(TextWriter *writer, uint64_t value)
{
    return arena_format_count(writer->arena, value);
}

const char *text_format_plural(TextWriter *writer, uint64_t value, const char *noun)
{
    return text_printf(writer, "%s %s%s", text_format_count(writer, value), noun,
                       value == 1 ? "" : "s");
}

const char *text_format_bytes(TextWriter *writer, uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && bytes % 1024 == 0 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    return text_printf(writer, "%s %s", text_format_count(writer, bytes), units[unit]);
}

/* Always in milliseconds, so that two times compare at a glance; to four significant digits, or to
 * 1 ns. */
const char *text_format_ms(TextWriter *writer, double ms)
{
    int decimals = ms > 0 ? 3 - (int)floor(log10(ms)) : 0;
    return text_printf(writer, "%.*f ms", CLAMP(decimals, 0, 6), ms);
}

const char *text_format_percent(TextWriter *writer, double percent)
{
    return isnan(percent) ? "" : text_printf(writer, "%.1f%%", percent);
}

const char *text_format_sentence(TextWriter *writer, const char *text)
{
    if (!text || !*text)
        return "";
    char *sentence = text_printf(writer, "%s%s", text, g_str_has_suffix(text, ".") ? "" : ".");
    bool starts_with_word =
        text[strspn(text, G_CSET_a_2_z)] == ' ' && !g_str_has_prefix(text, "aoc ");
    if (starts_with_word)
        sentence[0] = g_ascii_toupper(text[0]);
    return sentence;
}

const char *text_format_key(TextWriter *writer, const char *key)
{
    return g_strdelimit(arena_strdup(writer->arena, key), "_", ' ');
}

const char *text_format_location(TextWriter *writer, SourceLocation location,
                                 const char *default_file)
{
    if (!location.file)
        return "";
    g_autofree char *name = g_path_get_basename(location.file);
    if (location.line == 0)
        return text_sanitize(writer, name);
    if (g_strcmp0(location.file, default_file) == 0)
        return text_printf(writer, "%u", location.line);
    return text_printf(writer, "%s:%u", text_sanitize(writer, name), location.line);
}
