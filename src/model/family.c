#include "model/family.h"

#include <string.h>

#include "model/evidence.h"

extern const EmbeddedFile family_files[];

static double read_number(Arena *arena, GKeyFile *file, const char *group, const char *key)
{
    const char *value = evidence_read_entry(arena, file, group, key).value;
    g_assert(value);
    return g_ascii_strtod(value, NULL);
}

/* A part that `file` omits takes its cost from the family that [area] names as `base`. */
static void read_costs(Arena *arena, GKeyFile *file, Area *costs)
{
    g_autofree char *base = g_key_file_get_string(file, "area", "base", NULL);
    if (base)
        read_costs(arena, evidence_open_file(arena, family_files, base), costs);
    for (Part part = 0; part < PART_COUNT; part++) {
        const char *value = evidence_read_entry(arena, file, "area", area_get_part_key(part)).value;
        g_assert(value || base);
        if (!value)
            continue;
        char *rest;
        costs[part].alms = g_ascii_strtod(value, &rest);
        costs[part].ram_blocks = g_ascii_strtod(rest, &rest);
        costs[part].dsp_blocks = g_ascii_strtod(rest, &rest);
        g_assert(!*rest);
    }
}

const Family *family_load(Arena *arena, const char *name, Diagnostics *diags)
{
    g_autoptr(Arena) scratch = arena_new();
    GKeyFile *file = evidence_open_file(scratch, family_files, name);
    if (!file) {
        g_autoptr(GString) known = g_string_new(NULL);
        for (const EmbeddedFile *other = family_files; other->name; other++)
            g_string_append_printf(known, "%s%.*s", known->len ? ", " : "",
                                   (int)strcspn(other->name, "."), other->name);
        return diag_fail_null(diags, NO_LOCATION,
                              "there is no device family '%s'; the families are %s", name,
                              known->str);
    }
    EvidencedValue hard_float = evidence_read_entry(scratch, file, "family", "hard_float");
    EvidencedValue base_delay = evidence_read_entry(scratch, file, "clock", "base");
    Family *family = ARENA_NEW(arena, Family);
    *family = (Family){
        .name = arena_strdup(arena, name),
        .title = arena_adopt(arena, g_key_file_get_string(file, "family", "title", NULL), g_free),
        .typical_mhz = read_number(scratch, file, "family", "typical_mhz"),
        .hard_float = g_str_equal(hard_float.value, "true"),
        .ram_words = (uint32_t)read_number(scratch, file, "family", "ram_words"),
        .is_area_fitted = base_delay.evidence.kind == EVIDENCE_MEASURED,
        .clock_spread = read_number(scratch, file, "clock", "spread"),
        .crowded_clock_drop = read_number(scratch, file, "clock", "crowded_drop"),
        .crowded_clock_rise = read_number(scratch, file, "clock", "crowded_rise"),
    };
    read_costs(scratch, file, family->costs);
    for (Delay delay = 0; delay < DELAY_COUNT; delay++)
        family->delays_ns[delay] = read_number(scratch, file, "clock", area_get_delay_key(delay));
    return family;
}
