/* The timing of channel calls. A channel only counts elements; execution holds their values.
 *
 * An element can be read `latency_cycles` after its write, and its slot is free one cycle after its
 * read. On an I/O channel, a link (io_link.h) replaces the missing kernel. */
#pragma once
#include "backend/pipeline/io_link.h"
#include "model/timing_graph.h"

/* Creates sim->channels from `timings`, which is indexed like Design.channels. */
void channels_init(Sim *sim, const ChannelTiming *timings);

/* Returns the kernel at the other end from a call of `call_kind`, also via a loop-back; or NULL. */
Hardware *channel_find_partner(const Channel *channel, SiteKind call_kind);

/* A blocking call. On false, `caller` will be woken when a retry may succeed. */
bool channel_call(Channel *channel, bool is_write, Component *caller, Cycle now);

/* A non-blocking call. Blocking calls that precede `ordinal` but are still in the pipeline keep
 * their elements or slots. */
bool channel_poll(Channel *channel, bool is_write, uint64_t ordinal, Cycle now);

ChannelResult channel_get_result(const Channel *channel, Cycle end);
