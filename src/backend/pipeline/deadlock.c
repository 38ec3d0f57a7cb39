#include "backend/pipeline/deadlock.h"

void deadlock_list_blocked(const Sim *sim, GArray *calls)
{
    FOR_EACH_IN_LIST (const ComputeUnit, cu, sim->cus) {
        FOR_EACH (op, cu->ops, cu->op_count) {
            if (!op->wait.active || (op->kind != OP_READ && op->kind != OP_WRITE))
                continue;
            Blocked blocked = {cu->hardware->kernel, op->wait.location, op->channel->design,
                               op->kind == OP_READ ? "empty" : "full"};
            g_array_append_val(calls, blocked);
        }
    }
}

/* Returns the idle kernel at the other end of a blocked call's channel, or NULL. */
static const DesignKernel *find_idle_partner(const Sim *sim, const Blocked *blocked)
{
    const Hardware *partner = channel_find_partner(
        &sim->channels[blocked->channel - sim->design->channels],
        g_str_equal(blocked->state, "full") ? SITE_CHANNEL_WRITE : SITE_CHANNEL_READ);
    return partner && !partner->busy ? partner->kernel : NULL;
}

/* A running kernel that polls the channel of an idle one is waiting for it too. */
static bool polls_idle_partner(const Channel *channel, const Hardware *caller,
                               const DesignSite *site)
{
    const Hardware *partner = caller ? channel_find_partner(channel, site->kind) : NULL;
    return partner && !partner->busy && caller->busy && site->non_blocking;
}

bool deadlock_has_idle_partner(const Sim *sim)
{
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(Blocked));
    deadlock_list_blocked(sim, calls);
    for (uint32_t i = 0; i < calls->len; i++)
        if (find_idle_partner(sim, &g_array_index(calls, Blocked, i)))
            return true;
    FOR_EACH (c, sim->channels, sim->design->channel_count)
        if (polls_idle_partner(c, c->reader, c->read_site) ||
            polls_idle_partner(c, c->writer, c->write_site))
            return true;
    return false;
}

/* Describes why `blocked` cannot proceed, if the cause lies outside the running kernels. */
static const char *find_external_cause(Sim *sim, const Blocked *blocked)
{
    const DesignChannel *design = blocked->channel;
    const Channel *channel = &sim->channels[design - sim->design->channels];
    const IoLink *link = channel->link;
    bool reads_a_file = link && link->result.is_input && !link->peer;
    if (reads_a_file && link->input_elements == 0)
        return arena_printf(sim->arena,
                            "I/O channel `%s` has no data; give it with --io-in %s=FILE, or loop "
                            "an output back with --io-loop",
                            design->name, design->io_name);
    if (reads_a_file)
        return arena_printf(sim->arena,
                            "the input `%s` ended after %" G_GUINT64_FORMAT
                            " elements, and the kernel reads more",
                            design->io_name, link->input_elements);
    if (!design->io_name && (!design->has_reader || !design->has_writer))
        return arena_printf(sim->arena, "no kernel %s channel `%s`",
                            design->has_reader ? "writes" : "reads", design->name);
    const DesignKernel *partner = find_idle_partner(sim, blocked);
    if (!partner)
        return NULL;
    bool has_run = sim->hardware[partner - sim->design->kernels].launches > 0;
    return arena_printf(sim->arena,
                        "channel `%s` is %s after %" G_GUINT64_FORMAT " elements, and `%s`, at its "
                        "other end, %s",
                        design->name, blocked->state, channel->writes, partner->signature->name,
                        has_run ? "has finished" : "is not running");
}

void deadlock_fail_run(Sim *sim)
{
    deadlock_list_blocked(sim, sim->blocked);
    Failure failure = {.text = "the kernels wait for each other, and none can go on"};
    for (uint32_t i = 0; i < sim->blocked->len; i++) {
        const Blocked *blocked = &g_array_index(sim->blocked, Blocked, i);
        const char *cause = find_external_cause(sim, blocked);
        if (cause || i == 0) {
            failure.kernel_name = blocked->kernel->signature->name;
            failure.location = blocked->location;
        }
        if (cause) {
            failure.text = cause;
            break;
        }
    }
    sim_fail(sim, RUN_DEADLOCK, failure);
}
