/* The scheduling state of the host's threads, as Linux reports it in /proc. */
#pragma once
#include <glib.h>

/* The calling thread's id, as a key for a GHashTable with direct hashing. */
void *threads_get_own_key(void);

/* Whether every thread whose key is not in `excluded` is blocked, with no timeout, until another
 * thread of this process or a signal wakes it. False if /proc cannot tell. */
bool threads_are_blocked(GHashTable *excluded);
