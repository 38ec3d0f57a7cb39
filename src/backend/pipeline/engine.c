#include "backend/pipeline/engine.h"

typedef struct {
    Cycle at;
    Component *component;
} FarWake;

void engine_add(Engine *engine, Component *component, TickFunction *tick)
{
    g_assert(!engine->due);
    *component = (Component){.tick = tick, .engine = engine, .id = engine->components->len};
    g_ptr_array_add(engine->components, component);
}

static void ensure_wheel(Engine *engine)
{
    if (engine->due)
        return;
    engine->words = engine->components->len / 64 + 1;
    engine->due = ARENA_ARRAY(engine->arena, uint64_t, (size_t)WHEEL_CYCLES * engine->words);
}

static Cycle get_first_far_cycle(const Engine *engine)
{
    return engine->far->len ? g_array_index(engine->far, FarWake, engine->far->len - 1).at : NEVER;
}

void engine_wake_slow_path(Component *component, Cycle at)
{
    Engine *engine = component->engine;
    ensure_wheel(engine);
    if (at - engine->now < WHEEL_CYCLES) {
        component_wake(component, at);
    } else if (at != NEVER) { /* Few wake-ups are this far away, so a sorted array suffices. */
        guint index = engine->far->len;
        while (index > 0 && g_array_index(engine->far, FarWake, index - 1).at < at)
            index--;
        g_array_insert_vals(engine->far, index, &(FarWake){at, component}, 1);
    }
}

/* Returns the first cycle from `now` on in which a component is due. */
static Cycle find_due_cycle(const Engine *engine)
{
    Cycle far = get_first_far_cycle(engine), end = MIN(far, engine->now + WHEEL_CYCLES);
    for (Cycle at = engine->now; at < end; at++) {
        const uint64_t *due = engine->due + at % WHEEL_CYCLES * engine->words;
        for (uint32_t word = 0; word < engine->words; word++)
            if (due[word])
                return at;
    }
    return far;
}

Cycle engine_drain_far_wakes(Engine *engine)
{
    for (GArray *far = engine->far; get_first_far_cycle(engine) <= engine->now;) {
        component_wake(g_array_index(far, FarWake, far->len - 1).component, engine->now);
        g_array_set_size(far, far->len - 1);
    }
    return get_first_far_cycle(engine);
}

/* Ticks every component once. Wake-ups serve only to detect that nothing will be due again. */
static void tick_all(Engine *engine, Cycle, Cycle)
{
    Cycle now = engine->now;
    engine_drain_far_wakes(engine);
    uint64_t *due = engine->due + now % WHEEL_CYCLES * engine->words;
    for (uint32_t id = 0; id < engine->components->len; id++) {
        Component *component = g_ptr_array_index(engine->components, id);
        uint64_t bit = UINT64_C(1) << id % 64;
        bool was_due = due[id / 64] & bit;
        due[id / 64] &= ~bit;
        engine->ticking = id + 1;
        Cycle next = component->tick(component, now);
        if (next != NEVER && (was_due || next - now < WHEEL_CYCLES))
            component_wake(component, next);
    }
    engine->now++;
}

Engine *engine_new(Arena *arena)
{
    Engine *engine = ARENA_NEW(arena, Engine);
    engine->arena = arena;
    engine->components = arena_new_list(arena);
    engine->far = arena_adopt(arena, g_array_new(false, false, sizeof(FarWake)),
                              (GDestroyNotify)g_array_unref);
    engine->run_cycles = tick_all;
    return engine;
}

bool engine_run(Engine *engine, Cycle end)
{
    ensure_wheel(engine);
    engine->stopping = false;
    while (engine->now < end && !engine->stopping) {
        Cycle next = find_due_cycle(engine);
        if (next == NEVER)
            return false;
        engine->run_cycles(engine, next, end);
        engine->ticking = 0;
    }
    return true;
}
