/* JSON of the area and the predicted fmax. docs/json.md describes the keys. */
#include "render/area.h"
#include "render/json_values.h"

void area_fill_json(json_t *object, Area area)
{
    set_count(object, "alms", area_round_count(area.alms));
    set_count(object, "ram_blocks", area_round_count(area.ram_blocks));
    set_count(object, "dsp_blocks", area_round_count(area.dsp_blocks));
}

static void add_causes(json_t *object, const ResourceUsage *usage)
{
    json_t *causes = add_object(object, "causes");
    for (AreaCause cause = 0; cause < AREA_CAUSE_COUNT; cause++)
        area_fill_json(add_object(causes, area_get_cause_key(cause)), usage->causes[cause]);
}

json_t *area_make_json(const Design *design)
{
    const DesignArea *area = &design->area;
    if (!area->is_known)
        return json_null();
    json_t *object = json_object();
    area_fill_json(object, area->usage.total);
    set_boolean(object, "fits", area->fits);
    area_fill_json(add_object(object, "device"), area->device);
    set_text(object, "origin", area->is_reported ? "report" : "model");
    if (area->is_reported)
        return object;
    add_causes(object, &area->usage);
    json_t *kernels = add_array(object, "kernels");
    for (size_t i = 0; i < design->kernel_count; i++) {
        json_t *kernel = append_object(kernels);
        set_text(kernel, "name", design->kernels[i].signature->name);
        set_count(kernel, "copy", design->kernels[i].copy);
        area_fill_json(kernel, design->kernels[i].area.total);
        add_causes(kernel, &design->kernels[i].area);
    }
    json_t *parts = add_object(object, "parts");
    for (Part part = 0; part < PART_COUNT; part++)
        if (area->usage.parts[part] > 0)
            set_real(parts, area_get_part_key(part), round(100 * area->usage.parts[part]) / 100);
    return object;
}

json_t *area_make_clock_range_json(const DesignClock *clock)
{
    return json_pack("[ff]", clock->low_mhz, clock->high_mhz);
}

json_t *area_make_clock_json(const DesignClock *clock)
{
    json_t *object = json_object();
    set_real(object, "mhz", clock->mhz);
    set_member(object, "range_mhz", area_make_clock_range_json(clock));
    json_t *delays = add_object(object, "delays_ns");
    for (Delay delay = 0; delay < DELAY_COUNT; delay++)
        if (clock->delays_ns[delay] > 0)
            set_real(delays, area_get_delay_key(delay),
                     round(1000 * clock->delays_ns[delay]) / 1000);
    add_texts(object, "reasons", clock->reasons);
    return object;
}
