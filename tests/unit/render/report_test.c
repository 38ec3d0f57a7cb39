/* Renders a constructed Result, from which every expected value follows. */
#include <string.h>

#include "base/arena.h"
#include "render/render.h"
#include "support/run.h"

constexpr int SITES = 30;

typedef struct {
    Arena *arena;
    Scratch *scratch;
    Diagnostics *diags;
    KernelSignature signature;
    DesignLoop loops[2];
    DesignLoop *loop_list[2];
    DesignSite sites[SITES];
    DesignSite *site_list[SITES];
    DesignMemory memory;
    DesignKernel kernel;
    DesignChannel channel;
    Design design;
    BoardMemory board_memory;
    Board board;
    LoopResult loop_results[2];
    SiteResult site_results[SITES];
    KernelResult runs[2];
    ChannelResult channel_result;
    Blocked blocked;
    Result result;
    Report report;
} Fixture;

/* `name` stands wherever a user's text can. */
static void make_design(Fixture *f, const char *name)
{
    const char *file_name = arena_printf(f->arena, "%.200s.cl", name);
    scratch_write_text(f->scratch, file_name,
                       arena_printf(f->arena, "one\r\n\t  sum += x[i]; // %s\r\nthree", name));
    SourceLocation location =
        LINE_LOCATION(arena_printf(f->arena, "%s/%s", f->scratch, file_name), 2);
    f->signature = (KernelSignature){.name = name, .location = location};
    f->loops[0] =
        (DesignLoop){.id = "loop0", .location = location, .coalesced = true, .reason = name};
    f->loops[1] = (DesignLoop){.id = "loop1",
                               .index = 1,
                               .location = location,
                               .latency_cycles = 9,
                               .reason = name,
                               .recurrence = &f->signature.location,
                               .recurrence_count = 1};
    for (uint32_t i = 0; i < SITES; i++) {
        f->sites[i] = (DesignSite){.id = "load",
                                   .index = i,
                                   .location = {location.file, 100 + i / 2},
                                   .target = name,
                                   .reason = name,
                                   .lsu_kind = LSU_BURST_COALESCED,
                                   .width_bits = 32,
                                   .cache_bytes = 1024,
                                   .non_aligned = true};
        f->site_list[i] = &f->sites[i];
    }
    f->loop_list[0] = &f->loops[0];
    f->loop_list[1] = &f->loops[1];
    f->memory =
        (DesignMemory){name, location, STORAGE_RAM, 4096, 4, .can_stall = true, .reason = name};
    f->kernel = (DesignKernel){.signature = &f->signature,
                               .simd_lanes = 1,
                               .compute_units = 2,
                               .loops = f->loop_list,
                               .loop_count = 2,
                               .sites = f->site_list,
                               .site_count = SITES,
                               .memories = &f->memory,
                               .memory_count = 1};
    f->channel = (DesignChannel){.name = name, .location = location, .depth = 8, .io_name = name};
    static const char *const no_reasons[] = {NULL};
    f->design =
        (Design){.clock = {.mhz = 250, .low_mhz = 200, .high_mhz = 300, .reasons = no_reasons},
                 .kernels = &f->kernel,
                 .kernel_count = 1,
                 .channels = &f->channel,
                 .channel_count = 1};
    f->board_memory = (BoardMemory){.type = name, .banks = 2};
    f->board = (Board){.name = name, .memories = &f->board_memory, .memory_count = 1};
}

/* 3,000,000 cycles at 250 MHz are 12 ms. */
static void set_up(Fixture *f, const void *name)
{
    *f = (Fixture){.arena = arena_new(), .scratch = scratch_new(), .diags = diag_new()};
    make_design(f, name);
    for (uint64_t i = 1; i < SITES; i++)
        f->site_results[i] =
            (SiteResult){true, 1500000, 60000 * i, 6000000, .moved_bytes = 24000000};
    f->runs[0] = f->runs[1] = (KernelResult){.name = name,
                                             .kernel = &f->kernel,
                                             .cycles = 3000000,
                                             .breakdown = {1000000, 1000000, 1000000},
                                             .loops = f->loop_results,
                                             .sites = f->site_results};
    f->runs[1].launch = 1;
    f->channel_result.name = name;
    f->result =
        (Result){.design = &f->design,
                 .cycles = 3000000,
                 .has_ideal = true,
                 .ideal_memory_cycles = 2250000,
                 .bottleneck = {CAUSE_GLOBAL_MEMORY, &f->kernel, f->signature.location, name, name},
                 .kernels = f->runs,
                 .kernel_count = 1,
                 .channels = &f->channel_result,
                 .channel_count = 1,
                 .printed = ""};
    f->report = (Report){&f->design,           &f->board,        250, .clock_from_user = true,
                         .result = &f->result, .diags = f->diags};
    diag_add(f->diags, DIAG_ASSUMPTION, f->signature.location, "%s", (const char *)name);
}

static void tear_down(Fixture *f, const void *)
{
    arena_free(f->arena);
    scratch_free(f->scratch);
    diag_free(f->diags);
}

static const char *render_text(Fixture *f)
{
    char *text = (f->report.result ? render_run_text : render_design_text)(&f->report, false);
    return arena_adopt(f->arena, text, g_free);
}

static void free_json(void *json)
{
    json_decref(json);
}

static json_t *render_json(Fixture *f)
{
    g_autofree char *text = render_report_json(&f->report);
    json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    g_assert_nonnull(json);
    return arena_adopt(f->arena, json, free_json);
}

static void set_deadlock(Fixture *f)
{
    f->blocked = (Blocked){&f->kernel, f->signature.location, &f->channel, "full"};
    f->result.status = RUN_DEADLOCK;
    f->result.failure.text = "nothing can move";
    f->result.has_ideal = false;
    f->result.blocked = &f->blocked;
    f->result.blocked_count = 1;
}

static void test_summary_comes_first(Fixture *f, const void *)
{
    f->report.measured_ms = 15;
    g_auto(GStrv) lines = g_strsplit(render_text(f), "\n", -1);
    expect_contains(lines[0], "12.00 ms     3,000,000 cycles at 250 MHz");
    expect_contains(lines[1], "9.000 ms     2,250,000 cycles; global memory costs 25.0%");
    expect_contains(lines[2], "15.00 ms     the prediction is 20.0% lower");
    expect_contains(lines[3], "40.0% of it went to global memory");
    expect_contains(lines[4], "global memory in k at k.cl:2");
    g_assert_true(g_str_has_suffix(lines[5], " 2 | sum += x[i]; // k"));
}

static void test_thirds_add_up(Fixture *f, const void *)
{
    g_auto(GStrv) parts = g_strsplit(render_text(f), "1,000,000 ", -1);
    g_assert_cmpuint(g_strv_length(parts), ==, 4);
    double sum_pct = 0;
    for (char **part = parts + 1; *part; part++)
        sum_pct += g_ascii_strtod(*part, NULL);
    g_assert_cmpfloat_with_epsilon(sum_pct, 100, 1e-9);
}

/* Pairs of sites share a line. Ten pairs are shown; the first site was not observed. */
static void test_tables_keep_the_worst(Fixture *f, const void *)
{
    const char *text = render_text(f);
    expect_contains(text, "load k (x2)");
    expect_contains(text, "29.0%");
    expect_contains(text, "11.0%");
    g_assert_null(strstr(text, "28.0%"));
    g_assert_null(strstr(text, " 9.0%"));
    expect_contains(text, "... and 9 more");
}

static void test_launches_have_sections(Fixture *f, const void *)
{
    f->result.kernel_count = 2;
    const char *text = render_text(f);
    expect_contains(text, "\n  k:\n  110 ");
    expect_contains(text, "\n  k #2:\n  110 ");
}

static void test_json_values(Fixture *f, const void *)
{
    json_t *json = render_json(f), *site = json_get_path(json, "kernels.0.sites.10");
    g_assert_cmpfloat(json_get_number(json, "time_ms"), ==, 12);
    g_assert_cmpfloat(json_get_number(site, "stall_pct"), ==, 10); /* Over two units. */
    g_assert_cmpfloat(json_get_number(site, "occupancy_pct"), ==, 25);
    g_assert_cmpfloat(json_get_number(site, "gb_per_s"), ==, 0.5);
    g_assert_cmpfloat(json_get_number(site, "efficiency_pct"), ==, 25);
    g_assert_cmpstr(json_get_text(site, "unit"), ==, "burst-coalesced non-aligned cached");
    g_assert_cmpuint(json_array_size(json_get_path(json, "kernels.0.loops")), ==, 1);
    g_assert_cmpstr(json_get_text(json, "kernels.0.dissolved_loops.0.kind"), ==, "coalesced");
}

static void test_unknown_is_null(Fixture *f, const void *)
{
    static const char *const paths[] = {
        "area",
        "clock_range_mhz",
        "sample_error_pct",
        "ideal_memory_cycles",
        "measured_ms",
        "failure.line",
        "failure.index",
        "kernels.0.ideal_memory_cycles",
        "kernels.0.loops.0.ii",
        "kernels.0.loops.0.block",
        "kernels.0.sites.0.stall_pct",
        "kernels.0.sites.0.gb_per_s",
    };
    set_deadlock(f);
    json_t *json = render_json(f);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        g_assert_true(json_is_null(json_get_path(json, paths[i])));
}

static void test_a_failure_leads(Fixture *f, const void *)
{
    set_deadlock(f);
    f->result.printed = "so far \xff";
    const char *text = render_text(f);
    g_assert_true(g_str_has_prefix(text, "Deadlock      nothing can move\n"));
    expect_contains(text, "k.cl:2    full   k");
    g_assert_true(g_str_has_suffix(text, "\nso far \ufffd\n"));
    g_assert_cmpstr(json_get_text(render_json(f), "printf"), ==, "so far \ufffd");
}

static void test_colour_is_optional(Fixture *f, const void *)
{
    g_autofree char *coloured = render_run_text(&f->report, true);
    g_autoptr(GRegex) codes = g_regex_new("\033\\[[0-9;]*m", 0, 0, NULL);
    g_autofree char *stripped = g_regex_replace_literal(codes, coloured, -1, 0, "", 0, NULL);
    g_assert_cmpstr(coloured, !=, stripped);
    g_assert_cmpstr(stripped, ==, render_text(f));
}

static void test_result_without_design(Fixture *f, const void *)
{
    f->report.design = f->result.design = NULL;
    f->report.clock_from_user = false;
    f->result.bottleneck.kernel = f->runs[0].kernel = NULL;
    f->runs[0].loops = NULL;
    f->runs[0].sites = NULL;
    expect_contains(render_text(f), "global memory in k at k.cl:2");
    json_t *json = render_json(f);
    g_assert_cmpfloat(json_get_number(json, "time_ms"), ==, 12);
    g_assert_cmpfloat(json_get_number(json, "kernels.0.breakdown.compute"), ==, 1000000);
    g_assert_cmpstr(json_get_text(json, "channels.0.name"), ==, "k");
    g_assert_true(json_is_null(json_get_path(json, "area")));
}

static void expect_valid_output(Fixture *f)
{
    const char *text = render_text(f);
    expect_max_100_columns(text);
    g_assert_null(strpbrk(text, "\033\t\r"));
    g_assert_cmpfloat(json_get_number(render_json(f), "schema"), ==, 1);
}

static void test_any_name_fits(Fixture *f, const void *)
{
    expect_valid_output(f);
    f->result.kernel_count = 2;
    f->runs[1].start_cycle = f->runs[1].cycles = UINT64_MAX / 2;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        f->runs[1].breakdown[cause] = f->runs[1].cycles / CAUSE_COUNT;
    expect_valid_output(f);
    set_deadlock(f);
    expect_valid_output(f);
    f->report.result = NULL;
    expect_valid_output(f);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *long_name = g_strnfill(300, 'n');
    g_autoptr(GString) odd_name = g_string_new(NULL);
    for (int i = 0; i < 40; i++)
        g_string_append(odd_name, "\u5e45\u5e45\xff\033\t\"");
    g_test_add("/report/summary-first", Fixture, "k", set_up, test_summary_comes_first, tear_down);
    g_test_add("/report/thirds-add-up", Fixture, "k", set_up, test_thirds_add_up, tear_down);
    g_test_add("/report/short-tables", Fixture, "k", set_up, test_tables_keep_the_worst, tear_down);
    g_test_add("/report/sections", Fixture, "k", set_up, test_launches_have_sections, tear_down);
    g_test_add("/report/json-values", Fixture, "k", set_up, test_json_values, tear_down);
    g_test_add("/report/unknown-is-null", Fixture, "k", set_up, test_unknown_is_null, tear_down);
    g_test_add("/report/a-failure-leads", Fixture, "k", set_up, test_a_failure_leads, tear_down);
    g_test_add("/report/colour", Fixture, "k", set_up, test_colour_is_optional, tear_down);
    g_test_add("/report/no-design", Fixture, "k", set_up, test_result_without_design, tear_down);
    g_test_add("/report/long-name", Fixture, long_name, set_up, test_any_name_fits, tear_down);
    g_test_add("/report/odd-name", Fixture, odd_name->str, set_up, test_any_name_fits, tear_down);
    return g_test_run();
}
