#include "runtime/workload/workload.h"

#include <inttypes.h>
#include <string.h>

#include "model/board_memory.h"
#include "runtime/data/data_file.h"
#include "runtime/workload/workload_launch.h"

constexpr int MAX_PAD_BYTES = 1 << 20;

static const char *skip_prefix(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

static const void *read_value_file(const ValueReader *reader, const ValueType *type,
                                   const char *path)
{
    DataFile file;
    if (!data_file_read(reader->arena, path, type, &file, reader->diags))
        return NULL;
    if (file.bytes == type->bytes)
        return arena_copy(reader->arena, file.data, file.bytes, 1);
    value_fail(reader, "%s holds %zu bytes of data, but a %s has %" PRIu64, path, file.bytes,
               type->name, type->bytes);
    return NULL;
}

/* Binds every form but same:, which needs the buffers of all launches. */
static bool bind_arg(Binder *binder, size_t index, const KernelSignature *kernel,
                     const KernelArg *arg, LaunchArg *bound)
{
    const char *text = workload_get_setting(binder->workload->launches[index].args, arg->name);
    if (!text || g_str_has_prefix(text, "same:") || g_str_equal(text, "null"))
        return true;
    ValueReader reader = workload_describe_subject(&binder->reader, "argument ", arg->name, kernel);
    const char *path = skip_prefix(text, "file:");
    if (arg->kind == ARG_VALUE) {
        bound->value = path ? read_value_file(&reader, &arg->type, path)
                            : value_read(&reader, &arg->type, text);
        return bound->value;
    }
    if (arg->kind == ARG_LOCAL) {
        int64_t bytes;
        if (!value_read_integer(&reader, skip_prefix(text, "local:"), 1, WORKLOAD_MAX_SIZE, &bytes))
            return false;
        bound->local_bytes = (uint64_t)bytes;
        return true;
    }
    uint64_t seed = (uint64_t)index << 32 | g_str_hash(arg->name);
    HostBuffer *host = path ? buffer_load(&reader, &arg->type, path, binder->free_bytes)
                            : buffer_generate(&reader, &arg->type, skip_prefix(text, "buf:"), seed,
                                              binder->free_bytes);
    if (!host)
        return false;
    binder->free_bytes -= host->buffer.bytes;
    bound->buffer = &host->buffer;
    return true;
}

static bool bind_shared(Binder *binder, size_t index, const KernelSignature *kernel,
                        const KernelArg *arg, LaunchArg *bound)
{
    constexpr int MAX_STEPS = 1000;
    if (!workload_is_buffer(arg) ||
        workload_is_null_argument(&binder->workload->launches[index], arg->name))
        return true;
    ValueReader reader = workload_describe_subject(&binder->reader, "argument ", arg->name, kernel);
    for (int step = 0; !bound->buffer; step++) {
        const char *text = workload_get_setting(binder->workload->launches[index].args, arg->name);
        if (step == MAX_STEPS)
            return value_fail(&reader,
                              "%s is a circular reference: one must be buf: or file:", text);
        g_auto(GStrv) names = g_strsplit(skip_prefix(text, "same:"), ".", 2);
        if (g_strv_length(names) != 2 ||
            !workload_find_launch(binder->bound, index, names[0], &index))
            return value_fail(&reader, "%s is not same:KERNEL.ARG of a launched kernel", text);
        kernel = binder->bound->launches[index].kernel->signature;
        arg = workload_find_argument(kernel, names[1]);
        if (!arg || !workload_is_buffer(arg) ||
            workload_is_null_argument(&binder->workload->launches[index], arg->name))
            return binder_fail_listing_arguments(binder, kernel, "%s: there is no buffer '%s'",
                                                 text, names[1]);
        bound->buffer = binder->args[index][arg - kernel->args].buffer;
    }
    return true;
}

static bool bind_pad(Binder *binder, size_t index, const KernelSignature *kernel,
                     const KernelArg *arg, LaunchArg *bound)
{
    const char *text = workload_get_setting(binder->workload->launches[index].pads, arg->name);
    if (!text)
        return true;
    ValueReader reader =
        workload_describe_subject(&binder->reader, "the padding of ", arg->name, kernel);
    int64_t bytes;
    if (!value_read_integer(&reader, text, 0, MAX_PAD_BYTES, &bytes))
        return false;
    bound->buffer->pad_bytes = (uint32_t)bytes;
    return true;
}

/* A shared buffer has the element type that this kernel's argument gives it. */
static const HostBuffer *make_view(Arena *arena, const KernelArg *arg, const Buffer *buffer)
{
    HostBuffer *view = arena_copy(arena, buffer, 1, sizeof *view);
    if (!g_str_equal(view->type.name, arg->type.name) && view->buffer.bytes % arg->type.bytes == 0)
        *view = (HostBuffer){.buffer = view->buffer, .type = arg->type};
    return view;
}

static bool bind_expectation(Binder *binder, size_t index, const KernelSignature *kernel,
                             const KernelArg *arg, LaunchArg *bound)
{
    const char *path = workload_get_setting(binder->workload->launches[index].expects, arg->name);
    if (!path)
        return true;
    ValueReader reader = workload_describe_subject(&binder->reader, "--expect ", arg->name, kernel);
    const HostBuffer *view = make_view(reader.arena, arg, bound->buffer);
    DataFile file;
    if (!data_file_read(reader.arena, path, &view->type, &file, reader.diags))
        return false;
    if (file.bytes != view->buffer.bytes)
        return value_fail(&reader, "%s holds %.15g elements of %s, but the buffer has %" PRIu64,
                          path, (double)file.bytes / (double)view->type.bytes, view->type.name,
                          view->buffer.bytes / view->type.bytes);
    binder->bound->expectations[binder->bound->expectation_count++] =
        (Expectation){view, file.data, kernel->name, arg->name, path};
    return true;
}

static bool bind_bank_and_dump(Binder *binder, size_t index, const KernelSignature *kernel,
                               const KernelArg *arg, LaunchArg *bound)
{
    const WorkloadLaunch *launch = &binder->workload->launches[index];
    const char *path = workload_get_setting(launch->dumps, arg->name);
    if (path)
        binder->bound->dumps[binder->bound->dump_count++] =
            (Dump){make_view(binder->reader.arena, arg, bound->buffer), path};
    const char *text = workload_get_setting(launch->banks, arg->name);
    if (!text)
        return true;
    ValueReader reader =
        workload_describe_subject(&binder->reader, "the bank of ", arg->name, kernel);
    reader.subject = arena_printf(reader.arena, "%s on %s", reader.subject, binder->board->name);
    int64_t bank;
    uint32_t memory = board_locate_argument(binder->board, arg).memory;
    if (!value_read_integer(&reader, text, 1, binder->board->memories[memory].banks, &bank))
        return false;
    if (bound->buffer->bank && bound->buffer->bank != bank)
        return value_fail(&reader, "this shared buffer is already in bank %u", bound->buffer->bank);
    bound->buffer->bank = (uint32_t)bank;
    return true;
}

/* An element is filled as a vector of unsigned integers, each as wide as its widest field. */
static bool generate_input(ValueReader reader, const DesignChannel *channel, const char *text,
                           uint64_t max_bytes, DataFile *file)
{
    uint32_t bytes = channel->element_bytes;
    uint32_t field_bytes = bytes % channel->field_bytes == 0 ? channel->field_bytes : 1;
    ValueType type = {.name = "word",
                      .scalar = SCALAR_UNSIGNED,
                      .scalar_bytes = field_bytes,
                      .lanes = bytes / field_bytes,
                      .bytes = bytes,
                      .field_bytes = field_bytes};
    reader.subject = arena_printf(reader.arena, "the input `%s`", channel->io_name);
    const HostBuffer *host =
        buffer_generate(&reader, &type, text, g_str_hash(channel->io_name), max_bytes);
    if (host)
        *file = (DataFile){.data = host->buffer.data, .bytes = host->buffer.bytes};
    return host;
}

static bool bind_io(const Binder *binder, const Design *design)
{
    const ValueReader *reader = &binder->reader;
    const Workload *workload = binder->workload;
    for (size_t i = 0; i < workload->io_count; i++) {
        const WorkloadIo *io = &workload->io[i];
        const DesignChannel *channel = design_find_io_channel(design, io->io_name, true);
        DataFile file = {};
        /* The device refuses an id that names no channel. */
        if (io->input_path && channel &&
            !data_file_read_words(reader->arena, io->input_path, &channel->type, &file,
                                  reader->diags))
            return false;
        if (io->generated && channel &&
            !generate_input(*reader, channel, io->generated, binder->free_bytes, &file))
            return false;
        binder->bound->io_ends[i] = (IoEnd){
            .io_name = io->io_name,
            .input = io->input_path && !file.data ? "" : file.data,
            .input_bytes = file.bytes,
            .keep_output = io->output_path != NULL,
            .words_per_s = io->words_per_s,
            .need_per_s = io->need_per_s,
            .loops_to = io->loops_to,
        };
    }
    return true;
}

typedef bool ArgPass(Binder *binder, size_t index, const KernelSignature *kernel,
                     const KernelArg *arg, LaunchArg *bound);

static bool visit_arguments(Binder *binder, ArgPass *pass)
{
    for (size_t i = 0; i < binder->bound->launch_count; i++) {
        const KernelSignature *kernel = binder->bound->launches[i].kernel->signature;
        for (size_t a = 0; a < kernel->arg_count; a++)
            if (!pass(binder, i, kernel, &kernel->args[a], &binder->args[i][a]))
                return false;
    }
    return true;
}

BoundWorkload *workload_bind(Arena *arena, const Workload *workload, Program *program,
                             const Design *design, Diagnostics *diags)
{
    Binder binder;
    bool is_bound = binder_init(&binder, arena, workload, program, design, diags) &&
                    visit_arguments(&binder, bind_arg) && visit_arguments(&binder, bind_shared) &&
                    visit_arguments(&binder, bind_pad) &&
                    visit_arguments(&binder, bind_bank_and_dump) &&
                    visit_arguments(&binder, bind_expectation) && bind_io(&binder, design);
    return is_bound ? binder.bound : NULL;
}

bool workload_has_outputs(const Workload *workload)
{
    bool has_outputs = false;
    for (size_t i = 0; i < workload->launch_count; i++)
        has_outputs |= workload->launches[i].dumps.count > 0;
    for (size_t i = 0; i < workload->io_count; i++)
        has_outputs |= workload->io[i].output_path != NULL;
    return has_outputs;
}
