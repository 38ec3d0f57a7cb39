#include "runtime/workload/workload_text.h"

const char *workload_lookup_macro(const void *context, const char *name)
{
    const Program *program = context;
    const BuildOptions *options = program->options;
    const char *text = frontend_get_macro(program->front, name);
    size_t length = strlen(name);
    for (size_t i = 0; !text && i < options->launch_value_count; i++) {
        const char *setting = options->launch_values[i];
        if (strncmp(setting, name, length) == 0 && setting[length] == '=')
            text = setting + length + 1;
    }
    return text;
}

ValueReader workload_describe_subject(const ValueReader *reader, const char *what, const char *name,
                                      const KernelSignature *kernel)
{
    ValueReader subject_reader = *reader;
    subject_reader.subject = arena_printf(reader->arena, "%s%s of %s", what, name, kernel->name);
    return subject_reader;
}

KernelSignature *workload_find_kernel(Program *program, const char *name, Diagnostics *diags)
{
    size_t launchable = 0;
    KernelSignature *kernels = program->front->signatures, *only = NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < program->front->kernel_count; i++) {
        if (name && g_str_equal(name, kernels[i].name))
            return &kernels[i];
        if (!kernels[i].is_autorun) {
            only = &kernels[i];
            g_string_append_printf(names, "%s%s", launchable++ ? ", " : "", only->name);
        }
    }
    if (!name && launchable == 1)
        return only;
    if (launchable == 0)
        diag_fail(diags, NO_LOCATION, "the source has no kernel that a host could launch");
    else if (name)
        diag_fail(diags, NO_LOCATION, "there is no kernel '%s'; the source has %s", name,
                  names->str);
    else
        diag_fail(diags, NO_LOCATION, "select a kernel with --kernel: %s", names->str);
    return NULL;
}

uint32_t workload_read_sizes(const ValueReader *reader, const char *text, int64_t min_size,
                             uint64_t sizes[3])
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    uint32_t count = g_strv_length(parts);
    if (count < 1 || count > 3)
        return value_fail(reader, "'%s' is not one to three sizes, as X[,Y[,Z]]", text);
    for (uint32_t i = 0; i < 3; i++) {
        int64_t size = min_size;
        if (i < count && !value_read_integer(reader, parts[i], min_size, WORKLOAD_MAX_SIZE, &size))
            return 0;
        sizes[i] = (uint64_t)size;
    }
    return count;
}

const char *workload_get_setting(Settings settings, const char *name)
{
    for (size_t i = 0; i < settings.count; i++)
        if (g_str_equal(settings.items[i].name, name))
            return settings.items[i].value;
    return NULL;
}

const KernelArg *workload_find_argument(const KernelSignature *kernel, const char *name)
{
    for (size_t i = 0; i < kernel->arg_count; i++)
        if (g_str_equal(kernel->args[i].name, name))
            return &kernel->args[i];
    return NULL;
}

bool workload_is_buffer(const KernelArg *arg)
{
    return arg->kind == ARG_GLOBAL || arg->kind == ARG_CONSTANT;
}

bool workload_is_null_argument(const WorkloadLaunch *launch, const char *name)
{
    return g_strcmp0(workload_get_setting(launch->args, name), "null") == 0;
}
