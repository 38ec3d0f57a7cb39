#include "compiler/builtins/overload.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *code, *name;
} ScalarType;

static const ScalarType scalar_types[] = {
    {"c", "char"}, {"h", "uchar"}, {"s", "short"}, {"t", "ushort"}, {"i", "int"},    {"j", "uint"},
    {"l", "long"}, {"m", "ulong"}, {"Dh", "half"}, {"f", "float"},  {"d", "double"},
};

/* What may stand before the type that a pointer leads to. */
static const char *const pointer_codes[] = {"P", "U3AS1", "U3AS2", "U3AS3", "V", "K", "U7_Atomic"};

static const char digits[] = "0123456789";

static bool skip_code(const char **at, const char *code)
{
    if (!g_str_has_prefix(*at, code))
        return false;
    *at += strlen(code);
    return true;
}

static bool skip_vector(const char **at)
{
    if (!skip_code(at, "Dv"))
        return false;
    *at += strspn(*at, digits);
    return skip_code(at, "_");
}

static const ScalarType *read_scalar(const char **at)
{
    for (size_t i = 0; i < G_N_ELEMENTS(scalar_types); i++)
        if (skip_code(at, scalar_types[i].code))
            return &scalar_types[i];
    return NULL;
}

bool overload_parse(const char *symbol, Overload *overload)
{
    if (!skip_code(&symbol, "_Z") || !g_ascii_isdigit(*symbol))
        return false;
    char *name;
    size_t length = strtoul(symbol, &name, 10);
    if (length >= sizeof overload->name || length > strlen(name))
        return false;
    g_strlcpy(overload->name, name, length + 1);
    overload->parameters = name + length;
    return true;
}

const char *overload_get_element_type(const Overload *overload)
{
    const char *at = overload->parameters;
    if (g_str_has_prefix(overload->name, "vload"))
        read_scalar(&at);
    for (size_t i = 0; i < G_N_ELEMENTS(pointer_codes); i++)
        skip_code(&at, pointer_codes[i]);
    skip_vector(&at);
    const ScalarType *type = read_scalar(&at);
    return type ? type->name : NULL;
}

/* A conversion has the width in its name too, as in convert_int4_sat. */
static void append_scalar_name(GString *symbol, const char *name)
{
    size_t before = g_str_has_prefix(name, "convert_") ? strcspn(name, digits) : strlen(name);
    const char *after = name + before + strspn(name + before, digits);
    g_string_append_printf(symbol, "%zu%.*s%s", before + strlen(after), (int)before, name, after);
}

char *overload_get_scalar_symbol(const Overload *overload)
{
    g_autoptr(GString) symbol = g_string_new("_Z");
    append_scalar_name(symbol, overload->name);

    /* S_ and S0_ repeat the first and the second vector type. No built-in repeats a third. */
    const ScalarType *vectors[2] = {NULL, NULL};
    size_t vector_count = 0;
    for (const char *at = overload->parameters; *at;) {
        const ScalarType *type;
        if (skip_code(&at, "S_")) {
            type = vectors[0];
        } else if (skip_code(&at, "S0_")) {
            type = vectors[1];
        } else {
            bool is_vector = skip_vector(&at);
            type = read_scalar(&at);
            if (is_vector && vector_count < G_N_ELEMENTS(vectors))
                vectors[vector_count++] = type;
        }
        if (!type)
            return NULL;
        g_string_append(symbol, type->code);
    }
    return g_strdup(symbol->str);
}
