/* Event-driven scheduling: ticks only the components that are due, and skips idle cycles. */
#include "backend/pipeline/fast/fast_paths.h"

/* Ticks the components, out of 64, that are in `set` or are added to `*due` meanwhile. Returns the
 * set that is due again in the next cycle. Both sets stay in registers. */
static inline uint64_t tick_set(Engine *engine, Component *const *components, uint32_t first_id,
                                uint64_t set, uint64_t *due, Cycle now)
{
    uint64_t again = 0;
    while (set) {
        uint32_t id = first_id + (uint32_t)__builtin_ctzll(set);
        uint64_t bit = set & -set;
        set ^= bit;
        engine->ticking = id + 1;
        Cycle next = components[id]->tick(components[id], now);
        if (G_LIKELY(next == now + 1))
            again |= bit;
        else if (next != NEVER)
            component_wake(components[id], next);
        if (G_UNLIKELY(*due)) {
            set |= *due;
            *due = 0;
        }
    }
    return again;
}

static void tick_due_components(Engine *engine, Cycle now)
{
    Component *const *components = (Component *const *)engine->components->pdata;
    uint32_t words = engine->words;
    uint64_t *due = engine->due + now % WHEEL_CYCLES * words;
    uint64_t *due_next = engine->due + (now + 1) % WHEEL_CYCLES * words;
    for (uint32_t word = 0; word < words; word++) {
        uint64_t set = due[word];
        due[word] = 0;
        uint64_t again = tick_set(engine, components, 64 * word, set, &due[word], now);
        due_next[word] |= again;
    }
}

/* For at most 64 components: ticks the cycles before `end` in which something is due. It leaves
 * `now` at the last of them. */
static void tick_busy_cycles(Engine *engine, Cycle end)
{
    Component *const *components = (Component *const *)engine->components->pdata;
    uint64_t *wheel = engine->due, set = 0;
    for (Cycle now = engine->now;; engine->now = now) {
        uint64_t *due = &wheel[now % WHEEL_CYCLES];
        set |= *due;
        *due = 0;
        set = tick_set(engine, components, 0, set, due, now);
        now++;
        while (!set && now < end && !wheel[now % WHEEL_CYCLES])
            now++;
        if (G_UNLIKELY(now >= end || engine->stopping)) {
            wheel[now % WHEEL_CYCLES] |= set;
            return;
        }
        if ((set & engine->batch_mask) && !(set & (set - 1))) {
            Component *component = components[__builtin_ctzll(set)];
            now = component->batch_tick(component, now, end - 1);
        }
    }
}

static void run_due_cycles(Engine *engine, Cycle first_due, Cycle end)
{
    engine->now = MIN(first_due, end);
    if (engine->now == end)
        return;
    Cycle first_far = engine_drain_far_wakes(engine);
    if (engine->words > 1)
        tick_due_components(engine, engine->now);
    else /* Any wake-up that enters `far` from now on is at least WHEEL_CYCLES away. */
        tick_busy_cycles(engine, MIN(MIN(end, first_far), engine->now + WHEEL_CYCLES));
    engine->now++;
}

void scheduler_install(Engine *engine)
{
    engine->run_cycles = run_due_cycles;
}

void engine_set_batch_tick(Component *component, BatchTickFunction *batch_tick)
{
    component->batch_tick = batch_tick;
    if (component->id < 64)
        component->engine->batch_mask |= UINT64_C(1) << component->id;
}
