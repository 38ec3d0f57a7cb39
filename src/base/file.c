#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_operation(const char *verb, const char *path, const char *cause,
                           Diagnostics *diags)
{
    return diag_fail(diags, NO_LOCATION, "cannot %s %s: %s", verb, path, cause);
}

static _Thread_local GPtrArray *listed_reads;

void file_list_reads(GPtrArray *paths)
{
    listed_reads = paths;
}

GBytes *file_read(const char *path, Diagnostics *diags)
{
    if (listed_reads)
        g_ptr_array_add(listed_reads, g_strdup(path));
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        fail_operation("read", path, g_strerror(errno), diags);
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        fail_operation("read", path,
                       S_ISDIR(status.st_mode) ? "it is a directory" : "not a regular file", diags);
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &error);
    if (!file) {
        fail_operation("read", path, error->message, diags);
        return NULL;
    }
    return g_mapped_file_get_bytes(file);
}

static bool write_directly(const char *path, const void *data, size_t bytes, Diagnostics *diags)
{
    FILE *stream = fopen(path, "wb");
    if (!stream)
        return fail_operation("write", path, g_strerror(errno), diags);
    bool written = fwrite(data, 1, bytes, stream) == bytes;
    return (fclose(stream) == 0 && written) ||
           fail_operation("write", path, g_strerror(errno), diags);
}

/* Returns the file that a rename must replace: the target of a symbolic link. */
static char *resolve_target(const char *path)
{
    char *resolved = realpath(path, NULL);
    return resolved ? resolved : g_strdup(path);
}

/* Blocks termination signals while a temporary file has a name. Returns the previous mask. */
static sigset_t block_signals(void)
{
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

bool file_write(const char *path, const void *data, size_t bytes, Diagnostics *diags)
{
    if (bytes == 0)
        data = "";
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return write_directly(path, data, bytes, diags);
    g_autofree char *target = resolve_target(path);
    g_autoptr(GError) error = NULL;
    int mode = exists ? (int)(status.st_mode & 0777) : 0666;
    sigset_t before = block_signals();
    bool written = g_file_set_contents_full(target, data, (gssize)bytes,
                                            G_FILE_SET_CONTENTS_CONSISTENT, mode, &error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return written || fail_operation("write", path, error->message, diags);
}

static void close_stream(void *stream)
{
    fclose(stream);
}

AtomicFile *atomic_file_open(Arena *arena, const char *path, Diagnostics *diags)
{
    AtomicFile *atomic_file = ARENA_NEW(arena, AtomicFile);
    atomic_file->path = path;
    atomic_file->is_direct =
        g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
    char *name = arena_printf(arena, "%s.XXXXXX", path);
    sigset_t before = block_signals();
    int descriptor = atomic_file->is_direct ? open(path, O_WRONLY | O_CLOEXEC) : g_mkstemp(name);
    if (descriptor < 0)
        fail_operation("write", path, g_strerror(errno), diags);
    else if (!atomic_file->is_direct)
        unlink(name);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (descriptor < 0)
        return NULL;
    atomic_file->stream = arena_adopt(arena, fdopen(descriptor, "w"), close_stream);
    return atomic_file;
}

bool atomic_file_publish(AtomicFile *atomic_file, Diagnostics *diags)
{
    if (fflush(atomic_file->stream) != 0 || ferror(atomic_file->stream))
        return fail_operation("write", atomic_file->path, g_strerror(errno), diags);
    if (atomic_file->is_direct)
        return true;
    g_autofree char *target = resolve_target(atomic_file->path);
    g_autofree char *name = g_strconcat(target, ".XXXXXX", NULL);
    sigset_t before = block_signals();
    int copy = g_mkstemp_full(name, O_WRONLY, 0666);
    ssize_t sent = copy < 0 ? -1 : 1;
    for (off_t at = 0; sent > 0;)
        sent = sendfile(copy, fileno(atomic_file->stream), &at, 1 << 30);
    bool written = copy >= 0 && close(copy) == 0 && sent == 0 && rename(name, target) == 0;
    if (!written) {
        fail_operation("write", atomic_file->path, g_strerror(errno), diags);
        unlink(name);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return written;
}

bool file_check_writable(const char *path, Diagnostics *diags)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            return fail_operation("write", path, "it is a directory", diags);
        if (access(path, W_OK) != 0)
            return fail_operation("write", path, g_strerror(errno), diags);
        if (!S_ISREG(status.st_mode))
            return true;
    } else if (errno != ENOENT) {
        return fail_operation("write", path, g_strerror(errno), diags);
    }
    g_autofree char *target = resolve_target(path);
    g_autofree char *directory = g_path_get_dirname(target);
    if (access(directory, W_OK | X_OK) == 0)
        return true;
    return diag_fail(diags, NO_LOCATION, "cannot write %s: the directory %s: %s", path, directory,
                     g_strerror(errno));
}

static bool is_same_node(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool file_is_same(const char *first, const char *second)
{
    if (g_file_test(first, G_FILE_TEST_EXISTS))
        return g_file_test(first, G_FILE_TEST_IS_REGULAR) && is_same_node(first, second);
    g_autofree char *first_name = g_path_get_basename(first);
    g_autofree char *second_name = g_path_get_basename(second);
    g_autofree char *first_directory = g_path_get_dirname(first);
    g_autofree char *second_directory = g_path_get_dirname(second);
    return g_str_equal(first_name, second_name) && is_same_node(first_directory, second_directory);
}
