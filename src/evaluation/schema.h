/* Serialisation of plain structs as JSON, driven by a table of each struct's members. Members that
 * are zero are omitted, so equal values have equal encodings. */
#pragma once
#include <jansson.h>

#include "base/arena.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef enum {
    SCHEMA_STRUCT,
    SCHEMA_BOOL,
    SCHEMA_INTEGER,
    SCHEMA_REAL,
    SCHEMA_STRING, /* Encoded with C's escapes, since a path need not be UTF-8. */
    SCHEMA_BYTE,   /* An array of these is encoded in Base64. */
} SchemaKind;

typedef enum {
    FIELD_EMBEDDED, /* One value, or an array of fixed size. */
    FIELD_POINTER,  /* To one value, or NULL. */
    FIELD_ARRAY,    /* A pointer, with its element count in a size_t member. */
} FieldKind;

typedef struct Schema Schema;

typedef struct {
    const char *key;
    FieldKind kind;
    const Schema *schema; /* Describes one element. */
    size_t offset, bytes, count_offset;
} SchemaField;

struct Schema {
    SchemaKind kind;
    size_t bytes;
    const SchemaField *fields; /* Ends with a NULL key. */
};

/* clang-format off */
#define STRUCT_SCHEMA(Type, ...) \
    {SCHEMA_STRUCT, sizeof(Type), (const SchemaField[]){__VA_ARGS__, {}}}
#define SCALAR_SCHEMA(value) \
    (&(const Schema){_Generic(value, bool: SCHEMA_BOOL, double: SCHEMA_REAL, char: SCHEMA_BYTE, \
                              const char *: SCHEMA_STRING, uint8_t: SCHEMA_INTEGER, \
                              uint32_t: SCHEMA_INTEGER, uint64_t: SCHEMA_INTEGER), \
                     sizeof(typeof(value)), NULL})
#define MAKE_FIELD(key, kind, Type, member, schema, count_offset) \
    {key, kind, schema, offsetof(Type, member), sizeof(typeof((Type){}.member)), count_offset}

#define NAMED_FIELD(key, Type, member) \
    MAKE_FIELD(key, FIELD_EMBEDDED, Type, member, SCALAR_SCHEMA((Type){}.member), 0)
/* One field for each of up to 20 scalar members, with the member's name as its key. */
#define FIELDS(Type, ...) RESCAN4(RESCAN4(RESCAN4(RESCAN4(NEXT_FIELD(Type, __VA_ARGS__)))))
#define NEXT_FIELD(Type, member, ...) \
    NAMED_FIELD(#member, Type, member) __VA_OPT__(, DEFER_FIELD EMPTY_PARENS (Type, __VA_ARGS__))
#define DEFER_FIELD() NEXT_FIELD
#define EMPTY_PARENS ()
#define RESCAN4(...) RESCAN(RESCAN(RESCAN(RESCAN(__VA_ARGS__))))
#define RESCAN(...) __VA_ARGS__
#define STRUCT_FIELD(Type, member, schema) \
    MAKE_FIELD(#member, FIELD_EMBEDDED, Type, member, schema, 0)
#define POINTER_FIELD(Type, member, schema) \
    MAKE_FIELD(#member, FIELD_POINTER, Type, member, schema, 0)
#define STRUCT_ARRAY(Type, member, count, schema) \
    MAKE_FIELD(#member, FIELD_ARRAY, Type, member, schema, offsetof(Type, count))
#define SCALAR_ARRAY(Type, member, count) \
    STRUCT_ARRAY(Type, member, count, SCALAR_SCHEMA(*(Type){}.member))
/* clang-format on */

/* Returns a new reference. */
json_t *schema_encode(const Schema *schema, const void *value);
/* Returns a value in `arena`. A member that is missing, or of the wrong JSON type, is zero. Each
 * array is followed by one zero element, so an array of strings is NULL-terminated. */
void *schema_decode(Arena *arena, const Schema *schema, const json_t *json);
