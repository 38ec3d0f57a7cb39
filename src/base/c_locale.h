/* The C locale, which keeps the decimal point when stallcast runs inside a user's program. */
#pragma once
#include <locale.h>

/* Affects this thread only. Returns the previous locale, for uselocale. */
static inline locale_t c_locale_enter(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)); /* glibc allocates none for "C". */
}
