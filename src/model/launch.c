#include "model/launch.h"

const IoEnd *run_options_find_io_end(const RunOptions *options, const char *io_name)
{
    for (size_t i = 0; i < options->io_end_count; i++)
        if (g_str_equal(options->io_ends[i].io_name, io_name))
            return &options->io_ends[i];
    return NULL;
}

const DesignChannel *run_options_find_looped_input(const RunOptions *options, const Design *design,
                                                   const DesignChannel *output)
{
    const IoEnd *end = output->io_name ? run_options_find_io_end(options, output->io_name) : NULL;
    if (!end || !end->loops_to || output != design_find_io_channel(design, output->io_name, false))
        return NULL;
    return design_find_io_channel(design, end->loops_to, true);
}

bool kernel_uses_global_memory(const DesignKernel *kernel)
{
    for (size_t i = 0; i < kernel->site_count; i++)
        if (kernel->sites[i]->kind <= SITE_GLOBAL_ATOMIC)
            return true;
    return false;
}
