/* Tarjan's strongly connected components, and then Howard's policy iteration for the cycle with the
 * greatest ratio of time to distance in each. Both are close to linear in the size of the loop. */
#include "compiler/synth/recurrence.h"

#include <stdlib.h>

constexpr int MAX_ROUNDS = 64;

#define TOLERANCE 1e-6

typedef struct {
    uint32_t order, lowest; /* 0 until it is visited. */
    uint32_t component;     /* 0 while it is on the stack. */
    const Edge *next;       /* The input to follow next. */
    const Edge *policy;
    double ratio, potential;
    uint32_t round;
    bool is_on_path;
} State;

typedef struct {
    Arena *arena;
    const CircuitLoop *loop;
    Reach reach;
    State *states;
    GPtrArray *stack, *path, *found;
    uint32_t visits, components;
} Search;

uint64_t recurrence_get_edge_ticks(const Edge *edge)
{
    const Cell *cell = edge->from;
    const Access *site = cell_get_site(cell);
    uint64_t cycles = cell->cycles;
    uint64_t logic_ticks = cell->logic_ticks + edge->extra_ticks;
    if (edge_overlaps(edge))
        return 0;
    if (site && site->recurrence_cycles)
        cycles = site->recurrence_cycles;
    /* The feedback to the next iteration makes the last cycle a whole one, whatever else is in it.
     * A store to RAM is that feedback itself, and one to global memory takes a cycle more. */
    uint64_t feedback_ticks = edge->distance != 0;
    if (edge->distance && site && access_writes(site)) {
        if (site->storage_class == STORAGE_CLASS_GLOBAL)
            cycles++;
        else if (!site->has_slot)
            cycles--;
    }
    return (cycles + edge->extra_cycles) * CYCLE_TICKS + logic_ticks / cell->loop->logic_divisor +
           feedback_ticks;
}

static State *get_state(const Search *search, const Cell *cell)
{
    return &search->states[cell - search->loop->entry];
}

static bool is_within_reach(const Search *search, const Cell *cell)
{
    return loop_contains(search->loop, cell) &&
           (search->reach == REACH_NEST || cell->loop == search->loop) &&
           (search->reach != REACH_STATIC || !cell->waits);
}

static bool is_followed(const Search *search, const Edge *edge)
{
    if (!is_within_reach(search, edge->from))
        return false;
    if (!edge->carrier)
        return true;
    if (edge->to->free_running || !loop_contains(search->loop, edge->carrier->entry))
        return false;
    return edge->kind != EDGE_EXIT || edge->carrier != search->loop;
}

static bool is_inside(const Search *search, const Edge *edge)
{
    return is_followed(search, edge) &&
           get_state(search, edge->from)->component == get_state(search, edge->to)->component;
}

static double compute_gain(const Edge *edge, double ratio)
{
    return (double)recurrence_get_edge_ticks(edge) - ratio * edge->distance;
}

/* Takes the cycle that the policies close at `root`, and keeps it if it is the worst so far. */
static void close_cycle(Search *search, const Cell *root, Recurrence *recurrence, double *worst)
{
    uint64_t ticks = 0;
    uint64_t distance = 0;
    guint length = 0;
    const Cell *at = root;
    do {
        const Edge *edge = get_state(search, at)->policy;
        ticks += recurrence_get_edge_ticks(edge);
        distance += edge->distance;
        length++;
        at = edge->from;
    } while (at != root);
    g_assert(distance > 0);
    double ratio = get_state(search, root)->ratio = (double)ticks / (double)distance;
    if (ratio <= *worst)
        return;
    *worst = ratio;
    recurrence->ii_cycles = MAX(1, ticks_to_cycles((ticks + distance - 1) / distance));
    g_ptr_array_set_size(recurrence->worst, (gint)length);
    for (; length > 0; at = get_state(search, at)->policy->from)
        recurrence->worst->pdata[--length] = (gpointer)get_state(search, at)->policy;
}

static void evaluate_policies(Search *search, Recurrence *recurrence, uint32_t round, double *worst)
{
    g_autoptr(GPtrArray) worklist = g_ptr_array_new();
    FOR_EACH_IN_LIST (const Cell, at, recurrence->cells) {
        for (State *state; (state = get_state(search, at))->round != round;
             at = state->policy->from) {
            state->round = round;
            state->is_on_path = true;
            g_ptr_array_add(worklist, state);
        }
        State *root = get_state(search, at)->is_on_path ? get_state(search, at) : NULL;
        if (root)
            close_cycle(search, at, recurrence, worst);
        while (worklist->len) {
            State *state = g_ptr_array_remove_index(worklist, worklist->len - 1);
            const State *source = get_state(search, state->policy->from);
            state->is_on_path = false;
            if (state == root)
                continue;
            state->ratio = source->ratio;
            state->potential = source->potential + compute_gain(state->policy, state->ratio);
        }
    }
}

static bool improve_policies(Search *search, const Recurrence *recurrence)
{
    bool changed = false;
    FOR_EACH_IN_LIST (const Cell, cell, recurrence->cells) {
        State *state = get_state(search, cell);
        for (const Edge *edge = cell->inputs; edge; edge = edge->next) {
            if (!is_inside(search, edge))
                continue;
            const State *source = get_state(search, edge->from);
            double potential = source->potential + compute_gain(edge, source->ratio);
            if (source->ratio < state->ratio - TOLERANCE ||
                (source->ratio <= state->ratio + TOLERANCE && potential <= state->potential + 1e-3))
                continue;
            changed |= state->policy != edge;
            state->policy = edge;
            state->ratio = source->ratio;
            state->potential = potential;
        }
    }
    return changed;
}

static gint compare_cells(gconstpointer first, gconstpointer second)
{
    return COMPARE(*(Cell *const *)first, *(Cell *const *)second);
}

static void examine_component(Search *search, Cell **cells, guint count)
{
    Arena *arena = search->arena;
    Recurrence *recurrence = ARENA_NEW(arena, Recurrence);
    *recurrence =
        (Recurrence){arena_new_list(arena), arena_new_list(arena), arena_new_list(arena), 1, false};
    qsort(cells, count, sizeof *cells, compare_cells);
    for (guint i = 0; i < count; i++) {
        g_ptr_array_add(recurrence->cells, cells[i]);
        recurrence->waits |= cells[i]->waits;
        for (Edge *edge = cells[i]->inputs; edge; edge = edge->next) {
            if (!is_inside(search, edge))
                continue;
            get_state(search, cells[i])->policy = edge;
            if (edge->carrier == search->loop)
                g_ptr_array_add(recurrence->carried, edge);
        }
    }
    if (recurrence->carried->len == 0)
        return;
    double worst = -1;
    for (uint32_t round = 1; round <= MAX_ROUNDS; round++) {
        evaluate_policies(search, recurrence, round, &worst);
        if (!improve_policies(search, recurrence))
            break;
    }
    g_ptr_array_add(search->found, recurrence);
}

static void enter_cell(Search *search, Cell *cell)
{
    State *state = get_state(search, cell);
    state->order = state->lowest = ++search->visits;
    state->next = cell->inputs;
    g_ptr_array_add(search->stack, cell);
    g_ptr_array_add(search->path, cell);
}

static void leave_cell(Search *search)
{
    const Cell *cell = g_ptr_array_remove_index(search->path, search->path->len - 1);
    State *state = get_state(search, cell);
    if (state->lowest != state->order) {
        State *caller = get_state(search, search->path->pdata[search->path->len - 1]);
        caller->lowest = MIN(caller->lowest, state->lowest);
        return;
    }
    Cell **stack = (Cell **)search->stack->pdata;
    guint first = search->stack->len;
    search->components++;
    do
        get_state(search, stack[--first])->component = search->components;
    while (stack[first] != cell);
    if (search->stack->len - first > 1)
        examine_component(search, stack + first, search->stack->len - first);
    g_ptr_array_set_size(search->stack, (gint)first);
}

static void visit_cell(Search *search, Cell *start)
{
    enter_cell(search, start);
    while (search->path->len) {
        State *state = get_state(search, search->path->pdata[search->path->len - 1]);
        const Edge *edge = state->next;
        if (!edge) {
            leave_cell(search);
            continue;
        }
        state->next = edge->next;
        if (!is_followed(search, edge))
            continue;
        const State *source = get_state(search, edge->from);
        if (!source->order)
            enter_cell(search, edge->from);
        else if (!source->component)
            state->lowest = MIN(state->lowest, source->order);
    }
}

GPtrArray *recurrence_find(Arena *arena, const CircuitLoop *loop, Reach reach)
{
    g_autoptr(Arena) scratch = arena_new();
    Search search = {.arena = arena,
                     .loop = loop,
                     .reach = reach,
                     .states = ARENA_ARRAY(scratch, State, (size_t)(loop->exit - loop->entry) + 1),
                     .stack = arena_new_list(scratch),
                     .path = arena_new_list(scratch),
                     .found = arena_new_list(arena)};
    for (Cell *cell = loop->entry; cell <= loop->exit; cell++)
        if (is_within_reach(&search, cell) && !get_state(&search, cell)->order)
            visit_cell(&search, cell);
    return search.found;
}
