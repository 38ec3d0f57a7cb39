#include "fixture.h"

#include <glib/gstdio.h>
#include <string.h>

#include "compiler/lower/lower.h"

static void check_point(const DesignBody *body, DesignPoint point)
{
    g_assert_cmpuint(point.node, <, body->node_count);
    g_assert_cmpint(body->nodes[point.node].kind, ==, NODE_BLOCK);
    g_assert_cmpuint(point.cycle, <=, body->nodes[point.node].latency_cycles);
}

static void check_block(const DesignNode *node, uint32_t *slots, uint32_t *sites)
{
    uint32_t call_cycle = 0;
    g_assert_cmpuint(node->shortest_latency_cycles, <=, node->latency_cycles);
    for (size_t i = 0; i < node->site_count; i++) {
        const DesignSite *site = node->sites[i];
        g_assert_cmpuint(site->index, ==, (*sites)++);
        g_assert_cmpuint(site->start_cycle + site->latency_cycles, <=, node->latency_cycles);
        g_assert_cmpuint(site->shortest_start_cycle, <=, site->start_cycle);
        g_assert_cmpuint(site->shortest_latency_cycles, <=, site->latency_cycles);
        expect_text(site->reason, "*.");
        if (site->slot != NO_SLOT)
            g_assert_cmpuint(site->slot, ==, (*slots)++);
        if (site->kind == SITE_CHANNEL_READ || site->kind == SITE_CHANNEL_WRITE) {
            g_assert_cmpuint(site->start_cycle, >=, call_cycle);
            call_cycle = site->start_cycle;
        }
    }
}

static void check_body(const DesignBody *body, uint32_t *sites)
{
    uint32_t slots = 0;
    g_assert_cmpuint(body->node_count % 2, ==, 1);
    for (size_t i = 0; i < body->node_count; i++) {
        const DesignNode *node = &body->nodes[i];
        g_assert_cmpint(node->kind == NODE_BLOCK, ==, i % 2 == 0);
        if (node->kind == NODE_BLOCK)
            check_block(node, &slots, sites);
        else
            g_assert_cmpuint(node->slot, ==, slots++);
        if (!node->loop)
            continue;
        g_assert_cmpuint(node->loop->issue_cycles, >=, 1);
        g_assert_cmpuint(node->loop->invocations, >=, 1);
        expect_text(node->loop->reason, "*.");
        check_body(&node->loop->body, sites);
    }
    g_assert_cmpuint(body->slot_count, ==, slots);
    for (const ConcurrencyLimit *limit = body->limits; limit < body->limits + body->limit_count;
         limit++) {
        check_point(body, limit->from);
        check_point(body, limit->to);
        g_assert_true(limit->from.node < limit->to.node ||
                      (limit->from.node == limit->to.node && limit->from.cycle <= limit->to.cycle));
        g_assert_cmpuint(limit->tokens, >=, 1);
    }
}

static HwProgram *lower_text(SynthFixture *fixture, const Board *board,
                             const CompilerProfile *compiler, BuildOptions options,
                             const char *source)
{
    char *path = NULL;
    g_close(g_file_open_tmp("stallcast-XXXXXX.cl", &path, NULL), NULL);
    arena_adopt(fixture->arena, path, g_free);
    g_autofree char *text = g_strconcat("#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
                                        "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#line 1\n",
                                        source, NULL);
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    options.source_paths = (const char *const *)&path;
    options.source_count = 1;
    FrontendProgram *front =
        frontend_compile(fixture->arena, &options, board, compiler, fixture->diags);
    g_remove(path);
    HwProgram *program =
        front ? lower_module(fixture->arena, front, compiler, NULL, fixture->diags) : NULL;
    if (!program)
        g_error("%s", diag_format(diag_get_item(fixture->diags, 0)));
    return program;
}

SynthFixture *fixture_synthesize(const char *board_name, CompilerRequest request, const char *flags,
                                 const char *source)
{
    SynthFixture *fixture = g_new0(SynthFixture, 1);
    fixture->arena = arena_new();
    fixture->diags = diag_new();
    const Board *board = board_load(fixture->arena, board_name, fixture->diags);
    const Family *family = family_load(fixture->arena, board->family, fixture->diags);
    request.family = board->family;
    BuildOptions options = {.fp_reassociate = g_strcmp0(flags, "-fp-relaxed") == 0};
    options.defines = &flags;
    options.define_count = flags && !options.fp_reassociate;
    const CompilerProfile *compiler =
        compiler_profile_load(fixture->arena, request, fixture->diags);
    fixture->program = lower_text(fixture, board, compiler, options, source);
    fixture->synthesis = synth_build_design(fixture->arena, fixture->program, board, family,
                                            &options, fixture->diags);
    g_assert_cmpint(fixture->synthesis == NULL, ==, diag_has_errors(fixture->diags));
    for (size_t i = 0; fixture->synthesis && i < fixture->program->kernel_count; i++) {
        uint32_t sites = 0;
        fixture->kernel = fixture->synthesis->design.kernels;
        check_body(&fixture->kernel[i].body, &sites);
        g_assert_cmpuint(sites, ==, fixture->kernel[i].site_count);
    }
    return fixture;
}

/* Enqueued sources with the same board and flags, which are compiled as one program. */
typedef struct {
    GPtrArray *sources;
    SynthFixture *fixture; /* NULL until the first use. */
} Batch;

static Batch *get_batch(const char *board_name, const char *flags)
{
    static GData *batches;
    g_autofree char *key = g_strconcat(board_name, " ", flags, NULL);
    Batch *batch = g_datalist_get_data(&batches, key);
    if (!batch) {
        batch = g_new0(Batch, 1);
        batch->sources = g_ptr_array_new();
        g_datalist_set_data(&batches, key, batch);
    }
    return batch;
}

void fixture_enqueue(const char *board_name, const char *flags, const char *source)
{
    if (g_str_has_prefix(source, "kernel void k(") || g_str_has_prefix(source, "__attribute__"))
        g_ptr_array_add(get_batch(board_name, flags)->sources, (char *)source);
}

static SynthFixture *synthesize_batch(const char *board_name, const char *flags,
                                      const GPtrArray *sources)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < sources->len; i++)
        g_string_append_printf(text, "#define k k%u\n%s\n#undef k\n", i, (char *)sources->pdata[i]);
    SynthFixture *fixture = fixture_synthesize(board_name, (CompilerRequest){}, flags, text->str);
    g_assert_cmpuint(fixture->synthesis->design.kernel_count, ==, sources->len);
    return fixture;
}

SynthFixture *fixture_build(const char *board_name, const char *flags, const char *source)
{
    Batch *batch = get_batch(board_name, flags);
    guint index = 0;
    if (!g_ptr_array_find(batch->sources, source, &index))
        return fixture_synthesize(board_name, (CompilerRequest){}, flags, source);
    if (!batch->fixture)
        batch->fixture = synthesize_batch(board_name, flags, batch->sources);
    SynthFixture *view = g_new0(SynthFixture, 1);
    *view = (SynthFixture){.arena = arena_new(), .kernel = &batch->fixture->kernel[index]};
    g_autofree char *expected_name = g_strdup_printf("k%u", index);
    g_assert_cmpstr(view->kernel->signature->name, ==, expected_name);
    return view;
}

SynthFixture *fixture_new(const char *source)
{
    SynthFixture *fixture = fixture_build("a10gx", NULL, source);
    g_assert_nonnull(fixture->kernel);
    return fixture;
}

void fixture_free(SynthFixture *fixture)
{
    arena_free(fixture->arena);
    g_clear_pointer(&fixture->diags, diag_free);
    g_free(fixture);
}

size_t fixture_count_sites(const SynthFixture *fixture, SiteKind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < fixture->kernel->site_count; i++)
        count += fixture->kernel->sites[i]->kind == kind;
    return count;
}

const DesignSite *fixture_get_site(const SynthFixture *fixture, SiteKind kind, size_t ordinal)
{
    for (size_t i = 0; i < fixture->kernel->site_count; i++)
        if (fixture->kernel->sites[i]->kind == kind && ordinal-- == 0)
            return fixture->kernel->sites[i];
    g_error("there are too few sites of kind %d", kind);
}

const DesignMemory *fixture_get_memory(const SynthFixture *fixture, const char *name)
{
    for (size_t i = 0; i < fixture->kernel->memory_count; i++)
        if (strcmp(fixture->kernel->memories[i].name, name) == 0)
            return &fixture->kernel->memories[i];
    g_error("there is no memory '%s'", name);
}

const DesignChannel *fixture_get_channel(const SynthFixture *fixture, const char *name)
{
    const Design *design = &fixture->synthesis->design;
    for (size_t i = 0; i < design->channel_count; i++)
        if (strcmp(design->channels[i].name, name) == 0)
            return &design->channels[i];
    g_error("there is no channel '%s'", name);
}

bool fixture_has_message(const SynthFixture *fixture, DiagLevel level, const char *pattern)
{
    for (size_t i = 0; i < diag_count(fixture->diags); i++) {
        const Diagnostic *message = diag_get_item(fixture->diags, i);
        if (message->level == level && g_pattern_match_simple(pattern, message->text))
            return true;
    }
    return false;
}

void expect_text(const char *text, const char *pattern)
{
    if (!g_pattern_match_simple(pattern, text))
        g_error("\"%s\" does not match \"%s\"", text, pattern);
}
