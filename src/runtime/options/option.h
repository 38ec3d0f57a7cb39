/* The declaration of a command-line option, and the generic setters. Parsing (parser.h), --help and
 * the arguments that `run` passes to the driver all derive from the declaration. */
#pragma once
#include "runtime/options/arguments.h"
#include "runtime/simulation.h"

typedef struct CommandLine CommandLine;

/* `value` is NULL if none was given. Adds an error and returns false for wrong usage. */
typedef bool OptionSetter(CommandLine *line, const char *value);

typedef enum {
    VALUE_SEPARATE, /* Required if the option has a placeholder: after '=', or the next argument. */
    VALUE_JOINED,   /* May also follow the name directly: -DN=4. */
    VALUE_OPTIONAL, /* Only after '='. */
    VALUE_KEYWORD,  /* Optional; the next argument counts unless it is an option or a file. */
} ValueSyntax;

/* An entry with no setter imports the shared option of that name (shared_options.h) into a
 * command, optionally with another `help`. */
typedef struct {
    const char *name;
    const char *placeholder; /* For the value, such as "N"; NULL if the option takes none. */
    const char *help;        /* Wrapped automatically. NULL omits the option from --help. */
    OptionSetter *set;
    size_t offset;   /* Field offset in the group's target; see CommandLine.field. */
    double min, max; /* The range of a numeric field. */
    ValueSyntax syntax;
    bool is_for_driver; /* `run` accepts this shared option, and passes it to the driver. */
} Option;

typedef enum {
    TARGET_COMMAND,      /* CommandLine.target */
    TARGET_COMMAND_LINE, /* The CommandLine itself. */
    TARGET_LAUNCH,       /* The WorkloadLaunch of the last --kernel. */
} OptionTarget;

/* One section of --help. */
typedef struct {
    const char *title;     /* NULL continues the previous section. */
    const Option *options; /* Terminated by a NULL name. */
    const char *footer;    /* Printed verbatim after the options; may be NULL. */
    OptionTarget target;
} OptionGroup;

/* One option or operand as it was applied. Its value is `text` followed by `path`. */
typedef struct {
    const Option *option; /* NULL for an operand. */
    const char *text;     /* NULL if there is no value. */
    const char *path;     /* Relative to the working directory; NULL if the value has no path. */
    bool is_shared;       /* A shared option or a source file, and so part of the request. */
} ParsedArgument;

/* The result of parsing, and the state that setters see. All of it lives in `arena`. */
struct CommandLine {
    Arena *arena;
    Diagnostics *diags;
    void *target; /* The struct that the command's own options fill. */
    SimulationRequest request;
    const char *advice; /* The value of --advice, or NULL. */
    const char *html_path;
    double measured_ms;
    bool size_channels;
    const char *const *operands; /* Paths, for a command that builds no source. */
    size_t operand_count;
    ParsedArgument *parsed; /* In order. */
    size_t parsed_count;

    /* Parser state. */
    bool is_then_pending;                /* A --then awaits its --kernel. */
    const BuildOptions *enclosing_build; /* Between --begin-object and --end-object; else NULL. */
    Argument argument;                   /* Holds the value that is being parsed. */
    ParsedArgument current;
    const char *option_name; /* As the user spelled it, without its value. */
    void *field;             /* The group's target plus Option.offset. */
};

OptionSetter option_set_flag, option_set_text, option_set_real, option_set_uint32,
    option_set_uint64, option_set_path, option_set_rate;

/* Designators for an Option that sets one field. Numeric fields also need .min and .max. */
#define OPTION_SETTER(setter, Type, member) .set = (setter), .offset = offsetof(Type, member)
#define OPTION_PATH(Type, member) OPTION_SETTER(option_set_path, Type, member)
#define OPTION_FIELD(Type, member)                   \
    OPTION_SETTER(_Generic(((Type *)NULL)->member,   \
                      bool: option_set_flag,         \
                      const char *: option_set_text, \
                      double: option_set_real,       \
                      uint32_t: option_set_uint32,   \
                      uint64_t: option_set_uint64),  \
                  Type, member)

/* Adds an error that starts with the name of the current option, and returns false. */
bool option_fail(const CommandLine *line, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Resolves `path`, which must be the tail of the current value, and records it as a path. */
const char *option_resolve_path(CommandLine *line, const char *path);

/* Parses a finite number in C's notation. `*suffix` receives the text after it. */
bool option_parse_number(const char *text, double *number, const char **suffix);
/* The next three add an error and return false if `text` is invalid or out of range. */
bool option_parse_real(const CommandLine *line, const char *text, double min, double max,
                       double *number);
bool option_parse_integer(const CommandLine *line, const char *text, double min, double max,
                          uint64_t *number);
/* Accepts the suffixes k, M and G, and then Hz. */
bool option_parse_rate(const CommandLine *line, const char *text, double *per_s);

/* Returns `array` with capacity for `count` + 1 elements. Only this function may have grown it. */
void *option_grow_array(Arena *arena, const void *array, size_t count, size_t element_bytes);
void option_append_text(Arena *arena, const char *const **list, size_t *count, const char *text);
