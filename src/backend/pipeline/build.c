/* Instantiates a TimingGraph as compute units and channels. */
#include "backend/pipeline/stage.h"
#include "model/frame_pool.h"

typedef struct {
    Sim *sim;
    ComputeUnit *cu;
    PipelineNode **nodes;     /* Indexed like KernelTiming.nodes. */
    CreditCounter *counters;  /* Indexed like KernelTiming.edges. */
    ArbitratedRam *rams;      /* Indexed like DesignKernel.memories. */
    uint32_t issuer_distance; /* Nodes since the latest entry or loop header. */
    PipelineLoop *open_loop;  /* The innermost loop whose exit is not built yet. */
    struct {
        Op *op;
        Component *issuer;
    } *requests; /* Indexed like DesignKernel.sites. */
} PipelineBuilder;

static void add_wait(PipelineBuilder *b, Wait *wait, Wait description)
{
    *wait = description;
    g_ptr_array_add(b->cu->stalls.waits, wait);
}

static PipelineNode *init_node(PipelineBuilder *b, PipelineNode *node, TickFunction *tick)
{
    engine_add(b->sim->engine, &node->component, tick);
    node->cu = b->cu;
    return node;
}

/* `receiver` is NULL for an access without a response. */
static Lsu *build_lsu(PipelineBuilder *b, const DesignSite *site, Component *receiver)
{
    Lsu *lsu = lsu_system_add_lsu(b->sim->memory, site, b->requests[site->index].issuer, receiver);
    if (site->kind != SITE_GLOBAL_LOAD)
        g_ptr_array_add(b->cu->hardware->stores, lsu);
    return b->requests[site->index].op->lsu = lsu;
}

static void build_access(PipelineBuilder *b, Op *op, const DesignSite *site, Component *stage)
{
    op->min_progress = site->slot + 1;
    if (site->kind <= SITE_GLOBAL_ATOMIC) {
        op->kind = b->sim->memory ? OP_REQUEST : OP_IDEAL;
        b->requests[site->index].op = op;
        b->requests[site->index].issuer = stage;
        if (b->sim->memory && !site_has_response(site))
            build_lsu(b, site, NULL);
    } else if (is_channel_call(site)) {
        bool is_read = site->kind == SITE_CHANNEL_READ;
        op->kind = site->non_blocking ? OP_POLLED : is_read ? OP_READ : OP_WRITE;
        op->channel = &b->sim->channels[site->channel];
    } else {
        op->kind = site->kind == SITE_PRINTF ? OP_PRINT : OP_PORT;
        op->ram = op->kind == OP_PORT ? &b->rams[site->memory] : NULL;
    }
}

static void build_op(PipelineBuilder *b, Op *op, const TimingOp *timing, Component *stage)
{
    const DesignSite *site = timing->site;
    if (!site) {
        op->kind = timing->kind == TIMING_ACQUIRE ? OP_ACQUIRE : OP_RELEASE;
        op->credits = &b->counters[timing->edge];
        const ConcurrencyLimit *limit = timing->limit;
        add_wait(b, &op->wait,
                 (Wait){CAUSE_DEPENDENCE, RANK_LIMIT, limit->location, .limit = limit});
        return;
    }
    Cause cause = site->kind <= SITE_GLOBAL_ATOMIC ? CAUSE_GLOBAL_MEMORY : CAUSE_LOCAL_MEMORY;
    if (is_channel_call(site))
        cause = b->sim->design->channels[site->channel].io_name ? CAUSE_IO : CAUSE_CHANNEL;
    add_wait(
        b, &op->wait,
        (Wait){cause, RANK_SITE, site->location, .site = site, .echo_cycles = b->issuer_distance});
    if (timing->kind == TIMING_ACCESS) {
        build_access(b, op, site, stage);
    } else {
        op->kind = OP_COLLECT;
        op->lsu = build_lsu(b, site, stage);
    }
}

static PipelineNode *build_stage(PipelineBuilder *b, const TimingNode *timing)
{
    PipelineStage *stage = ARENA_NEW(b->sim->arena, PipelineStage);
    stage->ops = stage->ops_end = stage->pending = &b->cu->ops[b->cu->op_count];
    init_node(b, &stage->node, stage_tick);
    g_ptr_array_add(b->cu->stages, stage);
    FOR_EACH (op, timing->ops, timing->op_count)
        if (op->kind != TIMING_RESPONSE || b->sim->memory)
            build_op(b, stage->ops_end++, op, &stage->node.component);
    b->cu->op_count = (size_t)(stage->ops_end - b->cu->ops);
    return &stage->node;
}

static PipelineNode *build_barrier(PipelineBuilder *b, const DesignNode *design)
{
    Barrier *barrier = ARENA_NEW(b->sim->arena, Barrier);
    barrier->design = design;
    queue_init(&barrier->released, b->sim->arena, 1);
    add_wait(b, &barrier->wait, (Wait){CAUSE_BARRIER, RANK_BARRIER, .location = design->location});
    return init_node(b, &barrier->node, barrier_tick);
}

static PipelineNode *build_loop_header(PipelineBuilder *b, const TimingNode *timing)
{
    Arena *arena = b->sim->arena;
    const DesignLoop *design = timing->source->loop;
    PipelineLoop *loop = b->cu->loops[design->index] = ARENA_NEW(arena, PipelineLoop);
    *loop = (PipelineLoop){
        .design = design,
        .slot = timing->source->slot,
        .framed = design->body.slot_count > 0,
        .weight = MAX(design->ii_cycles, design->issue_cycles),
        .speculated_tokens = timing->speculated_tokens,
        .invocations = arena_new_list(arena),
        .slot_is_loop = ARENA_ARRAY(arena, bool, design->body.slot_count + 1),
        .outer = b->open_loop,
    };
    queue_init(&loop->issue_queue, arena, 1);
    if (loop->outer) {
        loop->outer->slot_is_loop[loop->slot] = true;
        loop->outer->first_inner = loop->outer->first_inner ? loop->outer->first_inner : loop;
    }
    b->open_loop = loop;
    Wait wait = {CAUSE_DEPENDENCE, RANK_INTERVAL, design->location, .loop = design};
    add_wait(b, &loop->interval, wait);
    wait.rank = RANK_LOOKAHEAD;
    add_wait(b, &loop->lookahead, wait);
    return init_node(b, &loop->header, loop_header_tick);
}

static PipelineNode *build_loop_exit(PipelineBuilder *b, const TimingNode *timing)
{
    LoopExit *exit = ARENA_NEW(b->sim->arena, LoopExit);
    PipelineLoop *loop = exit->loop = b->open_loop;
    g_assert(loop);
    loop->has_barrier = timing->has_barrier;
    b->open_loop = loop->outer;
    /* Added after those of the inner loops, which thus take precedence. */
    add_wait(
        b, &loop->recurrence,
        (Wait){CAUSE_DEPENDENCE, RANK_RECURRENCE, loop->design->location, .loop = loop->design});
    return init_node(b, &exit->node, loop_exit_tick);
}

static PipelineNode *build_exit(PipelineBuilder *b, const TimingNode *timing)
{
    Exit *exit = ARENA_NEW(b->sim->arena, Exit);
    SourceLocation location = b->cu->hardware->kernel->signature->location;
    Cause group_cause = timing->has_barrier ? CAUSE_BARRIER : CAUSE_LOCAL_MEMORY;
    add_wait(b, &exit->wait, (Wait){CAUSE_GLOBAL_MEMORY, RANK_SITE, .location = location});
    add_wait(b, &b->cu->entry->wait, (Wait){group_cause, RANK_GROUPS, .location = location});
    add_wait(b, &b->cu->lookahead, (Wait){CAUSE_CHANNEL, RANK_LOOKAHEAD, .location = location});
    return init_node(b, &exit->node, exit_tick);
}

static PipelineNode *build_node(PipelineBuilder *b, const TimingNode *timing)
{
    bool is_issuer = timing->kind == TIMING_ENTRY || timing->kind == TIMING_LOOP_HEADER;
    b->issuer_distance = is_issuer ? 0 : b->issuer_distance + 1;
    switch (timing->kind) {
    case TIMING_ENTRY:
        return init_node(b, &b->cu->entry->node, entry_tick);
    case TIMING_STAGE:
        return build_stage(b, timing);
    case TIMING_LOOP_HEADER:
        return build_loop_header(b, timing);
    case TIMING_LOOP_EXIT:
        return build_loop_exit(b, timing);
    case TIMING_BARRIER:
        return build_barrier(b, timing->source);
    default:
        return build_exit(b, timing);
    }
}

static void apply_edge(PipelineBuilder *b, const TimingEdge *edge, CreditCounter *counter)
{
    PipelineNode *from = b->nodes[edge->from], *to = b->nodes[edge->to];
    /* Nodes tick from upstream to downstream, which makes every backward edge take one cycle. */
    g_assert(edge->from <= edge->to || edge->cycles == 1);
    switch (edge->kind) {
    case EDGE_LATENCY:
        from->next = to;
        to->previous = from;
        to->latency_cycles = edge->cycles;
        break;
    case EDGE_CAPACITY:
        from->capacity = edge->token_offset;
        from->fifo = queue_new_fixed(b->sim->arena, from->capacity);
        break;
    case EDGE_INTERVAL:
    case EDGE_RECURRENCE:
        ((PipelineLoop *)to)->is_serial = edge->kind == EDGE_RECURRENCE;
        ((PipelineLoop *)to)->issue_delay_cycles = edge->cycles;
        break;
    case EDGE_INVOCATIONS:
        ((PipelineLoop *)to)->max_invocations = edge->token_offset;
        break;
    case EDGE_CREDITS:
        *counter = (CreditCounter){edge->token_offset, &to->component};
        break;
    case EDGE_GROUPS:
        ((Entry *)to)->max_groups = edge->token_offset;
        break;
    }
}

static void build_compute_unit(ComputeUnit *cu, Sim *sim, Hardware *hardware)
{
    Arena *arena = sim->arena;
    const DesignKernel *kernel = hardware->kernel;
    const KernelTiming *timing = hardware->timing;
    *cu = (ComputeUnit){.sim = sim, .hardware = hardware, .stages = arena_new_list(arena)};
    cu->loops = ARENA_ARRAY(arena, PipelineLoop *, kernel->loop_count);
    size_t max_op_count = 0;
    FOR_EACH (node, timing->nodes, timing->node_count)
        max_op_count += node->op_count;
    cu->ops = ARENA_ARRAY(arena, Op, max_op_count);
    cu->entry = ARENA_NEW(arena, Entry);
    cu->stalls.waits = arena_new_list(arena);
    PipelineBuilder b = {sim, cu, ARENA_ARRAY(arena, PipelineNode *, timing->node_count),
                         ARENA_ARRAY(arena, CreditCounter, timing->edge_count),
                         .rams = ARENA_ARRAY(arena, ArbitratedRam, kernel->memory_count)};
    b.requests = ARENA_ARRAY(arena, typeof(*b.requests), kernel->site_count);
    for (size_t i = 0; i < kernel->memory_count; i++) {
        b.rams[i].design = &kernel->memories[i];
        if (kernel->memories[i].can_stall)
            b.rams[i].banks = ARENA_ARRAY(arena, struct RamBank, kernel->memories[i].banks);
    }
    for (size_t i = 0; i < timing->node_count; i++)
        b.nodes[i] = build_node(&b, &timing->nodes[i]);
    for (size_t i = 0; i < timing->edge_count; i++)
        apply_edge(&b, &timing->edges[i], &b.counters[i]);
    stall_counters_seal(&cu->stalls, arena);
    g_ptr_array_add(sim->cus, cu);
}

static void connect_channels(Hardware *hardware, Sim *sim)
{
    const DesignKernel *kernel = hardware->kernel;
    hardware->is_free_running = kernel->site_count > 0;
    FOR_EACH_POINTER (const DesignSite, site, kernel->sites, kernel->site_count) {
        Channel *channel = is_channel_call(site) ? &sim->channels[site->channel] : NULL;
        bool is_write = site->kind == SITE_CHANNEL_WRITE;
        hardware->is_free_running &= is_write && channel->design->is_free_running;
        if (!channel)
            continue;
        *(is_write ? &channel->writer : &channel->reader) = hardware;
        *(is_write ? &channel->write_site : &channel->read_site) = site;
    }
}

static void build_kernel(Hardware *hardware, Sim *sim)
{
    const DesignKernel *kernel = hardware->kernel;
    uint64_t blank_bytes = count_frame_bytes(&kernel->body);
    for (size_t i = 0; i < kernel->loop_count; i++)
        blank_bytes = MAX(blank_bytes, count_frame_bytes(&kernel->loops[i]->body));
    hardware->blank = arena_alloc(sim->arena, 1, blank_bytes);
    hardware->blank->progress = FRAME_CLOSED;
    connect_channels(hardware, sim);
    hardware->stores = arena_new_list(sim->arena);
    hardware->cu_count = kernel->kind == KERNEL_NDRANGE ? kernel->compute_units : 1;
    hardware->cus = ARENA_ARRAY(sim->arena, ComputeUnit, hardware->cu_count);
    for (uint32_t i = 0; i < hardware->cu_count; i++)
        build_compute_unit(&hardware->cus[i], sim, hardware);
}

void sim_build_hardware(Sim *sim)
{
    const Design *design = sim->design;
    TimingGraph graph = timing_graph_derive(sim->arena, design, &sim->options);
    channels_init(sim, graph.channels);
    sim->hardware = ARENA_ARRAY(sim->arena, Hardware, design->kernel_count);
    for (size_t i = 0; i < design->kernel_count; i++) {
        sim->hardware[i] = (Hardware){.kernel = &design->kernels[i], .timing = &graph.kernels[i]};
        build_kernel(&sim->hardware[i], sim);
    }
}
