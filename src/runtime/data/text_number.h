/* Converts one number of a text file to and from a scalar. */
#pragma once
#include "runtime/data/scalars.h"

/* Returns whether `field` starts like a number, or is a spelling of NaN, infinity or a boolean. */
bool text_number_is_candidate(const char *field);

/* Stores `field` at `scalar`, and returns NULL. On failure, returns a phrase with the cause. */
const char *text_number_parse(const char *field, const ScalarLayout *layout, uint8_t *scalar);

/* Appends a spelling from which text_number_parse restores the value. */
void text_number_append(GString *text, const ScalarLayout *layout, const uint8_t *scalar);
