#include "runtime/data/text_data.h"

#include "runtime/data/text_number.h"

#define SPACES " \t\v\f\x1a"

typedef struct {
    const char *text;
    uint32_t column; /* From 0. Empty fields are counted, but not listed. */
} Field;

typedef struct {
    const ValueType *type;
    ScalarLayout layout;
    Diagnostics *diags;
    SourceLocation location;
    GArray *fields;        /* The current line's fields. */
    GArray *first_columns; /* The `column` of each field of the first data line. */
    GString *values;
    uint64_t scalar_count;
    char separator; /* In data lines; a space stands for any white space. */
    uint32_t first_line, short_line, header_line;
    bool has_index_column; /* The header's first field is empty, as pandas writes it. */
    bool has_decimal_point, has_decimal_comma;
    bool may_be_decimal_commas, may_be_thousands; /* Every line fits that reading of its commas. */
} DataParser;

/* Replaces no-break spaces and Unicode minus signs by ASCII, in place. */
static void normalize_text(char *text)
{
    char *output = text;
    for (const char *input = text; *input; output++) {
        bool is_space = *input == '\xC2' && input[1] == '\xA0';
        bool is_minus = *input == '\xE2' && strncmp(input, "\u2212", 3) == 0;
        *output = (char)(is_space ? ' ' : is_minus ? '-' : *input);
        input += is_space ? 2 : is_minus ? 3 : 1;
    }
    *output = '\0';
}

bool text_data_is_numeric(const char *text)
{
    g_autofree char *prefix = g_strndup(text, 65536);
    normalize_text(prefix);
    size_t field_count = 0, number_count = 0;
    char *state;
    for (char *field = strtok_r(prefix, SPACES "\n,;\"", &state); field;
         field = strtok_r(NULL, SPACES "\n,;\"", &state)) {
        field_count++;
        number_count += text_number_is_candidate(field);
    }
    return number_count > 0 && 2 * number_count >= field_count;
}

/* Returns the first of `characters` outside double quotes, or the end of `text`. */
static char *find_unquoted(char *text, const char *characters)
{
    for (bool is_quoted = false; *text && (is_quoted || !strchr(characters, *text)); text++)
        is_quoted ^= *text == '"';
    return text;
}

/* A comma is a decimal mark if the line has another separator between its numbers. */
static char select_separator(char *line)
{
    if (*find_unquoted(line, ";"))
        return ';';
    bool has_comma = false, has_other = false;
    for (char *at = find_unquoted(line, ", \t"); *at; at = find_unquoted(at, ", \t")) {
        char *start = at;
        at += strspn(at, ", \t");
        bool run_has_comma = memchr(start, ',', (size_t)(at - start));
        has_comma |= run_has_comma;
        has_other |= !run_has_comma && start > line && *at;
    }
    if (has_comma && !has_other)
        return ',';
    return strchr(line, '\t') && !strchr(line, ' ') ? '\t' : ' ';
}

static void split_fields(GArray *fields, char *line, char separator)
{
    const char *separators = separator == ' ' ? SPACES : (char[]){separator, '\0'};
    g_array_set_size(fields, 0);
    for (uint32_t column = 0; line; column++) {
        char *end = find_unquoted(line, separators), *text = line;
        line = *end ? end + 1 : NULL;
        while (end > text && strchr(SPACES "\"", end[-1]))
            end--;
        *end = '\0';
        text += strspn(text, SPACES "\"");
        if (*text)
            g_array_append_val(fields, ((Field){text, separator == ' ' ? fields->len : column}));
    }
}

/* Before the data, a line is a header if no cell is a number, and a title if it has more words than
 * numbers. */
static bool is_header(DataParser *parser, const char *line)
{
    g_autofree char *copy = g_strdup(line);
    char separator = select_separator(copy);
    if (*find_unquoted(copy, ",") && !*find_unquoted(copy, ";\t"))
        separator = ','; /* The spaces are within a column's name. */
    split_fields(parser->fields, copy, separator);
    size_t number_count = 0;
    const Field *first = (const Field *)parser->fields->data;
    FOR_EACH (field, first, parser->fields->len)
        number_count += text_number_is_candidate(field->text);
    if (parser->fields->len == 0)
        return true;
    if (text_number_is_candidate(first->text) ||
        2 * number_count >= (separator == ' ' ? parser->fields->len : 1))
        return false;
    parser->header_line = parser->location.line;
    parser->has_index_column = first->column == 1;
    return true;
}

/* Rows of a table have the same columns, but for a shorter last row. */
static bool check_columns(DataParser *parser)
{
    const Field *fields = (const Field *)parser->fields->data;
    size_t count = parser->fields->len;
    GArray *columns = parser->first_columns;
    for (size_t i = 0; parser->location.line == parser->first_line && i < count; i++)
        g_array_append_val(columns, fields[i].column);
    if (parser->type->scalar == SCALAR_OTHER && !parser->type->field_scalar &&
        count != parser->layout.count)
        return diag_fail(parser->diags, parser->location,
                         "%s has fields of different types, so a line holds its %zu bytes, not %zu "
                         "numbers; a .npy file can give it field by field",
                         parser->type->name, parser->layout.count, count);
    if (parser->separator == ' ')
        return true;
    bool matches = count <= columns->len && !parser->short_line;
    for (size_t i = 0; matches && i < count; i++)
        matches = fields[i].column == g_array_index(columns, uint32_t, i);
    uint32_t line = parser->short_line ? parser->short_line : parser->location.line;
    if (!matches)
        return diag_fail(parser->diags, LINE_LOCATION(parser->location.file, line),
                         "this line does not fill the same columns as line %u: look for an empty "
                         "cell, an index column or a decimal comma",
                         parser->first_line);
    parser->short_line = count < columns->len ? parser->location.line : 0;
    return true;
}

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, G_CSET_DIGITS)];
}

/* One column of 1,5 or 1,024 looks like two columns of integers. */
static void update_comma_ambiguity(DataParser *parser)
{
    const Field *fields = (const Field *)parser->fields->data;
    size_t count = parser->fields->len;
    const char *first = fields[0].text + (*fields[0].text == '-');
    bool has_integers = parser->separator == ',' && !parser->header_line &&
                        parser->layout.count == 1 && is_digits(first);
    parser->may_be_decimal_commas &= has_integers && count <= 2 &&
                                     (count == 1 || g_ascii_isdigit(*fields[1].text)) &&
                                     (count == 1 || !strchr(fields[1].text, '.'));
    parser->may_be_thousands &= has_integers && count <= 2 && strlen(first) <= 3 &&
                                (count == 1 || strspn(fields[1].text, G_CSET_DIGITS) == 3);
}

static const char *convert_decimal_mark(DataParser *parser, char *field)
{
    char *comma = strchr(field, ','), *point = strchr(field, '.');
    char *mark = comma ? comma : point;
    if (!mark)
        return NULL;
    /* A semicolon implies a locale with decimal commas, and any other separator does not. */
    bool is_foreign = (mark == comma) != (parser->separator == ';');
    size_t integer_digits = (size_t)(mark - field) - (*field == '-');
    bool is_grouped = is_foreign && integer_digits <= 3 && strlen(mark) == 4 &&
                      field[*field == '-'] != '0' &&
                      !(comma ? parser->has_decimal_comma : parser->has_decimal_point);
    if (is_grouped || (comma && point))
        return "may have a thousands separator; write numbers without one";
    *(comma ? &parser->has_decimal_comma : &parser->has_decimal_point) = true;
    *mark = '.';
    return parser->has_decimal_comma && parser->has_decimal_point
               ? "has another decimal mark than earlier numbers"
               : NULL;
}

static bool append_scalar(DataParser *parser, const Field *field)
{
    const ScalarLayout *layout = &parser->layout;
    size_t lane = parser->scalar_count++ % layout->count;
    if (lane == 0) {
        g_string_set_size(parser->values, parser->values->len + parser->type->bytes);
        memset(parser->values->str + parser->values->len - parser->type->bytes, 0,
               parser->type->bytes);
    }
    char *scalar =
        parser->values->str + parser->values->len - parser->type->bytes + lane * layout->bytes;
    char number[512];
    const char *error = g_strlcpy(number, field->text, sizeof number) >= sizeof number
                            ? "is too long"
                            : convert_decimal_mark(parser, number);
    error = error ? error : text_number_parse(number, layout, (uint8_t *)scalar);
    if (!error)
        return true;
    g_autofree char *quoted = g_utf8_make_valid(field->text, (gssize)strnlen(field->text, 40));
    return diag_fail(parser->diags, parser->location, "column %u, for %s: '%s' %s",
                     field->column + 1, parser->type->name, quoted, error);
}

static bool parse_line(DataParser *parser, char *line)
{
    char *comment = strchr(line, '#');
    if (comment && !text_number_is_candidate(comment))
        *comment = '\0';
    if (!parser->first_line) {
        if (is_header(parser, line))
            return true;
        parser->first_line = parser->location.line;
        parser->separator = select_separator(line);
    }
    split_fields(parser->fields, line, parser->separator);
    if (parser->has_index_column && parser->fields->len > 0 &&
        g_array_index(parser->fields, Field, 0).column == 0)
        g_array_remove_index(parser->fields, 0);
    if (parser->fields->len == 0)
        return true;
    update_comma_ambiguity(parser);
    bool is_valid = check_columns(parser);
    for (guint i = 0; is_valid && i < parser->fields->len; i++)
        is_valid = append_scalar(parser, &g_array_index(parser->fields, Field, i));
    return is_valid;
}

static bool check_totals(const DataParser *parser)
{
    SourceLocation location = LINE_LOCATION(parser->location.file, parser->first_line);
    if (parser->scalar_count == 0)
        return diag_fail(parser->diags, location,
                         "this text has no line of numbers; to load its bytes, name it .bin");
    if (parser->scalar_count % parser->layout.count != 0)
        return diag_fail(parser->diags, LINE_LOCATION(location.file, 0),
                         "it holds %" G_GUINT64_FORMAT " numbers, but each %s takes %zu",
                         parser->scalar_count, parser->type->name, parser->layout.count);
    if (parser->first_columns->len == 2 &&
        (parser->may_be_decimal_commas || parser->may_be_thousands))
        return diag_fail(parser->diags, location,
                         "the commas may separate two columns, or be %s: write one number a line "
                         "without commas, or add a header that names both columns",
                         parser->may_be_decimal_commas ? "decimal marks" : "thousands separators");
    if (parser->header_line)
        diag_add(parser->diags, DIAG_NOTE, LINE_LOCATION(location.file, parser->header_line),
                 "skipped as a header; %" G_GUINT64_FORMAT " numbers follow, read row by row",
                 parser->scalar_count);
    return true;
}

bool text_data_parse(Arena *arena, const char *path, char *text, const ValueType *type,
                     DataFile *file, Diagnostics *diags)
{
    normalize_text(text);
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(Field));
    g_autoptr(GArray) first_columns = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GString) values = g_string_new(NULL);
    ScalarLayout layout = scalar_get_field_layout(type);
    DataParser parser = {type, layout, diags, .fields = fields, first_columns, values};
    parser.location.file = path;
    parser.may_be_decimal_commas = layout.scalar == SCALAR_FLOAT;
    parser.may_be_thousands = layout.bytes > 1;
    for (char *next = text, *line; (line = strsep(&next, "\n"));) {
        parser.location.line++;
        if (!parse_line(&parser, line))
            return false;
    }
    if (!check_totals(&parser))
        return false;
    file->bytes = values->len;
    file->data = arena_adopt(arena, g_string_free(g_steal_pointer(&values), false), g_free);
    return true;
}

GString *text_data_format(const ValueType *type, const DataFile *file, const char *separator)
{
    ScalarLayout layout = scalar_get_field_layout(type);
    GString *text = g_string_new(NULL);
    for (size_t start = 0; start + type->bytes <= file->bytes; start += type->bytes)
        for (size_t lane = 0; lane < layout.count; lane++) {
            text_number_append(text, &layout,
                               (const uint8_t *)file->data + start + lane * layout.bytes);
            g_string_append(text, lane + 1 < layout.count ? separator : "\n");
        }
    return text;
}
