/* A stall is a state in which no command can progress unless the host submits another. It is a
 * deadlock once no launch could end it, or no thread of the host could submit one. */
#include "clients/driver/wait.h"

#include "clients/driver/event.h"
#include "clients/driver/lock.h"
#include "clients/driver/process.h"
#include "clients/driver/schedule.h"
#include "clients/driver/threads.h"

constexpr int FIRST_POLL_NS = 10000;
constexpr int LONGEST_POLL_NS = 10000000;
constexpr int CHECK_INTERVAL_US = 50000;
constexpr int NOTICE_US = 5 * G_USEC_PER_SEC;
/* Counts of consecutive polls during a stall. Up to the minimum, the host is not waiting. From the
 * maximum on, its thread counts as blocked. */
constexpr int MIN_STALLED_POLLS = 10;
constexpr int MAX_STALLED_POLLS = 20000;
constexpr int STALLED_POLL_SLEEP_US = 1000;

typedef struct {
    uint64_t change_count; /* The stall lasts while process.change_count has this value. */
    bool is_announced;
    int64_t start_us;
    unsigned poll_count;
    GHashTable *threads; /* The threads that wait for its end, by threads_get_own_key. */
} Stall;

typedef struct {
    int64_t activity_us;
    uint64_t poll_ns;
    Stall stall;
    GThread *background;
    void *background_key;
} WaitState;

static WaitState state;

void wait_note_activity(void)
{
    state.poll_ns = 0;
    state.activity_us = g_get_monotonic_time();
    process_note_change();
}

void wait_reset_after_fork(void)
{
    g_clear_pointer(&state.stall.threads, g_hash_table_unref);
    state = (WaitState){};
    process.waiter_count = 0;
}

static bool is_stalled(void)
{
    return state.stall.threads && state.stall.change_count == process.change_count;
}

/* Counts the calling thread as blocked, and returns whether all the others are. */
static bool block_thread(void)
{
    g_hash_table_add(state.stall.threads, threads_get_own_key());
    if (state.background_key)
        g_hash_table_add(state.stall.threads, state.background_key);
    /* A thread that waits for our lock is in an untimed wait, but is about to act. */
    return threads_are_blocked(state.stall.threads) && !lock_is_contended();
}

/* Returns whether the timeout of --patience has expired. Without that option, wall time only
 * determines when a note about the stall is printed. */
static bool check_timeout(void)
{
    if (!schedule_has_launches())
        return false;
    int64_t elapsed_us = g_get_monotonic_time() - state.stall.start_us;
    if (isfinite(process.options.timeout_s))
        return (double)elapsed_us >= process.options.timeout_s * G_USEC_PER_SEC;
    g_autofree char *kernels = schedule_list_blocked_kernels();
    if (*kernels && elapsed_us >= NOTICE_US && !state.stall.is_announced) {
        g_autofree char *notice = g_strdup_printf(
            "stallcast: note: possible deadlock: %s cannot progress unless the host, which is "
            "still running, enqueues another command; --patience SECONDS sets a timeout\n",
            kernels);
        process_print_message(NULL, notice);
        state.stall.is_announced = true;
    }
    return false;
}

static bool detect_deadlock(void)
{
    return schedule_is_deadlocked() || block_thread() || check_timeout();
}

/* Returns once another thread has ended the stall, or it has been reported as a deadlock. */
static void resolve_stall(cl_context context)
{
    uint64_t changes = process.change_count;
    while (process.change_count == changes && !detect_deadlock())
        lock_sleep(CHECK_INTERVAL_US);
    if (process.change_count != changes)
        return;
    if (schedule_has_launches()) {
        schedule_report_deadlock();
        return;
    }
    process_fail(context, 0, "the host waits for a user event, and has no thread left to set it");
    event_fail_user_events();
    schedule_run_due_commands();
}

/* Returns false on a stall. */
static bool take_step(uint64_t until_ns)
{
    uint64_t changes = process.change_count;
    /* Autorun kernels that poll would otherwise run for as long as the host takes. */
    bool moved = (!is_stalled() && schedule_step(until_ns)) || lock_has_deferred();
    lock_yield(process.waiter_count > 1);
    if (moved || process.change_count != changes)
        return true;
    if (!is_stalled()) {
        g_clear_pointer(&state.stall.threads, g_hash_table_unref);
        state.stall = (Stall){.change_count = process.change_count,
                              .start_us = g_get_monotonic_time(),
                              .threads = g_hash_table_new(NULL, NULL)};
    }
    return false;
}

/* Returns false if the board stalled before `event` ended or `until_ns` was reached. */
static bool wait_until(cl_event event, uint64_t until_ns)
{
    process.waiter_count++;
    bool can_progress = true;
    while (!event_has_ended(event) && process.now_ns < until_ns && can_progress)
        can_progress = take_step(until_ns);
    process.waiter_count--;
    return can_progress;
}

void wait_until_stalled(cl_event event)
{
    wait_until(event, UINT64_MAX);
}

void wait_for_event(cl_event event)
{
    while (!wait_until(event, UINT64_MAX) && !event_has_ended(event)) {
        process.waiter_count++;
        resolve_stall(event->context);
        process.waiter_count--;
    }
}

void wait_for_poll(cl_event event)
{
    if (event_has_ended(event))
        return;
    state.poll_ns = CLAMP(2 * state.poll_ns, FIRST_POLL_NS, LONGEST_POLL_NS);
    if (wait_until(event, process.now_ns + state.poll_ns) || !schedule_has_launches())
        return;
    if (++state.stall.poll_count <= MIN_STALLED_POLLS)
        return;
    if (schedule_is_deadlocked() || check_timeout() ||
        (state.stall.poll_count >= MAX_STALLED_POLLS && block_thread()))
        schedule_report_deadlock();
    else
        lock_sleep(STALLED_POLL_SLEEP_US);
}

/* While the host is still enqueueing, simulated time must not depend on thread scheduling. */
static bool needs_background_step(void)
{
    return event_has_pending_callbacks() && process.waiter_count == 0 && !process.is_exiting &&
           g_get_monotonic_time() - state.activity_us > CHECK_INTERVAL_US / 2;
}

static void *run_in_background(void *)
{
    LOCKED();
    state.background_key = threads_get_own_key();
    for (;;) {
        if (needs_background_step() && take_step(UINT64_MAX))
            continue;
        if (needs_background_step() && is_stalled() && schedule_has_launches() &&
            detect_deadlock()) {
            schedule_report_deadlock();
            lock_yield(false);
        } else {
            lock_sleep(CHECK_INTERVAL_US);
        }
    }
    return NULL;
}

void wait_start_background_thread(void)
{
    if (!state.background)
        state.background = g_thread_try_new("stallcast", run_in_background, NULL, NULL);
}
