#include "clients/driver/record.h"

#include "clients/driver/process.h"
#include "clients/driver/record_files.h"
#include "runtime/range.h"

/* Launches recorded past --record-limit, in a group that never ends. */
constexpr int MAX_EXTRA_LAUNCHES = 1000;

/* A launch as an @FILE refers to it. */
typedef struct {
    const DesignKernel *kernel;
    unsigned occurrence; /* Among the file's launches of `kernel`, from 1. */
} LaunchName;

/* A buffer whose contents result from a file's launches, with the argument that introduced it. */
typedef struct {
    const char *start;
    size_t bytes;
    LaunchName launch;
    size_t arg_index;
} TrackedBuffer;

/* An @FILE that launches are appended to. */
typedef struct {
    const Image *image;
    char *name;
    unsigned *launch_counts;  /* As Design.kernels. */
    GHashTable *launch_names; /* LaunchName by launch number. */
    GArray *buffers;          /* TrackedBuffer */
} LaunchFile;

/* Launch numbers count the recorded launches from 1. A set of predecessors maps each kernel to the
 * number of its latest launch in the set, since the launches of one kernel never overlap. */
static struct {
    LaunchFile *group;
    GSList *files; /* `group`, and the file of each session. */
    GHashTable *finished;
    unsigned launch_count, file_count;
    bool has_stopped;
} recorder;

static bool is_recording(void)
{
    return process.options.record_directory && process.options.record_limit > 0 &&
           !recorder.has_stopped;
}

static void add_predecessor(void *kernel, void *number, void *predecessors)
{
    if (GPOINTER_TO_UINT(number) > GPOINTER_TO_UINT(g_hash_table_lookup(predecessors, kernel)))
        g_hash_table_insert(predecessors, kernel, number);
}

void record_note_command(cl_event command)
{
    if (!is_recording())
        return;
    if (!recorder.finished)
        recorder.finished = g_hash_table_new(NULL, NULL);
    command->predecessors = g_hash_table_new(NULL, NULL);
    g_hash_table_foreach(recorder.finished, add_predecessor, command->predecessors);
}

void record_note_dependence(cl_event event, cl_event dependent)
{
    /* The host may set a user event because of any launch that has finished. */
    if (dependent->predecessors)
        g_hash_table_foreach(event->predecessors ? event->predecessors : recorder.finished,
                             add_predecessor, dependent->predecessors);
}

/* Takes ownership of `name`, which must name an empty file. */
static LaunchFile *open_file(Image *image, char *name, const char *comment)
{
    LaunchFile *file = g_new(LaunchFile, 1);
    file->image = image;
    file->launch_counts = g_new0(unsigned, image->built->design->kernel_count);
    file->launch_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    file->buffers = g_array_new(false, false, sizeof(TrackedBuffer));
    file->name = name;
    recorder.files = g_slist_prepend(recorder.files, file);
    if (!image->recorded_build)
        image->recorded_build = record_save_build(image);
    g_autofree char *header = g_strdup_printf("# %s\n@%s\n", comment, image->recorded_build);
    record_append_text(name, header);
    return file;
}

/* Accepts NULL. */
static void close_file(LaunchFile *file)
{
    if (!file)
        return;
    recorder.files = g_slist_remove(recorder.files, file);
    if (recorder.group == file)
        recorder.group = NULL;
    g_free(file->name);
    g_free(file->launch_counts);
    g_hash_table_unref(file->launch_names);
    g_array_unref(file->buffers);
    g_free(file);
}

static LaunchFile *find_session_file(const Image *image)
{
    for (const GSList *at = recorder.files; at; at = at->next)
        if (at->data != recorder.group && ((const LaunchFile *)at->data)->image == image)
            return at->data;
    return NULL;
}

/* Other processes and earlier recordings may have taken some numbers. */
static void open_group(Image *image, const char *kernel_name)
{
    char *name = NULL;
    do {
        g_free(name);
        name = g_strdup_printf("%04u-%.100s.args", ++recorder.file_count, kernel_name);
    } while (!record_create_file(name));
    recorder.group = open_file(image, name, "Launches of a host, with their data as they began.");
}

static LaunchFile *open_session_file(Image *image)
{
    for (unsigned number = 1;; number++) {
        g_autofree char *name = g_strdup_printf("all-%04u.args", number);
        if (record_create_file(name))
            return open_file(image, g_steal_pointer(&name),
                             "All recorded launches of one program, in the host's order.");
    }
}

static unsigned *get_launch_count(const LaunchFile *file, const DesignKernel *kernel)
{
    return &file->launch_counts[kernel - file->image->built->design->kernels];
}

/* A kernel's name alone means its latest earlier launch, or else its first. */
static const char *format_launch_name(Arena *arena, const LaunchFile *file, LaunchName name)
{
    const char *kernel = name.kernel->signature->name;
    return name.occurrence == MAX(*get_launch_count(file, name.kernel), 1)
               ? kernel
               : arena_printf(arena, "%s#%u", kernel, name.occurrence);
}

static void write_predecessors(GString *out, Arena *arena, const LaunchFile *file, cl_event command)
{
    const Design *design = file->image->built->design;
    for (size_t i = 0; i < design->kernel_count; i++) {
        void *number = g_hash_table_lookup(command->predecessors, &design->kernels[i]);
        const LaunchName *name = g_hash_table_lookup(file->launch_names, number);
        if (name)
            host_append_argument(out, "--after", "%s", format_launch_name(arena, file, *name));
    }
}

static bool has_overlap(const TrackedBuffer *buffer, const void *start, size_t bytes)
{
    return (uintptr_t)buffer->start < (uintptr_t)start + bytes &&
           (uintptr_t)start < (uintptr_t)buffer->start + buffer->bytes;
}

/* A later launch of `file` that uses any of these bytes gets a new snapshot. Returns whether a
 * tracked buffer reached beyond them. */
static bool forget_range(LaunchFile *file, const void *start, size_t bytes)
{
    bool is_partial = false;
    for (guint i = file->buffers->len; i-- > 0;) {
        const TrackedBuffer *buffer = &g_array_index(file->buffers, TrackedBuffer, i);
        if (!has_overlap(buffer, start, bytes))
            continue;
        is_partial |= buffer->start != start || buffer->bytes != bytes;
        g_array_remove_index_fast(file->buffers, i);
    }
    return is_partial;
}

/* Returns "same:KERNEL.ARG" for a tracked buffer. Otherwise tracks it, and returns NULL. */
static const char *share_buffer(Arena *arena, LaunchFile *file, TrackedBuffer use)
{
    for (guint i = 0; i < file->buffers->len; i++) {
        const TrackedBuffer *buffer = &g_array_index(file->buffers, TrackedBuffer, i);
        if (buffer->start == use.start && buffer->bytes == use.bytes)
            return arena_printf(arena, "same:%s.%s",
                                format_launch_name(arena, file, buffer->launch),
                                buffer->launch.kernel->signature->args[buffer->arg_index].name);
    }
    if (forget_range(file, use.start, use.bytes))
        diag_warn(process.diags, NO_LOCATION,
                  "an argument of `%s` overlaps another buffer in part; the recording gives it a "
                  "copy of its own",
                  use.launch.kernel->signature->name);
    g_array_append_val(file->buffers, use);
    return NULL;
}

static void write_sizes(GString *out, const char *option, const uint64_t *sizes, uint32_t count)
{
    g_string_append(out, option);
    for (uint32_t d = 0; d < count; d++)
        g_string_append_printf(out, "%c%" G_GUINT64_FORMAT, d ? ',' : ' ', sizes[d]);
    g_string_append_c(out, '\n');
}

static void write_range(GString *out, const Launch *launch)
{
    bool is_task = launch->kernel->kind != KERNEL_NDRANGE;
    if (is_task && range_count_items(launch->global) == 1)
        return;
    write_sizes(out, "--global", launch->global, launch->dimensions);
    if (launch->local[0])
        write_sizes(out, "--local", launch->local, launch->dimensions);
    if (launch->offset[0] || launch->offset[1] || launch->offset[2])
        write_sizes(out, "--offset", launch->offset, launch->dimensions);
    if (is_task)
        g_string_append(out, "--repeat-task\n");
}

/* The text of an argument that shares no earlier buffer. */
static const char *format_argument(Arena *arena, const KernelArg *arg, const LaunchArg *given)
{
    if (arg->kind == ARG_VALUE)
        return record_format_value(arena, &arg->type, given->value);
    if (arg->kind == ARG_LOCAL)
        return arena_printf(arena, "local:%" G_GUINT64_FORMAT, given->local_bytes);
    return given->buffer ? record_snapshot_buffer(arena, &arg->type, given->buffer) : "null";
}

/* `arg_texts` caches format_argument for each argument. */
static void append_launch(Arena *arena, LaunchFile *file, cl_event command, const char **arg_texts)
{
    const Launch *launch = command->launch;
    const KernelSignature *signature = launch->kernel->signature;
    LaunchName name = {launch->kernel, *get_launch_count(file, launch->kernel) + 1};
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_append_printf(out, "\n--kernel %s\n", signature->name);
    write_predecessors(out, arena, file, command);
    write_range(out, launch);
    for (size_t i = 0; i < signature->arg_count; i++) {
        const KernelArg *arg = &signature->args[i];
        const Buffer *buffer = launch->args[i].buffer;
        if (arg->kind == ARG_PIPE)
            continue;
        const char *same =
            buffer
                ? share_buffer(arena, file, (TrackedBuffer){buffer->data, buffer->bytes, name, i})
                : NULL;
        if (!same && !arg_texts[i])
            arg_texts[i] = format_argument(arena, arg, &launch->args[i]);
        host_append_argument(out, "--arg", "%s=%s", arg->name, same ? same : arg_texts[i]);
        uint32_t bank =
            buffer ? placement_wrap_bank(&device_get_buffers(file->image->device)->placement, arg,
                                         buffer->bank, NULL)
                   : 0;
        if (bank)
            host_append_argument(out, "--bank", "%s=%u", arg->name, bank);
    }
    *get_launch_count(file, launch->kernel) = name.occurrence;
    g_hash_table_insert(file->launch_names, GUINT_TO_POINTER(command->launch_number),
                        g_memdup2(&name, sizeof name));
    if (is_recording())
        record_append_text(file->name, out->str);
}

/* The launch may change its buffers, which the files of other programs cannot replay. */
static void forget_in_other_programs(cl_event command)
{
    const Launch *launch = command->launch;
    for (const GSList *at = recorder.files; at; at = at->next) {
        LaunchFile *file = at->data;
        for (size_t i = 0; i < launch->kernel->signature->arg_count; i++)
            if (file->image != command->image && launch->args[i].buffer)
                forget_range(file, launch->args[i].buffer->data, launch->args[i].buffer->bytes);
    }
}

void record_launch(cl_event command, const GQueue *running)
{
    if (!is_recording())
        return;
    uint64_t limit = process.options.record_limit + (running->length > 0 ? MAX_EXTRA_LAUNCHES : 0);
    if (process.totals.recorded_launches >= limit) {
        diag_warn(process.diags, NO_LOCATION,
                  "later launches were not recorded: --record-limit is %" G_GUINT64_FORMAT,
                  process.options.record_limit);
        recorder.has_stopped = true;
        return;
    }
    Image *image = command->image;
    const KernelSignature *signature = command->launch->kernel->signature;
    if (recorder.group && recorder.group->image != image)
        close_file(recorder.group);
    if (!recorder.group)
        open_group(image, signature->name);
    LaunchFile *session_file = find_session_file(image);
    g_autoptr(Arena) arena = arena_new();
    const char **arg_texts = ARENA_ARRAY(arena, const char *, signature->arg_count);
    command->launch_number = ++recorder.launch_count;
    append_launch(arena, recorder.group, command, arg_texts);
    append_launch(arena, session_file ? session_file : open_session_file(image), command,
                  arg_texts);
    forget_in_other_programs(command);
    process.totals.recorded_launches += is_recording();
}

void record_finished_launch(cl_event command, const GQueue *running)
{
    if (!is_recording())
        return;
    void *kernel = (void *)command->launch->kernel;
    add_predecessor(kernel, GUINT_TO_POINTER(command->launch_number), command->predecessors);
    add_predecessor(kernel, GUINT_TO_POINTER(command->launch_number), recorder.finished);
    if (running->length == 0 && !device_get_status(command->image->device).has_channel_state)
        close_file(recorder.group);
}

void record_end_session(const Image *image)
{
    if (recorder.group && recorder.group->image == image)
        close_file(recorder.group);
    close_file(find_session_file(image));
}

/* Returns a launch among `running` that has an argument with any of these bytes, or NULL. */
static const Launch *find_user(const GQueue *running, const void *start, size_t bytes)
{
    for (const GList *at = running->head; at; at = at->next) {
        const Launch *launch = ((cl_event)at->data)->launch;
        for (size_t i = 0; i < launch->kernel->signature->arg_count; i++) {
            const Buffer *buffer = launch->args[i].buffer;
            if (buffer &&
                has_overlap(&(TrackedBuffer){.start = buffer->data, .bytes = buffer->bytes}, start,
                            bytes))
                return launch;
        }
    }
    return NULL;
}

static void warn_of_snapshot(const char *action)
{
    diag_warn(process.diags, NO_LOCATION,
              "the host %s a buffer that a launch has used; the recording holds the result as "
              "data, which a changed kernel does not affect",
              action);
}

void record_note_write(const void *start, size_t bytes, const GQueue *running)
{
    if (!is_recording())
        return;
    const Launch *user = find_user(running, start, bytes);
    if (user)
        diag_warn(
            process.diags, NO_LOCATION,
            "the host writes to a buffer while `%s` uses it, which the recording cannot replay",
            user->kernel->signature->name);
    for (const GSList *at = recorder.files; at && !user; at = at->next)
        if (forget_range(at->data, start, bytes))
            warn_of_snapshot("writes to part of");
}

void record_note_copy(const void *start, size_t bytes)
{
    for (const GSList *at = recorder.files; at && is_recording(); at = at->next) {
        const GArray *buffers = ((const LaunchFile *)at->data)->buffers;
        for (guint i = 0; i < buffers->len; i++)
            if (has_overlap(&g_array_index(buffers, TrackedBuffer, i), start, bytes))
                warn_of_snapshot("copies from");
    }
}

void record_forget_buffer(cl_mem memory)
{
    /* The bytes of a sub-buffer remain valid in its parent. */
    for (const GSList *at = recorder.files; at && !memory->parent; at = at->next)
        forget_range(at->data, memory->buffer.data, memory->buffer.bytes);
}

void record_reset_after_fork(void)
{
    while (recorder.files)
        close_file(recorder.files->data);
}
