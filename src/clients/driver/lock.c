#include "clients/driver/lock.h"

#include <stdatomic.h>

#include "base/c_locale.h"

/* A mutex is not fair, so another thread must be given time to acquire it. */
constexpr int YIELD_US = 50;

typedef struct {
    GDestroyNotify function;
    void *data;
} DeferredCall;

static GMutex mutex;
static GCond woken;
static GArray *deferred;
static atomic_int contenders, callers;
static _Thread_local bool is_held;
static _Thread_local int own_calls;
static _Thread_local locale_t host_locale;

bool lock_acquire(void)
{
    contenders++;
    g_mutex_lock(&mutex);
    contenders--;
    is_held = true;
    host_locale = c_locale_enter();
    return true;
}

void lock_release(const bool *)
{
    g_autoptr(GArray) calls = g_steal_pointer(&deferred);
    callers += calls != NULL;
    is_held = false;
    uselocale(host_locale);
    g_mutex_unlock(&mutex);
    if (!calls)
        return;
    own_calls++;
    for (guint i = 0; i < calls->len; i++)
        g_array_index(calls, DeferredCall, i).function(g_array_index(calls, DeferredCall, i).data);
    own_calls--;
    callers--;
}

bool lock_is_held(void)
{
    return is_held;
}

bool lock_is_contended(void)
{
    return contenders > 0;
}

void lock_reset_after_fork(void)
{
    contenders = 0;
    callers = own_calls;
}

void lock_defer(GDestroyNotify function, void *data)
{
    if (!deferred)
        deferred = g_array_new(false, false, sizeof(DeferredCall));
    g_array_append_vals(deferred, &(DeferredCall){function, data}, 1);
}

bool lock_has_deferred(void)
{
    return deferred || callers > own_calls;
}

void lock_yield(bool others_wait)
{
    others_wait |= contenders > 0 || callers > own_calls;
    if (!others_wait && !deferred)
        return;
    lock_release(NULL);
    if (others_wait)
        g_usleep(YIELD_US);
    lock_acquire();
}

void lock_sleep(int64_t microseconds)
{
    g_cond_wait_until(&woken, &mutex, g_get_monotonic_time() + microseconds);
}

void lock_wake(void)
{
    g_cond_broadcast(&woken);
}
