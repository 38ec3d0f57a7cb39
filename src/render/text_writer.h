/* TextWriter: lays out terminal text within 100 columns. For any input, the output is valid UTF-8
 * with no control codes but newlines and colours. Returned strings live as long as the writer. */
#pragma once
#include "base/diag.h"

constexpr int TEXT_COLUMNS = 100;

typedef enum {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_BAD,
    STYLE_WARNING,
} Style;

typedef struct {
    Arena *arena;
    GString *out;
    bool colour;
    GHashTable *sources; /* Path to lines, of the files quoted so far. */
} TextWriter;

TextWriter *text_writer_new(bool colour);
/* Frees the writer. The caller frees the text. */
char *text_writer_finish(TextWriter *writer);

size_t text_count_columns(const char *clean_text);
const char *text_sanitize(TextWriter *writer,
                          const char *text); /* One line without control codes. NULL becomes "". */
/* Sanitized text of at most `columns` columns, with "..." for a part cut from its middle. */
const char *text_shorten(TextWriter *writer, const char *text, size_t columns);

/* The next three append to the current line. The caller limits its width. */
void text_write(TextWriter *writer, Style style, const char *clean_text);
void text_pad(TextWriter *writer, size_t columns);
void text_end_line(TextWriter *writer);

/* An empty line, then a title, with a fainter remark beside it unless that is NULL. */
void text_write_heading(TextWriter *writer, const char *title, const char *remark);
/* The label, then the text wrapped between column `indent` and the margin. */
void text_write_paragraph(TextWriter *writer, Style label_style, const char *label, size_t indent,
                          const char *format, ...) G_GNUC_PRINTF(5, 6);
#define text_write_field(writer, ...) text_write_paragraph(writer, STYLE_STRONG, __VA_ARGS__)
#define text_printf(writer, ...) arena_printf((writer)->arena, __VA_ARGS__)
#define text_write_indented(writer, indent, ...) \
    text_write_paragraph(writer, STYLE_PLAIN, "", indent, __VA_ARGS__)
/* The line of source, if it can be read. */
void text_quote(TextWriter *writer, size_t indent, SourceLocation location);
/* The assumptions among the diagnostics, under a heading. */
void text_write_assumptions(TextWriter *writer, const Diagnostics *diags);

const char *text_format_count(TextWriter *writer, uint64_t value); /* "4,194,304" */
const char *text_format_plural(TextWriter *writer, uint64_t value,
                               const char *noun);                    /* "1 bank", "2 banks" */
const char *text_format_bytes(TextWriter *writer, uint64_t bytes);   /* "4 KiB" */
const char *text_format_ms(TextWriter *writer, double ms);           /* "15.73 ms" */
const char *text_format_percent(TextWriter *writer, double percent); /* "12.5%"; "" for NAN. */
const char *text_format_key(TextWriter *writer, const char *key);    /* With spaces for '_'. */
/* Adds a full stop, and a capital unless `text` starts with a name. NULL becomes "". */
const char *text_format_sentence(TextWriter *writer, const char *text);
/* "k.cl:7", or only "7" in the file `default_file`, which may be NULL. */
const char *text_format_location(TextWriter *writer, SourceLocation location,
                                 const char *default_file);
