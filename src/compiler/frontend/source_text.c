#include "compiler/frontend/source_text.h"

#include <string.h>

#include "base/file.h"
#include "compiler/frontend/containers.h"
#include "compiler/frontend/overlay.h"

#define IDENTIFIER_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef struct {
    uint32_t offset;
    uint32_t number; /* The number and the path are those that #line directives leave. */
    const char *path;
    uint32_t code_index; /* Index in SourceFile.code of the first or next kept byte. */
} PhysicalLine;

typedef struct {
    SourceFile *file;
    const char *begin, *next;
} Scanner;

static PhysicalLine *get_last_line(const SourceFile *file)
{
    return &g_array_index(file->lines, PhysicalLine, file->lines->len - 1);
}

static void start_line(Scanner *scanner, const char *begin)
{
    SourceFile *file = scanner->file;
    PhysicalLine line = {(uint32_t)(begin - scanner->begin), get_last_line(file)->number + 1,
                         get_last_line(file)->path, (uint32_t)file->code->len};
    g_array_append_val(file->lines, line);
    scanner->next = begin;
}

static size_t measure_line_break(const char *text)
{
    return *text == '\r' ? 1 + (text[1] == '\n') : *text == '\n';
}

/* Skips each backslash that ends a line, with the line break. */
static char peek_byte(Scanner *scanner)
{
    while (*scanner->next == '\\') {
        const char *end = scanner->next + 1 + strspn(scanner->next + 1, " \t");
        if (!measure_line_break(end))
            break;
        start_line(scanner, end + measure_line_break(end));
    }
    return (char)(*scanner->next == '\r' ? '\n' : *scanner->next);
}

/* Returns '\n' for any line break, and 0 at the end of the text. */
static char take_byte(Scanner *scanner)
{
    char byte = peek_byte(scanner);
    if (byte == '\n')
        start_line(scanner, scanner->next + measure_line_break(scanner->next));
    else
        scanner->next += byte != '\0';
    return byte;
}

static bool is_at_line_end(Scanner *scanner)
{
    char byte = peek_byte(scanner);
    return byte == '\n' || byte == '\0';
}

/* The scanner is behind the comment's first byte. */
static void skip_comment(Scanner *scanner)
{
    if (take_byte(scanner) == '/') {
        while (!is_at_line_end(scanner))
            take_byte(scanner);
        return;
    }
    char byte = take_byte(scanner);
    while (byte && !(byte == '*' && peek_byte(scanner) == '/'))
        byte = take_byte(scanner);
    take_byte(scanner);
}

/* `byte` stands for the byte before the scanner. */
static void append_code(const Scanner *scanner, char byte)
{
    uint32_t offset = (uint32_t)(scanner->next - scanner->begin) - 1;
    g_string_append_c(scanner->file->code, byte);
    g_array_append_val(scanner->file->offsets, offset);
}

static void read_logical_line(Scanner *scanner)
{
    char quote = '\0';
    while (!is_at_line_end(scanner)) {
        char byte = take_byte(scanner);
        append_code(scanner, byte);
        if (!quote && byte == '/' && (peek_byte(scanner) == '/' || peek_byte(scanner) == '*')) {
            scanner->file->code->str[scanner->file->code->len - 1] = ' ';
            skip_comment(scanner);
        } else if (quote && byte == '\\' && !is_at_line_end(scanner)) {
            append_code(scanner, take_byte(scanner));
        } else if (byte == quote) {
            quote = '\0';
        } else if (!quote && (byte == '"' || byte == '\'')) {
            quote = byte;
        }
    }
    append_code(scanner, '\n');
    take_byte(scanner);
}

static void add_directive(SourceText *source, SourceFile *file, const char *line,
                          SourceLocation location)
{
    line += strspn(line, " \t");
    if (*line != '#')
        return;
    line += 1 + strspn(line + 1, " \t");
    int keyword_bytes = (int)strspn(line, G_CSET_a_2_z "_");
    Directive directive = {arena_printf(source->arena, "%.*s", keyword_bytes, line),
                           g_strstrip(arena_strdup(source->arena, line + keyword_bytes)), location};
    g_array_append_val(source->directives, directive);
    if ((keyword_bytes == 0 || g_str_equal(directive.keyword, "line")) &&
        g_ascii_isdigit(*directive.text)) {
        PhysicalLine *next = get_last_line(file);
        next->number = tokens_parse_line_marker(source->arena, directive.text, &next->path);
    }
}

static void index_lines(SourceText *source, const SourceFile *file)
{
    FOR_EACH (line, (const PhysicalLine *)file->lines->data, file->lines->len) {
        CodePosition position = {file, file->code->str + line->code_index};
        char first = position.code[strspn(position.code, " \t")];
        if (first && first != '\n')
            g_hash_table_insert(source->lines,
                                arena_printf(source->arena, "%u:%s", line->number, line->path),
                                arena_copy(source->arena, &position, 1, sizeof position));
    }
}

static void add_file(SourceText *source, const BuildOptions *options, const char *path)
{
    Arena *arena = source->arena;
    g_autoptr(Diagnostics) ignored = diag_new();
    const InMemoryFile *held = overlay_find_file(options, path);
    g_autoptr(GBytes) contents =
        held ? g_bytes_new_static(held->text, held->bytes) : file_read(path, ignored);
    size_t bytes = 0;
    const char *data = contents ? g_bytes_get_data(contents, &bytes) : NULL;
    if (bytes == 0)
        return;
    SourceFile *file = ARENA_NEW(arena, SourceFile);
    *file = (SourceFile){.path = path,
                         .text = memcpy(arena_alloc(arena, bytes + 1, 1), data, bytes),
                         .bytes = bytes,
                         .code = create_string(arena, NULL),
                         .offsets = create_array(arena, sizeof(uint32_t)),
                         .lines = create_array(arena, sizeof(PhysicalLine))};
    g_autofree char *text = g_strdup(file->text);
    tokens_replace_no_break_spaces(text);
    /* Offsets count the byte order mark, so the text cannot be decoded first. */
    PhysicalLine first = {g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0, 1, path, 0};
    g_array_append_val(file->lines, first);
    for (Scanner scanner = {file, text, text + first.offset}; *scanner.next;) {
        PhysicalLine line = *get_last_line(file);
        read_logical_line(&scanner);
        add_directive(source, file, file->code->str + line.code_index,
                      LINE_LOCATION(path, line.number));
    }
    index_lines(source, file);
    g_ptr_array_add(source->files, file);
}

SourceText *source_text_read(Arena *arena, const BuildOptions *options, const GPtrArray *paths)
{
    SourceText *source = ARENA_NEW(arena, SourceText);
    *source = (SourceText){arena, arena_new_list(arena), create_array(arena, sizeof(Directive)),
                           create_string_table(arena)};
    g_autoptr(GHashTable) visited = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < paths->len; i++)
        if (g_hash_table_add(visited, paths->pdata[i]))
            add_file(source, options, paths->pdata[i]);
    return source;
}

CodePosition source_text_find_line(const SourceText *source, SourceLocation line)
{
    g_autofree char *key = g_strdup_printf("%u:%s", line.line, line.file);
    const CodePosition *position = g_hash_table_lookup(source->lines, key);
    return position ? *position : (CodePosition){};
}

static const PhysicalLine *find_line(const SourceFile *file, uint32_t offset)
{
    const PhysicalLine *line = &g_array_index(file->lines, PhysicalLine, 0);
    for (guint count = file->lines->len; count > 1; count -= count / 2)
        line += line[count / 2].offset <= offset ? count / 2 : 0;
    return line;
}

static uint32_t get_offset(const SourceFile *file, const char *code)
{
    return g_array_index(file->offsets, uint32_t, code - file->code->str);
}

/* An offset inside the text of a replacement maps to the begin or the end of the replaced range. */
static uint32_t get_original_offset(const SourceFile *file, uint32_t offset, bool is_end)
{
    FOR_EACH (replacement, file->replacements, file->replacement_count) {
        uint32_t text_end = replacement->begin_byte + (uint32_t)strlen(replacement->text);
        if (offset - is_end < replacement->begin_byte)
            break;
        if (offset - is_end < text_end)
            return is_end ? replacement->end_byte : replacement->begin_byte;
        offset += replacement->end_byte - text_end;
    }
    return offset;
}

SourceLocation source_file_get_location(const SourceFile *file, const char *begin, const char *end)
{
    uint32_t begin_byte = get_original_offset(file, get_offset(file, begin), false);
    uint32_t end_byte = get_original_offset(file, get_offset(file, end - 1) + 1, true);
    const PhysicalLine *line = find_line(file->original ? file->original : file, begin_byte);
    return (SourceLocation){line->path, line->number, begin_byte - line->offset + 1, begin_byte,
                            end_byte};
}

uint32_t source_file_get_line(const SourceFile *file, const char *code)
{
    return find_line(file, get_offset(file, code))->number;
}

bool directive_is_conditional(const Directive *directive)
{
    return g_str_has_prefix(directive->keyword, "if") ||
           g_str_has_prefix(directive->keyword, "elif");
}

bool text_has_identifier(const char *text, const char *identifier)
{
    size_t bytes = strlen(identifier);
    for (const char *at = text; bytes > 0 && (at = strstr(at, identifier)); at++)
        if ((at == text || !strchr(IDENTIFIER_BYTES, at[-1])) &&
            strspn(at, IDENTIFIER_BYTES) == bytes)
            return true;
    return false;
}
