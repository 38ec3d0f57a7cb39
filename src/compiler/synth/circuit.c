/* Source locations, rule lookups and display names of the parts of a circuit. */
#include "compiler/synth/circuit.h"

SourceLocation cell_get_location(const Circuit *circuit, const Cell *cell)
{
    if (cell->access)
        return cell->access->op->location;
    return cell->value ? hw_locate_value(circuit->program, cell->value) : NO_LOCATION;
}

uint32_t cell_apply_rule(const Circuit *circuit, Cell *cell, Rule rule)
{
    SourceLocation location =
        circuit->compiler->overrides ? cell_get_location(circuit, cell) : NO_LOCATION;
    return compiler_apply_rule(circuit->compiler, rule, location, &cell->rules);
}

uint32_t loop_apply_rule(const Circuit *circuit, const CircuitLoop *loop, Rule rule)
{
    return compiler_apply_rule(circuit->compiler, rule, loop->hw->location, &loop->design->rules);
}

uint32_t memory_apply_rule(const CompilerProfile *compiler, DesignMemory *memory, Rule rule)
{
    return compiler_apply_rule(compiler, rule, memory->location, &memory->rules);
}

/* Whether a name is one that clang gives to the result of an expression, such as "add12". */
static bool is_temporary(const char *name)
{
    return g_regex_match_simple("^(add|sub|mul|div|rem|inc|dec|and|or|xor|shl|shr|conv|call|cond|"
                                "arrayidx|vecins|vecinit|spec|)(\\d|$)",
                                name, G_REGEX_RAW, 0);
}

const char *circuit_format_variable(Circuit *circuit, const Cell *cell)
{
    /* LLVM's passes add suffixes after a dot, and lower puts "$3." before an array's name. */
    const char *full = lir_get_name(cell->value);
    g_auto(GStrv) parts = g_strsplit(*full ? full : ".", ".", 3);
    const char *name = parts[parts[0][0] == '$' && parts[1]];
    if (!parts[1])
        return "a variable";
    if (parts[0][0] != '$' && g_str_has_prefix(parts[1], "element"))
        return arena_printf(circuit->scratch, "an element of `%s`", name);
    /* mem2reg numbers the phis of a variable, whatever its name. */
    bool is_declared = parts[0][0] == '$' || (*name && g_ascii_isdigit(parts[1][0]));
    return is_declared || !is_temporary(name) ? arena_printf(circuit->scratch, "`%s`", name)
                                              : "a variable";
}

const char *circuit_get_target_name(const Circuit *circuit, const Access *access)
{
    if (op_is_channel_call(access->op))
        return circuit->program->channels[access->op->channel].name;
    if (access->op->kind == HW_PRINTF)
        return "printf";
    return access->object && access->object->name ? access->object->name : "pointer";
}

const char *circuit_describe_access(Circuit *circuit, const Access *access)
{
    const HwOp *op = access->op;
    if (!hw_is_access(op))
        return arena_printf(circuit->scratch, "the %s on line %u",
                            op->kind == HW_BARRIER ? "barrier" : "fence", op->location.line);
    const char *action = op->kind == HW_LOAD    ? "load of"
                         : op->kind == HW_STORE ? "store to"
                                                : "atomic update of";
    return arena_printf(circuit->scratch, "the %s `%s` on line %u", action,
                        circuit_get_target_name(circuit, access), op->location.line);
}
