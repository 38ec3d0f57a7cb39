/* The part of the back-end interface that all implementations share. */
#include "backend/backend.h"

Result *backend_run(Backend *backend, Diagnostics *diags)
{
    BackendState state = BACKEND_RUNNING;
    while (state == BACKEND_RUNNING)
        state = backend->ops->advance(backend, UINT64_MAX, diags);
    if (state != BACKEND_FINISHED && state != BACKEND_FAILED)
        backend->ops->fail_stalled_run(backend);
    return backend->ops->take_result(backend, true, diags);
}

void backend_free(Backend *backend)
{
    if (backend)
        backend->ops->destroy(backend);
}
