#include "evaluation/worker_pool.h"

#include <dlfcn.h>
#include <errno.h>
#include <gio/gio.h>
#include <link.h>
#include <poll.h>
#include <sys/socket.h>

#include "evaluation/worker.h"

constexpr int POLL_MS = 200;
/* Bounds the memory that LLVM's process-wide state and heap fragmentation can accumulate. */
constexpr size_t MAX_JOBS_PER_WORKER = 200;

typedef struct {
    GSubprocess *process; /* NULL if it is not running. */
    GString *response;    /* NULL if it is idle. */
    size_t job_index, job_count;
} PoolWorker;

struct WorkerPool {
    const char *argv[4];
    PoolWorker *workers;
    struct pollfd *sockets; /* One for each worker; `fd` is negative unless it is running. */
    size_t max_workers, busy_count;
};

const char *worker_pool_find_executable(Arena *arena)
{
    struct link_map *object = NULL;
    dladdr1(WORKER_OPTION, &(Dl_info){}, (void **)&object, RTLD_DL_LINKMAP);
    if (!object || !*object->l_name)
        return "/proc/self/exe"; /* Valid even after the file has been replaced. */
    /* l_name may be relative to an earlier working directory; the origin is absolute. */
    char origin[PATH_MAX] = "";
    dlinfo(object, RTLD_DI_ORIGIN, origin);
    g_autofree char *name = g_path_get_basename(object->l_name);
    const char *library = arena_printf(arena, "%s/%s", origin, name);
    g_autofree char *target = realpath(library, NULL);
    return arena_adopt(
        arena, g_canonicalize_filename("../../bin/stallcast", target ? target : library), g_free);
}

static bool start_worker(WorkerPool *pool, size_t index, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, g_strerror(errno));
        return false;
    }
    /* GLib uses posix_spawn only if descriptors are inherited. /dev/fd paths need them too. */
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
        G_SUBPROCESS_FLAGS_INHERIT_FDS | G_SUBPROCESS_FLAGS_STDIN_INHERIT);
    g_subprocess_launcher_take_stdout_fd(launcher, ends[1]);
    GSubprocess *process = g_subprocess_launcher_spawnv(launcher, pool->argv, error);
    if (!process) {
        close(ends[0]);
        return false;
    }
    pool->workers[index] = (PoolWorker){.process = process};
    pool->sockets[index].fd = ends[0];
    return true;
}

/* Returns the signal that ended the worker, or 0. */
static int stop_worker(WorkerPool *pool, size_t index)
{
    g_autoptr(GSubprocess) process = g_steal_pointer(&pool->workers[index].process);
    if (!process)
        return 0;
    shutdown(pool->sockets[index].fd, SHUT_RDWR);
    close(pool->sockets[index].fd);
    pool->sockets[index].fd = -1;
    g_subprocess_wait(process, NULL, NULL);
    return g_subprocess_get_if_signaled(process) ? g_subprocess_get_term_sig(process) : 0;
}

static void stop_all_workers(void *data)
{
    WorkerPool *pool = data;
    for (size_t i = 0; i < pool->max_workers; i++) /* So that they exit concurrently. */
        shutdown(pool->sockets[i].fd, SHUT_RDWR);
    for (size_t i = 0; i < pool->max_workers; i++)
        stop_worker(pool, i);
}

WorkerPool *worker_pool_new(Arena *arena, uint32_t max_workers, uint32_t cpu_timeout_s)
{
    WorkerPool *pool = ARENA_NEW(arena, WorkerPool);
    *pool = (WorkerPool){{worker_pool_find_executable(arena), WORKER_OPTION,
                          arena_printf(arena, "%u", cpu_timeout_s)},
                         .workers = ARENA_ARRAY(arena, PoolWorker, max_workers),
                         .sockets = ARENA_ARRAY(arena, struct pollfd, max_workers),
                         .max_workers = max_workers};
    for (size_t i = 0; i < max_workers; i++)
        pool->sockets[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    return arena_adopt(arena, pool, stop_all_workers);
}

/* If the worker has died, poll reports its socket, so a failure needs no handling here. */
static void send_request(int fd, const char *request)
{
    g_autofree char *line = g_strconcat(request, "\n", NULL);
    for (const char *rest = line; *rest;) {
        ssize_t bytes = send(fd, rest, strlen(rest), MSG_NOSIGNAL);
        if (bytes < 0 && errno != EINTR)
            return;
        rest += MAX(bytes, 0);
    }
}

static bool start_job(WorkerPool *pool, size_t index, const PoolJobs *jobs, size_t job_index,
                      GError **error)
{
    PoolWorker *worker = &pool->workers[index];
    bool has_exited = poll(&pool->sockets[index], 1, 0) > 0;
    if (has_exited || worker->job_count == MAX_JOBS_PER_WORKER)
        stop_worker(pool, index);
    if (!worker->process && !start_worker(pool, index, error))
        return false;
    *worker = (PoolWorker){worker->process, g_string_new(NULL), job_index, worker->job_count + 1};
    pool->busy_count++;
    send_request(pool->sockets[index].fd, jobs->requests[job_index]);
    return true;
}

/* Reads from a socket that is ready. Returns false if no further job is to start. */
static bool receive_response(WorkerPool *pool, size_t index, const PoolJobs *jobs)
{
    PoolWorker *worker = &pool->workers[index];
    char buffer[16384];
    ssize_t bytes = recv(pool->sockets[index].fd, buffer, sizeof buffer, MSG_DONTWAIT);
    if (!worker->response) {
        stop_worker(pool, index);
        return true;
    }
    g_string_append_len(worker->response, buffer, MAX(bytes, 0));
    if (bytes > 0 ? buffer[bytes - 1] != '\n' : bytes < 0 && errno == EAGAIN)
        return true;
    g_autoptr(GString) response = g_steal_pointer(&worker->response);
    pool->busy_count--;
    JobExit job_exit = {.timed_out = g_str_equal(response->str, WORKER_TIMEOUT_RESPONSE "\n")};
    if (bytes > 0 && !job_exit.timed_out)
        job_exit.response = response->str;
    else
        job_exit.signal_number = stop_worker(pool, index);
    return jobs->finish_job(jobs->context, worker->job_index, job_exit);
}

bool worker_pool_run(WorkerPool *pool, PoolJobs jobs, Diagnostics *diags)
{
    for (size_t started_count = 0; started_count < jobs.count || pool->busy_count > 0;) {
        g_autoptr(GError) error = NULL;
        for (size_t i = 0; i < pool->max_workers && started_count < jobs.count && !error; i++)
            if (!pool->workers[i].response)
                started_count += start_job(pool, i, &jobs, started_count, &error);
        if (error && pool->busy_count == 0)
            return diag_fail(diags, NO_LOCATION, "cannot start %s as a worker process: %s",
                             pool->argv[0], error->message);
        bool is_ready = poll(pool->sockets, pool->max_workers, POLL_MS) > 0;
        for (size_t i = 0; is_ready && i < pool->max_workers; i++)
            if (pool->sockets[i].revents && !receive_response(pool, i, &jobs))
                jobs.count = started_count;
        jobs.report_progress(jobs.context, started_count - pool->busy_count);
    }
    return true;
}
