#include "model/area.h"

#include <glib.h>

#define LIST_KEY(enumerator, key) key,

const char *area_get_part_key(Part part)
{
    static const char *const keys[] = {FOR_EACH_PART(LIST_KEY)};
    return keys[part];
}

const char *area_get_cause_key(AreaCause cause)
{
    static const char *const keys[] = {FOR_EACH_CAUSE(LIST_KEY)};
    return keys[cause];
}

const char *area_get_delay_key(Delay delay)
{
    static const char *const keys[] = {FOR_EACH_DELAY(LIST_KEY)};
    return keys[delay];
}

uint64_t area_round_count(double amount)
{
    return (uint64_t)CLAMP(amount + 0.5, 0, 0x1p62);
}

void area_add(Area *sum, Area term, double times)
{
    sum->alms += times * term.alms;
    sum->ram_blocks += times * term.ram_blocks;
    sum->dsp_blocks += times * term.dsp_blocks;
}

static Area divide_area(Area used, Area available)
{
    return (Area){used.alms / MAX(available.alms, 1),
                  used.ram_blocks / MAX(available.ram_blocks, 1),
                  used.dsp_blocks / MAX(available.dsp_blocks, 1)};
}

Area area_get_utilization(const DesignArea *area)
{
    return divide_area(area->usage.total, area->device);
}

Area area_get_free_utilization(const DesignArea *area)
{
    Area used = area->usage.total;
    Area available = area->device;
    area_add(&used, area->usage.causes[AREA_BSP], -1);
    area_add(&available, area->usage.causes[AREA_BSP], -1);
    return divide_area(used, available);
}
