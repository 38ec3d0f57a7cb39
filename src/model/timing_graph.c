/* Derives the nodes and edges of a TimingGraph from the schedules of a Design. */
#include "model/timing_graph.h"

constexpr int MAX_EXIT_FIFO_TOKENS = 1 << 16; /* DesignLoop.invocations may be unbounded. */

typedef struct {
    Arena *arena;
    const DesignKernel *kernel;
    GArray *nodes, *edges;
    uint32_t scheduled_cycles, latency_cycles; /* Since the last node. */
    bool keeps_schedule;                       /* Global accesses take their scheduled latency. */
    uint32_t barrier_count;
    uint32_t *request_cycles; /* For each site, Position.shortest_cycle at its request. */
} GraphBuilder;

/* The position in a block's schedule. While a response is outstanding, scheduled time adds only
 * FIFO capacity, and a token advances as soon as the shortest schedule allows. */
typedef struct {
    uint32_t cycle, shortest_cycle;
    uint32_t outstanding_count;
} Position;

static void add_edge(GraphBuilder *b, TimingEdge edge)
{
    g_array_append_val(b->edges, edge);
}

/* Returns the node's index. The FIFO before it holds one token more than its scheduled length, so
 * that the end of a stall leaves no bubble. */
static uint32_t add_node(GraphBuilder *b, TimingNode node)
{
    uint32_t index = b->nodes->len, capacity = MAX(b->scheduled_cycles, b->latency_cycles) + 1;
    g_array_append_val(b->nodes, node);
    if (index > 0) {
        add_edge(b, (TimingEdge){EDGE_LATENCY, index - 1, index, 0, b->latency_cycles});
        add_edge(b, (TimingEdge){EDGE_CAPACITY, index, index - 1, capacity, 1});
    }
    b->scheduled_cycles = b->latency_cycles = 0;
    return index;
}

static int get_priority(const TimingOp *op)
{
    return op->kind == TIMING_RELEASE && op->limit->follows_calls ? TIMING_ACCESS + 1
                                                                  : (int)op->kind;
}

static int compare_ops(const void *left, const void *right)
{
    const TimingOp *a = left, *b = right;
    if (a->cycle != b->cycle)
        return a->cycle < b->cycle ? -1 : 1;
    return get_priority(a) - get_priority(b);
}

static void add_op(GArray *ops, TimingOp op)
{
    g_array_append_val(ops, op);
}

static bool is_empty_limit(const ConcurrencyLimit *limit)
{
    return limit->from.node == limit->to.node && limit->from.cycle >= limit->to.cycle;
}

/* Lists the ops of `block` in order. The edges of the body's limits start at index `edge`. */
static GArray *list_ops(const DesignBody *body, uint32_t block, uint32_t edge)
{
    GArray *ops = g_array_new(false, false, sizeof(TimingOp));
    for (size_t i = 0; i < body->nodes[block].site_count; i++) {
        const DesignSite *site = body->nodes[block].sites[i];
        if (site->slot == NO_SLOT)
            continue;
        uint32_t response_cycle = site->start_cycle + MAX(site->latency_cycles, 1);
        add_op(ops, (TimingOp){TIMING_ACCESS, site->start_cycle, .site = site});
        if (site_has_response(site))
            add_op(ops, (TimingOp){TIMING_RESPONSE, response_cycle, .site = site});
    }
    FOR_EACH (limit, body->limits, body->limit_count) {
        if (is_empty_limit(limit))
            continue;
        if (limit->from.node == block)
            add_op(ops, (TimingOp){TIMING_ACQUIRE, limit->from.cycle, NULL, limit, edge});
        if (limit->to.node == block)
            add_op(ops, (TimingOp){TIMING_RELEASE, limit->to.cycle, NULL, limit, edge});
        edge++;
    }
    g_array_sort(ops, compare_ops); /* Stable, so sites stay in program order. */
    return ops;
}

static void advance_position(GraphBuilder *b, Position *position, uint32_t cycle,
                             uint32_t min_cycle)
{
    uint32_t scheduled = cycle - MIN(cycle, position->cycle);
    bool adds_latency = position->outstanding_count == 0 || b->keeps_schedule;
    uint32_t shortest = MAX(min_cycle, position->shortest_cycle + (adds_latency ? scheduled : 0));
    b->scheduled_cycles += scheduled;
    b->latency_cycles += shortest - position->shortest_cycle;
    position->cycle += scheduled;
    position->shortest_cycle = shortest;
}

static uint32_t get_shortest_cycle(const GraphBuilder *b, const TimingOp *op)
{
    if (op->kind == TIMING_RESPONSE)
        return b->request_cycles[op->site->index] + MAX(op->site->shortest_latency_cycles, 1);
    return op->site ? op->site->shortest_start_cycle : 0;
}

static void add_stage(GraphBuilder *b, Position *position, const TimingOp *ops, size_t count)
{
    uint32_t shortest_cycle = 0;
    for (size_t i = 0; i < count; i++)
        shortest_cycle = MAX(shortest_cycle, get_shortest_cycle(b, &ops[i]));
    advance_position(b, position, ops->cycle, shortest_cycle);
    uint32_t node = add_node(b, (TimingNode){TIMING_STAGE, .ops = ops, .op_count = count});
    FOR_EACH (op, ops, count) {
        if (op->limit) {
            TimingEdge *edge = &g_array_index(b->edges, TimingEdge, op->edge);
            *(op->kind == TIMING_RELEASE ? &edge->from : &edge->to) = node;
        } else if (op->kind == TIMING_RESPONSE) {
            position->outstanding_count--;
        } else if (site_has_response(op->site)) {
            position->outstanding_count++;
            b->request_cycles[op->site->index] = position->shortest_cycle;
        }
    }
}

static void add_block(GraphBuilder *b, const DesignBody *body, uint32_t index,
                      uint32_t first_limit_edge)
{
    g_autoptr(GArray) list = list_ops(body, index, first_limit_edge);
    const TimingOp *ops = ARENA_FROM_ARRAY(b->arena, TimingOp, list);
    Position position = {};
    for (size_t first = 0, end = 0; first < list->len; first = end) {
        while (end < list->len && ops[end].cycle == ops[first].cycle)
            end++;
        add_stage(b, &position, &ops[first], end - first);
    }
    const DesignNode *block = &body->nodes[index];
    advance_position(b, &position, block->latency_cycles, block->shortest_latency_cycles);
}

static void add_body(GraphBuilder *b, const DesignBody *body, bool is_serial);

static void add_loop(GraphBuilder *b, const DesignNode *node, bool precedes_loop)
{
    const DesignLoop *loop = node->loop;
    bool is_serial = loop->mode == LOOP_SERIAL_ITERATIONS;
    uint32_t barrier_count = b->barrier_count;
    uint32_t header =
        add_node(b, (TimingNode){TIMING_LOOP_HEADER, node, .speculated_tokens = loop->speculated});
    add_body(b, &loop->body, is_serial);
    bool has_barrier = b->barrier_count > barrier_count;
    uint32_t exit = add_node(b, (TimingNode){TIMING_LOOP_EXIT, node, .has_barrier = has_barrier});
    if (is_serial) {
        add_edge(b, (TimingEdge){EDGE_RECURRENCE, exit, header, 1, 1});
        add_edge(b, (TimingEdge){EDGE_INVOCATIONS, exit, header, loop->invocations, 1});
    } else {
        add_edge(b, (TimingEdge){EDGE_INTERVAL, header, header, 1, loop->issue_cycles});
        add_edge(b, (TimingEdge){EDGE_INVOCATIONS, header, header, loop->invocations,
                                 loop->issue_cycles});
    }
    /* Work-items that fill a loop together also finish it together. If they stalled at its exit,
     * they would block those that still iterate, and this loop would alternate with the next. */
    if (precedes_loop && is_serial && !has_barrier && b->kernel->kind == KERNEL_NDRANGE)
        b->scheduled_cycles += MIN(loop->invocations, MAX_EXIT_FIFO_TOKENS);
}

static void add_body(GraphBuilder *b, const DesignBody *body, bool is_serial)
{
    /* An ideal memory keeps the schedule, except where its latency would limit the throughput. */
    bool outer_keeps_schedule = b->keeps_schedule;
    b->keeps_schedule &= body->limit_count == 0 && !is_serial;
    uint32_t first_limit_edge = b->edges->len;
    for (size_t i = 0; i < body->limit_count; i++)
        if (!is_empty_limit(&body->limits[i]))
            add_edge(b, (TimingEdge){EDGE_CREDITS, 0, 0, MAX(body->limits[i].tokens, 1), 1});
    for (uint32_t i = 0; i < body->node_count; i++) {
        const DesignNode *node = &body->nodes[i];
        if (node->kind == NODE_BLOCK) {
            add_block(b, body, i, first_limit_edge);
        } else if (node->kind == NODE_LOOP) {
            add_loop(b, node, i + 2 < body->node_count && node[2].kind == NODE_LOOP);
        } else {
            add_node(b, (TimingNode){TIMING_BARRIER, .source = node});
            b->scheduled_cycles = b->latency_cycles = node->latency_cycles;
            b->barrier_count++;
        }
    }
    b->keeps_schedule = outer_keeps_schedule;
}

static bool reads_marked_channel(const DesignKernel *kernel, const bool *is_marked)
{
    for (size_t i = 0; i < kernel->site_count; i++)
        if (kernel->sites[i]->kind == SITE_CHANNEL_READ && is_marked[kernel->sites[i]->channel])
            return true;
    return false;
}

/* Marks the channels that data from `kernel` reaches, through other kernels and loop-backs too. */
static void mark_downstream(const Design *design, const RunOptions *options,
                            const DesignKernel *kernel, bool *is_marked)
{
    bool has_marked = false;
    for (size_t i = 0; i < kernel->site_count; i++) {
        if (kernel->sites[i]->kind != SITE_CHANNEL_WRITE)
            continue;
        const DesignChannel *channel = &design->channels[kernel->sites[i]->channel];
        const DesignChannel *input = run_options_find_looped_input(options, design, channel);
        bool *mark = &is_marked[(input ? input : channel) - design->channels];
        has_marked |= !*mark;
        *mark = true;
    }
    for (size_t i = 0; has_marked && i < design->kernel_count; i++)
        if (reads_marked_channel(&design->kernels[i], is_marked))
            mark_downstream(design, options, &design->kernels[i], is_marked);
}

static KernelTiming derive_kernel(Arena *arena, const Design *design, const RunOptions *options,
                                  const DesignKernel *kernel)
{
    bool *is_downstream = ARENA_ARRAY(arena, bool, design->channel_count);
    if (kernel_uses_global_memory(kernel))
        mark_downstream(design, options, kernel, is_downstream);
    bool has_memory_on_cycle = reads_marked_channel(kernel, is_downstream);

    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(TimingNode));
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(TimingEdge));
    GraphBuilder b = {arena, kernel, nodes, edges,
                      .request_cycles = ARENA_ARRAY(arena, uint32_t, kernel->site_count)};
    b.keeps_schedule = options->ideal_memory && !kernel->groups_in_flight && !has_memory_on_cycle;
    uint32_t entry = add_node(&b, (TimingNode){.kind = TIMING_ENTRY});
    add_body(&b, &kernel->body, false);
    uint32_t exit = add_node(&b, (TimingNode){TIMING_EXIT, .has_barrier = b.barrier_count > 0});
    uint32_t max_groups = kernel->kind == KERNEL_NDRANGE ? kernel->groups_in_flight : 1;
    if (max_groups > 0)
        add_edge(&b, (TimingEdge){EDGE_GROUPS, exit, entry, max_groups, 1});
    return (KernelTiming){ARENA_FROM_ARRAY(arena, TimingNode, nodes), nodes->len,
                          ARENA_FROM_ARRAY(arena, TimingEdge, edges), edges->len,
                          has_memory_on_cycle};
}

TimingGraph timing_graph_derive(Arena *arena, const Design *design, const RunOptions *options)
{
    TimingGraph graph = {ARENA_ARRAY(arena, KernelTiming, design->kernel_count),
                         ARENA_ARRAY(arena, ChannelTiming, design->channel_count)};
    for (size_t i = 0; i < design->kernel_count; i++)
        graph.kernels[i] = derive_kernel(arena, design, options, &design->kernels[i]);
    for (size_t i = 0; i < design->channel_count; i++) {
        const DesignChannel *channel = &design->channels[i];
        /* The minimum depth lets a shallow channel carry an element in every cycle. */
        uint32_t min_depth = channel->io_name ? IO_FIFO_WORDS : channel->latency_cycles + 1;
        graph.channels[i] =
            (ChannelTiming){{EDGE_LATENCY, 0, 0, 0, channel->latency_cycles},
                            {EDGE_CAPACITY, 0, 0, MAX(channel->depth, min_depth), 1}};
    }
    return graph;
}
