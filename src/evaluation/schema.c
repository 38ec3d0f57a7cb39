#include "evaluation/schema.h"

#include <math.h>
#include <string.h>

static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "integers are copied as the low bytes of 64 bits");

static json_t *take_string(char *text)
{
    g_autofree char *owned = text;
    return json_string(owned);
}

static json_t *encode_array(const Schema *schema, const char *elements, size_t count)
{
    if (schema->kind == SCHEMA_BYTE)
        return take_string(g_base64_encode((const guchar *)elements, count));
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, schema_encode(schema, elements + i * schema->bytes));
    return array;
}

static json_t *encode_field(const SchemaField *field, const char *owner)
{
    const Schema *schema = field->schema;
    const char *member = owner + field->offset;
    if (field->kind == FIELD_EMBEDDED)
        return field->bytes == schema->bytes
                   ? schema_encode(schema, member)
                   : encode_array(schema, member, field->bytes / schema->bytes);
    const char *target = *(const char *const *)member;
    if (field->kind == FIELD_POINTER)
        return target ? schema_encode(schema, target) : json_null();
    size_t count = *(const size_t *)(owner + field->count_offset);
    return count > 0 ? encode_array(schema, target, count) : json_null();
}

json_t *schema_encode(const Schema *schema, const void *value)
{
    if (schema->kind == SCHEMA_STRUCT) {
        json_t *object = json_object();
        for (const SchemaField *field = schema->fields; field->key; field++) {
            json_t *member = encode_field(field, value);
            if (!json_is_null(member))
                json_object_set_new(object, field->key, member);
        }
        return object;
    }
    json_int_t bits = 0;
    memcpy(&bits, value, schema->bytes);
    if (bits == 0)
        return json_null();
    if (schema->kind == SCHEMA_STRING)
        return take_string(g_strescape(*(const char *const *)value, NULL));
    if (schema->kind != SCHEMA_REAL)
        return schema->kind == SCHEMA_BOOL ? json_true() : json_integer(bits);
    double real = *(const double *)value;
    return isfinite(real) ? json_real(real) : json_sprintf("%g", real);
}

static void decode_value(Arena *arena, const Schema *schema, const json_t *json, void *value);

static void *decode_array(Arena *arena, const Schema *schema, const json_t *json, size_t *count)
{
    if (schema->kind == SCHEMA_BYTE) {
        g_autofree guchar *data =
            g_base64_decode(json_is_string(json) ? json_string_value(json) : "", count);
        return memcpy(arena_alloc(arena, *count + 1, 1), data, *count);
    }
    *count = json_array_size(json);
    char *elements = arena_alloc(arena, *count + 1, schema->bytes);
    for (size_t i = 0; i < *count; i++)
        decode_value(arena, schema, json_array_get(json, i), elements + i * schema->bytes);
    return elements;
}

static void decode_field(Arena *arena, const SchemaField *field, const json_t *json, char *owner)
{
    const Schema *schema = field->schema;
    char *member = owner + field->offset;
    if (field->kind == FIELD_ARRAY)
        *(void **)member =
            decode_array(arena, schema, json, (size_t *)(owner + field->count_offset));
    else if (field->kind == FIELD_POINTER)
        *(void **)member = json ? schema_decode(arena, schema, json) : NULL;
    else if (field->bytes == schema->bytes)
        decode_value(arena, schema, json, member);
    else
        for (size_t i = 0; i < field->bytes / schema->bytes; i++)
            decode_value(arena, schema, json_array_get(json, i), member + i * schema->bytes);
}

static void decode_value(Arena *arena, const Schema *schema, const json_t *json, void *value)
{
    const char *text = json_string_value(json);
    if (schema->kind == SCHEMA_STRUCT)
        for (const SchemaField *field = schema->fields; field->key; field++)
            decode_field(arena, field, json_object_get(json, field->key), value);
    else if (schema->kind == SCHEMA_STRING)
        *(char **)value = text ? arena_adopt(arena, g_strcompress(text), g_free) : NULL;
    else if (schema->kind == SCHEMA_REAL)
        *(double *)value = text ? g_ascii_strtod(text, NULL) : json_number_value(json);
    else if (schema->kind == SCHEMA_BOOL)
        *(bool *)value = json_is_true(json);
    else
        memcpy(value, &(json_int_t){json_integer_value(json)}, schema->bytes);
}

void *schema_decode(Arena *arena, const Schema *schema, const json_t *json)
{
    void *value = arena_alloc(arena, 1, schema->bytes);
    decode_value(arena, schema, json, value);
    return value;
}
