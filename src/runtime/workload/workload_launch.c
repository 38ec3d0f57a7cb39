#include "runtime/workload/workload_launch.h"

#include <inttypes.h>
#include <unistd.h>

#include "model/board_memory.h"

static const char *describe_value_syntax(const KernelArg *arg)
{
    if (workload_is_buffer(arg))
        return "buf:COUNT[:FILL], file:PATH or same:KERNEL.ARG";
    if (arg->kind == ARG_LOCAL)
        return "local:BYTES";
    if (arg->type.scalar == SCALAR_OTHER)
        return "file:PATH or BYTE,BYTE,...";
    if (arg->type.lanes > 1)
        return "NUMBER,NUMBER,...";
    return arg->type.scalar == SCALAR_FLOAT ? "NUMBER" : "INTEGER";
}

bool binder_fail_listing_arguments(const Binder *binder, const KernelSignature *kernel,
                                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *error = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    static const char *const spaces[] = {[ARG_VALUE] = "",
                                         [ARG_GLOBAL] = "global ",
                                         [ARG_CONSTANT] = "constant ",
                                         [ARG_LOCAL] = "local "};
    g_autoptr(GString) list = g_string_new(NULL);
    FOR_EACH (arg, kernel->args, kernel->arg_count)
        if (arg->kind != ARG_PIPE)
            g_string_append_printf(list, "\n  --arg %s=%s  (%s%s%s)", arg->name,
                                   describe_value_syntax(arg), spaces[arg->kind], arg->type.name,
                                   arg->kind == ARG_VALUE ? "" : " *");
    return diag_fail(binder->reader.diags, kernel->location, "%s. %s takes%s%s", error,
                     kernel->name, list->len ? ":" : " no arguments", list->str);
}

static bool has_suitable_form(const KernelArg *arg, const char *text)
{
    bool is_file = g_str_has_prefix(text, "file:"), is_local = g_str_has_prefix(text, "local:");
    bool is_memory = g_str_has_prefix(text, "buf:") || g_str_has_prefix(text, "same:") ||
                     g_str_equal(text, "null");
    if (arg->kind == ARG_VALUE)
        return !is_memory && !is_local;
    return workload_is_buffer(arg) ? is_memory || is_file : is_local;
}

static bool check_buffer_names(const Binder *binder, const WorkloadLaunch *launch,
                               const KernelSignature *kernel, const char *option, Settings settings)
{
    FOR_EACH (setting, settings.items, settings.count) {
        const KernelArg *arg = workload_find_argument(kernel, setting->name);
        if (!arg || !workload_is_buffer(arg) || workload_is_null_argument(launch, setting->name))
            return binder_fail_listing_arguments(binder, kernel, "%s: there is no buffer '%s'",
                                                 option, setting->name);
    }
    return true;
}

/* Runs before any buffer is filled, so that a typo is reported at once. */
static bool check_names(const Binder *binder, const WorkloadLaunch *launch,
                        const KernelSignature *kernel)
{
    FOR_EACH (given, launch->args.items, launch->args.count) {
        const KernelArg *arg = workload_find_argument(kernel, given->name);
        if (!arg)
            return binder_fail_listing_arguments(binder, kernel, "there is no argument '%s'",
                                                 given->name);
        if (arg->kind == ARG_PIPE)
            return diag_fail(
                binder->reader.diags, kernel->location,
                "argument %s is a pipe, and takes no value: its ends are matched by name",
                arg->name);
        if (!has_suitable_form(arg, given->value))
            return binder_fail_listing_arguments(binder, kernel, "argument %s cannot be '%s'",
                                                 given->name, given->value);
    }
    g_autoptr(GString) missing = g_string_new(NULL);
    FOR_EACH (arg, kernel->args, kernel->arg_count)
        if (arg->kind != ARG_PIPE && !workload_get_setting(launch->args, arg->name))
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "missing a value for ",
                                   arg->name);
    if (missing->len)
        return binder_fail_listing_arguments(binder, kernel, "%s", missing->str);
    return check_buffer_names(binder, launch, kernel, "--bank", launch->banks) &&
           check_buffer_names(binder, launch, kernel, "--pad", launch->pads) &&
           check_buffer_names(binder, launch, kernel, "--dump", launch->dumps) &&
           check_buffer_names(binder, launch, kernel, "--expect", launch->expects);
}

/* A kernel that never reads an id of some dimension only repeats its work along it. */
static bool check_unread_dimensions(const ValueReader *reader, const char *text,
                                    const Launch *launch)
{
    for (uint32_t i = 1; i < launch->dimensions; i++) {
        if (launch->global[i] == 1 || launch->kernel->read_dimensions >> i & 1)
            continue;
        if (g_regex_match_simple("^\\d{1,3}(,\\d{3})+$", text, G_REGEX_RAW, 0))
            return value_fail(reader,
                              "'%s' is %u sizes, but the kernel reads no id of dimension %u; write "
                              "one size without thousands separators",
                              text, launch->dimensions, i);
        diag_warn(reader->diags, launch->kernel->signature->location,
                  "%s: the kernel reads no id of dimension %u, so the same work is done %" PRIu64
                  " times",
                  reader->subject, i, launch->global[i]);
    }
    return true;
}

static bool bind_sizes(const Binder *binder, const WorkloadLaunch *text, Launch *launch)
{
    const KernelSignature *kernel = launch->kernel->signature;
    ValueReader global = workload_describe_subject(&binder->reader, "--global", "", kernel);
    ValueReader local = workload_describe_subject(&binder->reader, "--local", "", kernel);
    ValueReader offset = workload_describe_subject(&binder->reader, "--offset", "", kernel);
    if (!text->global) {
        launch->global[0] = launch->global[1] = launch->global[2] = 1;
        return (!text->local && !text->offset) ||
               value_fail(text->local ? &local : &offset,
                          "needs --global, without which it is a task");
    }
    launch->dimensions = workload_read_sizes(&global, text->global, 1, launch->global);
    if (!launch->dimensions ||
        (text->local && !workload_read_sizes(&local, text->local, 1, launch->local)) ||
        (text->offset && !workload_read_sizes(&offset, text->offset, 0, launch->offset)))
        return false;
    for (uint32_t i = launch->dimensions; i < 3; i++)
        if (launch->local[i] > 1 || launch->offset[i] > 0)
            return value_fail(launch->offset[i] ? &offset : &local,
                              "has more dimensions than --global");
    return text->repeats_task || check_unread_dimensions(&global, text->global, launch);
}

bool workload_find_launch(const BoundWorkload *bound, size_t from, const char *reference,
                          size_t *found)
{
    g_auto(GStrv) parts = g_strsplit(reference, "#", 2);
    guint64 ordinal = 0, match_count = 0;
    if (!parts[0] ||
        (parts[1] && !g_ascii_string_to_unsigned(parts[1], 10, 1, UINT32_MAX, &ordinal, NULL)))
        return false;
    for (size_t i = 0; i < bound->launch_count; i++) {
        if (match_count > 0 && (ordinal ? match_count == ordinal : i >= from))
            break;
        if (g_str_equal(bound->launches[i].kernel->signature->name, parts[0])) {
            *found = i;
            match_count++;
        }
    }
    return match_count >= MAX(ordinal, 1);
}

static bool bind_predecessors(const Binder *binder, size_t index)
{
    const WorkloadLaunch *text = &binder->workload->launches[index];
    Launch *launch = &binder->bound->launches[index];
    size_t *after = ARENA_ARRAY(binder->reader.arena, size_t, text->after_count);
    for (size_t i = 0; i < text->after_count; i++)
        if (!workload_find_launch(binder->bound, index, text->after[i], &after[i]) ||
            after[i] >= index)
            return diag_fail(binder->reader.diags, NO_LOCATION,
                             "--after of %s: %s is not KERNEL or KERNEL#N of an earlier launch",
                             launch->kernel->signature->name, text->after[i]);
    launch->after = after;
    launch->after_count = text->after_count;
    return true;
}

static bool bind_kernel(Binder *binder, size_t index, Program *program, const Design *design)
{
    const WorkloadLaunch *text = &binder->workload->launches[index];
    const KernelSignature *kernel =
        workload_find_kernel(program, text->kernel, binder->reader.diags);
    if (!kernel)
        return false;
    Launch *launch = &binder->bound->launches[index];
    for (size_t i = 0; i < design->kernel_count; i++)
        if (g_str_equal(design->kernels[i].signature->name, kernel->name))
            launch->kernel = &design->kernels[i];
    g_assert(launch->kernel);
    binder->args[index] = ARENA_ARRAY(binder->reader.arena, LaunchArg, kernel->arg_count);
    launch->args = binder->args[index];
    launch->after_earlier = text->after_earlier;
    launch->may_repeat_task = text->repeats_task;
    return check_names(binder, text, kernel) && bind_sizes(binder, text, launch);
}

/* Autorun kernels start without a host, so a source with no other kernel needs no launch. */
static size_t count_launches(const Workload *workload, const Design *design)
{
    for (size_t i = 0; i < design->kernel_count; i++)
        if (!design->kernels[i].signature->is_autorun)
            return workload->launch_count;
    const WorkloadLaunch *first = workload->launches;
    bool is_blank = workload->launch_count == 1 && !first->kernel && !first->global &&
                    !first->args.count && !first->dumps.count && !first->expects.count;
    return is_blank ? 0 : workload->launch_count;
}

bool binder_init(Binder *binder, Arena *arena, const Workload *workload, Program *program,
                 const Design *design, Diagnostics *diags)
{
    size_t dump_count = 0, expectation_count = 0;
    for (size_t i = 0; i < workload->launch_count; i++) {
        dump_count += workload->launches[i].dumps.count;
        expectation_count += workload->launches[i].expects.count;
    }
    BoundWorkload *bound = ARENA_NEW(arena, BoundWorkload);
    *bound = (BoundWorkload){
        .launches = ARENA_ARRAY(arena, Launch, workload->launch_count),
        .launch_count = count_launches(workload, design),
        .io_ends = ARENA_ARRAY(arena, IoEnd, workload->io_count),
        .io_end_count = workload->io_count,
        .dumps = ARENA_ARRAY(arena, Dump, dump_count),
        .expectations = ARENA_ARRAY(arena, Expectation, expectation_count),
    };
    /* Allows half of host memory, since the ideal-memory twin needs a copy. */
    uint64_t host_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    *binder = (Binder){
        .reader = {arena, {workload_lookup_macro, program}, diags, NULL},
        .workload = workload,
        .board = program->board,
        .bound = bound,
        .args = ARENA_ARRAY(arena, LaunchArg *, workload->launch_count),
        .free_bytes = MIN(board_get_capacity_bytes(program->board), host_bytes / 2),
    };
    for (size_t i = 0; i < bound->launch_count; i++)
        if (!bind_kernel(binder, i, program, design))
            return false;
    for (size_t i = 0; i < bound->launch_count; i++)
        if (!bind_predecessors(binder, i))
            return false;
    return true;
}
