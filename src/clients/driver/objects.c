#include "clients/driver/objects.h"

#include <string.h>

#include "clients/driver/lock.h"

static const cl_icd_dispatch *dispatch_table;
/* Maps each live object to its kind, so that a stale handle is an error and not a crash. */
static GHashTable *live_objects;

void objects_set_dispatch_table(const cl_icd_dispatch *table)
{
    dispatch_table = table;
}

void *object_new(ObjectKind kind, size_t bytes, GDestroyNotify clear)
{
    if (!live_objects)
        live_objects = g_hash_table_new(NULL, NULL);
    Object *object = g_malloc0(bytes);
    *object = (Object){dispatch_table, 1, 0, clear};
    g_hash_table_insert(live_objects, object, GUINT_TO_POINTER(kind));
    return object;
}

bool object_has_kind(const void *pointer, ObjectKind kind)
{
    return live_objects && g_hash_table_lookup(live_objects, pointer) == GUINT_TO_POINTER(kind);
}

static void free_if_unused(Object *object)
{
    if (object->host_reference_count > 0 || object->internal_reference_count > 0)
        return;
    g_hash_table_remove(live_objects, object);
    if (object->clear)
        object->clear(object);
    lock_defer(g_free, object); /* After the callbacks that receive it. */
}

void *object_ref(void *object)
{
    ((Object *)object)->internal_reference_count++;
    return object;
}

void object_unref(void *object)
{
    ((Object *)object)->internal_reference_count--;
    free_if_unused(object);
}

void object_discard(void *object)
{
    ((Object *)object)->host_reference_count = 0;
    free_if_unused(object);
}

cl_int object_retain(void *object, ObjectKind kind, cl_int error)
{
    LOCKED();
    if (!object_has_kind(object, kind))
        return error;
    ((Object *)object)->host_reference_count++;
    return CL_SUCCESS;
}

cl_int object_release(void *object, ObjectKind kind, cl_int error)
{
    LOCKED();
    if (!object_has_kind(object, kind) || ((Object *)object)->host_reference_count == 0)
        return error;
    ((Object *)object)->host_reference_count--;
    free_if_unused(object);
    return CL_SUCCESS;
}

void *report_status(void *object, cl_int status, cl_int *status_out)
{
    if (status_out)
        *status_out = status;
    return object;
}

cl_int query_write_bytes(Query query, const void *value, size_t bytes)
{
    if (query.value && query.capacity < bytes)
        return CL_INVALID_VALUE;
    if (query.value && bytes > 0)
        memcpy(query.value, value, bytes);
    if (query.bytes)
        *query.bytes = bytes;
    return CL_SUCCESS;
}

cl_int query_write_text(Query query, const char *text)
{
    return query_write_bytes(query, text, strlen(text) + 1);
}
