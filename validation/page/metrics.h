/* A table's summary metrics, as keys of its group in a key file: the form in which by_hand.ini
 * keeps them, so that the page treats both kinds alike. */
#pragma once
#include <jansson.h>

#include "base/diag.h"
#include "tools/validate/validation.h"

typedef struct {
    GKeyFile *keys;
    const char *group;
} Entry;

double entry_get_number(Entry entry, const char *key); /* NAN if it has none. */
char *entry_get_text(Entry entry, const char *key);    /* Or NULL. The caller frees it. */

typedef struct {
    double predicted, measured;
    bool was_fitted;
} Point;

/* One for each row of a result of `run_validate --json`. None if the entry has no rule for which
 * rows were fitted, and NULL if that rule is unsound. */
GArray *metrics_list_points(Entry entry, json_t *result, Measure measure, Diagnostics *diags);
/* Adds to the entry the metrics of such a result. */
bool metrics_add(Entry entry, json_t *result, Diagnostics *diags);
