/* Marks carry attributes and pragmas through clang, which would drop them.
 *
 * The rewrite gives each one a number, and leaves only that in the source: in an `annotate`
 * attribute, or in a call inside the loop. The arguments are constant expressions, which clang must
 * fold. They go in a table of their own, since clang 22 emits invalid spir64 code for the arguments
 * of `annotate`. */
#pragma once
#include "base/diag.h"

/* Each is followed by the mark's number. */
#define MARK_ANNOTATION "stallcast#"
#define MARK_TABLE "__sc_arguments"

typedef enum {
    /* On a function. */
    MARK_HELPER, /* Made a kernel only so that it may declare `local` variables. */
    MARK_AUTORUN,
    MARK_TASK,
    MARK_MAX_GLOBAL_DIMS,
    MARK_MAX_GROUP,
    MARK_COMPUTE_UNITS,
    MARK_SIMD,
    MARK_TARGET_MHZ,
    MARK_GLOBAL_OFFSET,
    /* On a channel or a pipe. */
    MARK_CHANNEL,
    MARK_PIPE,
    MARK_DEPTH,
    MARK_IO,
    MARK_BLOCKING,
    MARK_HOST_PIPE,
    /* On a kernel's argument. */
    MARK_BUFFER_LOCATION,
    MARK_LOCAL_BYTES,
    /* On a variable. */
    MARK_REGISTER,
    MARK_MEMORY,
    MARK_BANKS,
    MARK_BANK_WIDTH,
    MARK_BANK_BITS,
    MARK_SINGLE_PUMP,
    MARK_DOUBLE_PUMP,
    MARK_SIMPLE_DUAL_PORT,
    MARK_MAX_REPLICATES,
    MARK_PRIVATE_COPIES,
    MARK_READ_PORTS,
    MARK_WRITE_PORTS,
    /* On a loop. */
    MARK_UNROLL,
    MARK_NO_UNROLL,
    MARK_II,
    MARK_MAX_CONCURRENCY,
    MARK_MAX_INTERLEAVING,
    MARK_SPECULATED,
    MARK_COALESCE,
    MARK_NO_PIPELINING,
    MARK_IVDEP,
} MarkKind;

/* What an attribute or a pragma takes. */
typedef struct {
    const char *name;
    MarkKind kind;
    uint32_t min_count, max_count; /* The argument count. */
    uint32_t min_value;
    bool takes_string; /* Instead of numbers. */
} MarkRule;

typedef struct {
    const MarkRule *rule;
    SourceLocation location;
    const char *string;   /* May be NULL. */
    uint32_t loop;        /* For a pragma: the index in Marks.loops. */
    const double *values; /* Once recover_marks has run. None if its code was not emitted. */
    uint32_t value_count;
} Mark;

/* Shared by the program and its models, so that the numbers stay apart when they are linked. */
typedef struct {
    Arena *arena;
    GArray *marks;               /* Mark */
    GArray *loops;               /* The SourceLocation of each loop that has pragmas. */
    GHashTable *attribute_texts; /* From a function's name to its attributes, as written. */
} Marks;

Marks *marks_new(Arena *arena);
/* Returns the mark's number. The strings must live as long as `marks`. */
uint32_t marks_add(Marks *marks, const MarkRule *rule, SourceLocation location, const char *string);
Mark *marks_get(const Marks *marks, uint32_t number);
/* Returns the argument at `index`, or `otherwise` if the mark has fewer. */
uint32_t mark_get_value(const Mark *mark, uint32_t index, uint32_t otherwise);
