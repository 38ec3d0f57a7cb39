#include "backend/pipeline/channel.h"

#include "backend/pipeline/pipeline.h"

void channels_init(Sim *sim, const ChannelTiming *timings)
{
    size_t count = sim->design->channel_count;
    sim->channels = ARENA_ARRAY(sim->arena, Channel, count);
    for (size_t i = 0; i < count; i++) {
        const DesignChannel *design = &sim->design->channels[i];
        Channel *channel = &sim->channels[i];
        *channel = (Channel){.design = design, .blocked = arena_new_list(sim->arena)};
        channel->latency_cycles = timings[i].latency.cycles;
        channel_resize(channel, sim->arena, timings[i].capacity.token_offset);
        if (design->io_name)
            link_init(channel, sim);
    }
    FOR_EACH (channel, sim->channels, count)
        if (channel->link)
            link_connect(channel);
}

Hardware *channel_find_partner(const Channel *channel, SiteKind call_kind)
{
    const Channel *far = channel->link && channel->link->peer ? channel->link->peer : channel;
    return call_kind == SITE_CHANNEL_READ ? far->writer : far->reader;
}

/* Returns when the element at index `ahead` from the front can be read. */
static Cycle get_readable_cycle(Channel *channel, uint64_t ahead, Cycle now)
{
    if (channel->link)
        link_request_element(channel, now);
    uint64_t element = channel->reads + ahead;
    if (element >= channel->writes)
        return NEVER;
    return channel->writes - element > channel->time_mask ? 0 : *channel_get_time(channel, element);
}

/* Returns when a slot is free after `ahead` further writes. */
static Cycle get_writable_cycle(const Channel *channel, uint64_t ahead, Cycle now)
{
    uint64_t element = channel->writes + ahead;
    if (element < channel->capacity)
        return 0;
    uint64_t displaced = element - channel->capacity;
    if (channel->link)
        return displaced < channel->link->sent ? *channel_get_time(channel, displaced) : NEVER;
    if (displaced >= channel->reads)
        return NEVER;
    bool just_read =
        channel->last_read_cycle == now && displaced >= channel->reads_before_last_cycle;
    return just_read ? now + 1 : 0;
}

/* The holding register of a shallow channel is not part of its depth. */
static uint64_t count_elements(const Channel *channel, const Occupancy *occupancy)
{
    const IoLink *link = channel->link;
    uint64_t entered = link && link->result.is_input ? occupancy->crossed : channel->writes;
    uint64_t left = link && !link->result.is_input ? occupancy->crossed : channel->reads;
    return MIN(entered - MIN(left, entered), MAX(channel->design->depth, 1));
}

static inline void integrate_occupancy(const Channel *channel, Occupancy *occupancy, Cycle end)
{
    uint64_t count = count_elements(channel, occupancy);
    end = MAX(end, occupancy->since);
    occupancy->peak = MAX(occupancy->peak, count);
    occupancy->element_cycles += (double)(count * (end - occupancy->since));
    occupancy->since = end;
}

/* A link's transfers are scheduled ahead, and take effect at their times. */
static void integrate_link(const Channel *channel, Occupancy *occupancy, Cycle end)
{
    uint64_t scheduled = channel->link->result.is_input ? channel->writes : channel->link->sent;
    for (; occupancy->crossed < scheduled && *channel_get_time(channel, occupancy->crossed) <= end;
         occupancy->crossed++)
        integrate_occupancy(channel, occupancy, *channel_get_time(channel, occupancy->crossed));
}

static inline void update_occupancy(const Channel *channel, Occupancy *occupancy, Cycle now)
{
    if (channel->link)
        integrate_link(channel, occupancy, now);
    integrate_occupancy(channel, occupancy, now);
}

static inline void transfer_element(Channel *channel, bool is_write, Cycle now)
{
    update_occupancy(channel, &channel->occupancy, now);
    channel_wake(channel, now + 1);
    if (is_write) {
        *channel_get_time(channel, channel->writes++) = now + channel->latency_cycles;
    } else {
        if (channel->last_read_cycle != now)
            channel->reads_before_last_cycle = channel->reads;
        channel->last_read_cycle = now;
        channel->reads++;
    }
    if (channel->link)
        (is_write ? link_handle_write : link_handle_read)(channel, now);
}

bool channel_call(Channel *channel, bool is_write, Component *caller, Cycle now)
{
    Cycle due =
        is_write ? get_writable_cycle(channel, 0, now) : get_readable_cycle(channel, 0, now);
    if (due <= now)
        transfer_element(channel, is_write, now);
    else if (due != NEVER)
        component_wake(caller, due);
    else if (!g_ptr_array_find(channel->blocked, caller, NULL))
        g_ptr_array_add(channel->blocked, caller);
    return due <= now;
}

bool channel_poll(Channel *channel, bool is_write, uint64_t ordinal, Cycle now)
{
    Cycle due = is_write ? get_writable_cycle(channel, ordinal - channel->writes, now)
                         : get_readable_cycle(channel, ordinal - channel->reads, now);
    if (due <= now)
        transfer_element(channel, is_write, now);
    return due <= now;
}

ChannelResult channel_get_result(const Channel *channel, Cycle end)
{
    Occupancy occupancy = channel->occupancy;
    update_occupancy(channel, &occupancy, end);
    return (ChannelResult){
        .name = channel->design->name,
        .writes = channel->writes,
        .reads =
            channel->link && !channel->link->result.is_input ? channel->writes : channel->reads,
        .peak_occupancy = occupancy.peak,
        .mean_occupancy = end ? occupancy.element_cycles / (double)end : 0,
    };
}
