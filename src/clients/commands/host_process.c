#include "clients/commands/host_process.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const int forwarded_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
constexpr size_t FORWARDED_COUNT = G_N_ELEMENTS(forwarded_signals);

static volatile sig_atomic_t host_pid;

/* A terminal sends SIGINT and SIGQUIT to the host too. */
static void forward_signal(int number, siginfo_t *info, void *)
{
    int saved_errno = errno;
    bool is_from_terminal = info->si_code == SI_KERNEL && number != SIGHUP;
    if (!is_from_terminal)
        kill(host_pid, number);
    errno = saved_errno;
}

/* Runs between fork and exec. */
static void set_up_child(void *parent_pid)
{
    signal(SIGPIPE, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != *(const pid_t *)parent_pid)
        raise(SIGKILL);
}

static bool spawn_host(char **argv, char **environment, GPid *pid, Diagnostics *diags)
{
    const GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
                              G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_SEARCH_PATH_FROM_ENVP;
    g_autoptr(GError) error = NULL;
    pid_t parent_pid = getpid();
    if (g_spawn_async(NULL, argv, environment, flags, set_up_child, &parent_pid, pid, &error))
        return true;
    bool is_here = !strchr(argv[0], '/') && g_file_test(argv[0], G_FILE_TEST_IS_REGULAR);
    const char *cause = error->code == G_SPAWN_ERROR_NOENT    ? g_strerror(ENOENT)
                        : error->code == G_SPAWN_ERROR_ACCES  ? g_strerror(EACCES)
                        : error->code == G_SPAWN_ERROR_NOEXEC ? g_strerror(ENOEXEC)
                                                              : error->message;
    return diag_fail(diags, NO_LOCATION, "cannot run %s: %s%s", argv[0], cause,
                     is_here ? "; write ./ before a program in the working directory" : "");
}

static int wait_for_host(GPid pid)
{
    struct sigaction action = {.sa_sigaction = forward_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigaction previous[FORWARDED_COUNT];
    host_pid = pid;
    for (size_t i = 0; i < FORWARDED_COUNT; i++)
        sigaction(forwarded_signals[i], &action, &previous[i]);
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    for (size_t i = 0; i < FORWARDED_COUNT; i++)
        sigaction(forwarded_signals[i], &previous[i], NULL);
    return status;
}

int host_process_run(char **argv, char **environment, Diagnostics *diags)
{
    /* With SIGCHLD ignored, the exit status would be discarded. */
    struct sigaction previous;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &previous);
    GPid pid = 0;
    int status = spawn_host(argv, environment, &pid, diags) ? wait_for_host(pid) : -1;
    sigaction(SIGCHLD, &previous, NULL);
    return status;
}
