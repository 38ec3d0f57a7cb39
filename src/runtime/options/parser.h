/* Parses command-line arguments from left to right, by the declarations of option.h. */
#pragma once
#include "runtime/options/shared_options.h"

/* Which options of shared_options.h a command accepts without listing them. */
typedef enum {
    SHARED_NONE,   /* Operands become CommandLine.operands. */
    SHARED_DRIVER, /* Options with is_for_driver. Operands become CommandLine.operands. */
    SHARED_ALL,    /* Operands are source files, of which there must be one. */
} SharedOptions;

typedef struct {
    const OptionGroup *groups[8]; /* In the order of --help. They override the shared options. */
    SharedOptions shared;
    /* If not NULL, is called for each value and operand before it is applied, with line->current
     * set. May replace `*text`; NULL skips the option or operand. Returns false after an error. */
    bool (*substitute)(CommandLine *line, const char **text);
} Syntax;

extern const OptionGroup *const shared_groups[]; /* NULL-terminated. */

/* Returns NULL for wrong usage. `target` becomes CommandLine.target. */
CommandLine *command_line_parse(Arena *arena, const Argument *arguments, size_t count,
                                const Syntax *syntax, void *target, Diagnostics *diags);

/* Returns one argument, such as "--io-in=a=/x/y", that parses to the same effect. Its path
 * becomes absolute, with the prefix `root`. */
const char *parsed_argument_format(Arena *arena, ParsedArgument argument, const char *root);

/* Returns the shared option that the argument `text` names, or NULL. `*value` receives the value
 * within `text`, or NULL. */
const Option *option_find_shared(const char *text, const char **value);
/* Returns the declaration that `option` imports, or else `option`. */
const Option *option_get_declaration(const Option *option);

/* Returns the edit distance between `typed` and `name`; SIZE_MAX if too large for a suggestion. */
size_t get_edit_distance(const char *typed, const char *name);
