/* aoc's rules for operators with an arbitrary-width integer (Programming Guide, "Integer Promotion
 * Rules"). They differ from those of clang's _BitInt in two ways: a char or a short beside such an
 * operand is not promoted to int, and a shift is as wide as its wider operand. clang's syntax tree
 * gives the operands' types, and casts in the source text enforce the rules. */
#pragma once
#include "base/arena.h"

/* `source`, which has no macros, on one line and without directives. Byte offsets are unchanged. */
char *promotion_flatten_source(Arena *arena, const char *source);

/* `source` with the casts, or NULL if it needs none. `dump` is the syntax tree of the flattened
 * source, and is modified. */
char *promotion_insert_casts(Arena *arena, const char *source, char *dump);
