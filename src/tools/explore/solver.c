#include "tools/explore/solver.h"

#include <math.h>
#include <stdlib.h>

#include "tools/explore/design_parameters.h"
#include "tools/explore/interval.h"

constexpr int MAX_WORK = 1000000000;  /* Expression steps evaluated: some seconds. */
constexpr int COMPILE_STEP_WORK = 50; /* The cost of parsing a step, in the same unit. */
constexpr int MAX_STORED_RANGES = 1 << 24;

/* Ranks of a parameter's values, inclusive. A box is one RankRange for each parameter. */
typedef struct {
    uint32_t first, last;
} RankRange;

typedef struct {
    int64_t number;
    uint32_t index; /* In DesignParameter.values. */
} RankedValue;

typedef struct {
    RankedValue *values; /* By rank. */
    uint32_t *ranks;     /* By index. */
    bool is_integer;     /* Otherwise its values are substituted as text, one at a time. */
} Axis;

struct Solutions {
    size_t parameter_count;
    Axis *axes;
    GArray *boxes;  /* RankRanges, parameter_count for each box. */
    GArray *totals; /* For each box, the number of points in it and in all earlier boxes. */
    bool is_complete;
};

typedef struct {
    const ExploredSource *source;
    Solutions *solutions;
    Diagnostics *diags;
    RankRange *box; /* The box that is being searched. */
    uint32_t *point;
    Interval *variables;
    GPtrArray *variable_names; /* For each parameter; "" unless it is an integer parameter. */
    GPtrArray *programs;       /* For each condition, its ExprSteps. */
    GArray *stack;
    uint64_t work;
} Solver;

static int compare_numbers(const void *first, const void *second)
{
    const RankedValue *a = first, *b = second;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

/* Only plain decimal, since a C literal such as 010 has another value. */
static bool parse_decimal(const char *text, int64_t *number)
{
    *number = g_ascii_strtoll(text, NULL, 10);
    g_autofree char *formatted = g_strdup_printf("%" G_GINT64_FORMAT, *number);
    return g_str_equal(formatted, text);
}

static Axis make_axis(Arena *arena, const DesignParameter *parameter)
{
    Axis axis = {ARENA_ARRAY(arena, RankedValue, parameter->value_count),
                 ARENA_ARRAY(arena, uint32_t, parameter->value_count), true};
    for (uint32_t v = 0; v < parameter->value_count; v++) {
        axis.values[v].index = v;
        axis.is_integer &= parse_decimal(parameter->values[v], &axis.values[v].number);
    }
    if (axis.is_integer)
        qsort(axis.values, parameter->value_count, sizeof *axis.values, compare_numbers);
    for (uint32_t rank = 0; rank < parameter->value_count; rank++)
        axis.ranks[axis.values[rank].index] = rank;
    return axis;
}

static void get_first_point(const Solutions *solutions, const RankRange *box, uint32_t *point)
{
    for (size_t k = 0; k < solutions->parameter_count; k++)
        point[k] = solutions->axes[k].values[box[k].first].index;
}

typedef struct {
    const ExploredSource *source;
    const uint32_t *point;
    uint64_t *read_parameter_mask; /* Receives the parameters that were looked up. */
} Scope;

static const char *look_up_name(const void *context, const char *name)
{
    const Scope *scope = context;
    const ExploredSource *source = scope->source;
    for (size_t k = 0; k < source->parameter_count; k++)
        if (g_str_equal(source->parameters[k].name, name)) {
            *scope->read_parameter_mask |= UINT64_C(1) << k;
            return source->parameters[k].values[scope->point[k]];
        }
    return settings_find_value(scope->source->macros, name);
}

bool solver_check_point(const ExploredSource *source, const uint32_t *point, Diagnostics *diags)
{
    Scope scope = {source, point, .read_parameter_mask = &(uint64_t){0}};
    int64_t holds = parameters_are_legal(source, point);
    for (size_t i = 0; holds && i < source->condition_count; i++) {
        g_autofree char *error_text = NULL;
        if (!expr_evaluate(source->conditions[i], (Macros){look_up_name, &scope}, &holds,
                           &error_text))
            return diag_fail(diags, NO_LOCATION, "--where '%s' cannot be evaluated: %s",
                             source->conditions[i], error_text);
    }
    return holds;
}

/* Compiles the conditions with the first value of each text parameter. One that cannot be parsed
 * gets no steps. Returns the text parameters that were read. */
static uint64_t compile_conditions(Solver *solver)
{
    uint64_t read_parameter_mask = 0;
    Scope scope = {solver->source, solver->point, &read_parameter_mask};
    get_first_point(solver->solutions, solver->box, solver->point);
    for (guint i = 0; i < solver->programs->len; i++) {
        GArray *steps = g_array_set_size(solver->programs->pdata[i], 0);
        g_autofree char *error_text = NULL;
        if (!expr_compile(solver->source->conditions[i], (Macros){look_up_name, &scope},
                          solver->variable_names, steps, &error_text))
            g_array_set_size(steps, 0);
        g_array_set_size(solver->stack, MAX(solver->stack->len, steps->len));
        solver->work += (uint64_t)COMPILE_STEP_WORK * (steps->len + 1);
    }
    return read_parameter_mask;
}

static Interval evaluate_box(Solver *solver)
{
    for (size_t k = 0; k < solver->solutions->parameter_count; k++) {
        const RankedValue *values = solver->solutions->axes[k].values;
        RankRange range = solver->box[k];
        solver->variables[k] = (Interval){values[range.first].number, values[range.last].number,
                                          false, (uint64_t)(range.first < range.last) << k};
    }
    Interval all = {.min = 1, .max = 1};
    for (guint i = 0; i < solver->programs->len && !interval_is_false(all); i++) {
        const GArray *steps = solver->programs->pdata[i];
        all = interval_and(all, steps->len ? interval_evaluate(steps, solver->variables,
                                                               (void *)solver->stack->data)
                                           : (Interval){.max = 1, .may_fail = true});
        solver->work += steps->len;
    }
    return all;
}

/* The parameter of `parameter_mask` with the most values in the box; -1 if each has only one. */
static int find_widest_parameter(const Solver *solver, uint64_t parameter_mask)
{
    int widest = -1;
    uint32_t max_width = 0;
    for (size_t k = 0; k < solver->solutions->parameter_count; k++) {
        uint32_t width = solver->box[k].last - solver->box[k].first;
        if ((parameter_mask >> k & 1) && width > max_width) {
            widest = (int)k;
            max_width = width;
        }
    }
    return widest;
}

static void split_box(Solver *solver, int parameter, void (*search)(Solver *solver))
{
    RankRange range = solver->box[parameter];
    uint32_t middle = range.first + (range.last - range.first) / 2;
    RankRange halves[] = {{range.first, middle}, {middle + 1, range.last}};
    for (size_t i = 0; i < G_N_ELEMENTS(halves) && solver->solutions->is_complete; i++) {
        solver->box[parameter] = halves[i];
        solver->solutions->is_complete =
            solver->work < MAX_WORK && solver->solutions->boxes->len < MAX_STORED_RANGES;
        if (solver->solutions->is_complete)
            search(solver);
    }
    solver->box[parameter] = range;
}

static void add_box(Solutions *solutions, const RankRange *box)
{
    double total = 1;
    for (size_t k = 0; k < solutions->parameter_count; k++)
        total *= box[k].last - box[k].first + 1;
    total += solutions_get_count(solutions);
    g_array_append_vals(solutions->boxes, box, (guint)solutions->parameter_count);
    g_array_append_val(solutions->totals, total);
}

static void search_integer_parameters(Solver *solver)
{
    Interval value = evaluate_box(solver);
    if (interval_is_false(value))
        return;
    int parameter = find_widest_parameter(solver, value.variable_mask);
    if (interval_is_true(value)) {
        add_box(solver->solutions, solver->box);
    } else if (parameter >= 0) {
        split_box(solver, parameter, search_integer_parameters);
    } else { /* A condition fails in all of the box; the exact evaluation names the cause. */
        get_first_point(solver->solutions, solver->box, solver->point);
        if (solver_check_point(solver->source, solver->point, solver->diags))
            add_box(solver->solutions, solver->box);
        solver->solutions->is_complete = !diag_has_errors(solver->diags);
    }
}

/* First fixes the parameters that interval arithmetic cannot handle. */
static void search_text_parameters(Solver *solver)
{
    const ExploredSource *source = solver->source;
    int parameter =
        find_widest_parameter(solver, compile_conditions(solver) | parameters_get_coupled(source));
    if (parameter >= 0)
        split_box(solver, parameter, search_text_parameters);
    else if (parameters_are_legal(source, solver->point))
        search_integer_parameters(solver);
}

static GArray *make_array(Arena *arena, guint element_bytes)
{
    return arena_adopt(arena, g_array_new(false, false, element_bytes),
                       (GDestroyNotify)g_array_unref);
}

Solutions *solver_solve(Arena *arena, const ExploredSource *source, Diagnostics *diags)
{
    g_autoptr(Arena) scratch = arena_new();
    size_t parameter_count = source->parameter_count;
    Solutions *solutions = ARENA_NEW(arena, Solutions);
    *solutions =
        (Solutions){parameter_count, ARENA_ARRAY(arena, Axis, parameter_count),
                    make_array(arena, sizeof(RankRange)), make_array(arena, sizeof(double)), true};
    Solver solver = {.source = source,
                     .solutions = solutions,
                     .diags = diags,
                     .box = ARENA_ARRAY(scratch, RankRange, parameter_count),
                     .point = ARENA_ARRAY(scratch, uint32_t, parameter_count),
                     .variables = ARENA_ARRAY(scratch, Interval, parameter_count),
                     .variable_names = arena_new_list(scratch),
                     .programs = arena_new_list(scratch),
                     .stack = make_array(scratch, sizeof(Interval))};
    for (size_t k = 0; k < parameter_count; k++) {
        solutions->axes[k] = make_axis(arena, &source->parameters[k]);
        solver.box[k].last = (uint32_t)source->parameters[k].value_count - 1;
        g_ptr_array_add(solver.variable_names,
                        (char *)(solutions->axes[k].is_integer ? source->parameters[k].name : ""));
    }
    for (size_t i = 0; i < source->condition_count; i++)
        g_ptr_array_add(solver.programs, make_array(scratch, sizeof(ExprStep)));
    search_text_parameters(&solver);
    return diag_has_errors(diags) ? NULL : solutions;
}

bool solutions_are_complete(const Solutions *solutions)
{
    return solutions->is_complete;
}

double solutions_get_count(const Solutions *solutions)
{
    const GArray *totals = solutions->totals;
    return totals->len ? g_array_index(totals, double, totals->len - 1) : 0;
}

void solutions_get_point(const Solutions *solutions, double index, uint32_t *point)
{
    size_t box = 0;
    for (size_t last = solutions->totals->len - 1; box < last;) {
        size_t middle = box + (last - box) / 2;
        if (index < g_array_index(solutions->totals, double, middle))
            last = middle;
        else
            box = middle + 1;
    }
    index -= box ? g_array_index(solutions->totals, double, box - 1) : 0;
    for (size_t k = solutions->parameter_count; k-- > 0;) {
        RankRange range =
            g_array_index(solutions->boxes, RankRange, box * solutions->parameter_count + k);
        double width = range.last - range.first + 1;
        point[k] = solutions->axes[k].values[range.first + (uint32_t)fmod(index, width)].index;
        index = floor(index / width);
    }
}

/* Positive, and rising with the rank. */
static double get_magnitude(const Axis *axis, uint32_t rank)
{
    double number = axis->is_integer ? (double)axis->values[rank].number : rank + 1;
    return number >= 1 ? number : 1 / (2 - number);
}

void solutions_get_lowest_point(const Solutions *solutions, uint32_t *point)
{
    double min_product = INFINITY;
    for (size_t start = 0; start < solutions->boxes->len; start += solutions->parameter_count) {
        const RankRange *box = &g_array_index(solutions->boxes, RankRange, start);
        double product = 1;
        for (size_t k = 0; k < solutions->parameter_count; k++)
            product *= get_magnitude(&solutions->axes[k], box[k].first);
        if (start == 0 || product < min_product)
            get_first_point(solutions, box, point);
        min_product = fmin(min_product, product);
    }
}

ValueMagnitude solutions_measure_point(const Solutions *solutions, const uint32_t *point)
{
    ValueMagnitude total = {.product = 1};
    for (size_t k = 0; k < solutions->parameter_count; k++) {
        const Axis *axis = &solutions->axes[k];
        double magnitude = get_magnitude(axis, axis->ranks[point[k]]);
        total.product *= magnitude;
        total.sum += magnitude;
    }
    return total;
}
