#include "runtime/host/host_streams.h"

#include <string.h>

#include "runtime/data/data_file.h"

/* A line is this prefix and, in Base64, a Header and the data. Both ends are the same build. */
#define LINE_PREFIX "stream "

typedef struct {
    size_t io_index;
    ValueType type; /* Without its name. */
} StreamHeader;

typedef struct {
    ValueType type; /* Zeros before the first line. */
    GString *data;
} OutputStream;

struct HostStreams {
    const Workload *workload;
    OutputStream *items; /* Indexed as Workload.io. */
};

void host_streams_encode(GString *lines, size_t io_index, const ValueType *type, const void *data,
                         size_t bytes)
{
    StreamHeader header = {io_index, *type};
    header.type.name = NULL;
    g_autoptr(GString) payload = g_string_new_len((const char *)&header, sizeof header);
    g_string_append_len(payload, bytes ? data : "", (gssize)bytes);
    g_autofree char *encoded = g_base64_encode((const guchar *)payload->str, payload->len);
    g_string_append(lines, LINE_PREFIX);
    g_string_append(lines, encoded);
    g_string_append_c(lines, '\n');
}

static void free_string(void *string)
{
    g_string_free(string, true);
}

HostStreams *host_streams_new(Arena *arena, const Workload *workload)
{
    HostStreams *streams = ARENA_NEW(arena, HostStreams);
    *streams = (HostStreams){workload, ARENA_ARRAY(arena, OutputStream, workload->io_count)};
    for (size_t i = 0; i < workload->io_count; i++)
        streams->items[i].data = arena_adopt(arena, g_string_new(NULL), free_string);
    return streams;
}

bool host_streams_add_line(HostStreams *streams, const char *line)
{
    if (!g_str_has_prefix(line, LINE_PREFIX))
        return false;
    size_t bytes = 0;
    g_autofree char *payload = (char *)g_base64_decode(line + strlen(LINE_PREFIX), &bytes);
    StreamHeader header = {.io_index = SIZE_MAX};
    if (bytes >= sizeof header)
        memcpy(&header, payload, sizeof header);
    if (header.io_index >= streams->workload->io_count)
        return true;
    OutputStream *stream = &streams->items[header.io_index];
    stream->type = header.type;
    stream->type.name = "word";
    g_string_append_len(stream->data, payload + sizeof header, (gssize)(bytes - sizeof header));
    return true;
}

bool host_streams_write(const HostStreams *streams, Diagnostics *diags)
{
    bool is_written = true;
    for (size_t i = 0; i < streams->workload->io_count; i++) {
        const OutputStream *stream = &streams->items[i];
        const char *path = streams->workload->io[i].output_path;
        if (stream->type.name && path)
            is_written &= data_file_write_words(
                path, &stream->type,
                &(DataFile){.data = stream->data->str, .bytes = stream->data->len}, diags);
    }
    return is_written;
}
