#include "tools/explore/facts.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "runtime/range.h"

#define NAME_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

const char *facts_get_macro(const void *context, const char *name)
{
    const BuiltDesign *built = context;
    const char *text = simulation_get_macro(built->simulation, name);
    return text ? text : settings_find_value(built->macros, name);
}

Settings facts_list_macros(const BuiltDesign *built, const char *text)
{
    g_autoptr(GArray) macros = g_array_new(false, false, sizeof(Setting));
    for (guint next = 0; text; next++) {
        for (size_t length; *text; text += MAX(length, 1)) {
            length = strspn(text, NAME_LETTERS);
            char *name = arena_printf(built->arena, "%.*s", (int)length, text);
            Setting macro = {name, facts_get_macro(built, name)};
            if (macro.value &&
                !settings_find_value((Settings){(void *)macros->data, macros->len}, name))
                g_array_append_val(macros, macro);
        }
        text = next < macros->len ? g_array_index(macros, Setting, next).value : NULL;
    }
    return (Settings){ARENA_FROM_ARRAY(built->arena, Setting, macros), macros->len};
}

void facts_append_macros(const BuiltDesign *built, const char *text, GString *key)
{
    Settings macros = facts_list_macros(built, text);
    for (size_t i = 0; i < macros.count; i++)
        g_string_append_printf(key, "%s=%s\n", macros.items[i].name, macros.items[i].value);
}

/* The rest of the request is the same for all designs of a source. */
static const char *compute_fingerprint(const BuiltDesign *built)
{
    const Workload *workload = &built->request->workload;
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (launch, workload->launches, built->launch_count) {
        const char *sizes[] = {launch->global, launch->local, launch->offset, launch->simd,
                               launch->units};
        for (size_t s = 0; s < G_N_ELEMENTS(sizes); s++)
            g_string_append_printf(text, "%s;", sizes[s] ? sizes[s] : "");
        const Settings lists[] = {launch->args, launch->banks, launch->pads};
        FOR_EACH (list, lists, G_N_ELEMENTS(lists))
            FOR_EACH (setting, list->items, list->count)
                g_string_append_printf(text, "%s;", setting->value);
    }
    for (size_t i = 0; i < workload->io_count; i++)
        if (workload->io[i].generated)
            g_string_append_printf(text, "%s;", workload->io[i].generated);
    facts_append_macros(built, text->str, text);
    g_string_append(text, simulation_get_built(built->simulation)->source_digest);
    return arena_adopt(built->arena,
                       g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1), g_free);
}

/* A compute unit issues at most one SIMD bundle of work-items in a cycle. */
static double compute_min_cycles(const BuiltDesign *built)
{
    double earlier = 0, phase = 0;
    FOR_EACH (launch, built->launches, built->launch_count) {
        if (launch->after_earlier) {
            earlier += phase;
            phase = 0;
        }
        if (launch->kernel->kind == KERNEL_NDRANGE)
            phase = fmax(phase, (double)range_count_items(launch->global) /
                                    launch->kernel->simd_lanes / launch->kernel->compute_units);
    }
    return earlier + phase;
}

/* Over all kernels: lanes x compute units x the bytes of the widest store or channel write. Loads
 * do not count, since a design that reuses data has fewer of them than the plain one. */
static double measure_parallelism(const Design *design)
{
    double parallelism = 0;
    FOR_EACH (kernel, design->kernels, design->kernel_count) {
        uint32_t max_bytes = 0;
        FOR_EACH_POINTER (const DesignSite, site, kernel->sites, kernel->site_count) {
            if (site->kind == SITE_GLOBAL_STORE || site->kind == SITE_GLOBAL_ATOMIC)
                max_bytes = MAX(max_bytes, site->used_bytes);
            else if (site->kind == SITE_CHANNEL_WRITE)
                max_bytes = MAX(max_bytes, design->channels[site->channel].element_bytes);
        }
        parallelism += (double)kernel->simd_lanes * kernel->compute_units * max_bytes;
    }
    return parallelism > 0 ? parallelism : INFINITY;
}

static void add_attribute(GArray *list, SourceLocation location, const char *text)
{
    for (guint i = 0; i < list->len; i++) { /* A kernel may be launched twice. */
        ExploredAttribute other = g_array_index(list, ExploredAttribute, i);
        if (other.location.line == location.line &&
            g_strcmp0(other.location.file, location.file) == 0 && g_str_equal(other.text, text))
            return;
    }
    g_array_append_vals(list, &(ExploredAttribute){text, location}, 1);
}

static void list_attributes(const BuiltDesign *built, DesignFacts *facts)
{
    Arena *arena = built->arena;
    const SimulationRequest *request = built->request;
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(ExploredAttribute));
    for (size_t i = 0; i < built->launch_count; i++) {
        const WorkloadLaunch *requested = &request->workload.launches[i];
        const KernelSignature *kernel = built->launches[i].kernel->signature;
        const uint32_t *group = kernel->required_group;
        if (requested->simd && group[0])
            add_attribute(list, kernel->location,
                          arena_printf(arena, "__attribute__((reqd_work_group_size(%u, %u, %u)))",
                                       group[0], group[1], group[2]));
        if (requested->simd)
            add_attribute(list, kernel->location,
                          arena_printf(arena, "__attribute__((num_simd_work_items(%u)))",
                                       kernel->simd_lanes));
        if (requested->units)
            add_attribute(list, kernel->location,
                          arena_printf(arena, "__attribute__((num_compute_units(%u)))",
                                       kernel->compute_units[0]));
    }
    FOR_EACH (edit, request->build.edits, request->build.edit_count)
        add_attribute(list, edit->location, arena_printf(arena, "#pragma %s", edit->text));
    facts->attributes = ARENA_FROM_ARRAY(arena, ExploredAttribute, list);
    facts->attribute_count = list->len;
}

static const char *format_sizes(Arena *arena, const uint64_t sizes[3], uint32_t dimensions)
{
    const char *text = NULL;
    for (uint32_t d = 0; d < dimensions && sizes[0]; d++)
        text = arena_printf(arena, "%s%s%" PRIu64, d ? text : "", d ? "," : "", sizes[d]);
    return text;
}

DesignFacts facts_collect(const BuiltDesign *built)
{
    Arena *arena = built->arena;
    const char **flags = ARENA_ARRAY(arena, const char *, built->macros.count + 1);
    ExploredLaunch *launches = ARENA_ARRAY(arena, ExploredLaunch, built->launch_count);
    DesignFacts facts = {compute_fingerprint(built),
                         compute_min_cycles(built),
                         measure_parallelism(simulation_get_built(built->simulation)->design),
                         flags,
                         .launches = launches,
                         .launch_count = built->launch_count};
    FOR_EACH (macro, built->macros.items, built->macros.count)
        if (simulation_get_macro(built->simulation, macro->name))
            flags[facts.flag_count++] = arena_printf(arena, "-D%s=%s", macro->name, macro->value);
    for (size_t i = 0; i < built->launch_count; i++) {
        const Launch *launch = &built->launches[i];
        launches[i] = (ExploredLaunch){launch->kernel->signature->name,
                                       format_sizes(arena, launch->global, launch->dimensions),
                                       format_sizes(arena, launch->local, launch->dimensions)};
    }
    list_attributes(built, &facts);
    return facts;
}
