/* The driver's global lock. The host's callbacks are deferred until it is released. */
#pragma once
#include <glib.h>

bool lock_acquire(void);
void lock_release(const bool *unused);
/* Holds the lock until the end of the scope. */
#define LOCKED() [[maybe_unused, gnu::cleanup(lock_release)]] const bool locked = lock_acquire()
/* Whether the calling thread holds the lock. */
bool lock_is_held(void);
/* Whether another thread waits to acquire the lock. */
bool lock_is_contended(void);
/* Call in the child of a fork, which holds the lock and has no other thread. */
void lock_reset_after_fork(void);

/* `function(data)` will be called without the lock, in the order of these calls. */
void lock_defer(GDestroyNotify function, void *data);
/* Whether a deferred call is pending, or running on another thread. */
bool lock_has_deferred(void);

/* Releases the lock briefly if there are deferred calls or waiting threads. */
void lock_yield(bool others_wait);
/* Releases the lock until lock_wake, for `microseconds` at most. */
void lock_sleep(int64_t microseconds);
void lock_wake(void);
