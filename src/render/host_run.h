/* The merged reports of a host, private to host_*.c. docs/host.md describes the keys. */
#pragma once
#include <jansson.h>

#include "render/host.h"

struct HostRun {
    GTree *reports; /* JSON text by key, until host_run_finish. */
    json_t *root;   /* The JSON result. */
    json_t *programs, *summary, *host;
    size_t process_count;
};

json_t *host_totals_to_json(const HostTotals *totals);

/* `violation` is an element of `broken_promises`. */
static inline bool affects_output(const json_t *violation)
{
    return json_is_true(json_object_get(violation, "affects_output"));
}

static inline double get_json_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* Returns NULL for a JSON null. */
static inline const char *get_json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
