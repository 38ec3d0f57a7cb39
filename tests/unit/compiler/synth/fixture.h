/* Compiles a kernel source to a Design, and checks the invariants of model/design.h and
 * lower/event_map.h. */
#pragma once
#include "compiler/synth/synth.h"
#include "model/compiler_profile.h"

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    const HwProgram *program;
    const Synthesis *synthesis; /* NULL if synth refused it. */
    const DesignKernel *kernel; /* The first kernel. */
} SynthFixture;

/* `flags` is NULL, "-fp-relaxed" or a macro's definition. Front and lower must accept it. */
SynthFixture *fixture_build(const char *board, const char *flags, const char *source);
/* The same with a version or flipped rules. The family of `request` is that of the board. */
SynthFixture *fixture_synthesize(const char *board, CompilerRequest request, const char *flags,
                                 const char *source);
/* For an Arria 10; synthesis must succeed. */
SynthFixture *fixture_new(const char *source);
/* Announces a later fixture_build with the same arguments. Such sources are compiled together,
 * since starting clang dominates a test's time, and their fixture has only `kernel`. A source that
 * declares more than the kernel `k` is still compiled alone. */
void fixture_enqueue(const char *board, const char *flags, const char *source);
void fixture_free(SynthFixture *fixture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SynthFixture, fixture_free)

/* Queries on `kernel`. */
size_t fixture_count_sites(const SynthFixture *fixture, SiteKind kind);
const DesignSite *fixture_get_site(const SynthFixture *fixture, SiteKind kind, size_t ordinal);
const DesignMemory *fixture_get_memory(const SynthFixture *fixture, const char *name);
const DesignChannel *fixture_get_channel(const SynthFixture *fixture, const char *name);

/* Whether a message of that level matches the glob pattern. */
bool fixture_has_message(const SynthFixture *fixture, DiagLevel level, const char *pattern);
/* Asserts that the text matches the glob pattern. */
void expect_text(const char *text, const char *pattern);

/* Pieces of source. A task's body starts on line 3. */
#define TASK(body)                                                                              \
    "kernel void k(global const float *restrict x, global const double *restrict d,\n"          \
    "global const int *restrict key, global float *restrict y, global int *restrict z, int n) " \
    "{\n" body "\n}"
#define LOOP "for (int i = 0; i < n; i++) "
#define UNROLL "\n#pragma unroll\n"

/* `board` and `flags` may use `row`, a pointer to the table's row. */
#define ENQUEUE_CASES(table, board, flags)                               \
    for (auto row = (table); row < (table) + G_N_ELEMENTS(table); row++) \
    fixture_enqueue(board, flags, row->source)

/* Adds a test for each row of a table whose rows have a `name`. */
#define ADD_CASES(prefix, table, test)                                        \
    for (size_t row = 0; row < G_N_ELEMENTS(table); row++) {                  \
        g_autofree char *path = g_strconcat(prefix, (table)[row].name, NULL); \
        g_test_add_data_func(path, &(table)[row], test);                      \
    }
