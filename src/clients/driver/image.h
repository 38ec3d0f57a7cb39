/* A device image: a built program with which the board can be configured. A session is the life of
 * its Device, from a first launch until the board is reset or reconfigured. */
#pragma once
#include "clients/driver/objects.h"
#include "render/render.h"

typedef struct SessionReport SessionReport;

struct Image {
    Arena *arena;
    Diagnostics *diags;
    Container *container;
    CommandLine *line;
    Simulation *simulation;
    const Built *built;
    Device *device;             /* NULL outside a session. */
    SessionReport *report;      /* The part of the session that has been reported. */
    const char *recorded_build; /* The name of its @FILE in the recording, or NULL. */
};

/* Builds the command line of `container`, followed by the options of `run`. Sets `*status`, and
 * returns NULL on failure. */
Image *image_new(const Container *container, cl_int *status, Diagnostics *diags);
/* The session of `image` must have ended. */
void image_free(Image *image);

Report image_make_report(const Image *image, const Result *result, const Diagnostics *diags);
/* Removes `buffer`, which is about to be freed, from every session. */
void image_forget_buffer(const Buffer *buffer);
