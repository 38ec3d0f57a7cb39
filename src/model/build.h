/* The options of a build, from aoc's flags and stallcast's. The strings belong to the caller. */
#pragma once
#include "model/edit.h"

typedef struct {
    const char *function;
    uint32_t cycles;
} LibraryLatency;

/* A source or a header that is read from memory, whatever the file system has at its path. */
typedef struct {
    const char *path; /* Absolute and canonical. */
    const char *text;
    size_t bytes;
    uint32_t object_number; /* 1 + the index in BuildOptions.objects of its reader; 0 for all. */
} InMemoryFile;

/* The flags that select predefined macros and the handling of the compiler's warnings. */
typedef struct {
    uint32_t version;         /* -cl-std: 100 or 110; 0 for the default, 120. */
    bool fast_relaxed_math;   /* -cl-fast-relaxed-math */
    bool finite_math_only;    /* -cl-finite-math-only */
    bool warnings_are_errors; /* -Werror */
    bool suppresses_warnings; /* -w */
} LanguageOptions;

typedef struct BuildOptions BuildOptions;

/* A translation unit that is compiled separately and then linked. Of `options`, the sources,
 * defines, include_dirs, language, single_precision_constants and fp_reassociate count. The
 * program's own apply after them. */
typedef struct {
    const BuildOptions *options;
    size_t first_source; /* The index of its first source in the program's source_paths. */
} SourceObject;

struct BuildOptions {
    const InMemoryFile *in_memory_files;
    size_t in_memory_file_count;
    const char *const *source_paths; /* As for aoc, several files make one program. */
    size_t source_count;
    const SourceObject *objects; /* The sources that are in none form one more unit. */
    size_t object_count;
    LanguageOptions language;
    const char *const *defines; /* NAME or NAME=VALUE. */
    size_t define_count;
    const char *const *launch_values; /* NAME=VALUE, visible to launch expressions only. */
    size_t launch_value_count;
    const char *const *include_dirs;
    size_t include_dir_count;
    const char *const *model_paths; /* OpenCL C bodies for RTL library functions. */
    size_t model_count;
    const LibraryLatency *latencies;
    size_t latency_count;
    bool single_precision_constants;             /* -cl-single-precision-constant */
    bool fp_reassociate;                         /* -fp-relaxed, -ffp-reassociate */
    bool fp_contract;                            /* -fpc, -ffp-contract=fast */
    bool no_interleaving;                        /* -no-interleaving=default */
    const char *const *no_interleaving_memories; /* The names in -no-interleaving=NAME. */
    size_t no_interleaving_memory_count;
    bool no_caching;            /* -opt-arg=-nocaching */
    uint32_t const_cache_bytes; /* 0 for aoc's default. */
    double target_mhz;          /* -fmax, -clock=: what to schedule for; 0 for the default. */
    bool has_aoc_report;        /* aoc has built this source, so its release accepts the syntax. */
    bool allow_out_of_bounds_reads;   /* Such reads give zeros and a warning, not a fault. */
    bool check_assertions;            /* Check ivdep and restrict against the run's addresses. */
    const char *aoc_version;          /* --aoc-version; NULL for the report's, else the board's. */
    const char *report_aoc_version;   /* The version of the report of --from-report, or NULL. */
    const char *const *flipped_rules; /* --flip-rule: NAME or NAME@FILE:LINE. */
    size_t flipped_rule_count;
    bool dump_schedule;        /* Fills DesignKernel.schedule_dump. */
    const char *dump_ir_stage; /* --dump-ir, or NULL. */
    GString *dump_output;      /* Receives the two dumps, if not NULL. */
    const SourceEdit *edits;
    size_t edit_count;
};
