/* Parses the mangled names of OpenCL's built-ins (Itanium C++ ABI, as clang uses it). */
#pragma once

constexpr int OVERLOAD_NAME_BYTES = 64;

typedef struct {
    char name[OVERLOAD_NAME_BYTES]; /* As the source spells it. */
    const char *parameters;         /* The rest of the symbol. */
} Overload;

/* False if the symbol is not mangled, or too long for a built-in's. The symbol must outlive it. */
bool overload_parse(const char *symbol, Overload *overload);

/* The element type of the first parameter, or for vload and its like of the pointer: "float" for a
 * float4 or a pointer to one. NULL if there is no such type. */
const char *overload_get_element_type(const Overload *overload);

/* The symbol of the overload that takes one lane of each parameter, or NULL unless all of them are
 * scalars and vectors. The caller frees it. */
char *overload_get_scalar_symbol(const Overload *overload);
