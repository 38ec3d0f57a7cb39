/* Diagnostics as compilers write them, unwrapped, so that editors and scripts can read them. */
#include <string.h>

#include "render/render.h"

static void write_diagnostic(TextWriter *writer, const Diagnostic *item)
{
    static const struct {
        const char *prefix;
        Style style;
    } levels[] = {[DIAG_ERROR] = {"error: ", STYLE_BAD},
                  [DIAG_WARNING] = {"warning: ", STYLE_WARNING},
                  [DIAG_NOTE] = {"note: ", STYLE_FAINT}};
    g_autofree char *location = diag_format(&(Diagnostic){item->level, item->location, ""});
    text_write(writer, STYLE_STRONG, *location ? text_sanitize(writer, location) : "stallcast: ");
    text_write(writer, levels[item->level].style, levels[item->level].prefix);
    g_auto(GStrv) lines = g_strsplit(item->text, "\n", -1);
    for (char **line = lines; *line; line++) {
        text_write(writer, STYLE_PLAIN, text_sanitize(writer, *line));
        text_end_line(writer);
    }
    /* A multi-line message already quotes its source. */
    if (item->level == DIAG_ERROR && !strchr(item->text, '\n'))
        text_quote(writer, 0, item->location);
}

char *render_diagnostics_text(const Diagnostics *diags, bool colour)
{
    TextWriter *writer = text_writer_new(colour);
    /* The first error leads, and the warnings before it follow. */
    size_t count = diag_count(diags), first_error = 0;
    while (first_error < count && diag_get_item(diags, first_error)->level != DIAG_ERROR)
        first_error++;
    for (size_t i = 0; i < count; i++) {
        const Diagnostic *diagnostic = diag_get_item(diags, (first_error + i) % count);
        if (diagnostic->level != DIAG_ASSUMPTION)
            write_diagnostic(writer, diagnostic);
    }
    return text_writer_finish(writer);
}
