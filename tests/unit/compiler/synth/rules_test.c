/* The compiler profile: versions, scopes, evidence, and the effect of flipping a rule. */
#include "fixture.h"
#include "model/evidence.h"

extern const EmbeddedFile compiler_files[];

static const char *const families[] = {"stratix5", "cyclone5", "arria10", "stratix10", "agilex7"};

/* The loader asserts that a rule has a well-formed entry for the family and the version. */
static void test_every_scope_is_covered(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    GKeyFile *file = evidence_open_file(arena, compiler_files, "aoc");
    gsize group_count = 0;
    g_auto(GStrv) groups = g_key_file_get_groups(file, &group_count);
    g_assert_cmpuint(group_count, ==, RULE_COUNT + 1); /* With [versions]. */
    g_auto(GStrv) releases = g_key_file_get_string_list(file, "versions", "releases", NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        for (char **release = releases; *release; release++)
            g_assert_nonnull(compiler_profile_load(
                arena, (CompilerRequest){.family = families[i], .user_version = *release}, diags));
    for (const Board *const *board = board_list(arena); *board; board++) {
        CompilerRequest request = {.family = (*board)->family,
                                   .board_version = (*board)->aoc_version};
        g_assert_nonnull(compiler_profile_load(arena, request, diags));
    }
    g_assert_cmpuint(diag_count(diags), ==, 0);
}

typedef struct {
    const char *name, *user_version, *report_version, *board_version;
    uint32_t expected_number; /* 0 for an error. */
    Origin expected_origin;
    const char *expected_message;
} VersionCase;

static const VersionCase version_cases[] = {
    {"family", NULL, NULL, NULL, 191, ORIGIN_MODEL, NULL},
    {"board", NULL, NULL, "17.1", 171, ORIGIN_MODEL, NULL},
    {"report", NULL, "18.1.0 Build 222", "17.1", 181, ORIGIN_REPORT, NULL},
    {"user", "16.1.2", "18.1.0 Build 222", "17.1", 161, ORIGIN_USER, NULL},
    {"oneapi", "2023.1", NULL, NULL, 231, ORIGIN_USER, NULL},
    {"unknown-report", NULL, "99.1", "17.1", 171, ORIGIN_MODEL, "*'99.1' is unknown*17.1*"},
    {"unreleased", "16.2", NULL, NULL, 0, 0, "--aoc-version is '16.2'*16.1, 17.0*"},
    {"major-only", "16", NULL, NULL, 0, 0, "--aoc-version is '16'*"},
    {"longer-minor", "16.10", NULL, NULL, 0, 0, "--aoc-version is '16.10'*"},
    {"suffix", "16.1x", NULL, NULL, 0, 0, "--aoc-version is '16.1x'*"},
    {"empty", "", NULL, NULL, 0, 0, "--aoc-version is ''*"},
    {"invalid-board", NULL, NULL, "new", 0, 0, "the board's aoc_version is 'new'*"},
};

static void test_version(const void *data)
{
    const VersionCase *test = data;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    CompilerRequest request = {.family = "Arria10",
                               .user_version = test->user_version,
                               .report_version = test->report_version,
                               .board_version = test->board_version};
    const CompilerProfile *compiler = compiler_profile_load(arena, request, diags);
    g_assert_cmpuint(compiler ? compiler->version_number : 0, ==, test->expected_number);
    g_assert_cmpint(compiler ? compiler->version_origin : 0, ==, test->expected_origin);
    g_assert_cmpuint(diag_count(diags), ==, test->expected_message != NULL);
    if (test->expected_message)
        expect_text(diag_get_item(diags, 0)->text, test->expected_message);
}

/* Arria 10 reports give an arbitrated access 31 cycles in 16.1 and 17.1, and 7 in 20.4. */
static void test_version_range(void)
{
    static const struct {
        const char *version;
        uint32_t expected_cycles;
    } cases[] = {{"16.1", 31}, {"17.1", 31}, {"20.4", 7}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(SynthFixture) fixture =
            fixture_synthesize("a10gx", (CompilerRequest){.user_version = cases[i].version}, NULL,
                               TASK("local int t[99]; z[0] = atomic_add(t + n, 1);"));
        g_assert_cmpuint(fixture_get_site(fixture, SITE_LOCAL_ATOMIC, 0)->latency_cycles, ==,
                         cases[i].expected_cycles);
    }
}

static uint32_t get_outer_ii(const SynthFixture *fixture, RuleSet *rules)
{
    *rules = fixture->kernel->loops[0]->rules;
    return fixture->kernel->loops[0]->ii_cycles;
}

static uint32_t count_loads(const SynthFixture *fixture, RuleSet *rules)
{
    *rules = fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0)->rules;
    return (uint32_t)fixture_count_sites(fixture, SITE_GLOBAL_LOAD);
}

static uint32_t get_load_kind(const SynthFixture *fixture, RuleSet *rules)
{
    *rules = fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0)->rules;
    return fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0)->lsu_kind;
}

static uint32_t get_cache_bytes(const SynthFixture *fixture, RuleSet *rules)
{
    *rules = fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0)->rules;
    return fixture_get_site(fixture, SITE_GLOBAL_LOAD, 0)->cache_bytes;
}

static uint32_t get_storage(const SynthFixture *fixture, RuleSet *rules)
{
    *rules = fixture_get_memory(fixture, "t")->rules;
    return fixture_get_memory(fixture, "t")->storage;
}

static uint32_t get_replicates(const SynthFixture *fixture, RuleSet *rules)
{
    *rules = fixture_get_memory(fixture, "t")->rules;
    return fixture_get_memory(fixture, "t")->replicates;
}

typedef struct {
    const char *name; /* The rule's. */
    Rule rule;
    uint32_t (*measure)(const SynthFixture *fixture, RuleSet *rules);
    uint32_t expected_default, expected_flipped;
    const char *source;
} FlipCase;

static const FlipCase flip_cases[] = {
    {"second_uncounted_loop", RULE_SECOND_UNCOUNTED_LOOP, get_outer_ii, 0, 1,
     TASK(LOOP "{ int a = key[i], b = a; while (a & 1) a /= 3; while (b & 2) b /= 5;"
               "z[i] = a + b; }")},
    /* An adder of 3 cycles, plus the feedback. */
    {"float_accumulator", RULE_FLOAT_ACCUMULATOR, get_outer_ii, 1, 4,
     TASK("float s = 0;" LOOP "s += x[i]; *y = s;")},
    {"merge_load_gaps", RULE_MERGE_LOAD_GAPS, count_loads, 1, 2,
     TASK(LOOP "y[i] = x[4 * i] + x[4 * i + 2];")},
    {"prefetch_max_bytes", RULE_PREFETCH_MAX_BYTES, get_load_kind, LSU_PREFETCHING,
     LSU_BURST_COALESCED, TASK(LOOP "y[i] = x[i];")},
    /* 1,024 words of 64 bytes. */
    {"cache_loop_invariant", RULE_CACHE_LOOP_INVARIANT, get_cache_bytes, 65536, 0,
     TASK(LOOP "for (int j = 0; j < n; j++) y[i * n + j] = x[j];")},
    {"register_max_bytes", RULE_REGISTER_MAX_BYTES, get_storage, STORAGE_REGISTERS, STORAGE_RAM,
     TASK("int t[16];" LOOP "{ t[key[i]] = i; z[i] = t[i & 15]; }")},
    /* Three reads and one write take one double-pumped replicate, or three single-pumped ones. */
    {"ram_double_pumping", RULE_RAM_DOUBLE_PUMPING, get_replicates, 1, 3,
     TASK("int t[512];" LOOP "{ t[i] = i; z[i] = t[key[i]] + t[key[i + n]] + t[key[i * n]]; }")},
};

static void test_flip(const void *data)
{
    const FlipCase *test = data;
    for (size_t flip_count = 0; flip_count <= 1; flip_count++) {
        CompilerRequest request = {.flipped_rules = &test->name, .flipped_rule_count = flip_count};
        g_autoptr(SynthFixture) fixture = fixture_synthesize("a10gx", request, NULL, test->source);
        RuleSet rules = 0;
        g_assert_cmpuint(test->measure(fixture, &rules), ==,
                         flip_count ? test->expected_flipped : test->expected_default);
        g_assert_true(rules >> test->rule & 1);
        g_assert_false(rules >> RULE_SERIAL_PARTIAL_STORES & 1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rules/scopes", test_every_scope_is_covered);
    ADD_CASES("/rules/version/", version_cases, test_version);
    g_test_add_func("/rules/version-range", test_version_range);
    ADD_CASES("/rules/flip/", flip_cases, test_flip);
    return g_test_run();
}
