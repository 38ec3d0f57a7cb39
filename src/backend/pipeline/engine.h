/* The scheduler: simulated time, and the components that tick in it.
 *
 * Within a cycle, components tick in the order in which they were added. By default all tick in
 * every cycle, as the reference engine requires; fast/scheduler.c ticks only those that are due.
 * The two agree because a tick that was not requested changes nothing. So a component stores
 * deadlines, never countdowns, and any change to what it waits for must wake it. */
#pragma once
#include "base/arena.h"
#include "memory/cycles.h"

typedef struct Engine Engine;
typedef struct Component Component;

/* Returns the next cycle in which `component` is due, which is after `now`, or NEVER. */
typedef Cycle TickFunction(Component *component, Cycle now);
/* Performs the ticks of the cycles from `now` to at most `last` - 1, while each wakes nothing,
 * leaves `component` due in the next cycle, and satisfies engine_is_quiet. Returns the first cycle
 * that it has not performed. */
typedef Cycle BatchTickFunction(Component *component, Cycle now, Cycle last);

/* Embed it as the first member. */
struct Component {
    TickFunction *tick;
    BatchTickFunction *batch_tick; /* May be NULL. */
    Engine *engine;
    uint32_t id;
};

constexpr int WHEEL_CYCLES = 256; /* Nearer wake-ups are bits in a timing wheel. */

/* Public only so that component_wake can be inlined. */
struct Engine {
    Cycle now;
    uint32_t ticking;    /* Components below this id have ticked in this cycle. */
    uint32_t words;      /* Words in one cycle's bit set of due components. */
    uint64_t *due;       /* WHEEL_CYCLES such sets. */
    uint64_t batch_mask; /* Bit i: component i has a batch_tick. */
    GPtrArray *components;
    GArray *far; /* Wake-ups beyond the wheel, latest first. */
    bool stopping;
    /* Advances `now`, at most to `end`. No component is due before `first_due`. */
    void (*run_cycles)(Engine *engine, Cycle first_due, Cycle end);
    Arena *arena;
};

Engine *engine_new(Arena *arena);
/* Add every component before the first is woken. */
void engine_add(Engine *engine, Component *component, TickFunction *tick);

/* Simulates the cycles from engine->now up to but not including `end`, or through the cycle in
 * which `stopping` is set. Returns false, with `now` just after the last cycle in which
 * something was due, if nothing ever will be again. */
bool engine_run(Engine *engine, Cycle end);

/* Moves the wake-ups for this cycle from `far` to the wheel. Returns the next one in `far`. */
Cycle engine_drain_far_wakes(Engine *engine);
void engine_wake_slow_path(Component *component, Cycle at);

/* Requests a tick in cycle `at`, or at the earliest cycle that is still possible. */
static inline void component_wake(Component *component, Cycle at)
{
    Engine *engine = component->engine;
    Cycle earliest = engine->now + (component->id < engine->ticking);
    if (at < earliest)
        at = earliest;
    if (at - engine->now >= WHEEL_CYCLES || !engine->due) {
        engine_wake_slow_path(component, at);
        return;
    }
    uint64_t *due = engine->due + at % WHEEL_CYCLES * engine->words;
    due[component->id / 64] |= UINT64_C(1) << component->id % 64;
}
