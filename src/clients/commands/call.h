/* A command, and one call of it from the command line or the library. */
#pragma once
#include <jansson.h>
#include <stdio.h>

#include "runtime/options/parser.h"

typedef enum {
    EXIT_DONE = 0,
    EXIT_BAD_INPUT = 1,
    EXIT_USAGE = 2,
    EXIT_DESIGN_FAILED = 3,
} ExitStatus;

typedef struct Command Command;

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const Command *command;
    Arguments arguments; /* After the command's name. */
    bool json, colour;
    FILE *error_stream; /* For progress and summaries; NULL in the library. */
    bool error_is_terminal, error_has_colour;
    char *output;   /* For standard output, or NULL. The caller frees it. */
    GString *dumps; /* Text of --dump-ir and --dump-schedule, or NULL. */
    /* If --html gave a path, the command leaves its JSON here, and optionally a timeline. */
    const char *html_path;
    char *html_json;
    json_t *timeline;
    bool is_html_path_refused;
} Call;

struct Command {
    const char *name;
    const char *operands, *summary; /* For the list of commands. */
    const char *description;        /* The part of --help before the options. */
    ExitStatus (*run)(Call *call);
    Syntax syntax;
    const char *epilogue;              /* The part of --help after the options. */
    const OptionGroup *unlisted_group; /* A group of `syntax` that --help omits, or NULL. */
};

/* --html, for the Syntax of a command that sets Call.html_json. */
extern const OptionGroup html_options;

/* Adds an error that has no location, and returns EXIT_USAGE. */
#define call_fail_usage(call, ...) (diag_fail((call)->diags, NO_LOCATION, __VA_ARGS__), EXIT_USAGE)

/* Parses the arguments by the command's Syntax. Returns NULL after adding an error. */
CommandLine *call_parse(Call *call, void *target);
CommandLine *call_parse_range(Call *call, size_t first, size_t count, void *target);
