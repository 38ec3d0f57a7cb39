#include "tools/explore/inputs.h"

#include <inttypes.h>
#include <string.h>

static bool evaluate_integer(const BuiltDesign *built, const char *text, int64_t *value)
{
    g_autofree char *error_text = NULL;
    return expr_evaluate(text, (Macros){facts_get_macro, built}, value, &error_text);
}

/* Appends the value of an integer expression times `scale`, or other text with its macros. */
static void append_value(const BuiltDesign *built, const char *text, uint64_t scale, GString *key)
{
    int64_t value;
    if (evaluate_integer(built, text, &value)) {
        g_string_append_printf(key, "%" PRIu64 ";", (uint64_t)value * scale);
        return;
    }
    g_string_append_printf(key, "%s;", text);
    facts_append_macros(built, text, key);
}

/* "COUNT[:FILL]". The count is in bytes, so that N/4 of int4 equals N of int. COUNT may itself hold
 * the ':' of a conditional. */
static void append_generated(const BuiltDesign *built, const char *text, uint64_t element_bytes,
                             GString *key)
{
    int64_t count;
    const char *colon = evaluate_integer(built, text, &count) ? NULL : strrchr(text, ':');
    g_autofree char *count_text = g_strndup(text, colon ? (size_t)(colon - text) : strlen(text));
    append_value(built, count_text, element_bytes, key);
    append_value(built, colon ? colon + 1 : "zero", 1, key);
}

/* Sets the masks, indexed as BuiltDesign.macros, of the parameters that `text` uses, and of those
 * in a divisor. */
static void find_used_parameters(const BuiltDesign *built, const char *text, uint64_t *used_mask,
                                 uint64_t *divisor_mask)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t k = 0; k < built->macros.count; k++)
        g_ptr_array_add(names, (char *)built->macros.items[k].name);
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(ExprStep));
    g_autofree char *error_text = NULL;
    *used_mask = *divisor_mask = 0;
    if (!expr_compile(text, (Macros){facts_get_macro, built}, names, steps, &error_text))
        return;
    uint64_t *stack = ARENA_ARRAY(built->arena, uint64_t, steps->len);
    for (guint i = 0, depth = 0; i < steps->len; i++) {
        const ExprStep *step = &g_array_index(steps, ExprStep, i);
        if (step->kind == EXPR_CONSTANT || step->kind == EXPR_VARIABLE)
            stack[depth++] = step->kind == EXPR_VARIABLE ? UINT64_C(1) << step->value : 0;
        if (g_str_equal(step->operator_text, "/") || g_str_equal(step->operator_text, ">>"))
            *divisor_mask |= stack[depth - 1];
        guint operand_count = step->kind == EXPR_CONDITIONAL ? 3
                              : step->kind == EXPR_BINARY    ? 2
                                                             : 1;
        for (; operand_count > 1; operand_count--, depth--)
            stack[depth - 2] |= stack[depth - 1];
    }
    *used_mask = stack[0];
}

static void append_parameter_values(const BuiltDesign *built, uint64_t parameter_mask, GString *key)
{
    for (size_t k = 0; k < built->macros.count; k++)
        if (parameter_mask >> k & 1)
            g_string_append_printf(key, "%s;", built->macros.items[k].value);
}

static void append_scalar(const BuiltDesign *built, const char *text, GString *key)
{
    uint64_t used_mask, divisor_mask;
    find_used_parameters(built, text, &used_mask, &divisor_mask);
    if (divisor_mask)
        append_parameter_values(built, used_mask & ~divisor_mask, key);
    else
        append_value(built, text, 1, key);
}

/* In --global N or N/V, the parameter N is the size of the problem. A product such as 256*UNITS, or
 * the size of a single work-group, belongs to the design. */
static void append_global_size(const BuiltDesign *built, const WorkloadLaunch *given,
                               const Launch *launch, GString *key)
{
    g_auto(GStrv) sizes = g_strsplit(given->global ? given->global : "", ",", 3);
    g_auto(GStrv) group_sizes = g_strsplit(given->local ? given->local : "", ",", 3);
    for (size_t d = 0; sizes[d]; d++) {
        uint64_t used_mask, divisor_mask;
        find_used_parameters(built, sizes[d], &used_mask, &divisor_mask);
        bool is_group_size =
            given->local ? g_strv_contains((const char *const *)group_sizes, sizes[d])
                         : !divisor_mask &&
                               launch->global[d] == launch->kernel->signature->required_group[d];
        if (!is_group_size && !strchr(sizes[d], '*'))
            append_parameter_values(built, used_mask & ~divisor_mask, key);
    }
}

static void append_argument(const BuiltDesign *built, const KernelSignature *kernel, Setting given,
                            GString *key)
{
    FOR_EACH (arg, kernel->args, kernel->arg_count) {
        if (!g_str_equal(arg->name, given.name) || arg->kind == ARG_LOCAL)
            continue;
        g_string_append_printf(key, "%d.%u=", arg->type.scalar, arg->type.scalar_bytes);
        if (g_str_has_prefix(given.value, "buf:"))
            append_generated(built, given.value + strlen("buf:"), arg->type.bytes, key);
        else if (arg->kind == ARG_VALUE && !g_str_has_prefix(given.value, "file:"))
            append_scalar(built, given.value, key);
    }
}

const char *inputs_compute_digest(const BuiltDesign *built)
{
    const Workload *workload = &built->request->workload;
    g_autoptr(GString) key = g_string_new(NULL);
    for (size_t i = 0; i < built->launch_count; i++) {
        if (workload->launches[i].offset)
            append_value(built, workload->launches[i].offset, 1, key);
        append_global_size(built, &workload->launches[i], &built->launches[i], key);
        FOR_EACH (given, workload->launches[i].args.items, workload->launches[i].args.count)
            append_argument(built, built->launches[i].kernel->signature, *given, key);
    }
    const Design *design = simulation_get_built(built->simulation)->design;
    FOR_EACH (io, workload->io, workload->io_count) {
        const DesignChannel *channel = design_find_io_channel(design, io->io_name, true);
        if (channel && io->generated)
            append_generated(built, io->generated, channel->element_bytes, key);
    }
    return arena_adopt(built->arena, g_compute_checksum_for_string(G_CHECKSUM_MD5, key->str, -1),
                       g_free);
}
