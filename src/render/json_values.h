/* Constructors for the JSON values of every renderer. Strings become valid UTF-8. */
#pragma once
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "render/render.h"

/* The JSON result of `sim` or `analyze`, for a command that extends it. */
json_t *report_make_json(const Report *report);
/* Adds only the keys for cycles and milliseconds. */
void report_json_add_times(json_t *root, const Report *report);
/* One element of `kernels`. */
json_t *report_make_kernel_json(const Report *report, const KernelResult *run);

constexpr int SCHEMA = 1;

static inline void set_member(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

static inline json_t *append_object(json_t *array)
{
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

static inline json_t *add_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    set_member(object, key, array);
    return array;
}

static inline json_t *add_object(json_t *object, const char *key)
{
    json_t *inner = json_object();
    set_member(object, key, inner);
    return inner;
}

static inline json_t *make_string(const char *bytes)
{
    if (!bytes)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return json_string(valid);
}

static inline json_t *make_count(uint64_t value)
{
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_real((double)value);
}

static inline json_t *make_count_if(bool known, uint64_t value)
{
    return known ? make_count(value) : json_null();
}

/* For the fields in which 0 stands for unknown. */
static inline json_t *make_nonzero(uint64_t value)
{
    return make_count_if(value != 0, value);
}

static inline json_t *make_real_if(bool known, double value)
{
    return known && isfinite(value) ? json_real(value) : json_null();
}

static inline json_t *make_real(double value)
{
    return make_real_if(true, value);
}

#define set_text(object, key, value) set_member(object, key, make_string(value))
#define set_count(object, key, value) set_member(object, key, make_count(value))
#define set_nonzero(object, key, value) set_member(object, key, make_nonzero(value))
#define set_real(object, key, value) set_member(object, key, make_real(value))
#define set_count_if(object, key, known, value) set_member(object, key, make_count_if(known, value))
#define set_real_if(object, key, known, value) set_member(object, key, make_real_if(known, value))
#define set_boolean(object, key, value) set_member(object, key, json_boolean(value))

static inline void set_file_line(json_t *object, SourceLocation location)
{
    set_text(object, "file", location.file);
    set_nonzero(object, "line", location.line);
}

static inline void add_texts(json_t *object, const char *key, const char *const *texts)
{
    json_t *array = add_array(object, key);
    for (; texts && *texts; texts++)
        json_array_append_new(array, make_string(*texts));
}

static inline void add_diagnostics(json_t *root, const Diagnostics *diags)
{
    json_t *lists[4];
    lists[DIAG_ASSUMPTION] = add_array(root, "assumptions");
    lists[DIAG_WARNING] = add_array(root, "warnings");
    lists[DIAG_NOTE] = add_array(root, "notes");
    lists[DIAG_ERROR] = add_array(root, "errors");
    for (size_t i = 0; i < diag_count(diags); i++) {
        g_autofree char *line = diag_format(diag_get_item(diags, i));
        json_array_append_new(lists[diag_get_item(diags, i)->level], make_string(line));
    }
}

static inline json_t *make_root(void)
{
    return json_pack("{si}", "schema", SCHEMA);
}

static inline char *finish_root(json_t *root)
{
    char *dump = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    json_decref(root);
    char *document = g_strconcat(dump, "\n", NULL);
    free(dump);
    return document;
}
