/* The engine's rules in closed form, for a kernel without channel stalls. With unknown counts it
 * gives the formula for the user; with known ones, the scale along which runs are extrapolated. */

#include "tools/estimate/plan.h"

/* symbols + cycles */
typedef struct {
    const char *symbols; /* "" if all is known. */
    double cycles;
    double min;          /* The value when every unknown count is 1. */
    const char *choices; /* If the term is a max(), its argument list. */
} FormulaTerm;

/* A loop's invocation. */
typedef struct {
    FormulaTerm span; /* From entering to leaving. */
    FormulaTerm busy; /* Until the next may enter. */
} Cost;

typedef struct {
    Arena *arena;
    const KernelCounts *counts;
} FormulaContext;

static FormulaTerm make_constant(double cycles)
{
    return (FormulaTerm){"", cycles, cycles, NULL};
}

static const char *format_term(Arena *arena, FormulaTerm term)
{
    if (!*term.symbols)
        return arena_printf(arena, "%.15g", term.cycles);
    if (term.cycles == 0)
        return term.symbols;
    return arena_printf(arena, "%s %c %.15g", term.symbols, term.cycles < 0 ? '-' : '+',
                        fabs(term.cycles));
}

static const char *format_factor(Arena *arena, FormulaTerm term)
{
    const char *text = format_term(arena, term);
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 && *at == ' ' && (at[1] == '+' || at[1] == '-'))
            return arena_printf(arena, "(%s)", text);
    }
    return text;
}

static FormulaTerm add_terms(Arena *arena, FormulaTerm a, FormulaTerm b)
{
    const char *symbols = !*a.symbols   ? b.symbols
                          : !*b.symbols ? a.symbols
                                        : arena_printf(arena, "%s + %s", a.symbols, b.symbols);
    return (FormulaTerm){symbols, a.cycles + b.cycles, a.min + b.min, NULL};
}

static FormulaTerm multiply_terms(Arena *arena, FormulaTerm a, FormulaTerm b)
{
    if (!*a.symbols && (!*b.symbols || a.cycles == 0))
        return make_constant(a.cycles * b.cycles);
    if (!*a.symbols && a.cycles == 1)
        return b;
    if (*a.symbols && !*b.symbols)
        return multiply_terms(arena, b, a);
    return (FormulaTerm){
        arena_printf(arena, "%s * %s", format_factor(arena, a), format_factor(arena, b)), 0,
        a.min * b.min, NULL};
}

static FormulaTerm select_max(Arena *arena, FormulaTerm a, FormulaTerm b)
{
    if (g_str_equal(a.symbols, b.symbols))
        return a.cycles > b.cycles ? a : b;
    if (!*a.symbols && a.cycles <= b.min)
        return b;
    if (!*b.symbols && b.cycles <= a.min)
        return a;
    const char *choices =
        arena_printf(arena, "%s, %s", a.choices ? a.choices : format_term(arena, a),
                     b.choices ? b.choices : format_term(arena, b));
    return (FormulaTerm){arena_printf(arena, "max(%s)", choices), 0, MAX(a.min, b.min), choices};
}

/* (count - 1) * step + last */
static FormulaTerm repeat_term(Arena *arena, FormulaTerm count, FormulaTerm step, FormulaTerm last)
{
    if (!*count.symbols && count.cycles <= 1)
        return last;
    if (g_str_equal(step.symbols, last.symbols))
        return add_terms(arena, multiply_terms(arena, count, step),
                         make_constant(last.cycles - step.cycles));
    return add_terms(arena, multiply_terms(arena, add_terms(arena, count, make_constant(-1)), step),
                     last);
}

const char *formula_format_symbol(Arena *arena, const KernelCounts *counts, const DesignLoop *loop)
{
    return arena_printf(arena, loop ? "L(%s)" : "G(%s)", loop ? loop->block : counts->source->name);
}

static FormulaTerm get_count(const FormulaContext *w, const DesignLoop *loop)
{
    const DesignKernel *kernel = w->counts->kernel;
    double count = loop ? w->counts->trip_counts[loop->index] : w->counts->tokens;
    if (!isnan(count))
        return make_constant(count);
    const char *symbol = formula_format_symbol(w->arena, w->counts, loop);
    double lanes = loop ? 1 : (double)kernel->simd_lanes * kernel->compute_units;
    return (FormulaTerm){lanes > 1 ? arena_printf(w->arena, "%s / %.0f", symbol, lanes) : symbol, 0,
                         1, NULL};
}

static Cost compute_loop_cost(const FormulaContext *w, const DesignLoop *loop);

/* Returns the cost of a pass through `body`; `busy` is the minimum interval between two. */
static Cost compute_body_cost(const FormulaContext *w, const DesignBody *body)
{
    Arena *arena = w->arena;
    const ConcurrencyLimit *serial = NULL;
    for (size_t i = 0; i < body->limit_count; i++)
        serial = body->limits[i].tokens == 1 ? &body->limits[i] : serial;
    Cost cost = {make_constant(0), make_constant(1)};
    FormulaTerm region = make_constant(0);
    for (uint32_t i = 0; i < body->node_count; i++) {
        const DesignNode *node = &body->nodes[i];
        Cost part = node->loop ? compute_loop_cost(w, node->loop)
                               : (Cost){make_constant(node->latency_cycles), make_constant(1)};
        cost.span = add_terms(arena, cost.span, part.span);
        if (!serial || i < serial->from.node || i > serial->to.node)
            cost.busy = select_max(arena, cost.busy, part.busy);
        else if (i == serial->to.node)
            region = add_terms(arena, region,
                               make_constant(serial->to.cycle + 1.0 - serial->from.cycle));
        else
            region = add_terms(arena, region, part.span);
    }
    cost.busy = select_max(arena, cost.busy, region);
    return cost;
}

/* Invocations that share a loop go through it in batches, and the last need not be full. */
static FormulaTerm repeat_body(const FormulaContext *w, const DesignBody *body, FormulaTerm count,
                               FormulaTerm step, FormulaTerm span)
{
    const DesignLoop *inner = body->node_count == 3 ? body->nodes[1].loop : NULL;
    if (inner && inner->body.node_count == 1 && !*count.symbols && !*step.symbols &&
        count.cycles > 0 && step.cycles == compute_loop_cost(w, inner).busy.cycles) {
        double batch_index = fmod(count.cycles - 1, inner->invocations);
        return add_terms(
            w->arena, span,
            make_constant((count.cycles - 1 - batch_index) * step.cycles + batch_index));
    }
    return repeat_term(w->arena, count, step, span);
}

static Cost compute_loop_cost(const FormulaContext *w, const DesignLoop *loop)
{
    Arena *arena = w->arena;
    FormulaTerm trip_count = get_count(w, loop);
    if (!*trip_count.symbols && trip_count.cycles == 0)
        return (Cost){make_constant(loop->latency_cycles), make_constant(1)};
    Cost body = compute_body_cost(w, &loop->body);
    if (loop->mode == LOOP_SERIAL_ITERATIONS) {
        FormulaTerm round = add_terms(arena, body.span, make_constant(1));
        bool is_shared = w->counts->kernel->kind == KERNEL_NDRANGE;
        return (Cost){repeat_term(arena, trip_count, round, body.span),
                      multiply_terms(arena, trip_count, is_shared ? body.busy : round)};
    }
    FormulaTerm step = select_max(arena, make_constant(loop->issue_cycles), body.busy);
    FormulaTerm slots = loop->body.node_count == 1
                            ? add_terms(arena, trip_count, make_constant(loop->speculated))
                            : trip_count;
    FormulaTerm share =
        loop->invocations > 1 ? make_constant(step.cycles / loop->invocations) : step;
    return (Cost){repeat_body(w, &loop->body, trip_count, step, body.span),
                  multiply_terms(arena, slots, share)};
}

static FormulaTerm compute_total(Arena *arena, const Design *design, const KernelCounts *counts)
{
    FormulaTerm slowest = make_constant(0);
    FOR_EACH (c, counts, design->kernel_count) {
        if (!c->runs)
            continue;
        FormulaContext w = {arena, c};
        Cost body = compute_body_cost(&w, &c->kernel->body);
        FormulaTerm step = c->kernel->kind == KERNEL_NDRANGE
                               ? body.busy
                               : add_terms(arena, body.span, make_constant(1));
        slowest =
            select_max(arena, slowest,
                       repeat_body(&w, &c->kernel->body, get_count(&w, NULL), step, body.span));
    }
    return slowest;
}

double formula_evaluate(const Design *design, const KernelCounts *counts)
{
    g_autoptr(Arena) scratch = arena_new();
    return compute_total(scratch, design, counts).cycles;
}

const char *formula_format(Arena *arena, const Design *design, const KernelCounts *counts)
{
    return format_term(arena, compute_total(arena, design, counts));
}
