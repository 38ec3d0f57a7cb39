#include "tools/explore/design_parameters.h"

#include <inttypes.h>

constexpr int MAX_LANES = 16;
constexpr int MAX_GROUP_ITEMS = 256; /* aoc's default for a kernel with a barrier. */
constexpr int MAX_LOOPS = 3;

static const double HOT_FRACTION = 0.1; /* Relative to the hottest loop's cycles. */
static const char *const factors[] = {"1", "2", "4", "8", "16"};

static uint64_t find_gcd(uint64_t a, uint64_t b)
{
    return b ? find_gcd(b, a % b) : a;
}

/* The largest divisor up to `max` among those that allow the widest SIMD, if `for_lanes`. */
static uint64_t find_fitting_divisor(uint64_t size, uint64_t max, bool for_lanes)
{
    uint64_t step = 1;
    while (for_lanes && 2 * step <= MIN(max, MAX_LANES) && size % (2 * step) == 0)
        step *= 2;
    uint64_t divisor = max / step * step;
    while (divisor > step && size % divisor != 0)
        divisor -= step;
    return MAX(divisor, 1);
}

static void add_unique_value(GPtrArray *values, const char *value)
{
    if (!g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL))
        g_ptr_array_add(values, (char *)value);
}

static void add_group(Arena *arena, GPtrArray *groups, uint64_t x, uint64_t y, uint64_t z)
{
    add_unique_value(groups, arena_printf(arena, "%" PRIu64 ",%" PRIu64 ",%" PRIu64, x, y, z));
}

/* Adds groups that are 16, 64 and 256 work-items wide, each also as a tile. */
static void add_free_groups(Arena *arena, GPtrArray *groups, const uint64_t global[3], uint64_t max)
{
    for (uint64_t width = MAX_LANES; width <= MAX_GROUP_ITEMS; width *= 4) {
        uint64_t x = find_fitting_divisor(global[0], MIN(width, max), true);
        uint64_t y = find_fitting_divisor(global[1], max / x, false);
        add_group(arena, groups, x, 1, 1);
        add_group(arena, groups, x, y, find_fitting_divisor(global[2], max / x / y, false));
    }
}

/* Returns why the group size stays as it is, or "". */
static const char *list_groups(const BuiltDesign *built, const Launch *hottest, GPtrArray *groups)
{
    const DesignKernel *kernel = hottest->kernel;
    const uint32_t *required = kernel->signature->required_group;
    if (required[0]) {
        add_group(built->arena, groups, required[0], required[1], required[2]);
        return " Its source requires one group size, which --vary can change if it is a macro.";
    }
    if (hottest->local[0])
        add_group(built->arena, groups, hottest->local[0], hottest->local[1], hottest->local[2]);
    if (hottest->local[0] && kernel->observes_groups)
        return " What it computes may depend on its group size, so --local is kept; leave that out "
               "to have it varied.";
    uint64_t global[3] = {};
    for (size_t i = 0; i < built->launch_count; i++)
        for (size_t d = 0; d < 3 && built->launches[i].kernel == kernel; d++)
            global[d] = find_gcd(global[d], built->launches[i].global[d]);
    uint64_t max_items = kernel->max_group_items ? kernel->max_group_items : MAX_GROUP_ITEMS;
    add_free_groups(built->arena, groups, global, MIN(max_items, MAX_GROUP_ITEMS));
    return "";
}

static void choose_attributes(const BuiltDesign *built, const Launch *hottest,
                              ExploredSource *source)
{
    Arena *arena = built->arena;
    const char *kernel = hottest->kernel->signature->name;
    GPtrArray *groups = arena_new_list(arena);
    const char *fixed_reason = list_groups(built, hottest, groups);
    DesignParameter parameters[] = {
        {PARAMETER_LOCAL, "local", (const char *const *)groups->pdata, groups->len,
         .kernel = kernel},
        {PARAMETER_SIMD, "simd", factors, G_N_ELEMENTS(factors), .kernel = kernel},
        {PARAMETER_UNITS, "units", factors, G_N_ELEMENTS(factors) - 1, .kernel = kernel},
    };
    source->parameter_count = G_N_ELEMENTS(parameters);
    source->parameters = arena_copy(arena, parameters, source->parameter_count, sizeof *parameters);
    source->choice =
        arena_printf(arena, "`%s`%s is an NDRange kernel, so its attributes are varied.%s", kernel,
                     built->launch_count > 1 ? ", which runs longest," : "", fixed_reason);
}

typedef struct {
    SourceLocation location;
    double cycles;
    uint32_t factor;
} HotLoop;

static int compare_loop_cycles(const void *first, const void *second)
{
    const HotLoop *a = first, *b = second;
    return (a->cycles < b->cycles) - (a->cycles > b->cycles);
}

/* Copies of one loop of the source count as one. */
static void add_loop(GArray *loops, const DesignLoop *loop, uint64_t iterations)
{
    uint32_t iteration_cycles = loop->pipelined ? loop->ii_cycles : loop->latency_cycles;
    HotLoop hot = {LINE_LOCATION(loop->location.file, loop->location.line),
                   (double)iterations * MAX(iteration_cycles, 1), loop->unroll_factor};
    for (guint i = 0; i < loops->len; i++) {
        HotLoop *other = &g_array_index(loops, HotLoop, i);
        if (other->location.line == hot.location.line &&
            g_str_equal(other->location.file, hot.location.file)) {
            other->cycles += hot.cycles;
            return;
        }
    }
    if (hot.cycles > 0)
        g_array_append_val(loops, hot);
}

/* The innermost loops of the single work-item kernels. */
static GArray *list_loops(const Result *result)
{
    GArray *loops = g_array_new(false, false, sizeof(HotLoop));
    for (size_t k = 0; result && k < result->kernel_count; k++) {
        const DesignKernel *kernel = result->kernels[k].kernel;
        for (size_t i = 0; kernel->kind != KERNEL_NDRANGE && i < kernel->loop_count; i++)
            if (kernel->loops[i]->body.node_count <= 1 && kernel->loops[i]->location.file)
                add_loop(loops, kernel->loops[i], result->kernels[k].loops[i].iterations);
    }
    g_array_sort(loops, compare_loop_cycles); /* The sort is stable. */
    return loops;
}

static DesignParameter make_unroll_parameter(Arena *arena, HotLoop loop)
{
    const char *original_value = arena_printf(arena, "%u", loop.factor);
    GPtrArray *values = arena_new_list(arena);
    for (size_t i = 0; i < G_N_ELEMENTS(factors); i++) {
        if (loop.factor < 1U << i)
            add_unique_value(values, original_value);
        add_unique_value(values, factors[i]);
    }
    add_unique_value(values, original_value);
    g_autofree char *file = g_path_get_basename(loop.location.file);
    return (DesignParameter){PARAMETER_UNROLL,
                             arena_printf(arena, "unroll@%s:%u", file, loop.location.line),
                             (const char *const *)values->pdata,
                             values->len,
                             .location = loop.location,
                             .original_value = original_value};
}

static void choose_loops(Arena *arena, const Result *result, const char *kernel,
                         ExploredSource *source)
{
    g_autoptr(GArray) loops = list_loops(result);
    DesignParameter *parameters = ARENA_ARRAY(arena, DesignParameter, MAX_LOOPS);
    for (size_t i = 0; i < MIN(loops->len, MAX_LOOPS); i++) {
        HotLoop loop = g_array_index(loops, HotLoop, i);
        if (loop.cycles >= HOT_FRACTION * g_array_index(loops, HotLoop, 0).cycles)
            parameters[source->parameter_count++] = make_unroll_parameter(arena, loop);
    }
    source->parameters = parameters;
    source->choice = arena_printf(
        arena, "%s, so group size, SIMD width and compute units do not apply. %s",
        kernel ? arena_printf(arena, "`%s` is a single work-item kernel", kernel)
               : "All kernels are autorun",
        source->parameter_count > 1 ? "The unroll factors of the hottest loops are varied instead."
        : source->parameter_count == 1 ? "The unroll factor of the hottest loop is varied instead."
                                       : "No loop was found to unroll; --vary sweeps macros.");
}

void parameters_choose(const BuiltDesign *built, const Result *result, ExploredSource *source)
{
    size_t hottest = 0;
    for (size_t i = 1; result && i < built->launch_count; i++)
        if (result->kernels[i].cycles > result->kernels[hottest].cycles)
            hottest = i;
    const Launch *launch = &built->launches[hottest];
    const DesignKernel *kernel = launch->kernel;
    if (kernel && kernel->kind == KERNEL_NDRANGE && launch->dimensions)
        choose_attributes(built, launch, source);
    else
        choose_loops(built->arena, result, kernel ? kernel->signature->name : NULL, source);
}

uint64_t parameters_get_coupled(const ExploredSource *source)
{
    return source->parameter_count > 0 && source->parameters[0].kind == PARAMETER_LOCAL ? 0x3 : 0;
}

bool parameters_are_legal(const ExploredSource *source, const uint32_t *point)
{
    const DesignParameter *parameters = source->parameters;
    if (!parameters_get_coupled(source))
        return true;
    return g_ascii_strtoull(parameters[0].values[point[0]], NULL, 10) % (1U << point[1]) == 0;
}
