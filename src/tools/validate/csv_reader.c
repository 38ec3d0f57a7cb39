/* Reads a CSV file, as spreadsheets and scripts save it, into a CsvTable. */

#include <csv.h>
#include <math.h>
#include <string.h>

#include "base/text_file.h"
#include "tools/validate/cells.h"
#include "tools/validate/numerals.h"

constexpr int MAX_TITLE_ROWS = 100;
constexpr int MAX_ERRORS = 10;

/* A non-empty row. */
typedef struct {
    uint32_t line;
    const char **cells;
    size_t count; /* Counts up to the last non-empty cell. */
} Record;

typedef struct {
    Arena *arena;
    GPtrArray *cells; /* The cells of the current row. */
    size_t position;  /* Index in the current row.*/
    GArray *records;
    uint32_t line, next_line;
} Splitter;

/* "Time (ms)" and "TIME_MS" both match time_ms. */
static bool matches_header(const char *typed, const char *expected)
{
    for (;; typed++, expected++) {
        typed += strspn(typed, " _-/()[]");
        expected += *expected == '_';
        if (!*expected || g_ascii_tolower(*typed) != *expected)
            return !*typed && !*expected;
    }
}

/* Returns MEASURE_COUNT if `name` is not a measurement. */
static Measure find_measure(const char *name)
{
    Measure measure = 0;
    while (measure < MEASURE_COUNT && !matches_header(name, measure_get_column_name(measure)))
        measure++;
    return measure;
}

/* The index of the header's cell that stands for fmax_mhz under another name, or SIZE_MAX. A name
 * in capitals is a macro. */
static size_t find_clock_alias(const Record *header)
{
    static const char *const aliases[] = {"fmax", "clock_mhz", "mhz", "kernel_fmax"};
    size_t found = SIZE_MAX;
    for (size_t c = header->count; c-- > 0;) {
        const char *name = header->cells[c];
        if (find_measure(name) == MEASURE_CLOCK)
            return SIZE_MAX;
        for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
            if (matches_header(name, aliases[i]) && strpbrk(name, G_CSET_a_2_z))
                found = c;
    }
    return found;
}

static void add_cell(void *data, size_t bytes, void *context)
{
    Splitter *splitter = context;
    size_t position = MIN(splitter->position, CSV_TABLE_MAX_COLUMNS);
    splitter->position++;
    if (bytes == 0)
        return;
    char *cell = memcpy(arena_alloc(splitter->arena, bytes + 1, 1), data, bytes);
    for (const char *at = cell; *at; at++)
        splitter->next_line += *at == '\n';
    if (!*g_strstrip(cell))
        return;
    while (splitter->cells->len <= position)
        g_ptr_array_add(splitter->cells, (char *)"");
    splitter->cells->pdata[position] = cell;
}

static void end_row(int /* terminator */, void *context)
{
    Splitter *splitter = context;
    GPtrArray *cells = splitter->cells;
    bool is_markdown_fence = cells->len == 1 && g_str_has_prefix(cells->pdata[0], "```");
    if (cells->len > 0 && !is_markdown_fence) {
        Record record = {splitter->line,
                         arena_copy(splitter->arena, cells->pdata, cells->len, sizeof(char *)),
                         cells->len};
        g_array_append_val(splitter->records, record);
    }
    g_ptr_array_set_size(cells, 0);
    splitter->position = 0;
    splitter->line = ++splitter->next_line;
}

static int is_blank(unsigned char character)
{
    return character == ' ';
}

/* Stops soon after `max_records`. `*bad_line` is the line of a misplaced quote, or 0. */
static GArray *split_records(Arena *arena, const GString *text, char delimiter, size_t max_records,
                             uint32_t *bad_line)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    Splitter splitter = {arena, cells, 0, g_array_new(false, false, sizeof(Record)), 1, 1};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL | CSV_STRICT_FINI | (bad_line ? CSV_STRICT : 0));
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, is_blank);
    csv_set_blk_size(&parser, 1 << 16);
    bool is_valid = true;
    size_t done = 0;
    while (is_valid && done < text->len && splitter.records->len <= max_records) {
        size_t bytes = MIN(text->len - done, 4096);
        is_valid =
            csv_parse(&parser, text->str + done, bytes, add_cell, end_row, &splitter) == bytes;
        done += bytes;
    }
    if (is_valid && done == text->len)
        is_valid = csv_fini(&parser, add_cell, end_row, &splitter) == 0;
    csv_free(&parser);
    if (bad_line)
        *bad_line = is_valid ? 0 : splitter.line;
    return splitter.records;
}

static bool has_measure(const Record *record)
{
    FOR_EACH (cell, record->cells, record->count)
        if (find_measure(*cell) != MEASURE_COUNT)
            return true;
    return false;
}

/* The line of the header, or 0. The delimiter is the one that splits it into the most cells. */
static uint32_t find_header(const GString *text, char *delimiter)
{
    uint32_t line = 0;
    size_t max_cells = 0;
    for (const char *candidate = ",;\t|"; *candidate; candidate++) {
        g_autoptr(Arena) scratch = arena_new();
        g_autoptr(GArray) records = split_records(scratch, text, *candidate, MAX_TITLE_ROWS, NULL);
        for (size_t r = 0; r < MIN(records->len, MAX_TITLE_ROWS); r++) {
            const Record *record = &g_array_index(records, Record, r);
            if (record->count > max_cells && has_measure(record)) {
                max_cells = record->count;
                line = record->line;
                *delimiter = *candidate;
            }
            if (record->count > 1 && has_measure(record))
                break;
        }
    }
    return line;
}

static bool read_header(Arena *arena, CsvTable *table, const Record *header, Diagnostics *diags)
{
    SourceLocation location = LINE_LOCATION(table->path, header->line);
    if (header->count > CSV_TABLE_MAX_COLUMNS)
        return diag_fail(diags, location, "a table may have at most %d columns",
                         CSV_TABLE_MAX_COLUMNS);
    table->columns = ARENA_ARRAY(arena, const char *, header->count);
    table->is_measurement = ARENA_ARRAY(arena, bool, header->count);
    table->headers = ARENA_ARRAY(arena, const char *, header->count);
    size_t clock_alias = find_clock_alias(header);
    for (size_t c = 0; c < header->count; c++) {
        Measure measure = c == clock_alias ? MEASURE_CLOCK : find_measure(header->cells[c]);
        const char *name =
            measure == MEASURE_COUNT ? header->cells[c] : measure_get_column_name(measure);
        if (!*name)
            continue;
        for (size_t earlier = 0; earlier < table->column_count; earlier++)
            if (g_str_equal(name, table->columns[earlier]))
                return diag_fail(diags, location, "two columns are named %s", name);
        table->is_measurement[table->column_count] = measure != MEASURE_COUNT;
        table->headers[table->column_count] = header->cells[c];
        table->columns[table->column_count++] = name;
    }
    return true;
}

/* Columns without a name, such as a spreadsheet's margin or a data frame's index, are dropped. */
static bool add_row(Arena *arena, CsvTable *table, const Record *header, const Record *record,
                    Diagnostics *diags)
{
    CsvTableRow *row = &table->rows[table->row_count++];
    *row = (CsvTableRow){.number = (uint32_t)table->row_count,
                         .location = {table->path, record->line}};
    if (record->count > header->count)
        return diag_fail(diags, row->location,
                         "row %u has %zu cells and the header has %zu; put quotes around a cell "
                         "that holds the separator, as a decimal comma may",
                         row->number, record->count, header->count);
    row->cells = ARENA_ARRAY(arena, const char *, table->column_count);
    for (size_t c = 0, named = 0; c < header->count; c++)
        if (*header->cells[c])
            row->cells[named++] = c < record->count ? record->cells[c] : "";
    return true;
}

static bool read_measurement(const CsvTable *table, CsvTableRow *row, size_t column,
                             Diagnostics *diags)
{
    static const struct {
        double min, max;
        const char *error_text;
    } ranges[MEASURE_COUNT] = {
        {1e-9, 1e12, "is not a number of milliseconds above 0"},
        {1, 10000, "is not a clock from 1 to 10000 MHz"},
        {0, 1e9, "is not a number of ALMs"},
        {0, 1e9, "is not a number of RAM blocks"},
        {0, 1e9, "is not a number of DSP blocks"},
    };
    Measure measure = find_measure(table->columns[column]);
    const char *cell = row->cells[column];
    if (!*cell)
        return true;
    char *end;
    double value = g_ascii_strtod(cell, &end);
    if (*end || !(value >= ranges[measure].min && value <= ranges[measure].max))
        return csv_table_fail(table, row, column, ranges[measure].error_text, diags);
    row->measured[measure] = value;
    return true;
}

static bool read_measurements(CsvTable *table, Diagnostics *diags)
{
    size_t error_count = 0;
    for (size_t r = 0; r < table->row_count && error_count < MAX_ERRORS; r++) {
        for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
            table->rows[r].measured[measure] = NAN;
        for (size_t c = 0; c < table->column_count; c++)
            error_count +=
                table->is_measurement[c] && !read_measurement(table, &table->rows[r], c, diags);
    }
    return error_count == 0;
}

static bool read_rows(Arena *arena, CsvTable *table, const GArray *records, uint32_t header_line,
                      Diagnostics *diags)
{
    const Record *header = (const Record *)records->data, *end = header + records->len;
    while (header < end && header->line < header_line)
        header++;
    if (end - header < 2)
        return diag_fail(diags, LINE_LOCATION(table->path, 0),
                         "the table has no rows below its header");
    if (end - header - 1 > CSV_TABLE_MAX_ROWS)
        return diag_fail(diags, LINE_LOCATION(table->path, 0), "a table may have at most %d rows",
                         CSV_TABLE_MAX_ROWS);
    if (!read_header(arena, table, header, diags))
        return false;
    table->rows = ARENA_ARRAY(arena, CsvTableRow, (size_t)(end - header));
    for (const Record *record = header + 1; record < end; record++)
        if (!add_row(arena, table, header, record, diags))
            return false;
    return true;
}

const CsvTable *csv_table_read(Arena *arena, const char *path, Diagnostics *diags)
{
    char *contents = text_file_read(path, CSV_TABLE_MAX_MIB, diags);
    g_autoptr(GString) text = contents ? g_string_new(contents) : NULL;
    g_free(contents);
    if (!text)
        return NULL;
    char delimiter = ',';
    uint32_t header_line = find_header(text, &delimiter), bad_line;
    if (!header_line)
        return diag_fail_null(
            diags, LINE_LOCATION(path, 0),
            "there is no column time_ms; a header must name it and the macros, as in "
            "VEC,time_ms,fmax_mhz");
    g_autoptr(GArray) records =
        split_records(arena, text, delimiter, CSV_TABLE_MAX_ROWS + MAX_TITLE_ROWS, &bad_line);
    if (bad_line)
        return diag_fail_null(
            diags, LINE_LOCATION(path, bad_line),
            "a quote is misplaced or never closed; within quotes, write one as \"\"");
    CsvTable *table = ARENA_NEW(arena, CsvTable);
    table->path = path;
    if (!read_rows(arena, table, records, header_line, diags))
        return NULL;
    cells_clear_missing(table, diags);
    if (!numerals_normalise(arena, table, delimiter, diags))
        return NULL;
    FOR_EACH (row, table->rows, table->row_count)
        row->typed_cells = arena_copy(arena, row->cells, table->column_count, sizeof *row->cells);
    cells_normalise(arena, table, diags);
    return read_measurements(table, diags) ? table : NULL;
}
