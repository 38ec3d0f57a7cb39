#include "tools/explore/sweep_diagnostics.h"

constexpr int MAX_WARNINGS = 8;

static void check_sources(Arena *arena, const Exploration *exploration, Diagnostics *diags)
{
    for (size_t s = 0; s < exploration->source_count; s++) {
        const ExploredDesign *first = NULL;
        bool are_all_invalid = true;
        for (size_t i = 0; i < exploration->design_count; i++) {
            const ExploredDesign *design = exploration->designs[i];
            if (design->source == &exploration->sources[s]) {
                first = first ? first : design;
                are_all_invalid &= design->status == VARIANT_INVALID;
            }
        }
        if (first && are_all_invalid)
            diag_fail(diags, NO_LOCATION, "no design of %s can be built and launched; with %s: %s",
                      first->source->name, explored_format_label(arena, first, false),
                      first->reason);
    }
}

/* Reports all warnings of the best design, and up to MAX_WARNINGS more. Warnings of rejected
 * designs count if none is ranked, since they may give the cause. */
static void report_warnings(const Exploration *exploration, Diagnostics *diags)
{
    size_t count =
        exploration->ranked_count ? exploration->ranked_count : exploration->design_count;
    for (size_t i = 0, max_count = SIZE_MAX; i < count; i++) {
        for (const char *const *text = exploration->designs[i]->warnings; *text; text++)
            if (diag_count(diags) < max_count)
                diag_warn(diags, NO_LOCATION, "%s", *text);
        max_count = MIN(max_count, diag_count(diags) + MAX_WARNINGS);
    }
}

/* Reports the assumptions of the first recommendation. */
static void report_assumptions(const Exploration *exploration, Diagnostics *diags)
{
    if (exploration->recommendation_count == 0)
        return;
    const ExploredDesign *first = exploration->recommendations[0];
    if (!first->source->clock_from_user)
        diag_assume(diags, NO_LOCATION,
                    "each design runs at its own predicted clock; that of the first recommendation "
                    "is likely between %g and %g MHz",
                    first->clock_low_mhz, first->clock_high_mhz);
    for (const char *const *text = first->assumptions; *text; text++)
        diag_assume(diags, NO_LOCATION, "%s", *text);
}

/* Whether some designs differ only in this parameter, and all that do have the same fingerprint. */
static bool is_parameter_unused(const Exploration *exploration, const ExploredSource *source,
                                size_t parameter)
{
    g_autoptr(GHashTable) fingerprints =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    size_t point_bytes = source->parameter_count * sizeof(uint32_t);
    bool has_pair = false;
    for (size_t i = 0; i < exploration->design_count; i++) {
        const ExploredDesign *design = exploration->designs[i];
        if (design->source != source)
            continue;
        uint32_t *point = g_memdup2(design->point, point_bytes);
        point[parameter] = 0;
        g_autoptr(GBytes) key = g_bytes_new_take(point, point_bytes);
        void *other = NULL;
        if (!g_hash_table_lookup_extended(fingerprints, key, NULL, &other))
            g_hash_table_insert(fingerprints, g_bytes_ref(key), (char *)design->facts.fingerprint);
        else if (g_strcmp0(other, design->facts.fingerprint) != 0)
            return false;
        has_pair |= other != NULL;
    }
    return has_pair;
}

void sweep_add_diagnostics(Arena *arena, const Exploration *exploration, Diagnostics *diags)
{
    check_sources(arena, exploration, diags);
    report_assumptions(exploration, diags);
    FOR_EACH (source, exploration->sources, exploration->source_count)
        for (size_t k = 0; k < source->parameter_count; k++)
            if (source->parameters[k].kind == PARAMETER_MACRO &&
                is_parameter_unused(exploration, source, k))
                diag_warn(diags, NO_LOCATION,
                          "--vary %s changes neither the preprocessed text of %s nor its launch",
                          source->parameters[k].name, source->name);
    report_warnings(exploration, diags);
}
