/* The board file format: from text to a checked Board. docs/boards.md describes it. */
#pragma once
#include "model/board.h"

/* A parsed file. Keys that it omits are looked up in `base`. */
typedef struct BoardFile {
    const char *path;
    GKeyFile *keys; /* Freed with the arena. */
    const struct BoardFile *base;
} BoardFile;

/* Checks the syntax, the format version and the spelling of groups and keys. */
BoardFile *board_file_parse(Arena *arena, const char *path, const char *text, Diagnostics *diags);
/* Returns the value of `key` in the file's own [board] group, or NULL. */
const char *board_file_get_text(Arena *arena, const BoardFile *file, const char *key);
/* Returns the list items of such a key. Ends with NULL. */
const char *const *board_file_get_list(Arena *arena, const BoardFile *file, const char *key);
/* Reads and checks every value. */
Board *board_file_read(Arena *arena, const BoardFile *file, Diagnostics *diags);
/* The inverse of board_file_read: returns a file with no base that sets every key. */
BoardFile *board_file_create(Arena *arena, const Board *board, const char *path);
