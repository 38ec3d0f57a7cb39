#include "clients/driver/threads.h"

#include <linux/futex.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

/* The first fields of /proc/PID/task/TID/syscall, with the names that they have for futex(2). */
enum {
    FIELD_NUMBER,
    FIELD_ADDRESS,
    FIELD_OPERATION,
    FIELD_VALUE,
    FIELD_TIMEOUT,
    FIELD_COUNT,
    FIELD_SIGNAL_TIMEOUT = FIELD_VALUE, /* For sigtimedwait(2). */
};

void *threads_get_own_key(void)
{
    return GINT_TO_POINTER((int)syscall(SYS_gettid));
}

/* NULL if the file cannot be read. */
static char *read_thread_file(const char *thread_id, const char *name)
{
    g_autofree char *path = g_build_filename("/proc/self/task", thread_id, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* Another process can wake a futex that is not private. The exception is pthread_join's, whose
 * value is the id of the awaited thread. */
static bool is_untimed_futex_wait(const uint64_t fields[FIELD_COUNT])
{
    int operation = (int)fields[FIELD_OPERATION], command = operation & FUTEX_CMD_MASK;
    if ((command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || fields[FIELD_TIMEOUT] != 0)
        return false;
    g_autofree char *task_path =
        g_strdup_printf("/proc/self/task/%u", (unsigned)fields[FIELD_VALUE]);
    return operation & FUTEX_PRIVATE_FLAG || g_file_test(task_path, G_FILE_TEST_EXISTS);
}

/* A signal comes from the user or, if one is set, from the timer of alarm(2). */
static bool is_untimed_signal_wait(const uint64_t fields[FIELD_COUNT])
{
    uint64_t number = fields[FIELD_NUMBER];
    bool is_waiting = number == SYS_rt_sigsuspend ||
                      (number == SYS_rt_sigtimedwait && fields[FIELD_SIGNAL_TIMEOUT] == 0);
#ifdef SYS_pause
    is_waiting |= number == SYS_pause;
#endif
    struct itimerval timer = {0};
    return is_waiting && getitimer(ITIMER_REAL, &timer) == 0 && !timerisset(&timer.it_value);
}

static bool is_in_untimed_wait(const char *thread_id)
{
    g_autofree char *text = read_thread_file(thread_id, "syscall");
    if (!text || !g_ascii_isdigit(text[0])) /* "running", or -1 outside a system call. */
        return false;
    uint64_t fields[FIELD_COUNT];
    char *cursor = text;
    for (int i = 0; i < FIELD_COUNT; i++)
        fields[i] = g_ascii_strtoull(cursor, &cursor, 0);
    return fields[FIELD_NUMBER] == SYS_futex ? is_untimed_futex_wait(fields)
                                             : is_untimed_signal_wait(fields);
}

/* Returns the ids and context switch counts of the threads, or NULL if one is not blocked. */
static char *list_blocked_threads(GHashTable *excluded)
{
    g_autoptr(GDir) directory = g_dir_open("/proc/self/task", 0, NULL);
    if (!directory)
        return NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    for (const char *id; (id = g_dir_read_name(directory));) {
        if (g_hash_table_contains(excluded, GINT_TO_POINTER((int)g_ascii_strtoll(id, NULL, 10))))
            continue;
        g_autofree char *status = read_thread_file(id, "status");
        /* The main thread stays a zombie after pthread_exit. */
        if (!status || !(strstr(status, "State:\tZ") || is_in_untimed_wait(id)))
            return NULL;
        const char *switch_counts = strstr(status, "voluntary_ctxt_switches");
        g_string_append_printf(list, "%s %s", id, switch_counts ? switch_counts : "");
    }
    return g_strdup(list->str);
}

/* One scan is not atomic: a thread could wake one that has been scanned, and then block itself.
 * Two equal scans show that no thread ran in between. */
bool threads_are_blocked(GHashTable *excluded)
{
    g_autofree char *first = list_blocked_threads(excluded);
    g_autofree char *second = first ? list_blocked_threads(excluded) : NULL;
    return second && g_str_equal(first, second);
}
