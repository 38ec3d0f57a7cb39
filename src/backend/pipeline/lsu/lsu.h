/* Load-store units (LSUs) and their interconnect: the pipelines' masters of the burst ports of
 * memory/. This is the general interface; fast_path.h adds shortcuts for the common cases.
 * Addresses are those of model/address.h.
 *
 * A call that returns false may be repeated in every cycle without any effect on timing. */
#pragma once
#include "backend/pipeline/engine.h"
#include "model/result.h"

typedef struct LsuSystem LsuSystem;
typedef struct Lsu Lsu;

/* Adds its components to `engine`. Call it before adding those of the pipelines. */
LsuSystem *lsu_system_new(Arena *arena, Engine *engine, const Board *board, const Design *design,
                          double clock_mhz);

/* Creates the LSU of a SITE_GLOBAL_* site. `issuer` makes the requests. `receiver` collects the
 * responses, and is NULL for a store without write_ack. Add all LSUs before time starts. */
Lsu *lsu_system_add_lsu(LsuSystem *system, const DesignSite *site, Component *issuer,
                        Component *receiver);

/* Returns the bytes of all words that the LSUs have requested so far. */
void lsu_system_get_traffic(const LsuSystem *system, uint64_t *read_bytes, uint64_t *written_bytes);

/* Returns whether dram_was_refreshed_once holds for the memory of any LSU. */
bool lsu_system_was_refreshed_once(const LsuSystem *system, Cycle from, Cycle to);

/* Offers an access of site->used_bytes; `address` 0 means predicated off. The LSU accepts at most
 * one in a cycle. On false, the issuer is woken when a retry may succeed. The caller limits the
 * number of outstanding responses. */
bool lsu_issue_request(Lsu *front, uint64_t address, Cycle now);

/* Takes the response to the oldest request, predicated-off ones included. On false, the receiver
 * will be woken. The caller waits at least site->shortest_latency_cycles after the request. */
bool lsu_collect_response(Lsu *front, Cycle now);

/* Returns whether all stored words have reached a controller. The first call of a launch closes the
 * open burst. On false, `waiter` will be woken. */
bool lsu_drain(Lsu *front, Component *waiter, Cycle now);

/* Ends a launch: adds the LSU's counters to `result`, and invalidates its private cache. */
void lsu_finish(Lsu *front, SiteResult *result);
