/* Prints rewritten tokens for clang, and maps the positions in clang's debug information back to
 * ranges in the user's files. The tokens must outlive the map. */
#pragma once
#include "compiler/frontend/tokens.h"

typedef struct SourceMap SourceMap;

SourceMap *source_map_create(Arena *arena);

/* Appends the tokens [begin, end) with their annotations, except those that are moved. Each keeps
 * its line. Unless `map` is NULL, it records their columns. */
void source_map_print(SourceMap *map, GString *out, const Token *begin, const Token *end);

/* These two carry the positions through a change of the text that does not keep columns. The first
 * prints the tokens with line markers that identify them; the second restores their lines. */
void source_map_print_numbered(GString *out, const Tokens *tokens);
void source_map_print_renumbered(SourceMap *map, GString *out, const Tokens *tokens,
                                 const char *numbered_text);

/* `position` has clang's file, line and column. Returns the location of the construct there: a
 * whole loop statement, the operand of a memory access or a call, or else one token. */
SourceLocation source_map_locate_construct(const SourceMap *map, SourceLocation position);
/* Returns the location of the first `name` from `position` on in its line. If `parameter` is not
 * NULL, `name` is a function, and the location is that of the parameter's name. */
SourceLocation source_map_locate_name(const SourceMap *map, SourceLocation position,
                                      const char *name, const char *parameter);
