/* Generates the explanations of recurrences. */
#include <string.h>

#include "compiler/synth/recurrence.h"

constexpr int MAX_NAMED_STEPS = 4;
constexpr int MAX_NAMED_VARIABLES = 16;
constexpr int MAX_LINES = 12;

/* Returns the index of the loop-carried edge, preferring a memory dependence. */
static guint find_start(const CircuitLoop *loop, const GPtrArray *edges)
{
    guint start = 0;
    int best = 0;
    for (guint i = 0; i < edges->len; i++) {
        const Edge *edge = edges->pdata[i];
        int rank = edge->carrier != loop ? 0 : edge->kind == EDGE_MEMORY ? 2 : 1;
        if (rank > best) {
            best = rank;
            start = i;
        }
    }
    return start;
}

const char *explain_path(Circuit *circuit, const GPtrArray *edges)
{
    struct PathStep {
        const char *name;
        uint32_t count, cycles;
    } steps[MAX_NAMED_STEPS];
    size_t count = 0;
    bool has_more = false;
    FOR_EACH_IN_LIST (const Edge, edge, edges) {
        const char *name = edge->from->cycles ? edge->from->name : NULL;
        if (!name)
            continue;
        size_t k = 0;
        while (k < count && strcmp(steps[k].name, name) != 0)
            k++;
        if (k == MAX_NAMED_STEPS) {
            has_more = true;
        } else if (k == count) {
            Edge plain = {.from = edge->from, .to = edge->to};
            uint32_t cycles = (uint32_t)(recurrence_get_edge_ticks(&plain) / CYCLE_TICKS);
            steps[count++] = (struct PathStep){name, 1, cycles};
        } else {
            steps[k].count++;
        }
    }
    g_autoptr(GString) text = g_string_new(count ? "" : "a long chain of logic");
    for (size_t k = 0; k < count; k++) {
        g_string_append(text, k == 0 ? "" : k + 1 == count && !has_more ? " and " : ", ");
        if (steps[k].count > 1)
            g_string_append_printf(text, "%u x ", steps[k].count);
        g_string_append_printf(text, "%s (%u cycle%s)", steps[k].name, steps[k].cycles,
                               steps[k].cycles == 1 ? "" : "s");
    }
    return arena_printf(circuit->scratch, "%s%s", text->str, has_more ? " and more" : "");
}

static const char *describe_distance(Circuit *circuit, uint32_t distance)
{
    return distance == 1 ? "the iteration before"
                         : arena_printf(circuit->scratch, "%u iterations before", distance);
}

const char *explain_edge(Circuit *circuit, const Edge *edge)
{
    if (edge->kind != EDGE_MEMORY)
        return arena_printf(circuit->scratch, "%s is carried from one iteration to the next",
                            edge->to->value ? circuit_format_variable(circuit, edge->to)
                                            : "the exit test");
    return arena_printf(circuit->scratch, "%s waits for %s of %s",
                        circuit_describe_access(circuit, edge->to->access),
                        circuit_describe_access(circuit, edge->from->access),
                        describe_distance(circuit, edge->distance));
}

const char *explain_memory_remedy(Circuit *circuit, const Edge *edge)
{
    if (edge->kind != EDGE_MEMORY || edge->to->access->storage_class == STORAGE_CLASS_REGISTERS)
        return "";
    const Access *first = edge->from->access;
    const Access *second = edge->to->access;
    if (first->op->object && second->op->object && first->object != second->object)
        return arena_printf(
            circuit->scratch,
            " `%s` and `%s` may be the same buffer; if they never are, declare them `restrict`.",
            circuit_get_target_name(circuit, second), circuit_get_target_name(circuit, first));
    if (first->storage_class == STORAGE_CLASS_RAM && edge->carrier->child_count)
        return arena_printf(circuit->scratch,
                            " If `%s` need not outlive an iteration, declare it inside the loop; "
                            "if iterations never share an element, add `#pragma ivdep`.",
                            circuit_get_target_name(circuit, first));
    return " If iterations never share an element, add `#pragma ivdep`; otherwise keep the latest "
           "values in variables.";
}

/* Whether the loop uses a value of this cycle for anything else, as a running sum does. */
static bool is_read_in_loop(const CircuitLoop *loop, const GPtrArray *edges)
{
    g_autoptr(GHashTable) cycle = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < edges->len; i++)
        g_hash_table_add(cycle, ((const Edge *)edges->pdata[i])->from);
    for (const Cell *cell = loop->entry; cell <= loop->exit; cell++)
        for (const Edge *edge = cell->inputs; edge; edge = edge->next)
            if (g_hash_table_contains(cycle, edge->from) && !g_hash_table_contains(cycle, cell))
                return true;
    return false;
}

static const char *explain_value_remedy(Circuit *circuit, const CircuitLoop *loop, const Cell *phi,
                                        const GPtrArray *edges)
{
    if (phi->could_accumulate)
        return " The DSP block's accumulator would give an II of 1, but only for a sum that starts "
               "at zero: add the first value after the loop.";
    uint32_t adds = 0, ordered_adds = 0;
    uint32_t distance = 0;
    FOR_EACH_IN_LIST (const Edge, edge, edges) {
        const char *name = edge->from->cycles ? edge->from->name : NULL;
        if (name && !g_str_has_suffix(name, "add") && !g_str_has_suffix(name, "dot product"))
            return "";
        adds += name != NULL;
        ordered_adds += name && !frontend_may_reassociate(circuit->options, edge->from->value);
        distance += edge->distance;
    }
    if (adds > 1 && ordered_adds > 0)
        return " -fp-relaxed would let the compiler take all but one addition out of it.";
    if (adds == 0 || (distance == 1 && is_read_in_loop(loop, edges)))
        return "";
    return distance > 1 ? " A longer shift register of partial sums would hide it."
                        : " Partial sums in a shift register as long as the II would hide it.";
}

const char *explain_cycle(Circuit *circuit, const CircuitLoop *loop, const GPtrArray *edges)
{
    guint start = find_start(loop, edges);
    const Edge *carried = edges->pdata[start];
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    uint32_t distance = 0;
    for (guint i = 1; i <= edges->len; i++) {
        Edge *edge = edges->pdata[(start + i) % edges->len];
        g_ptr_array_add(path, edge);
        distance += edge->distance;
    }
    const char *steps = explain_path(circuit, path);
    bool is_memory = carried->kind == EDGE_MEMORY;
    if (is_memory && carried->to->access->storage_class != STORAGE_CLASS_REGISTERS) {
        char *text =
            arena_printf(circuit->arena, "%s, through %s.%s", explain_edge(circuit, carried), steps,
                         explain_memory_remedy(circuit, carried));
        text[0] = g_ascii_toupper(text[0]);
        return text;
    }
    const char *name = is_memory
                           ? arena_printf(circuit->scratch, "`%s`",
                                          circuit_get_target_name(circuit, carried->to->access))
                       : carried->to->value ? circuit_format_variable(circuit, carried->to)
                                            : "the exit test";
    return arena_printf(circuit->arena, "An iteration needs %s from %s, through %s.%s", name,
                        describe_distance(circuit, distance), steps,
                        explain_value_remedy(circuit, loop, carried->to, edges));
}

/* The name of the variable that an edge carries, or NULL. */
static const char *get_carried_name(Circuit *circuit, const Edge *edge)
{
    bool is_variable = edge->carrier && edge->kind != EDGE_MEMORY && edge->to->value;
    const char *quoted = is_variable ? circuit_format_variable(circuit, edge->to) : "";
    return *quoted == '`'
               ? arena_printf(circuit->arena, "%.*s", (int)strlen(quoted) - 2, quoted + 1)
               : NULL;
}

void explain_slow_variables(Circuit *circuit, CircuitLoop *loop, const GPtrArray *recurrences)
{
    const char **names = ARENA_ARRAY(circuit->arena, const char *, MAX_NAMED_VARIABLES + 1);
    loop->design->slow_variables = names;
    for (guint i = 0, count = 0; i < recurrences->len && count < MAX_NAMED_VARIABLES; i++) {
        const Recurrence *recurrence = recurrences->pdata[i];
        const Edge *edge = recurrence->worst->pdata[find_start(loop, recurrence->worst)];
        const char *name = recurrence->ii_cycles > 1 ? get_carried_name(circuit, edge) : NULL;
        if (name && !g_strv_contains(names, name))
            names[count++] = name;
    }
}

static void record_constraint(Circuit *circuit, CircuitLoop *loop, const Edge *edge)
{
    LoopConstraint *holds = loop->design->constraints;
    if (!edge->carrier)
        return;
    if (edge->kind != EDGE_MEMORY) {
        const char *name = get_carried_name(circuit, edge);
        if (name)
            holds[CONSTRAINT_VARIABLE] = (LoopConstraint){true, name, edge->to->could_accumulate};
    } else if (edge->to->access->storage_class != STORAGE_CLASS_REGISTERS) {
        bool is_same = edge->from->access->object == edge->to->access->object;
        holds[is_same ? CONSTRAINT_ARRAY : CONSTRAINT_ALIAS] = (LoopConstraint){
            true, arena_strdup(circuit->arena, circuit_get_target_name(circuit, edge->to->access)),
            0};
    }
}

void explain_lines(Circuit *circuit, CircuitLoop *loop, const GPtrArray *edges)
{
    SourceLocation *locations = ARENA_ARRAY(circuit->arena, SourceLocation, MAX_LINES);
    size_t count = 0;
    guint start = find_start(loop, edges);
    if (edges->len)
        record_constraint(circuit, loop, edges->pdata[start]);
    for (guint i = 0; i < edges->len; i++)
        loop->design->rules |= ((const Edge *)edges->pdata[i])->to->rules;
    for (guint i = 0; i < edges->len && count < MAX_LINES; i++) {
        const Cell *cell = ((const Edge *)edges->pdata[(start + i) % edges->len])->to;
        if (!cell->cycles && !cell->logic_ticks && !cell->access)
            continue;
        SourceLocation location = cell_get_location(circuit, cell);
        bool is_new = location.line != 0;
        for (size_t k = 0; k < count; k++)
            is_new = is_new && (locations[k].line != location.line ||
                                g_strcmp0(locations[k].file, location.file));
        if (is_new)
            locations[count++] = location;
    }
    loop->design->recurrence = locations;
    loop->design->recurrence_count = count;
}
