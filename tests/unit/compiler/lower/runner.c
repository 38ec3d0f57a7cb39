#include "runner.h"

#include "runtime/device.h"
#include "runtime/program_stages.h"

static void require_success(const Runner *runner, bool is_successful)
{
    for (size_t i = 0; !is_successful && i < diag_count(runner->lowered.diags); i++)
        g_printerr("%s\n", diag_get_item(runner->lowered.diags, i)->text);
    if (!is_successful)
        g_error("this source did not run:\n%s", runner->source);
}

Runner *runner_new(Arena *arena, const char *source)
{
    Diagnostics *diags = arena_adopt(arena, diag_new(), (GDestroyNotify)diag_free);
    Runner *runner = ARENA_NEW(arena, Runner);
    *runner = (Runner){.lowered = {.arena = arena, .diags = diags}, .source = source};
    const char *path = lowered_write_source(arena, source);
    BuildOptions *options = ARENA_NEW(arena, BuildOptions);
    options->source_paths = arena_copy(arena, &path, 1, sizeof path);
    options->source_count = 1;
    Program *program = program_open(options, board_load(arena, "a10gx", diags), diags);
    runner->program = arena_adopt(arena, program, (GDestroyNotify)program_free);
    runner->design = program ? program_synthesize(program, diags) : NULL;
    require_success(runner, runner->design);
    runner->lowered.program = runner->program->hw;
    lowered_check(runner->lowered.program);
    return runner;
}

void runner_expect_output(const Runner *runner, size_t kernel_index, const int *in, int n,
                          const int *expected)
{
    Diagnostics *diags = runner->lowered.diags;
    int *out = ARENA_ARRAY(runner->lowered.arena, int, RUNNER_ELEMENT_COUNT);
    Buffer input = {.data = arena_copy(runner->lowered.arena, in, RUNNER_ELEMENT_COUNT, sizeof *in),
                    .bytes = RUNNER_ELEMENT_COUNT * sizeof *in};
    Buffer output = {.data = out, .bytes = RUNNER_ELEMENT_COUNT * sizeof *out};
    const LaunchArg args[] = {{.buffer = &input}, {.buffer = &output}, {.value = &n}};
    const RunOptions run = {.clock_mhz = 240, .ideal_memory = true};
    g_autoptr(Device) device = device_new(runner->program, &run, diags);
    const Launch launch = {.kernel = &runner->design->kernels[kernel_index], .args = args};
    require_success(runner, device && device_submit(device, &launch, diags));
    const Result *result = device_run(device, diags);
    require_success(runner, result && result->status == RUN_OK);

    for (int i = 0; i < RUNNER_ELEMENT_COUNT; i++)
        if (out[i] != expected[i])
            g_error("kernel %zu with n = %d: out[%d] is %d, expected %d, in:\n%s", kernel_index, n,
                    i, out[i], expected[i], runner->source);
}
