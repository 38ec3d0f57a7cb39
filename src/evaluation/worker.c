#include "evaluation/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

static int socket_fd; /* Global for the signal handler. */

static void exit_on_timeout(int)
{
    static const char response[] = WORKER_TIMEOUT_RESPONSE "\n";
    send(socket_fd, response, sizeof response - 1, 0);
    _exit(EXIT_FAILURE);
}

/* 0 disarms the timer. */
static void set_cpu_timer(guint64 seconds)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = (time_t)seconds}, NULL);
}

/* The worker is killed with its parent, so only the parent handles SIGINT and SIGHUP. */
static void configure_process(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "stallcast");
    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    static const int ignored_signals[] = {SIGINT, SIGHUP, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < G_N_ELEMENTS(ignored_signals); i++)
        signal(ignored_signals[i], SIG_IGN);
    signal(SIGPROF, exit_on_timeout);
    sigset_t no_signals;
    sigemptyset(&no_signals);
    sigprocmask(SIG_SETMASK, &no_signals, NULL);
}

static json_t *evaluate_request(const char *line, const Evaluator *const *evaluators)
{
    g_autoptr(Diagnostics) diags = diag_new();
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(json_t) request = json_loads(line, 0, NULL);
    const char *evaluator_name = json_string_value(json_object_get(request, "evaluator"));
    while (*evaluators && g_strcmp0((*evaluators)->name, evaluator_name) != 0)
        evaluators++;
    const Evaluator *evaluator = *evaluators;
    Variant *variant = schema_decode(arena, &variant_schema, json_object_get(request, "variant"));
    if (evaluator)
        variant->parameters = schema_decode(arena, evaluator->parameter_schema,
                                            json_object_get(request, "parameters"));
    VariantRun run = {arena, diags, variant, .input_paths = paths};
    variant_evaluate(&run, evaluator);

    json_t *result = schema_encode(&evaluation_schema, &run.evaluation), *inputs = json_array();
    if (evaluator)
        json_object_set_new(result, "details",
                            schema_encode(evaluator->details_schema, run.evaluation.details));
    for (guint i = 0; i < paths->len; i++)
        json_array_append_new(inputs,
                              schema_encode(SCALAR_SCHEMA((const char *)""), &paths->pdata[i]));
    /* An error may be due to a missing file that `inputs` does not list. */
    return json_pack("{so so sb}", "answer", result, "inputs", inputs, "is_transient",
                     diag_has_errors(diags));
}

bool worker_serve(const char *cpu_timeout_s, const Evaluator *const *evaluators, Diagnostics *diags)
{
    guint64 timeout_s;
    if (!g_ascii_string_to_unsigned(cpu_timeout_s, 10, 1, G_MAXINT32, &timeout_s, NULL) ||
        send(STDOUT_FILENO, "", 0, MSG_NOSIGNAL) != 0)
        return diag_fail(diags, NO_LOCATION,
                         WORKER_OPTION " is internal: it needs a timeout in seconds, and a socket "
                                       "as its standard output");
    socket_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    configure_process();
    /* Detects a parent that exited before PR_SET_PDEATHSIG was set. */
    bool is_connected = poll(&(struct pollfd){.fd = socket_fd}, 1, 0) == 0;
    FILE *requests = fdopen(socket_fd, "r");
    if (!requests)
        return diag_fail(diags, NO_LOCATION, "cannot read requests: %s", g_strerror(errno));
    char *line = NULL;
    for (size_t capacity = 0; is_connected && getline(&line, &capacity, requests) > 0;) {
        set_cpu_timer(timeout_s);
        g_autoptr(json_t) record = evaluate_request(line, evaluators);
        set_cpu_timer(0);
        g_autofree char *response = json_dumps(record, JSON_COMPACT);
        is_connected = dprintf(socket_fd, "%s\n", response) > 0;
    }
    free(line);
    fclose(requests);
    return true;
}
