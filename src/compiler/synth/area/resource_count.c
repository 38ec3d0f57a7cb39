#include "compiler/synth/area/resource_count.h"

#include <math.h>

/* The shapes of the memory blocks, from the devices' handbooks. */
constexpr int MLAB_WORDS = 32;
constexpr int MLAB_BITS = 20;
constexpr int RAM_WORD_BITS = 40; /* The maximum; a true dual port has half of it. */

static uint32_t apply_rule(ResourceCounter resources, Rule rule)
{
    return resources.memory ? memory_apply_rule(resources.compiler, resources.memory, rule)
                            : compiler_apply_rule(resources.compiler, rule, NO_LOCATION, NULL);
}

void resources_add_part(ResourceCounter resources, Part part, double count)
{
    count *= resources.copies;
    resources.usage->parts[part] += count;
    area_add(&resources.usage->causes[resources.cause], resources.family->costs[part], count);
    area_add(&resources.usage->total, resources.family->costs[part], count);
}

void resources_add_delay(ResourceCounter resources, double width_bits, double depth_words)
{
    if (width_bits == 0)
        return;
    if (depth_words <= apply_rule(resources, RULE_REGISTER_DELAY_DEPTH)) {
        resources_add_part(resources, PART_REGISTER_BIT, width_bits * depth_words);
    } else if (depth_words <= MLAB_WORDS) {
        resources_add_part(resources, PART_FIFO, 1);
        resources_add_part(resources, PART_SHORT_FIFO_BIT, width_bits);
    } else if (depth_words <= resources.family->ram_words) {
        resources_add_part(resources, PART_LONG_FIFO, 1);
        resources_add_part(resources, PART_LONG_FIFO_BIT, width_bits);
    } else {
        resources_add_part(resources, PART_FIFO, 1);
        resources_add_ram(resources, width_bits, depth_words, false, 1);
    }
}

double resources_add_ram(ResourceCounter resources, double width_bits, double depth_words,
                         bool true_dual_port, double count)
{
    if (depth_words <= MLAB_WORDS && !true_dual_port && apply_rule(resources, RULE_RAM_IN_MLABS)) {
        resources_add_part(resources, PART_MLAB, count * ceil(width_bits / MLAB_BITS));
        return 0;
    }
    double blocks = INFINITY;
    for (uint32_t folds = true_dual_port ? 2 : 1; folds <= RAM_WORD_BITS; folds *= 2) {
        uint32_t word_bits = RAM_WORD_BITS / folds; /* 40, 20, 10, 5, 2, 1 */
        blocks = fmin(blocks, ceil(width_bits / word_bits) *
                                  ceil(depth_words / (resources.family->ram_words * folds)));
    }
    resources_add_part(resources, PART_RAM_BLOCK, count * blocks);
    return count * blocks * resources.copies;
}
