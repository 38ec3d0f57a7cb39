#include "clients/driver/image.h"

#include "clients/driver/process.h"

static cl_int build_image(Image *image, const Container *container)
{
    image->container = container_new(image->arena);
    container_merge(image->container, container);
    image->line = process_parse_build(image->container, image->diags);
    if (!image->line)
        return CL_INVALID_BUILD_OPTIONS;
    SimulationRequest *request = &image->line->request;
    request->skip_ideal |= !process.options.report_socket; /* Only `run` reports it. */
    container_provide_files(image->container, &request->build);
    image->simulation = simulation_new(request, image->diags);
    if (!image->simulation)
        return CL_BUILD_PROGRAM_FAILURE;
    image->built = simulation_get_built(image->simulation);
    return container_read_files(image->container, image->built->files, image->diags)
               ? CL_SUCCESS
               : CL_BUILD_PROGRAM_FAILURE;
}

Image *image_new(const Container *container, cl_int *status, Diagnostics *diags)
{
    Image *image = g_new0(Image, 1);
    image->arena = arena_new();
    image->diags = diag_new();
    g_queue_push_tail(&process.images, image);
    diag_add_all(image->diags, diags);
    *status = build_image(image, container);
    diag_add_all(diags, image->diags);
    if (*status == CL_SUCCESS)
        return image;
    image_free(image);
    return NULL;
}

void image_free(Image *image)
{
    /* The host's static destructors may run after LLVM's. */
    if (process.is_exiting)
        return;
    g_queue_remove(&process.images, image);
    simulation_free(image->simulation);
    diag_free(image->diags);
    arena_free(image->arena);
    g_free(image);
}

Report image_make_report(const Image *image, const Result *result, const Diagnostics *diags)
{
    return (Report){.design = image->built->design,
                    .board = image->built->board,
                    .clock_mhz = image->built->clock_mhz,
                    .clock_from_user = image->built->clock_from_user,
                    .result = result,
                    .diags = diags};
}

void image_forget_buffer(const Buffer *buffer)
{
    for (GList *at = process.images.head; at; at = at->next)
        if (((Image *)at->data)->device)
            device_forget_buffer(((Image *)at->data)->device, buffer);
}
