/* The evaluation service with local workers. This program is its own worker executable, and its
 * Evaluator does what each variant's parameters say. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "evaluation/service.h"
#include "evaluation/worker.h"
#include "support/run.h"

typedef struct {
    uint32_t signal_number, cpu_ms;
    const char *text; /* Echoed. */
} Action;

typedef struct {
    uint32_t pid;
    const char *text;
} Echo;

static const Schema action_schema =
    STRUCT_SCHEMA(Action, FIELDS(Action, signal_number, cpu_ms, text));
static const Schema echo_schema = STRUCT_SCHEMA(Echo, FIELDS(Echo, pid, text));

static void perform_action(VariantRun *, const void *parameters, void *details)
{
    const Action *action = parameters;
    if (action->signal_number)
        raise((int)action->signal_number);
    for (clock_t end = clock() + action->cpu_ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
        continue;
    *(Echo *)details = (Echo){(uint32_t)getpid(), action->text};
}

static const Evaluator action_evaluator = {"action", &action_schema, &echo_schema, perform_action};

static EvaluationService *open_service(Arena *arena, uint32_t max_jobs, const char *directory)
{
    g_autoptr(Diagnostics) diags = diag_new();
    ServiceOptions *options = ARENA_NEW(arena, ServiceOptions);
    *options = (ServiceOptions){directory, max_jobs, 1, .timeout_option = "--timeout"};
    return service_new(arena, options, diags);
}

static const Evaluation *perform_actions(Arena *arena, EvaluationService *service,
                                         const Action *actions, size_t count)
{
    g_autoptr(Diagnostics) diags = diag_new();
    Variant *variants = ARENA_ARRAY(arena, Variant, count);
    for (size_t i = 0; i < count; i++)
        variants[i].parameters = &actions[i];
    const Evaluation *evaluations = service_evaluate(
        service, arena, (VariantBatch){variants, count, .evaluator = &action_evaluator}, diags);
    g_assert_nonnull(evaluations);
    return evaluations;
}

static const Echo *get_echo(const Evaluation *evaluation)
{
    g_assert_cmpint(evaluation->status, ==, VARIANT_OK);
    return evaluation->details;
}

/* Returns the reason for the job that is killed. */
static const char *check_isolation(Arena *arena, bool has_timeout)
{
    /* The large text exceeds a socket's buffer in both directions. */
    const char *large = arena_adopt(arena, g_strnfill(1 << 19, 'x'), g_free);
    const Action actions[] = {{.text = "not UTF-8: \xff\n"},
                              {.signal_number = SIGKILL},
                              {.text = large},
                              {.cpu_ms = has_timeout ? 60000 : 0},
                              {.text = "last"}};
    const Evaluation *results =
        perform_actions(arena, open_service(arena, 2, NULL), actions, G_N_ELEMENTS(actions));
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i += 2)
        g_assert_cmpstr(get_echo(&results[i])->text, ==, actions[i].text);
    g_assert_cmpint(results[1].status, ==, VARIANT_CRASH);
    g_assert_cmpint(results[3].status, ==, has_timeout ? VARIANT_LIMIT : VARIANT_OK);
    g_assert_cmpint(results[3].timed_out, ==, has_timeout);
    return results[1].reason;
}

static void test_isolation(void)
{
    pid_t other_child = fork();
    if (other_child == 0)
        _exit(7);
    g_autoptr(Arena) arena = arena_new();
    expect_contains(check_isolation(arena, true), g_strsignal(SIGKILL));
    int status = 0;
    g_assert_cmpint(waitpid(other_child, &status, 0), ==, other_child);
    g_assert_cmpint(WEXITSTATUS(status), ==, 7);
}

static void reap_all_children(int)
{
    int saved_errno = errno;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    errno = saved_errno;
}

/* With either disposition of SIGCHLD, the service may never see a worker's exit status. */
static void test_caller_keeps_sigchld(void)
{
    const struct sigaction actions[] = {{.sa_handler = reap_all_children}, {.sa_handler = SIG_IGN}};
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        struct sigaction original, final;
        sigaction(SIGCHLD, &actions[i], &original);
        Arena *arena = arena_new();
        check_isolation(arena, i == 1);
        arena_free(arena);
        sigaction(SIGCHLD, &original, &final);
        g_assert_true(final.sa_handler == actions[i].sa_handler);
    }
}

/* Together the two jobs exceed the timeout of 1 s. */
static void test_timeout_is_per_job(void)
{
    g_autoptr(Arena) arena = arena_new();
    const Action actions[] = {{.cpu_ms = 600}, {.cpu_ms = 600}};
    const Evaluation *results = perform_actions(arena, open_service(arena, 1, NULL), actions, 2);
    g_assert_cmpuint(get_echo(&results[0])->pid, ==, get_echo(&results[1])->pid);
}

static void test_idle_worker_is_replaced(void)
{
    g_autoptr(Arena) arena = arena_new();
    EvaluationService *service = open_service(arena, 1, NULL);
    pid_t pid = (pid_t)get_echo(perform_actions(arena, service, &(Action){}, 1))->pid;
    g_assert_no_errno(kill(pid, SIGKILL));
    waitid(P_PID, (id_t)pid, &(siginfo_t){}, WEXITED | WNOWAIT); /* GLib may reap it first. */
    g_assert_cmpint((pid_t)get_echo(perform_actions(arena, service, &(Action){}, 1))->pid, !=, pid);
}

static void test_workers_exit_with_the_service(void)
{
    Arena *arena = arena_new();
    pid_t pid =
        (pid_t)get_echo(perform_actions(arena, open_service(arena, 1, NULL), &(Action){}, 1))->pid;
    g_assert_no_errno(kill(pid, 0));
    arena_free(arena);
    g_assert_cmpint(kill(pid, 0), ==, -1);
}

/* A stored result has the pid of the worker that computed it. A crash is not reused. */
static void test_cache(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Arena) arena = arena_new();
    const Action first_actions[] = {{.text = "a"}, {.signal_number = SIGKILL}, {.text = "b"}};
    const Action second_actions[] = {{.text = "a"}, {.signal_number = SIGKILL}, {.text = "c"}};
    const Evaluation *first =
        perform_actions(arena, open_service(arena, 1, scratch), first_actions, 3);
    EvaluationService *service = open_service(arena, 1, scratch);
    const Evaluation *second = perform_actions(arena, service, second_actions, 3);
    g_assert_cmpuint(get_echo(&second[0])->pid, ==, get_echo(&first[0])->pid);
    g_assert_cmpstr(get_echo(&second[2])->text, ==, "c");
    g_autoptr(Diagnostics) diags = diag_new();
    service_report_reuse(service, diags);
    g_assert_true(g_str_has_suffix(diag_get_item(diags, 0)->text, ": 1"));
}

static void test_hidden_modes_reject_manual_use(void)
{
    static const char *const cases[][2] = {{"--worker 1", "is internal"},
                                           {"--slurm-task absent.json", "is not a plan"}};
    g_autoptr(Scratch) scratch = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Run) run = run_stallcast(scratch, "%s", cases[i][0]);
        run_expect_status(run, 1);
        expect_contains(run->err, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    if (argc == 3 && g_str_equal(argv[1], WORKER_OPTION)) {
        g_autoptr(Diagnostics) diags = diag_new();
        return !worker_serve(argv[2], (const Evaluator *const[]){&action_evaluator, NULL}, diags);
    }
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/service/isolation", test_isolation);
    g_test_add_func("/service/caller-keeps-sigchld", test_caller_keeps_sigchld);
    g_test_add_func("/service/timeout-is-per-job", test_timeout_is_per_job);
    g_test_add_func("/service/idle-worker-is-replaced", test_idle_worker_is_replaced);
    g_test_add_func("/service/workers-exit-with-the-service", test_workers_exit_with_the_service);
    g_test_add_func("/service/cache", test_cache);
    g_test_add_func("/service/hidden-modes-reject-manual-use", test_hidden_modes_reject_manual_use);
    return g_test_run();
}
