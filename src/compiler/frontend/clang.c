#include "compiler/frontend/clang.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int CPU_LIMIT_S = 20;
/* For a process that is blocked, as on an #include of a named pipe. */
constexpr int WAIT_LIMIT_S = 120;
constexpr int OUTPUT_LIMIT_MB = 32;
constexpr int SYNTAX_TREE_LIMIT_MB = 1024;
constexpr int MEMORY_LIMIT_MB = 3072;
constexpr int HEADER_FD = 3;

enum {
    INPUT,
    OUTPUT,
    MESSAGES,
    STREAM_COUNT,
};

struct Clang {
    GPid pid;              /* 0 once it has been waited for. */
    int fds[STREAM_COUNT]; /* -1 once closed. */
    unsigned output_limit_mb;
};

/* OpenCL C 3.0 has program-scope variables, which channels need, without the generic address space
 * of 2.0. */
static const char extensions[] =
    "-cl-ext=-all,+cl_khr_fp64,+__opencl_c_fp64,+cl_khr_fp16,+__opencl_c_int64,+__opencl_c_images,"
    "+__opencl_c_program_scope_global_variables,+__opencl_c_atomic_order_seq_cst,"
    "+cl_khr_byte_addressable_store,+cl_khr_global_int32_base_atomics,"
    "+cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_base_atomics,"
    "+cl_khr_local_int32_extended_atomics,+cl_khr_int64_base_atomics,"
    "+cl_khr_int64_extended_atomics,+__cl_clang_variadic_functions,+__cl_clang_bitfields,+__cl_"
    "clang_non_portable_kernel_param_types,+cl_clang_storage_class_specifiers";

static const char *const language[] = {
    STALLCAST_CLANG,
    "-cc1",
    "-triple=spir64",
    "-xcl",
    "-cl-std=CL3.0",
    extensions,
    "-nostdsysteminc",
    "-disable-free",
    "-fno-diagnostics-show-line-numbers",
    "-fno-diagnostics-show-option",
    "-fno-diagnostics-fixit-info",
    "-fcaret-diagnostics-max-lines=1",
    "-Wno-everything",
    NULL,
};

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static int create_memory_file(const char *text)
{
    int fd = memfd_create("header", MFD_CLOEXEC);
    size_t bytes = strlen(text);
    if (fd >= 0 && write(fd, text, bytes) != (ssize_t)bytes)
        close_fd(&fd);
    return fd;
}

/* The process has not read its input yet, so the limits are in time. */
static void set_limits(GPid pid)
{
    rlim_t memory_bytes = (rlim_t)MEMORY_LIMIT_MB << 20;
    prlimit(pid, RLIMIT_AS, &(struct rlimit){memory_bytes, memory_bytes}, NULL);
    prlimit(pid, RLIMIT_CPU, &(struct rlimit){CPU_LIMIT_S, CPU_LIMIT_S}, NULL);
    prlimit(pid, RLIMIT_CORE, &(struct rlimit){0, 0}, NULL);
}

static bool spawn_process(Clang *clang, const char *const *arguments, int input_fd, int header_fd,
                          Diagnostics *diags)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)language);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(GStrv) envp = g_environ_setenv(g_get_environ(), "LLVM_DISABLE_SYMBOLIZATION", "1", true);

    g_autoptr(GError) error = NULL;
    const int target_fd = HEADER_FD;
    /* With descriptors left alone GLib can use posix_spawn, which does not copy our page tables. */
    if (!g_spawn_async_with_pipes_and_fds(
            NULL, (const char *const *)argv, (const char *const *)envp,
            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CLOEXEC_PIPES,
            NULL, NULL, input_fd, -1, -1, &header_fd, &target_fd, 1, &clang->pid, NULL,
            &clang->fds[OUTPUT], &clang->fds[MESSAGES], &error))
        return diag_fail(diags, NO_LOCATION, "cannot run clang 22, which compiles the kernels: %s",
                         error->message);
    set_limits(clang->pid);
    return true;
}

Clang *clang_start(const char *const *arguments, const char *header, Diagnostics *diags)
{
    Clang *clang = g_new(Clang, 1);
    int limit_mb = g_strv_contains(arguments, "-ast-dump") ? SYNTAX_TREE_LIMIT_MB : OUTPUT_LIMIT_MB;
    *clang = (Clang){.fds = {-1, -1, -1}, .output_limit_mb = (unsigned)limit_mb};
    /* A socket, because writing to a pipe whose reader has died raises SIGPIPE. */
    int ends[2] = {-1, -1};
    int header_fd = create_memory_file(header ? header : "");
    bool ok = header_fd >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    if (!ok)
        diag_fail(diags, NO_LOCATION, "cannot run clang: %s", g_strerror(errno));
    clang->fds[INPUT] = ends[0];
    ok = ok && spawn_process(clang, arguments, ends[1], header_fd, diags);
    close_fd(&ends[1]);
    close_fd(&header_fd);
    if (!ok)
        g_clear_pointer(&clang, clang_free);
    return clang;
}

/* Returns the wait status, or -1 if the host program reaps its children automatically. */
static int reap_process(Clang *clang)
{
    int status = -1;
    while (waitpid(clang->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    clang->pid = 0;
    return status;
}

void clang_free(Clang *clang)
{
    if (clang->pid) {
        kill(clang->pid, SIGKILL);
        reap_process(clang);
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        close_fd(&clang->fds[i]);
    g_free(clang);
}

static void write_input(int *fd, const GString *input, size_t *sent)
{
    ssize_t count = send(*fd, input->str + *sent, input->len - *sent, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count > 0)
        *sent += (size_t)count;
    if (*sent == input->len || (count < 0 && errno != EAGAIN && errno != EINTR))
        close_fd(fd);
}

static void read_output(int *fd, GString *text)
{
    char buffer[65536];
    ssize_t count = read(*fd, buffer, sizeof buffer);
    if (count > 0)
        g_string_append_len(text, buffer, count);
    else if (count == 0 || errno != EINTR)
        close_fd(fd);
}

static bool exchange_data(Clang *clang, const GString *input, GString *output, GString *messages,
                          SourceLocation location, Diagnostics *diags)
{
    int64_t deadline_us = g_get_monotonic_time() + (int64_t)WAIT_LIMIT_S * G_USEC_PER_SEC;
    size_t sent = 0;
    while (clang->fds[OUTPUT] >= 0 || clang->fds[MESSAGES] >= 0) {
        struct pollfd ready[] = {{clang->fds[INPUT], POLLOUT, 0},
                                 {clang->fds[OUTPUT], POLLIN, 0},
                                 {clang->fds[MESSAGES], POLLIN, 0}};
        int64_t left_ms = MAX(deadline_us - g_get_monotonic_time(), 0) / 1000;
        if (poll(ready, STREAM_COUNT, (int)left_ms) == 0)
            return diag_fail(
                diags, location,
                "clang timed out after %d s; check that every included file is a regular file",
                WAIT_LIMIT_S);
        if (clang->fds[INPUT] >= 0 && ready[INPUT].revents)
            write_input(&clang->fds[INPUT], input, &sent);
        if (ready[OUTPUT].revents)
            read_output(&clang->fds[OUTPUT], output);
        if (ready[MESSAGES].revents)
            read_output(&clang->fds[MESSAGES], messages);
        if (output->len + messages->len > (size_t)clang->output_limit_mb << 20)
            return diag_fail(diags, location,
                             "the program grows past the limit of %u MB; look for a macro or an "
                             "#include that multiplies itself, or a huge initialised array",
                             clang->output_limit_mb);
    }
    return true;
}

ClangOutcome clang_finish(Clang *clang, const GString *input, GString *output, GString *messages,
                          SourceLocation location, Diagnostics *diags)
{
    if (!exchange_data(clang, input, output, messages, location, diags))
        return CLANG_STOPPED;
    int status = reap_process(clang);
    if (status == -1)
        return strstr(messages->str, "error: ") || !output->len ? CLANG_REJECTED : CLANG_ACCEPTED;
    if (WIFEXITED(status))
        return WEXITSTATUS(status) == 0 ? CLANG_ACCEPTED : CLANG_REJECTED;
    diag_fail(diags, location,
              "clang stopped (%s); it is allowed %d s of CPU time and %d MB. Look for a macro or "
              "an #include that multiplies itself, or an expression of many thousand terms",
              g_strsignal(WTERMSIG(status)), CPU_LIMIT_S, MEMORY_LIMIT_MB);
    return CLANG_STOPPED;
}
