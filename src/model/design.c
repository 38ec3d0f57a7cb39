#include "model/design.h"

bool design_uses_channels(const DesignKernel *kernel)
{
    for (size_t i = 0; i < kernel->site_count; i++)
        if (kernel->sites[i]->kind == SITE_CHANNEL_READ ||
            kernel->sites[i]->kind == SITE_CHANNEL_WRITE)
            return true;
    return false;
}

const DesignChannel *design_find_io_channel(const Design *design, const char *io_name,
                                            bool is_input)
{
    const DesignChannel *found = NULL;
    FOR_EACH (c, design->channels, design->channel_count)
        if (g_strcmp0(c->io_name, io_name) == 0 &&
            (!found || (is_input ? c->has_reader : c->has_writer)))
            found = c;
    return found;
}
