/* Preloaded mock of an NFS client's cache of failed look-ups (nfs(5), lookupcache=all): on the
 * submitting side, a result file that was once missing stays missing. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_PATHS = 256;

static char *missing_paths[MAX_PATHS];
static size_t missing_count;

FILE *fopen(const char *filename, const char *modes)
{
    FILE *(*open_file)(const char *, const char *);
    *(void **)&open_file = dlsym(RTLD_NEXT, "fopen");
    if (getenv("SLURM_ARRAY_TASK_ID") || !strstr(filename, "/results/"))
        return open_file(filename, modes);
    for (size_t i = 0; i < missing_count; i++)
        if (strcmp(missing_paths[i], filename) == 0) {
            errno = ENOENT;
            return NULL;
        }
    FILE *file = open_file(filename, modes);
    if (!file && missing_count < MAX_PATHS) {
        missing_paths[missing_count++] = strdup(filename);
        errno = ENOENT;
    }
    return file;
}

FILE *fopen64(const char *filename, const char *modes)
{
    return fopen(filename, modes);
}
