/* Sums the resource usage of the kernels and the shared logic, and applies the optimizations that
 * aoc and Quartus make at high utilization. */
#include "compiler/synth/area/area.h"

#include <math.h>

#include "compiler/synth/area/resource_count.h"

constexpr int REFERENCE_BANK_BITS = 512;

/* Fractions of the ALMs that the BSP leaves free. Fitted: where builds stop growing in proportion
 * to their compute units, and the highest estimate of any measured build. */
static const double dense_packing_start = 0.42;
static const double dense_packing_end = 1.25;

/* Fractions of the free resources. A design estimated at 74% of the logic failed to route (Intel's
 * forum, thread 199952), and Spector's builds lose up to two thirds of their fmax above these. */
static const double max_safe_logic_utilization = 0.7;
static const double max_safe_ram_utilization = 0.9;

static const double epsilon = 1e-6; /* Some optimizations fill a resource exactly. */

void area_count_kernel(Circuit *circuit)
{
    DesignKernel *kernel = circuit->design;
    ResourceCounter resources = {circuit->family, circuit->compiler,     &kernel->area,
                                 AREA_CONTROL,    kernel->compute_units, NULL};
    resources_add_part(resources, PART_COMPUTE_UNIT, kernel->kind != KERNEL_AUTORUN);
    resources_add_part(resources, PART_LOOP, (double)kernel->loop_count);
    const Signal *signals = signals_find(circuit);
    resources_count_operators(resources_select_cause(resources, AREA_OPERATORS), circuit, signals);
    resources_count_live_values(resources_select_cause(resources, AREA_PIPELINE), circuit, signals);
    resources_count_storage(resources_select_cause(resources, AREA_MEMORIES), circuit);
}

Area area_estimate_channel(const Design *design, const Family *family, const DesignChannel *channel,
                           uint32_t depth)
{
    ResourceUsage usage = {};
    resources_add_delay((ResourceCounter){family, design->compiler, &usage, AREA_CHANNELS, 1, NULL},
                        8.0 * channel->element_bytes, MAX(depth, 1));
    return usage.total;
}

/* Returns the interconnect ports that lead to Board.memories[memory]. A printf has no LSU, and its
 * port leads to the default memory. */
static double count_memory_ports(const Design *design, size_t memory)
{
    double ports = 0;
    FOR_EACH (kernel, design->kernels, design->kernel_count) {
        FOR_EACH_POINTER (const DesignSite, site, kernel->sites, kernel->site_count) {
            bool has_port = site->kind == SITE_PRINTF || (site->kind <= SITE_GLOBAL_ATOMIC &&
                                                          site->lsu_kind != LSU_CONSTANT_PIPELINED);
            ports += has_port && site->global_memory == memory ? kernel->compute_units : 0;
        }
    }
    return ports;
}

static void count_banks(ResourceCounter resources, const Design *design, const Board *board)
{
    for (size_t i = 0; i < board->memory_count; i++) {
        const BoardMemory *memory = &board->memories[i];
        double ports = count_memory_ports(design, i);
        bool is_interleaved = !(design->non_interleaved_memories >> i & 1);
        /* Without interleaving, an LSU reaches one bank. */
        double banks = is_interleaved && ports > 0 ? memory->banks : fmin(memory->banks, ports);
        resources_add_part(resources, PART_MEMORY_BANK,
                           banks * memory->width_bits / REFERENCE_BANK_BITS);
    }
}

static void count_shared(ResourceCounter resources, const Design *design, const Board *board)
{
    const BoardMemory *memory = &board->memories[0];
    bool reads_constants = false;
    for (size_t k = 0; k < design->kernel_count; k++)
        for (size_t i = 0; i < design->kernels[k].site_count; i++)
            reads_constants |= design->kernels[k].sites[i]->lsu_kind == LSU_CONSTANT_PIPELINED;
    count_banks(resources_select_cause(resources, AREA_INTERCONNECT), design, board);
    resources_add_part(resources_select_cause(resources, AREA_CONTROL), PART_SYSTEM, 1);
    if (reads_constants) {
        resources_add_part(resources_select_cause(resources, AREA_LSUS), PART_CONSTANT_CACHE, 1);
        resources_add_ram(resources_select_cause(resources, AREA_LSUS), memory->width_bits,
                          8.0 * design->const_cache_bytes / memory->width_bits, false, 1);
    }
    FOR_EACH (channel, design->channels, design->channel_count)
        resources_add_delay(resources_select_cause(resources, AREA_CHANNELS),
                            8.0 * channel->element_bytes, MAX(channel->depth, 1));
    const BoardResources *device = &board->resources;
    Area bsp = {device->bsp_alms, device->bsp_ram_blocks, device->bsp_dsp_blocks};
    area_add(&resources.usage->causes[AREA_BSP], bsp, 1);
    area_add(&resources.usage->total, bsp, 1);
}

/* Sets the design's usage to `shared` plus that of its kernels. */
static void sum_usage(Design *design, const ResourceUsage *shared)
{
    ResourceUsage *sum = &design->area.usage;
    *sum = *shared;
    FOR_EACH (kernel, design->kernels, design->kernel_count) {
        const ResourceUsage *usage = &kernel->area;
        area_add(&sum->total, usage->total, 1);
        for (size_t i = 0; i < AREA_CAUSE_COUNT; i++)
            area_add(&sum->causes[i], usage->causes[i], 1);
        for (size_t i = 0; i < PART_COUNT; i++)
            sum->parts[i] += usage->parts[i];
    }
}

static double count_integer_dsp_blocks(const ResourceUsage *usage, const Family *family)
{
    double blocks = 0;
    for (Part part = PART_SPARSE_PRODUCT; part <= PART_MULTIPLY_64; part++)
        blocks += usage->parts[part] * family->costs[part].dsp_blocks;
    return blocks;
}

/* Quartus builds integer multipliers from logic once the DSP blocks are used up. */
static void move_multipliers_to_logic(Design *design, const Family *family, Diagnostics *diags)
{
    double excess = design->area.usage.total.dsp_blocks - design->area.device.dsp_blocks;
    double movable = count_integer_dsp_blocks(&design->area.usage, family);
    if (excess <= 0 || excess > movable)
        return;
    FOR_EACH (kernel, design->kernels, design->kernel_count)
        resources_add_part(
            (ResourceCounter){family, design->compiler, &kernel->area, AREA_OPERATORS, 1, NULL},
            PART_SOFT_MULTIPLY, excess * count_integer_dsp_blocks(&kernel->area, family) / movable);
    diag_assume(
        diags, NO_LOCATION,
        "the DSP blocks run out, so integer multipliers worth %.0f of them are built from logic",
        ceil(excess));
}

static double count_replicate_blocks(const DesignMemory *memory)
{
    return memory->storage == STORAGE_RAM
               ? memory->ram_blocks - memory->ram_blocks / memory->replicates
               : 0;
}

/* If the RAM blocks overflow, aoc rebuilds without replication. Returns whether it does. */
static bool drop_replicates(Design *design, const Family *family, Diagnostics *diags)
{
    double utilization = area_get_utilization(&design->area).ram_blocks;
    double spare = 0;
    FOR_EACH (kernel, design->kernels, design->kernel_count)
        for (size_t i = 0; i < kernel->memory_count; i++)
            spare += count_replicate_blocks(&kernel->memories[i]);
    if (utilization <= 1 ||
        design->area.usage.total.ram_blocks - spare > design->area.device.ram_blocks ||
        !compiler_apply_rule(design->compiler, RULE_RAM_DROP_REPLICATES, NO_LOCATION, NULL))
        return false;
    FOR_EACH (kernel, design->kernels, design->kernel_count) {
        for (size_t i = 0; i < kernel->memory_count; i++) {
            double blocks = count_replicate_blocks(&kernel->memories[i]);
            resources_add_part(
                (ResourceCounter){family, design->compiler, &kernel->area, AREA_MEMORIES, 1, NULL},
                PART_RAM_BLOCK, -blocks);
            kernel->memories[i].ram_blocks -= blocks;
        }
    }
    diag_warn(diags, NO_LOCATION,
              "with every replicate the design needs %.0f%% of the RAM blocks, so aoc is likely to "
              "build its memories without replication; the area assumes that, but the stalls at "
              "their shared ports are not timed",
              100 * utilization);
    return true;
}

static void explain_memories(Arena *arena, DesignKernel *kernel, bool is_replicated)
{
    FOR_EACH (at, kernel->memories, kernel->memory_count) {
        if (at->storage != STORAGE_RAM && at->storage != STORAGE_ROM)
            continue;
        uint32_t replicates = is_replicated || at->storage == STORAGE_ROM ? at->replicates : 1;
        g_autofree char *units =
            g_strdup_printf(", in each of %u compute units", kernel->compute_units);
        at->ram_product = arena_printf(
            arena, "%u bank%s x %u replicate%s x %u private cop%s x %" PRIu64 " bytes%s", at->banks,
            at->banks == 1 ? "" : "s", replicates, replicates == 1 ? "" : "s", at->private_copies,
            at->private_copies == 1 ? "y" : "ies", (at->bytes + at->banks - 1) / at->banks,
            kernel->compute_units == 1 ? "" : units);
    }
}

/* At high utilization logic is packed more densely, and FIFOs move from MLABs to spare RAM. */
static void apply_dense_packing(Design *design, const Family *family)
{
    const DesignArea *area = &design->area;
    double free_alms = area->device.alms - area->usage.causes[AREA_BSP].alms;
    double alms =
        (fmin(area_get_free_utilization(area).alms, dense_packing_end) - dense_packing_start) *
        free_alms;
    if (alms <= 0)
        return;
    double spare_blocks = fmax(area->device.ram_blocks - area->usage.total.ram_blocks, 0);
    Area cost = family->costs[PART_CROWDED_ALM];
    cost.ram_blocks = fmin(cost.ram_blocks, floor(spare_blocks) / alms);
    double kernel_alms = 0;
    for (size_t i = 0; i < design->kernel_count; i++)
        kernel_alms += design->kernels[i].area.total.alms;
    double share = fmin(alms / fmax(kernel_alms, 1), 1);
    FOR_EACH (kernel, design->kernels, design->kernel_count) {
        double moved = share * kernel->area.total.alms;
        for (AreaCause cause = 0; cause < AREA_CAUSE_COUNT; cause++) {
            Area saving = {share * kernel->area.causes[cause].alms * cost.alms,
                           cause == AREA_PIPELINE ? moved * cost.ram_blocks : 0, 0};
            area_add(&kernel->area.causes[cause], saving, 1);
            area_add(&kernel->area.total, saving, 1);
        }
        kernel->area.parts[PART_CROWDED_ALM] += moved;
    }
}

static const DesignMemory *find_largest_memory(const Design *design)
{
    const DesignMemory *largest = NULL;
    FOR_EACH (kernel, design->kernels, design->kernel_count)
        FOR_EACH (memory, kernel->memories, kernel->memory_count)
            if (memory->ram_product && (!largest || memory->ram_blocks > largest->ram_blocks))
                largest = memory;
    return largest;
}

static void append_utilization(GString *list, bool is_listed, double utilization,
                               const char *resource)
{
    if (is_listed)
        g_string_append_printf(list, "%s%.0f%% of the %s", list->len ? " and " : "",
                               ceil(100 * utilization - epsilon), resource);
}

static void check_fit(Design *design, const Board *board, Diagnostics *diags)
{
    DesignArea *area = &design->area;
    Area utilization = area_get_utilization(area);
    Area free_utilization = area_get_free_utilization(area);
    double full = 1 + epsilon;
    area->fits = utilization.alms <= full && utilization.ram_blocks <= full &&
                 utilization.dsp_blocks <= full;
    bool lacks_logic =
        area->fits ? free_utilization.alms > max_safe_logic_utilization : utilization.alms > full;
    bool lacks_ram = area->fits ? free_utilization.ram_blocks > max_safe_ram_utilization
                                : utilization.ram_blocks > full;
    g_autoptr(GString) list = g_string_new(NULL);
    append_utilization(list, lacks_logic, utilization.alms, "ALMs");
    append_utilization(list, lacks_ram, utilization.ram_blocks, "RAM blocks");
    append_utilization(list, utilization.dsp_blocks > full, utilization.dsp_blocks, "DSP blocks");
    if (list->len == 0)
        return;
    const DesignMemory *memory = find_largest_memory(design);
    bool names_memory =
        lacks_ram && memory && memory->ram_blocks > area->usage.total.ram_blocks / 10;
    if (names_memory)
        g_string_append_printf(list, "; `%s` takes %.0f blocks, as %s", memory->name,
                               memory->ram_blocks, memory->ram_product);
    diag_warn(
        diags, names_memory ? memory->location : NO_LOCATION,
        area->fits
            ? "the design is so full that it may fail to fit or route on %s: it needs about %s"
            : "the design does not fit %s: it needs about %s",
        board->name, list->str);
}

void area_count_design(Arena *arena, Design *design, const Board *board, const Family *family,
                       Diagnostics *diags)
{
    const BoardResources *device = &board->resources;
    DesignArea *area = &design->area;
    area->is_known = device->alms != 0;
    area->device = (Area){device->alms, device->ram_blocks, device->dsp_blocks};
    ResourceUsage shared = {};
    count_shared((ResourceCounter){family, design->compiler, &shared, AREA_BSP, 1, NULL}, design,
                 board);
    sum_usage(design, &shared);
    if (!area->is_known)
        return;
    if (!family->is_area_fitted)
        diag_assume(diags, NO_LOCATION,
                    "resource costs on %s come from the compiler's estimates and from other "
                    "families, and were not checked against placed and routed builds",
                    family->title);
    move_multipliers_to_logic(design, family, diags);
    bool is_replicated = !drop_replicates(design, family, diags);
    sum_usage(design, &shared);
    for (size_t i = 0; i < design->kernel_count; i++)
        explain_memories(arena, &design->kernels[i], is_replicated);
    apply_dense_packing(design, family);
    sum_usage(design, &shared);
    check_fit(design, board, diags);
}
