/* Memory dependence analysis: adds an edge between every two accesses that may overlap, one of them
 * a write, within an iteration and with the minimum distance for each common loop. As in aoc, a
 * dependence that cannot be disproved statically is assumed. */
#include <math.h>

#include "compiler/synth/circuit.h"

constexpr int MAX_PAIRS = 1 << 20; /* For one alias class in one body. */
constexpr int MIN_REACH = 8;

#define NEVER UINT32_MAX

/* The second address minus the first, d iterations later, is `constant` + d * stride_bytes + a
 * value in `range`. All terms but `constant` are multiples of `divisor`. */
typedef struct {
    int64_t constant, stride_bytes;
    Range range;
    uint64_t divisor;
    bool has_unknown_stride;
} AddressDelta;

/* `loop` is NULL for the kernel's own body. */
typedef struct {
    Circuit *circuit;
    CircuitLoop *loop;
    GPtrArray *shifts; /* Access: the body's shifts in the current alias class. */
} LoopScope;

static bool is_in_inner_loop(const Atom *atom, const CircuitLoop *loop)
{
    if (!atom->cell || atom->cell->loop == loop || !loop_contains(loop, atom->cell))
        return false;
    return (atom->varies & VARIES_LOOPS & ~get_enclosing_mask(loop)) != 0;
}

static void add_unknown(AddressDelta *difference, const Term *term, int64_t coefficient)
{
    Range range = term_get_range(term, (double)coefficient);
    difference->range.low += range.low;
    difference->range.high += range.high;
    difference->divisor = compute_gcd(difference->divisor, get_magnitude(coefficient));
}

static void add_term(AddressDelta *difference, const Term *term, int64_t first, int64_t second,
                     const CircuitLoop *loop, bool carried)
{
    int changing = 0;
    bool counts = false;
    for (int i = 0; i < MAX_FACTORS && term->factors[i]; i++) {
        const Atom *atom = term->factors[i];
        changing += carried ? atom_varies_in(atom, loop) : is_in_inner_loop(atom, loop);
        counts |= carried && atom == loop->counter;
    }
    if (changing == 0) {
        add_unknown(difference, term, second - first);
    } else if (changing == 1 && counts && first == second) {
        difference->divisor = compute_gcd(difference->divisor, get_magnitude(first));
        if (term->factors[1])
            difference->has_unknown_stride = true;
        else
            difference->stride_bytes = first;
    } else {
        add_unknown(difference, term, second);
        add_unknown(difference, term, -first);
    }
}

static AddressDelta subtract_addresses(Affine first, Affine second, const CircuitLoop *loop,
                                       bool carried)
{
    AddressDelta difference = {.constant = second.constant - first.constant};
    const Term *a = first.form->terms;
    const Term *b = second.form->terms;
    const Term *a_end = a + first.form->term_count;
    const Term *b_end = b + second.form->term_count;
    while (a < a_end || b < b_end) {
        int order = a == a_end ? 1 : b == b_end ? -1 : term_compare(a, b);
        add_term(&difference, order <= 0 ? a : b, order <= 0 ? a->coefficient : 0,
                 order >= 0 ? b->coefficient : 0, loop, carried);
        a += order <= 0;
        b += order >= 0;
    }
    return difference;
}

/* Returns the minimum distance d >= `min` at which the two accesses can overlap, or NEVER. */
static uint32_t solve_distance(const AddressDelta *difference, uint64_t first_bytes,
                               uint64_t second_bytes, uint32_t min)
{
    /* The accesses overlap if the variable part lies in [low, high]. */
    int64_t low = 1 - (int64_t)second_bytes - difference->constant;
    int64_t high = (int64_t)first_bytes - 1 - difference->constant;
    if (difference->divisor && !has_multiple(low, high, difference->divisor))
        return NEVER;
    Range range = difference->range;
    if (difference->has_unknown_stride) {
        /* a[i * n] meets itself only if n is 0, which is taken not to happen. */
        bool is_same = difference->constant == 0 && range.low == 0 && range.high == 0;
        return is_same ? NEVER : min;
    }
    double from = (double)low - range.high;
    double to = (double)high - range.low;
    double stride = (double)difference->stride_bytes;
    if (stride == 0)
        return from <= 0 && to >= 0 ? min : NEVER;
    double distance = MAX(ceil((stride > 0 ? from : to) / stride), min);
    bool is_reached = distance <= (stride > 0 ? to : from) / stride && distance < NEVER;
    return is_reached ? (uint32_t)distance : NEVER;
}

static bool is_kept(const HwShift *shift, int64_t offset)
{
    size_t low = 0;
    size_t high = shift->kept_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((int64_t)(shift->kept[middle].start + shift->kept[middle].bytes) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < shift->kept_count && (int64_t)shift->kept[low].start <= offset;
}

/* Returns the distance at which a tap reads what a store wrote to a shift register. The value moves
 * with each shift between them, and also remains if the shifts do not overwrite its element. */
static uint32_t find_shifted_distance(const LoopScope *scope, const Access *store,
                                      const Access *tap, bool carried)
{
    AddressDelta moving = {.constant = tap->start.constant - store->start.constant};
    AddressDelta staying = moving;
    bool stays = true;
    FOR_EACH_IN_LIST (const Access, shift, scope->shifts) {
        int64_t by = shift->op->shift.distance_bytes;
        int64_t target = store->start.constant - by;
        if (shift->object != store->object)
            continue;
        stays = stays && is_kept(&shift->op->shift, store->start.constant);
        if (target + (int64_t)store->span_bytes <= 0 || target >= (int64_t)store->object->bytes ||
            is_kept(&shift->op->shift, MAX(target, 0)))
            continue;
        if (shift->cell->loop != scope->loop) /* Any number of shifts lies between. */
            return carried;
        moving.constant += by * ((shift->cell < tap->cell) - (shift->cell < store->cell));
        moving.stride_bytes += carried ? by : 0;
    }
    uint32_t distance = solve_distance(&moving, store->span_bytes, tap->span_bytes, carried);
    return stays ? MIN(distance,
                       solve_distance(&staying, store->span_bytes, tap->span_bytes, carried))
                 : distance;
}

/* Returns the minimum distance, 0 unless `carried`, at which `second` overlaps `first`. */
static uint32_t find_distance(const LoopScope *scope, const Access *first, const Access *second,
                              bool carried)
{
    if (!first->op->object || first->op->object != second->op->object) {
        bool is_same_pointer = first->start.form == second->start.form && !first->op->object &&
                               !second->op->object && first->start.form->term_count > 0;
        if (!is_same_pointer)
            return carried;
    } else if (first->object->is_shifted && scope->shifts->len) {
        if (!affine_is_constant(first->start) || !affine_is_constant(second->start))
            return carried;
        return find_shifted_distance(scope, first, second, carried);
    } else if ((carried || first->start.form != second->start.form) &&
               (first->extent.high < second->extent.low ||
                second->extent.high < first->extent.low)) {
        return NEVER;
    }
    AddressDelta difference = subtract_addresses(first->start, second->start, scope->loop, carried);
    return solve_distance(&difference, first->span_bytes, second->span_bytes, carried);
}

static uint32_t apply_ivdeps(const CircuitLoop *loop, const Access *a, const Access *b,
                             uint32_t distance)
{
    FOR_EACH (ivdep, loop->hw->pragmas.ivdeps, loop->hw->pragmas.ivdep_count)
        if (!ivdep->object || ivdep->object == a->object || ivdep->object == b->object)
            distance = ivdep->safelen ? MAX(distance, ivdep->safelen) : NEVER;
    return distance;
}

static bool meet_in_inner_loop(const LoopScope *scope, const Access *a, const Access *b)
{
    const CircuitLoop *common = a->cell->loop;
    while (!loop_contains(common, b->cell))
        common = common->parent;
    return common != scope->loop;
}

/* Whether a global load and a store lie in different inner loops, where aoc disproves nothing. */
static bool is_sibling_loop_pair(const LoopScope *scope, const Access *a, const Access *b)
{
    return scope->circuit->hw->kind != KERNEL_NDRANGE && a->storage_class == STORAGE_CLASS_GLOBAL &&
           a->op->kind != b->op->kind && a->cell->loop != scope->loop &&
           b->cell->loop != scope->loop && !meet_in_inner_loop(scope, a, b) &&
           a->extent.low <= b->extent.high && b->extent.low <= a->extent.high &&
           loop_apply_rule(scope->circuit, scope->loop, RULE_SIBLING_LOOP_DEPENDENCE);
}

static uint32_t find_carried_distance(const LoopScope *scope, const Access *first,
                                      const Access *second)
{
    const CircuitLoop *loop = scope->loop;
    const HwLoop *declaring_loop = first->op->object ? first->op->object->scope : NULL;
    if (declaring_loop && loop_contains(loop, scope->circuit->loops[declaring_loop->index].entry))
        return NEVER; /* Each iteration has an array of its own. */
    if (loop->design->coalesced && first->storage_class == STORAGE_CLASS_REGISTERS &&
        first->cell->loop != loop && second->cell->loop != loop)
        return NEVER; /* The coalesced loop's own dependences cover it. */
    uint32_t distance =
        is_sibling_loop_pair(scope, first, second) ? 1 : find_distance(scope, first, second, true);
    if (distance > loop->counter->range.high)
        return NEVER;
    if (first->storage_class == STORAGE_CLASS_REGISTERS)
        return distance;
    /* A coalesced nest is one loop, with the ivdep pragmas of all its levels. */
    while (loop->flattened)
        loop = loop->parent;
    for (;; loop++) {
        distance = apply_ivdeps(loop, first, second, distance);
        if (!loop->design->coalesced)
            return distance;
    }
}

static void add_dependence(LoopScope *scope, Access *first, Access *second, uint32_t distance)
{
    if (distance == NEVER)
        return;
    if (access_writes(first) && !first->awaited_by)
        first->awaited_by = second;
    second->follows_store |= access_writes(first);
    if (distance && scope->circuit->hw->kind == KERNEL_NDRANGE)
        return; /* A work-item's iterations never overlap. */
    Edge *edge = graph_connect(scope->circuit, first->timed, second->timed, EDGE_MEMORY);
    edge->distance = distance;
    edge->carrier = distance ? scope->loop : NULL;
    if (!distance)
        return;
    for (CircuitLoop *inner = second->cell->loop; inner != scope->loop; inner = inner->parent)
        inner->shares_state = true;
}

/* Returns 0 if `late` may overlap `early` within one pass through the current body, else NEVER. */
static uint32_t find_direct_distance(const LoopScope *scope, const Access *early,
                                     const Access *late)
{
    bool are_single = early->merged == 1 && late->merged == 1;
    if (meet_in_inner_loop(scope, early, late) ||
        (are_single && flow_excludes(scope->circuit, early->cell->block, late->cell->block)))
        return NEVER;
    return find_distance(scope, early, late, false);
}

static void test_pair(LoopScope *scope, Access *early, Access *late)
{
    if (!access_may_alias(early, late) ||
        (early->op->kind == HW_ATOMIC && late->op->kind == HW_ATOMIC))
        return;
    add_dependence(scope, early, late, find_direct_distance(scope, early, late));
    if (!scope->loop || (scope->circuit->hw->kind == KERNEL_NDRANGE &&
                         early->storage_class != STORAGE_CLASS_GLOBAL))
        return;
    add_dependence(scope, early, late, find_carried_distance(scope, early, late));
    add_dependence(scope, late, early, find_carried_distance(scope, late, early));
}

/* Whether a store replaces all that a load could have had from earlier ones. */
static bool overwrites_load(const LoopScope *scope, const Access *store, const Access *load,
                            uint32_t distance)
{
    const Circuit *circuit = scope->circuit;
    if (!affine_is_constant(store->start) || !affine_is_constant(load->start) ||
        store->span_bytes < load->span_bytes || store->cell->loop != scope->loop ||
        !store->op->object || store->op->object != load->op->object)
        return false;
    const Access *shift = scope->shifts->len ? scope->shifts->pdata[0] : NULL;
    const Access *reader = distance == 0 ? load : shift;
    return (reader && reader->cell->block == store->cell->block) ||
           circuit->flow[store->cell->block].always;
}

/* Registers are renamed by the pipeline, so only true dependences count, and of those only the ones
 * that no later store hides. `stores` is in program order. */
static void test_register_load(LoopScope *scope, Access *load, const GPtrArray *stores,
                               size_t reach)
{
    guint before = 0;
    for (guint step = 1U << g_bit_storage(stores->len); step; step /= 2)
        if (before + step <= stores->len && (Access *)stores->pdata[before + step - 1] < load)
            before += step;
    uint32_t hidden_from = NEVER;
    g_autoptr(GArray) distances = g_array_new(false, false, sizeof(uint32_t));
    guint count = (guint)MIN(stores->len, reach);
    for (guint i = 1; i <= count; i++) { /* Back in time, around the loop. */
        Access *store = stores->pdata[(before + stores->len - i) % stores->len];
        uint32_t distance = NEVER;
        if (store != load && access_may_alias(store, load)) {
            if (i <= before && find_direct_distance(scope, store, load) == 0) {
                add_dependence(scope, store, load, 0);
                if (overwrites_load(scope, store, load, 0))
                    return;
            }
            distance = scope->loop ? find_carried_distance(scope, store, load) : NEVER;
        }
        if (distance < hidden_from && overwrites_load(scope, store, load, distance))
            hidden_from = distance;
        g_array_append_val(distances, distance);
    }
    for (guint i = 1; i <= count; i++)
        if (g_array_index(distances, uint32_t, i - 1) <= hidden_from)
            add_dependence(scope, stores->pdata[(before + stores->len - i) % stores->len], load,
                           g_array_index(distances, uint32_t, i - 1));
}

static void warn_of_pair_limit(const LoopScope *scope, const Access *first, size_t count)
{
    diag_warn(scope->circuit->diags, first->op->location,
              "`%s` has %zu accesses, too many to compare in pairs; dependences between those far "
              "apart are left out, so an II may be too low",
              circuit_get_target_name(scope->circuit, first), count);
}

static void test_registers(LoopScope *scope, Access **accesses, size_t count)
{
    g_autoptr(GPtrArray) stores = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        if (access_writes(accesses[i]))
            g_ptr_array_add(stores, accesses[i]);
    size_t reach = MAX(MAX_PAIRS / (count - stores->len + 1), MIN_REACH);
    if (reach < stores->len && scope->loop)
        warn_of_pair_limit(scope, accesses[0], count);
    for (size_t i = 0; i < count; i++)
        if (accesses[i]->op->kind != HW_STORE)
            test_register_load(scope, accesses[i], stores, reach);
}

/* Past MAX_PAIRS, each write is compared with its nearest neighbours only, around the loop too. */
static void test_class(LoopScope *scope, Access **accesses, size_t count)
{
    size_t writes = 0;
    for (size_t i = 0; i < count; i++)
        writes += access_writes(accesses[i]);
    if (writes == 0)
        return;
    if (accesses[0]->storage_class == STORAGE_CLASS_REGISTERS) {
        test_registers(scope, accesses, count);
        return;
    }
    size_t reach = MAX(MAX_PAIRS / writes / 2, MIN_REACH);
    if (2 * reach + 1 < count && scope->loop && scope->circuit->hw->kind != KERNEL_NDRANGE)
        warn_of_pair_limit(scope, accesses[0], count);
    size_t window = MIN(2 * reach + 1, count);
    for (size_t i = 0; i < count; i++) {
        for (size_t step = 0; access_writes(accesses[i]) && step < window; step++) {
            size_t k = (i + count - window / 2 + step) % count;
            if (k < i || (k > i && !access_writes(accesses[k])))
                test_pair(scope, accesses[MIN(i, k)], accesses[MAX(i, k)]);
        }
    }
}

static gint compare_accesses(gconstpointer first, gconstpointer second)
{
    const Access *a = *(Access *const *)first;
    const Access *b = *(Access *const *)second;
    return a->alias_class != b->alias_class ? COMPARE(a->alias_class, b->alias_class)
                                            : COMPARE(a->timed, b->timed);
}

static void analyse_body(Circuit *circuit, CircuitLoop *loop)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    const Cell *end = loop ? loop->exit : circuit->cells + circuit->cell_count;
    for (const Cell *cell = loop ? loop->entry : circuit->cells; cell < end; cell++) {
        Access *access = cell->access;
        if (access && access->leader == access && circuit->class_written[access->alias_class] &&
            (access->storage_class != STORAGE_CLASS_NONE || access->op->kind == HW_SHIFT))
            g_ptr_array_add(all, access);
    }
    g_ptr_array_sort(all, compare_accesses);
    g_autoptr(GPtrArray) accesses = g_ptr_array_new();
    g_autoptr(GPtrArray) shifts = g_ptr_array_new();
    LoopScope scope = {circuit, loop, shifts};
    for (guint i = 0; i < all->len; i++) {
        Access *access = all->pdata[i];
        g_ptr_array_add(access->op->kind == HW_SHIFT ? shifts : accesses, access);
        if (i + 1 < all->len && ((Access *)all->pdata[i + 1])->alias_class == access->alias_class)
            continue;
        test_class(&scope, (Access **)accesses->pdata, accesses->len);
        g_ptr_array_set_size(accesses, 0);
        g_ptr_array_set_size(shifts, 0);
    }
}

void dependence_analyse(Circuit *circuit)
{
    for (size_t i = circuit->hw->loop_count; i-- > 0;)
        analyse_body(circuit, &circuit->loops[i]);
    analyse_body(circuit, NULL);
}
