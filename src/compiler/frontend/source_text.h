/* The user's files before preprocessing, for what clang's output has lost: byte offsets, and the
 * directives as they are written, including those of inactive branches. */
#pragma once
#include "compiler/frontend/tokens.h"
#include "model/build.h"

typedef struct {
    const char *keyword; /* "if", "pragma" */
    const char *text;    /* What follows the keyword, on one line and without comments. */
    SourceLocation location;
} Directive;

struct SourceFile {
    const char *path;
    const char *text; /* As stored, with a terminating NUL. */
    size_t bytes;
    GString *code;   /* The logical lines, without comments and continuations; each ends in LF. */
    GArray *offsets; /* uint32_t: the offset in `text` of each byte of `code`. */
    GArray *lines;   /* PhysicalLine */
    /* If `text` results from applying `replacements` to another file, locations refer to that. */
    const SourceFile *original;
    const SourceReplacement *replacements;
    size_t replacement_count;
};

typedef struct {
    Arena *arena;
    GPtrArray *files;   /* SourceFile */
    GArray *directives; /* Directive */
    GHashTable *lines;  /* From "LINE:FILE" to a CodePosition. */
} SourceText;

typedef struct {
    const SourceFile *file;
    const char *code; /* Points into file->code. */
} CodePosition;

/* Reads each of `paths` once, from options->in_memory_files or the file system. */
SourceText *source_text_read(Arena *arena, const BuildOptions *options, const GPtrArray *paths);
/* Returns the first code of the line that clang reports as `line`, or a NULL file. */
CodePosition source_text_find_line(const SourceText *source, SourceLocation line);
/* Returns the location of the non-empty range [begin, end) of file->code. */
SourceLocation source_file_get_location(const SourceFile *file, const char *begin, const char *end);
/* Returns the number that clang reports for the line of `code`, ignoring file->original. */
uint32_t source_file_get_line(const SourceFile *file, const char *code);

bool directive_is_conditional(const Directive *directive);
/* Whether `identifier` occurs in `text` other than as a part of a longer one. */
bool text_has_identifier(const char *text, const char *identifier);
