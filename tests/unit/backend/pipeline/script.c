#include "unit/backend/pipeline/script.h"

#include <string.h>

#include "model/frame_pool.h"

static void body_init(Script *script, DesignBody *body)
{
    *body = (DesignBody){
        .nodes = ARENA_ARRAY(script->arena, DesignNode, SCRIPT_MAX),
        .node_count = 1,
        .limits = ARENA_ARRAY(script->arena, ConcurrencyLimit, SCRIPT_MAX),
    };
}

Script *script_new(Arena *arena, const char *board)
{
    g_autoptr(Diagnostics) diags = diag_new();
    Script *script = ARENA_NEW(arena, Script);
    script->arena = arena;
    script->board = board_load(arena, board, diags);
    g_assert_nonnull(script->board);
    script->design = (Design){
        .kernels = ARENA_ARRAY(arena, DesignKernel, SCRIPT_MAX),
        .channels = ARENA_ARRAY(arena, DesignChannel, SCRIPT_MAX),
        .interleaved = script->board->memories[0].interleave_bytes > 0,
    };
    return script;
}

uint32_t script_add_channel(Script *script, uint32_t depth, uint32_t latency_cycles)
{
    script->design.channels[script->design.channel_count] = (DesignChannel){
        .name = "c",
        .element_bytes = 4,
        .depth = depth,
        .latency_cycles = latency_cycles,
        .has_reader = true,
        .has_writer = true,
    };
    return (uint32_t)script->design.channel_count++;
}

DesignBody *script_add_kernel(Script *script, KernelKind kind, uint64_t groups,
                              uint64_t group_tokens)
{
    static const KernelSignature signature = {.name = "k"};
    DesignKernel *kernel = script->kernel = &script->design.kernels[script->design.kernel_count++];
    *kernel = (DesignKernel){
        .signature = &signature,
        .kind = kind,
        .simd_lanes = 1,
        .compute_units = 1,
        .loops = ARENA_ARRAY(script->arena, DesignLoop *, SCRIPT_MAX),
        .sites = ARENA_ARRAY(script->arena, DesignSite *, SCRIPT_MAX),
        .memories = ARENA_NEW(script->arena, DesignMemory),
        .memory_count = 1,
    };
    kernel->memories[0] =
        (DesignMemory){.banks = 1, .bank_shift = 2, .can_stall = true, .bank_ports = 1};
    body_init(script, &kernel->body);
    if (kind != KERNEL_AUTORUN)
        script->launches[script->launch_count++] = (Launch){
            .kernel = kernel, .global = {group_tokens, groups, 1}, .local = {group_tokens, 1, 1}};
    return &kernel->body;
}

void script_add_delay(DesignBody *body, uint32_t cycles)
{
    body->nodes[body->node_count - 1].latency_cycles += cycles;
    body->nodes[body->node_count - 1].shortest_latency_cycles += cycles;
}

ScriptSite *script_add_site(Script *script, DesignBody *body, SiteKind kind, uint32_t start_cycle)
{
    DesignKernel *kernel = script->kernel;
    DesignNode *block = &body->nodes[body->node_count - 1];
    ScriptSite *site = ARENA_NEW(script->arena, ScriptSite);
    bool is_load = kind == SITE_GLOBAL_LOAD;
    g_assert_cmpuint(kernel->site_count, <, SCRIPT_MAX);
    site->stride_bytes = 4;
    site->design = (DesignSite){
        .index = (uint32_t)kernel->site_count,
        .location = {"k.cl", (uint32_t)kernel->site_count + 1},
        .kind = kind,
        .target = "x",
        .lsu_kind = is_load || kind == SITE_GLOBAL_STORE ? LSU_BURST_COALESCED : LSU_NONE,
        .width_bits = 32,
        .used_bytes = 4,
        .start_cycle = start_cycle,
        .latency_cycles = is_load ? 140 : 0,
        .shortest_latency_cycles = is_load ? 8 : 0,
        .slot = body->slot_count++,
    };
    if (!block->sites)
        block->sites = ARENA_ARRAY(script->arena, DesignSite *, SCRIPT_MAX);
    block->sites[block->site_count++] = kernel->sites[kernel->site_count++] = &site->design;
    block->latency_cycles = MAX(block->latency_cycles, start_cycle + site->design.latency_cycles);
    return site;
}

ScriptLoop *script_add_loop(Script *script, DesignBody *body, uint32_t trip_count,
                            uint32_t ii_cycles)
{
    DesignKernel *kernel = script->kernel;
    ScriptLoop *loop = ARENA_NEW(script->arena, ScriptLoop);
    bool is_ndrange = kernel->kind == KERNEL_NDRANGE;
    g_assert_cmpuint(kernel->loop_count, <, SCRIPT_MAX);
    loop->min_trip_count = loop->max_trip_count = trip_count;
    loop->design = (DesignLoop){
        .index = (uint32_t)kernel->loop_count,
        .reason = "",
        .mode = is_ndrange ? LOOP_SERIAL_ITERATIONS : LOOP_PIPELINED,
        .issue_cycles = ii_cycles,
        .invocations = is_ndrange ? UINT32_MAX : 1,
        .counted = true,
    };
    body_init(script, &loop->design.body);
    kernel->loops[kernel->loop_count++] = &loop->design;
    body->nodes[body->node_count] =
        (DesignNode){.kind = NODE_LOOP, .loop = &loop->design, .slot = body->slot_count++};
    body->node_count += 2;
    return loop;
}

void script_add_barrier(DesignBody *body)
{
    body->nodes[body->node_count] = (DesignNode){.kind = NODE_BARRIER, .slot = body->slot_count++};
    body->node_count += 2;
}

void script_add_limit(DesignBody *body, DesignPoint from, DesignPoint to, uint32_t tokens)
{
    body->limits[body->limit_count++] = (ConcurrencyLimit){from, to, tokens, .reason = ""};
}

/* It makes all of a token's events at once. */
typedef struct {
    EventStream stream;
    Arena *arena;
    const DesignKernel *kernel;
    GRand *random;
} ScriptStream;

static uint64_t make_event(ScriptStream *stream, ScriptSite *site)
{
    if ((uint32_t)g_rand_int_range(stream->random, 0, 100) < site->off_pct)
        return 0;
    if (site->design.kind == SITE_CHANNEL_READ || site->design.kind == SITE_CHANNEL_WRITE)
        return EVENT_DONE;
    uint64_t offset = site->stride_bytes ? site->uses++ * site->stride_bytes
                                         : g_rand_int(stream->random) % 4096 * UINT64_C(4);
    return offset +
           (site->design.lsu_kind == LSU_NONE ? 1 : (site->design.index + UINT64_C(1)) << 24);
}

static Frame *make_frame(ScriptStream *stream, const DesignBody *body, FramePool *pool);

static uint64_t make_invocation(ScriptStream *stream, const ScriptLoop *loop)
{
    int32_t trip_count = g_rand_int_range(stream->random, (int32_t)loop->min_trip_count,
                                          (int32_t)loop->max_trip_count + 1);
    if (loop->design.body.slot_count == 0)
        return (uint64_t)trip_count;
    Frame *first = NULL, **link = &first;
    for (int32_t i = 0; i < trip_count; i++) {
        *link =
            make_frame(stream, &loop->design.body, &stream->stream.pools[loop->design.index + 1]);
        link = &(*link)->next;
    }
    return (uintptr_t)first;
}

static Frame *make_frame(ScriptStream *stream, const DesignBody *body, FramePool *pool)
{
    Frame *frame = frame_take(pool, stream->arena);
    *frame = (Frame){.progress = FRAME_CLOSED};
    for (const DesignNode *node = body->nodes; node < body->nodes + body->node_count; node++) {
        for (size_t i = 0; i < node->site_count; i++)
            frame->slots[node->sites[i]->slot] = make_event(stream, (ScriptSite *)node->sites[i]);
        if (node->kind == NODE_BARRIER)
            frame->slots[node->slot] = EVENT_DONE;
        else if (node->kind == NODE_LOOP)
            frame->slots[node->slot] = make_invocation(stream, (const ScriptLoop *)node->loop);
    }
    return frame;
}

static void *begin_group(EventStream *stream, uint64_t)
{
    return stream;
}

static size_t begin_tokens(EventStream *base, void *, Frame **frames, size_t count)
{
    ScriptStream *stream = (ScriptStream *)base;
    for (size_t i = 0; i < count; i++)
        frames[i] = make_frame(stream, &stream->kernel->body, &base->pools[0]);
    return count;
}

static void end_group(EventStream *, void *)
{
}

static EventStream *stream_new(Arena *arena, const DesignKernel *kernel)
{
    static const StreamMethods methods = {begin_group, begin_tokens, .end_group = end_group};
    ScriptStream *stream = ARENA_NEW(arena, ScriptStream);
    *stream = (ScriptStream){
        .stream = {&methods, frame_pools_new(arena, kernel), kernel->loop_count + 1},
        .arena = arena,
        .kernel = kernel,
        .random = arena_adopt(arena, g_rand_new_with_seed(1), (GDestroyNotify)g_rand_free),
    };
    for (size_t i = 0; i < kernel->site_count; i++)
        ((ScriptSite *)kernel->sites[i])->uses = 0;
    return &stream->stream;
}

Backend *script_create_backend(const Script *script, RunOptions options)
{
    options.clock_mhz = options.clock_mhz > 0 ? options.clock_mhz : 250;
    Backend *backend = pipeline_backend.create(&script->design, script->board, &options);
    return arena_adopt(script->arena, backend, (GDestroyNotify)backend_free);
}

EventStream *script_submit(const Script *script, Backend *backend, const Launch *launch)
{
    EventStream *stream = stream_new(script->arena, launch->kernel);
    backend->ops->submit(backend, launch, stream);
    return stream;
}

const Result *script_run(Script *script, RunOptions options)
{
    g_autoptr(Diagnostics) diags = diag_new();
    const Design *design = &script->design;
    Backend *backend = script_create_backend(script, options);
    for (const DesignKernel *k = design->kernels; k < design->kernels + design->kernel_count; k++)
        if (k->kind == KERNEL_AUTORUN)
            script_submit(script, backend, &(Launch){.kernel = k});
    EventStream *streams[SCRIPT_MAX];
    for (size_t i = 0; i < script->launch_count; i++)
        streams[i] = script_submit(script, backend, &script->launches[i]);
    const Result *result = backend_run(backend, diags);

    for (const KernelResult *k = result->kernels; k < result->kernels + result->kernel_count; k++) {
        uint64_t sum = 0;
        for (int cause = 0; cause < CAUSE_COUNT; cause++) {
            g_assert_cmpuint(k->breakdown[cause], <=, k->cycles);
            sum += k->breakdown[cause];
        }
        g_assert_cmpuint(sum, ==, k->cycles);
    }
    for (size_t i = 0; result->status == RUN_OK && i < script->launch_count; i++)
        g_assert_cmpuint(stream_get_buffered_bytes(streams[i]), ==, 0);
    return result;
}
