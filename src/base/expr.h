/* Integer expressions over a program's macros, such as WIDTH/VEC.
 *
 * Macros are replaced as text, as the preprocessor would replace them. The operators are C's, and
 * the arithmetic is signed, of 64 bits: overflow is an error, and never wraps. */
#pragma once
#include <glib.h>
#include <stdint.h>

typedef struct {
    /* The replacement text of an object-like macro, or NULL. */
    const char *(*lookup)(const void *context, const char *name);
    const void *context;
} Macros;

/* On failure, `*error_text` is a phrase that names the cause. The caller frees it. */
bool expr_evaluate(const char *text, Macros macros, int64_t *value, char **error_text);

typedef enum {
    EXPR_CONSTANT,
    EXPR_VARIABLE,
    EXPR_UNARY,
    EXPR_BINARY,
    EXPR_CONDITIONAL,
} ExprStepKind;

/* One step of an expression in postfix order. */
typedef struct {
    ExprStepKind kind;
    char operator_text[3];
    int64_t value; /* The constant, or the index of the variable. */
} ExprStep;

/* Parses `text` without evaluating it, and appends its ExprSteps to `steps`. The names in
 * `variables` are not replaced as macros. `*error_text` is as for expr_evaluate. */
bool expr_compile(const char *text, Macros macros, GPtrArray *variables, GArray *steps,
                  char **error_text);
