/* Checks the ends of each channel and balances FIFO depths. Where two paths of channels reconverge,
 * aoc deepens the faster one to hold what the slower one has in flight. Each body with channel
 * calls gets the start cycle at which it runs in step with the others, and each channel the depth
 * that its resulting slack requires. */
#include "compiler/synth/channels.h"

typedef struct {
    const DesignKernel *kernel; /* NULL if nothing calls this end. */
    const DesignSite *site;     /* The first call. */
    uint32_t body;
    int64_t cycle; /* Relative to the start of `body`. */
} ChannelEndpoint;

typedef struct {
    DesignChannel *channel;
    ChannelEndpoint writer, reader;
    bool leads_forward; /* Has both ends, and is not a back edge. */
} Route;

typedef struct {
    GPtrArray *outputs; /* Route */
    guint next_output;
    enum {
        UNSEEN,
        OPEN,
        DONE
    } mark;
    int64_t start_cycle;
} BodyVertex;

typedef struct {
    Arena *scratch;
    Design *design;
    Diagnostics *diags;
    Route *routes;
    GArray *stages; /* One for each body. */
} Network;

static bool record_call(Network *network, ChannelEndpoint call)
{
    const DesignSite *site = call.site;
    bool reads = site->kind == SITE_CHANNEL_READ;
    Route *route = &network->routes[site->channel];
    ChannelEndpoint *end = reads ? &route->reader : &route->writer;
    if (!end->kernel)
        *end = call;
    const char *name = network->design->channels[site->channel].name;
    if (call.kernel->compute_units > 1)
        return diag_fail(network->diags, site->location,
                         "each of the %u compute units of '%s' would %s channel '%s', which can "
                         "have only one such end; use one compute unit, or autorun copies that "
                         "choose from an array of channels by get_compute_id",
                         call.kernel->compute_units, call.kernel->signature->name,
                         reads ? "read" : "write", name);
    if (end->kernel == call.kernel)
        return true;
    if (end->kernel->signature == call.kernel->signature)
        return diag_fail(network->diags, site->location,
                         "several copies of '%s' %s channel '%s'; give each its own, from an array "
                         "of channels indexed by get_compute_id",
                         call.kernel->signature->name, reads ? "read" : "write", name);
    return diag_fail(network->diags, site->location,
                     "both '%s' (line %u) and '%s' %s channel '%s', but only one kernel may; give "
                     "each a channel of its own",
                     end->kernel->signature->name, end->site->location.line,
                     call.kernel->signature->name, reads ? "read" : "write", name);
}

static bool record_body(Network *network, const DesignKernel *kernel, const DesignBody *body)
{
    uint32_t index = network->stages->len;
    BodyVertex stage = {.outputs = arena_new_list(network->scratch)};
    g_array_append_val(network->stages, stage);
    int64_t cycle = 0;
    FOR_EACH (node, body->nodes, body->node_count) {
        FOR_EACH_POINTER (const DesignSite, site, node->sites, node->site_count)
            if ((site->kind == SITE_CHANNEL_READ || site->kind == SITE_CHANNEL_WRITE) &&
                !record_call(network,
                             (ChannelEndpoint){kernel, site, index, cycle + site->start_cycle}))
                return false;
        if (node->loop && !record_body(network, kernel, &node->loop->body))
            return false;
        cycle += node->loop ? node->loop->latency_cycles : node->latency_cycles;
    }
    return true;
}

static BodyVertex *get_stage(const Network *network, uint32_t index)
{
    return &g_array_index(network->stages, BodyVertex, index);
}

/* Returns the stages in reverse topological order, ignoring back edges. */
static GPtrArray *sort_stages(Network *network)
{
    GPtrArray *sorted = g_ptr_array_new();
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (uint32_t i = 0; i < network->stages->len; i++) {
        if (get_stage(network, i)->mark == UNSEEN)
            g_ptr_array_add(path, get_stage(network, i));
        while (path->len) {
            BodyVertex *stage = path->pdata[path->len - 1];
            stage->mark = OPEN;
            if (stage->next_output == stage->outputs->len) {
                stage->mark = DONE;
                g_ptr_array_add(sorted, g_ptr_array_remove_index(path, path->len - 1));
                continue;
            }
            Route *route = stage->outputs->pdata[stage->next_output++];
            BodyVertex *next = get_stage(network, route->reader.body);
            route->leads_forward = next->mark != OPEN;
            if (next->mark == UNSEEN)
                g_ptr_array_add(path, next);
        }
    }
    return sorted;
}

/* Returns the cycles that an element stays in a channel; negative if the reader is too early. */
static int64_t compute_slack(const Network *network, const Route *route)
{
    return get_stage(network, route->reader.body)->start_cycle + route->reader.cycle -
           get_stage(network, route->writer.body)->start_cycle - route->writer.cycle -
           route->channel->latency_cycles;
}

static uint32_t apply_rule(const Network *network, const DesignChannel *channel, Rule rule)
{
    return compiler_apply_rule(network->design->compiler, rule, channel->location, NULL);
}

static void balance_depths(Network *network)
{
    g_autoptr(GPtrArray) sorted = sort_stages(network);
    for (guint i = sorted->len; i-- > 0;) { /* No reader starts before its data can be there. */
        const BodyVertex *stage = sorted->pdata[i];
        FOR_EACH_IN_LIST (const Route, route, stage->outputs)
            if (route->leads_forward)
                get_stage(network, route->reader.body)->start_cycle -=
                    MIN(compute_slack(network, route), 0);
    }
    for (guint i = 0; i < sorted->len; i++) { /* No writer starts earlier than it must. */
        BodyVertex *stage = sorted->pdata[i];
        int64_t min = INT64_MAX;
        FOR_EACH_IN_LIST (const Route, route, stage->outputs)
            if (route->leads_forward)
                min = MIN(min, compute_slack(network, route));
        stage->start_cycle += min == INT64_MAX ? 0 : min;
    }
    for (uint32_t i = 0; i < network->design->channel_count; i++) {
        DesignChannel *channel = &network->design->channels[i];
        int64_t slack =
            network->routes[i].leads_forward ? compute_slack(network, &network->routes[i]) : 0;
        if (slack > 0 && !channel->is_free_running && /* A free-running writer never stalls. */
            apply_rule(network, channel, RULE_CHANNEL_DEPTH_BALANCING))
            channel->depth =
                (uint32_t)CLAMP(slack + 1 + channel->latency_cycles, channel->depth, UINT32_MAX);
    }
}

static void complete_channel(Network *network, uint32_t index)
{
    Route *route = &network->routes[index];
    DesignChannel *channel = route->channel = &network->design->channels[index];
    channel->has_reader = route->reader.kernel != NULL;
    channel->has_writer = route->writer.kernel != NULL;
    channel->depth = channel->declared_depth;
    bool is_deep = channel->depth > apply_rule(network, channel, RULE_SHALLOW_CHANNEL_DEPTH);
    channel->latency_cycles = is_deep ? apply_rule(network, channel, RULE_DEEP_CHANNEL_LATENCY) : 1;
    if (channel->has_reader && channel->has_writer)
        g_ptr_array_add(get_stage(network, route->writer.body)->outputs, route);
    else if (!channel->io_name && (channel->has_reader || channel->has_writer))
        diag_warn(network->diags, channel->location,
                  "no kernel %s channel '%s', so a blocking %s never completes",
                  channel->has_reader ? "writes" : "reads", channel->name,
                  channel->has_reader ? "read of it" : "write to it, once it is full,");
}

bool channels_size_fifos(Design *design, Diagnostics *diags)
{
    g_autoptr(Arena) scratch = arena_new();
    Route *routes = ARENA_ARRAY(scratch, Route, design->channel_count + 1);
    g_autoptr(GArray) stages = g_array_new(false, false, sizeof(BodyVertex));
    Network network = {scratch, design, diags, routes, stages};
    FOR_EACH (kernel, design->kernels, design->kernel_count)
        if (!record_body(&network, kernel, &kernel->body))
            return false;
    for (uint32_t i = 0; i < design->channel_count; i++)
        complete_channel(&network, i);
    balance_depths(&network);
    return true;
}
