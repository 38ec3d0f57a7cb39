#include "runtime/container/container.h"

#include "base/file.h"
#include "runtime/board_open.h"

static GArray *array_new(Arena *arena, guint element_bytes)
{
    return arena_adopt(arena, g_array_new(false, false, element_bytes),
                       (GDestroyNotify)g_array_unref);
}

Container *container_new(Arena *arena)
{
    Container *container = ARENA_NEW(arena, Container);
    *container =
        (Container){arena, arena_adopt(arena, g_get_current_dir(), g_free),
                    array_new(arena, sizeof(Argument)), array_new(arena, sizeof(InMemoryFile))};
    return container;
}

void container_add_argument(Container *container, Argument argument)
{
    argument.text = arena_strdup(container->arena, argument.text);
    argument.location.file = arena_strdup(container->arena, argument.location.file);
    g_array_append_val(container->arguments, argument);
}

bool container_add_command_line(Container *container, const char *line)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) texts = NULL;
    if (!g_shell_parse_argv(line, NULL, &texts, &error))
        return error->code == G_SHELL_ERROR_EMPTY_STRING;
    for (char **text = texts; *text; text++)
        container_add_argument(container, (Argument){*text, NO_LOCATION});
    return true;
}

/* The file of any object matches if `object_number` is 0. */
static bool has_file(const Container *container, const char *path, uint32_t object_number)
{
    g_autofree char *absolute_path = g_canonicalize_filename(path, container->directory);
    for (guint i = 0; i < container->files->len; i++) {
        const InMemoryFile *file = &g_array_index(container->files, InMemoryFile, i);
        if ((object_number == 0 || file->object_number == object_number) &&
            g_str_equal(file->path, absolute_path))
            return true;
    }
    return false;
}

void container_add_file(Container *container, InMemoryFile file)
{
    if (has_file(container, file.path, file.object_number))
        return;
    Arena *arena = container->arena;
    file.path =
        arena_adopt(arena, g_canonicalize_filename(file.path, container->directory), g_free);
    file.text = arena_copy(arena, file.text, file.bytes, 1);
    g_array_append_val(container->files, file);
}

bool container_read_files(Container *container, const char *const *paths, Diagnostics *diags)
{
    for (; *paths; paths++) {
        if (has_file(container, *paths, 0))
            continue;
        g_autoptr(GBytes) contents = file_read(*paths, diags);
        if (!contents)
            return false;
        container_add_file(container, (InMemoryFile){*paths, g_bytes_get_data(contents, NULL),
                                                     g_bytes_get_size(contents), 0});
    }
    return true;
}

static uint32_t count_objects(const Container *container)
{
    uint32_t count = 0;
    for (guint i = 0; i < container->arguments->len; i++)
        count +=
            g_str_equal(g_array_index(container->arguments, Argument, i).text, END_OBJECT_OPTION);
    return count;
}

/* `default_number` is for the files that belong to no object of `other`. */
static void merge_files(Container *container, const Container *other, uint32_t default_number)
{
    uint32_t object_count = count_objects(container);
    for (guint i = 0; i < other->files->len; i++) {
        InMemoryFile file = g_array_index(other->files, InMemoryFile, i);
        file.object_number =
            file.object_number ? object_count + file.object_number : default_number;
        container_add_file(container, file);
    }
}

static void merge_arguments(Container *container, const Container *other)
{
    /* The paths in an argument are relative to the directory of its location. */
    bool has_moved = !g_str_equal(container->directory, other->directory);
    bool has_objects = count_objects(other) > 0;
    Argument search_option = {arena_printf(container->arena, "-I%s", other->directory),
                              NO_LOCATION};
    for (guint i = 0; i < other->arguments->len; i++) {
        Argument argument = g_array_index(other->arguments, Argument, i);
        g_autofree char *file = g_canonicalize_filename(
            argument.location.file ? argument.location.file : "aoc", other->directory);
        if (has_moved && g_str_equal(argument.text, END_OBJECT_OPTION))
            container_add_argument(container, search_option);
        container_add_argument(container,
                               has_moved ? (Argument){argument.text, {.file = file}} : argument);
    }
    if (has_moved && !has_objects)
        container_add_argument(container, search_option);
}

void container_merge(Container *container, const Container *other)
{
    merge_files(container, other, 0);
    merge_arguments(container, other);
}

void container_link(Container *container, const Container *other)
{
    if (count_objects(other) > 0) {
        container_merge(container, other);
        return;
    }
    merge_files(container, other, count_objects(container) + 1);
    container_add_argument(container, (Argument){BEGIN_OBJECT_OPTION, NO_LOCATION});
    merge_arguments(container, other);
    container_add_argument(container, (Argument){END_OBJECT_OPTION, NO_LOCATION});
}

CommandLine *container_parse(const Container *container, const Syntax *syntax, void *target,
                             Diagnostics *diags)
{
    return command_line_parse(container->arena, (const Argument *)container->arguments->data,
                              container->arguments->len, syntax, target, diags);
}

bool container_check_object(Container *container, SimulationRequest *request, bool *is_complete,
                            Diagnostics *diags)
{
    container_provide_files(container, &request->build);
    const Board *board = board_open(container->arena, request->board, diags);
    const char *const *files =
        board ? program_check_object(container->arena, &request->build, board, is_complete, diags)
              : NULL;
    return files && container_read_files(container, files, diags);
}

void container_provide_files(const Container *container, BuildOptions *options)
{
    options->in_memory_files = ARENA_FROM_ARRAY(container->arena, InMemoryFile, container->files);
    options->in_memory_file_count = container->files->len;
}
