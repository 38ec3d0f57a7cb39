/* Reads a stored JSON result, and aligns the lists of two results. Private to diff/. */
#pragma once
#include <jansson.h>
#include <math.h>

#include "tools/diff/diff.h"

/* The launches of each kernel become one, with their cycles summed, and the accesses of one line
 * to one target become one, with their `count` and the worst stall. */
json_t *stored_read(Arena *arena, const char *path, Diagnostics *diags);

typedef struct {
    json_t *before, *after; /* One may be NULL. */
} Match;

/* Returns 0 if the two items cannot correspond. */
typedef int Similarity(const json_t *before, const json_t *after);

/* Returns the order-preserving pairing with the highest total similarity, as an array of Match. */
GArray *stored_align(const json_t *before, const json_t *after, Similarity *similarity);

static inline double stored_get_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline const char *stored_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline bool stored_is_equal(const json_t *a, const json_t *b, const char *key)
{
    const json_t *left = json_object_get(a, key), *right = json_object_get(b, key);
    return left == right || json_equal(left, right);
}
