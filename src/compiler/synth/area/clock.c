/* Predicts fmax. The period is the family's base delay plus routing delays that grow with
 * utilization, kernel size and memory size. Wire length scales with the square root of area. */
#include <math.h>

#include "compiler/synth/area/area.h"

constexpr int TIGHT_II_CYCLES = 2; /* A load and a store of one cycle each. */

static const double unknown_area_spread = 0.25;   /* Assumed. */
static const double min_reported_fraction = 0.04; /* Smaller delays are not listed. */

/* The factor of a delay's coefficient, and the kernel or memory that sets it. */
typedef struct {
    double factor;
    const char *root_cause;
} DelayFactor;

static void raise_factor(DelayFactor *term, double size, double scale, const char *root_cause)
{
    double factor = sqrt(fmax(size, 0) / scale);
    if (factor > term->factor)
        *term = (DelayFactor){factor, root_cause};
}

static bool has_tight_recurrence(const DesignKernel *kernel, const DesignLoop *loop)
{
    return kernel->kind != KERNEL_NDRANGE && loop->ii_cycles == TIGHT_II_CYCLES;
}

/* A recurrence leaves no cycle for the pipeline registers on the route to a large RAM. */
static void weigh_recurrence(const DesignKernel *kernel, const DesignLoop *loop, DelayFactor *term)
{
    const DesignBody *body = &loop->body;
    FOR_EACH (node, body->nodes, body->node_count) {
        for (size_t i = 0; i < node->site_count; i++) {
            if (node->sites[i]->kind != SITE_LOCAL_STORE)
                continue;
            const DesignMemory *memory = &kernel->memories[node->sites[i]->memory];
            raise_factor(term, memory->ram_blocks / kernel->compute_units, 100, memory->name);
        }
    }
}

static void weigh_kernel(const DesignKernel *kernel, const Family *family, DelayFactor *terms)
{
    raise_factor(&terms[DELAY_COMPUTE_UNIT_SIZE], kernel->area.total.alms / kernel->compute_units,
                 100000, kernel->signature->name);
    FOR_EACH (at, kernel->memories, kernel->memory_count) {
        if (!at->ram_product || at->ram_blocks == 0)
            continue;
        double words =
            (double)at->bytes * at->private_copies / at->banks / MAX(at->bank_width_bytes, 1);
        double blocks = fmin(words / family->ram_words, at->ram_blocks);
        raise_factor(&terms[DELAY_DEEP_RAM], blocks, 100, at->name);
        if (at->double_pumped)
            raise_factor(&terms[DELAY_DOUBLE_PUMP], fmax(blocks, 1), 100, at->name);
    }
    for (size_t i = 0; i < kernel->loop_count; i++)
        if (has_tight_recurrence(kernel, kernel->loops[i]))
            weigh_recurrence(kernel, kernel->loops[i], &terms[DELAY_RECURRENCE]);
}

/* Returns the square of the highest utilization, from 0 to 1. */
static double compute_factors(const Design *design, const Family *family, DelayFactor *terms)
{
    /* A design that does not fit is given the clock of a full device. */
    Area utilization = area_get_free_utilization(&design->area);
    double logic = fmin(utilization.alms, 1);
    double ram = fmin(utilization.ram_blocks, 1);
    terms[DELAY_BASE].factor = 1;
    terms[DELAY_LOGIC_UTILIZATION].factor = logic * logic;
    terms[DELAY_RAM_UTILIZATION].factor = ram;
    terms[DELAY_CONSTANT_CACHE].factor = design->area.usage.parts[PART_CONSTANT_CACHE];
    terms[DELAY_CONGESTION].factor = pow(logic * ram, 2);
    raise_factor(&terms[DELAY_GLOBAL_PORTS], design->area.usage.parts[PART_INTERCONNECT_PORT], 100,
                 NULL);
    for (size_t i = 0; i < design->kernel_count; i++)
        weigh_kernel(&design->kernels[i], family, terms);
    const Area *device = &design->area.device;
    terms[DELAY_COMPUTE_UNIT_SIZE].factor =
        fmin(terms[DELAY_COMPUTE_UNIT_SIZE].factor, sqrt(device->alms / 100000));
    for (Delay delay = DELAY_DEEP_RAM; delay <= DELAY_RECURRENCE; delay++)
        terms[delay].factor = fmin(terms[delay].factor, sqrt(device->ram_blocks / 100));
    return pow(fmax(logic, ram), 2);
}

static const char *describe_delay(Arena *arena, const Design *design, Delay delay,
                                  const char *root_cause)
{
    Area utilization = area_get_utilization(&design->area);
    switch (delay) {
    case DELAY_LOGIC_UTILIZATION:
        return arena_printf(arena, "Routing among %.0f%% of the ALMs", 100 * utilization.alms);
    case DELAY_RAM_UTILIZATION:
        return arena_printf(arena, "Reaching %.0f%% of the RAM blocks",
                            100 * utilization.ram_blocks);
    case DELAY_CONGESTION:
        return "Congestion, with logic and RAM both nearly full,";
    case DELAY_CONSTANT_CACHE:
        return "The cache of the `constant` arguments";
    case DELAY_COMPUTE_UNIT_SIZE:
        return arena_printf(arena, "Stalling the whole pipeline of '%s'", root_cause);
    case DELAY_GLOBAL_PORTS:
        return arena_printf(arena, "Connecting %.0f LSUs to global memory",
                            design->area.usage.parts[PART_INTERCONNECT_PORT]);
    case DELAY_DEEP_RAM:
        return arena_printf(arena, "The depth of `%s`", root_cause);
    case DELAY_DOUBLE_PUMP:
        return arena_printf(arena, "Running `%s` at twice the clock", root_cause);
    default:
        return arena_printf(arena, "A tight recurrence through `%s`", root_cause);
    }
}

static void set_range(DesignClock *clock, double mhz, double drop, double rise)
{
    clock->mhz = round(mhz);
    clock->low_mhz = floor(mhz / (1 + drop));
    clock->high_mhz = ceil(mhz * (1 + rise));
}

void clock_predict(Arena *arena, Design *design, const Family *family)
{
    DesignClock *clock = &design->clock;
    const char **reasons = ARENA_ARRAY(arena, const char *, DELAY_COUNT + 1);
    clock->reasons = reasons;
    if (!design->area.is_known) {
        set_range(clock, family->typical_mhz, unknown_area_spread, unknown_area_spread);
        *reasons =
            arena_printf(arena, "The board has no [resources], so this is the typical fmax of %s.",
                         family->title);
        return;
    }
    DelayFactor terms[DELAY_COUNT] = {};
    double crowding = compute_factors(design, family, terms);
    double period_ns = 0;
    for (Delay delay = 0; delay < DELAY_COUNT; delay++) {
        clock->delays_ns[delay] = terms[delay].factor * family->delays_ns[delay];
        period_ns += clock->delays_ns[delay];
    }
    set_range(clock, 1000 / period_ns, family->clock_spread + crowding * family->crowded_clock_drop,
              family->clock_spread + crowding * family->crowded_clock_rise);
    *reasons++ = arena_printf(arena, "The period on %s starts at %.2f ns.", family->title,
                              clock->delays_ns[DELAY_BASE]);
    for (Delay delay = DELAY_BASE + 1; delay < DELAY_COUNT; delay++)
        if (clock->delays_ns[delay] >= min_reported_fraction * period_ns)
            *reasons++ = arena_printf(arena, "%s adds %.2f ns.",
                                      describe_delay(arena, design, delay, terms[delay].root_cause),
                                      clock->delays_ns[delay]);
}
