#include "clients/commands/outputs.h"

#include "runtime/data/data_file.h"

static void add_data_output(GArray *outputs, const char *path)
{
    if (path)
        g_array_append_val(outputs, ((OutputPath){path, data_file_get_kind(path)}));
}

bool outputs_check_overwrite(const char *path, const char *const *inputs, size_t count,
                             Diagnostics *diags)
{
    for (size_t i = 0; i < count && inputs[i]; i++)
        if (file_is_same(path, inputs[i]))
            return diag_fail(diags, NO_LOCATION,
                             "writing %s would overwrite the input %s: choose another path", path,
                             inputs[i]);
    return true;
}

bool outputs_check(const SimulationRequest *request, const Simulation *simulation,
                   const char *const *option_files, const OutputPath *others, size_t other_count,
                   Diagnostics *diags)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) outputs = g_array_new(false, false, sizeof(OutputPath));
    FOR_EACH (io, request->workload.io, request->workload.io_count)
        add_data_output(outputs, io->output_path);
    FOR_EACH (launch, request->workload.launches, request->workload.launch_count) {
        FOR_EACH (dump, launch->dumps.items, launch->dumps.count)
            add_data_output(outputs, dump->value);
        FOR_EACH (expectation, launch->expects.items, launch->expects.count)
            g_ptr_array_add(inputs, g_strdup(expectation->value));
    }
    for (size_t i = 0; i < other_count; i++)
        if (others[i].path)
            g_array_append_vals(outputs, &others[i], 1);
    if (simulation)
        simulation_list_inputs(simulation, inputs);
    for (; *option_files; option_files++)
        g_ptr_array_add(inputs, g_strdup(*option_files));
    for (size_t i = 0; i < outputs->len; i++) {
        OutputPath output = g_array_index(outputs, OutputPath, i);
        if (!outputs_check_overwrite(output.path, (const char *const *)inputs->pdata, inputs->len,
                                     diags))
            return false;
        for (size_t j = 0; j < i; j++)
            if (file_is_same(output.path, g_array_index(outputs, OutputPath, j).path))
                return diag_fail(diags, NO_LOCATION, "two outputs would be written to %s",
                                 output.path);
        if (!output_check(output.path, output.kind, diags))
            return false;
    }
    return true;
}
