#include <glib/gstdio.h>
#include <string.h>

#include "runtime/device.h"
#include "trial.h"

static void require(bool succeeded, const Diagnostics *diags)
{
    if (succeeded)
        return;
    for (size_t i = 0; i < diag_count(diags); i++) {
        g_autofree char *text = diag_format(diag_get_item(diags, i));
        g_printerr("%s\n", text);
    }
    g_error("stallcast did not run the kernel");
}

static uint64_t launch(Program *program, const Design *design, const Trial *trial,
                       Diagnostics *diags)
{
    Buffer buffers[TRIAL_MAX_ARGS];
    LaunchArg args[TRIAL_MAX_ARGS] = {0};
    for (size_t i = 0; i < trial->arg_count; i++) {
        const TrialArg *arg = &trial->args[i];
        buffers[i] = (Buffer){.data = arg->data, .bytes = arg->bytes};
        if (arg->kind == TRIAL_VALUE)
            args[i].value = arg->data;
        else if (arg->kind == TRIAL_BUFFER)
            args[i].buffer = &buffers[i];
        else
            args[i].local_bytes = arg->bytes;
    }
    Launch launch = {.kernel = &design->kernels[0], .args = args, .dimensions = trial->dimensions};
    for (size_t i = 0; i < 3; i++) {
        launch.global[i] = i < trial->dimensions ? trial->global[i] : 1;
        launch.local[i] = i < trial->dimensions ? trial->local[i] : 1;
    }

    g_autoptr(Device) device = device_new(
        program,
        &(RunOptions){.clock_mhz = 250, .use_reference_engine = trial->uses_reference_engine},
        diags);
    require(device && device_submit(device, &launch, diags), diags);
    const Result *result = device_run(device, diags);
    require(result, diags);
    if (result->status != RUN_OK)
        g_error("line %u: %s", result->failure.location.line, result->failure.text);
    return result->cycles;
}

uint64_t trial_run_product(const Trial *trial)
{
    g_autofree char *path = NULL;
    g_assert_true(g_close(g_file_open_tmp("stallcast-XXXXXX.cl", &path, NULL), NULL));
    g_assert_true(g_file_set_contents(path, trial->source, -1, NULL));

    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    const Board *board = board_load(arena, "a10gx", diags);
    require(board, diags);
    const char *paths[] = {path};
    BuildOptions options = {.source_paths = paths, .source_count = 1};
    g_autoptr(Program) program = program_open(&options, board, diags);
    g_unlink(path);
    require(program, diags);
    const Design *design = program_synthesize(program, diags);
    require(design, diags);
    return launch(program, design, trial, diags);
}
