/* Compares the packing schemes of a width adapter, and recommends one. */
#include <math.h>

#include "tools/width_adapter/gearbox.h"

constexpr int ADAPTER_CYCLES = 3; /* Two registers on the way out, and one on the way in. */
constexpr int COUNTER_BITS = 14;
constexpr int LUT_CHOICES = 4;       /* A six-input LUT chooses among four bits. */
constexpr int WIDE_ENABLE_BITS = 64; /* Beyond this, one signal's fan-out starts to matter. */

const char *const adapter_scheme_names[SCHEME_COUNT] = {"pad", "pack", "gearbox"};

GearboxGeometry gearbox_get_geometry(const AdapterLayout *layout)
{
    uint32_t narrow = MIN(layout->slot_bits, layout->used_bits);
    uint32_t wide = MAX(layout->slot_bits, layout->used_bits), unit = wide;
    g_assert(narrow > 0);
    for (uint32_t rest = narrow; rest;) {
        uint32_t next = unit % rest;
        unit = rest;
        rest = next;
    }
    return (GearboxGeometry){narrow, wide, unit, narrow / unit, wide + narrow - unit};
}

static AdapterLayout get_layout(const AdapterRequest *request, Scheme scheme)
{
    uint32_t sample = request->sample_bits, link = request->link_bits;
    AdapterLayout layout = {scheme, adapter_scheme_names[scheme], sample, link, sample, link};
    if (scheme != SCHEME_GEARBOX && sample > link)
        layout.slot_bits = (sample + link - 1) / link * link;
    else if (scheme != SCHEME_GEARBOX)
        layout.used_bits = scheme == SCHEME_PAD ? sample : link / sample * sample;
    return layout;
}

static double count_alms(GearboxGeometry gearbox, const Family *family)
{
    double selections = 0;
    for (uint32_t left = gearbox.offset_count; left > 1;
         left = (left + GEARBOX_RADIX - 1) / GEARBOX_RADIX)
        selections += MIN(left, GEARBOX_RADIX) - 1;
    bool counts = gearbox.narrow_bits != gearbox.wide_bits;
    return (gearbox.register_bits + gearbox.wide_bits) * family->costs[PART_REGISTER_BIT].alms +
           selections * gearbox.wide_bits * family->costs[PART_GATE_BIT].alms +
           counts * COUNTER_BITS * family->costs[PART_ADDER_BIT].alms;
}

static const char *get_clock_risk(GearboxGeometry gearbox)
{
    if (gearbox.offset_count > LUT_CHOICES * LUT_CHOICES)
        return "high";
    if (gearbox.offset_count > LUT_CHOICES)
        return "medium";
    return gearbox.offset_count > 1 || gearbox.wide_bits > WIDE_ENABLE_BITS ? "low" : "none";
}

static AdapterOption evaluate_scheme(const AdapterRequest *request, Scheme scheme,
                                     const Family *family)
{
    AdapterLayout layout = get_layout(request, scheme);
    GearboxGeometry gearbox = gearbox_get_geometry(&layout);
    double per_word = (double)layout.used_bits / layout.slot_bits, per_cycle = MIN(per_word, 1);
    double link_bound = request->link_rate * per_word;
    double clock_bound = request->clock_mhz * 1e6 * per_cycle;
    double max = fmin(link_bound, clock_bound);
    double rate = fmin(request->sample_rate, max);
    /* The first bit of a word waits for the sample that has its last. */
    uint32_t awaited =
        (layout.used_bits - gearbox.unit_bits + layout.slot_bits - 1) / layout.slot_bits;
    uint32_t words =
        (layout.slot_bits - gearbox.unit_bits + layout.used_bits - 1) / layout.used_bits + 1;
    double clock_hz = (isnan(request->clock_mhz) ? family->typical_mhz : request->clock_mhz) * 1e6;
    double word_s = fmax(1 / request->link_rate, 1 / clock_hz);
    return (AdapterOption){
        .layout = layout,
        .max_sample_rate = max,
        .is_clock_bound = clock_bound == max && clock_bound != link_bound,
        .link_use_pct = 100 * request->sample_rate / link_bound,
        .payload_pct = 100 * per_word * layout.sample_bits / layout.link_bits,
        .meets_rate = max * (1 + 1e-12) >= request->sample_rate,
        .min_clock_mhz = request->sample_rate / per_cycle / 1e6,
        .latency_ns = 1e9 * (awaited / rate + (per_word < 1 ? words : 1) * word_s +
                             ADAPTER_CYCLES / clock_hz),
        .alms = count_alms(gearbox, family),
        .offset_count = gearbox.offset_count,
        .clock_risk = get_clock_risk(gearbox),
    };
}

static const char *explain_miss(Arena *arena, const AdapterRequest *request,
                                const AdapterOption *best)
{
    if (best->link_use_pct > 100)
        return arena_printf(
            arena, "None meets the rate: the samples need %.4g Gbit/s, and the link carries %.4g.",
            request->sample_rate * request->sample_bits / 1e9,
            request->link_rate * request->link_bits / 1e9);
    if (best->layout.slot_bits > best->layout.used_bits)
        return arena_printf(
            arena, "None meets the rate: at a word a cycle, that takes a clock of %.4g MHz.",
            best->min_clock_mhz);
    double together = ceil(best->min_clock_mhz / request->clock_mhz);
    return arena_printf(arena,
                        "None meets the rate: at a sample a cycle, that takes a clock of %.4g MHz. "
                        "Or let the kernel move %.0f samples at once, and run again with "
                        "--sample-bits %.0f --sample-rate %.6gM.",
                        best->min_clock_mhz, together, together * request->sample_bits,
                        request->sample_rate / together / 1e6);
}

static void recommend_scheme(Arena *arena, AdapterPlan *plan, const AdapterRequest *request)
{
    const AdapterOption *options = plan->options;
    plan->fastest = options;
    FOR_EACH (o, options, SCHEME_COUNT) {
        if (o->max_sample_rate > plan->fastest->max_sample_rate)
            plan->fastest = o;
        if (o->meets_rate && (!plan->recommended || o->alms < plan->recommended->alms))
            plan->recommended = o;
    }
    if (isnan(request->sample_rate)) {
        plan->recommended = plan->fastest;
        plan->explanation =
            "It is the cheapest of the fastest. With --sample-rate, a cheaper one may suffice.";
    } else if (plan->recommended) {
        plan->explanation = "It is the cheapest that meets the rate.";
    } else {
        plan->explanation = explain_miss(arena, request, &options[SCHEME_GEARBOX]);
    }
}

static void report_assumptions(const AdapterPlan *plan, const Family *family, Diagnostics *diags)
{
    const AdapterOption *chosen = plan->recommended;
    diag_assume(diags, NO_LOCATION,
                "area is the Verilog adapter's, at the resource costs of %s (see --board); the "
                "risk to the clock follows from its depth of logic, and neither was measured",
                family->title);
    if (!isnan(plan->clock_mhz))
        return;
    diag_assume(diags, NO_LOCATION,
                "without --clock-mhz only the link limits the rates, and latency is at %.0f MHz; "
                "an adapter moves at most one sample and one word a cycle",
                family->typical_mhz);
    if (chosen && chosen->min_clock_mhz > family->typical_mhz)
        diag_warn(diags, NO_LOCATION,
                  "this rate takes a kernel clock of %.4g MHz, where a full design on %s typically "
                  "reaches %.0f; give yours with --clock-mhz, to learn how many samples it must "
                  "move at once",
                  chosen->min_clock_mhz, family->title, family->typical_mhz);
}

const AdapterPlan *adapter_create_plan(Arena *arena, const AdapterRequest *request,
                                       const Family *family, Diagnostics *diags)
{
    AdapterPlan *plan = ARENA_NEW(arena, AdapterPlan);
    *plan = (AdapterPlan){request->link_rate, request->sample_rate, request->clock_mhz,
                          .family_title = family->title};
    for (Scheme scheme = 0; scheme < SCHEME_COUNT; scheme++)
        plan->options[scheme] = evaluate_scheme(request, scheme, family);
    recommend_scheme(arena, plan, request);
    report_assumptions(plan, family, diags);
    return plan;
}
