/* Access coalescing: merges provably adjacent accesses, within a token and then across SIMD lanes.
 *
 * Accesses of one kind whose addresses differ by constants form a group, until a hazard between
 * them forbids issuing them together. Each group is then split into contiguous runs. */
#include "compiler/synth/circuit.h"

constexpr int MAX_CHECKS = 2048; /* After this many hazard checks, an access starts a new group. */

typedef struct {
    GPtrArray *members;   /* Access, in program order. */
    int64_t low, high;    /* The members' constant offsets lie in [low, high). */
    guint hazards_seen;   /* The count of hazards that precede it or have been checked. */
    uint32_t first_pause; /* Merger.pauses at the first member. */
    bool spans_blocks;
} AccessGroup;

typedef struct {
    Circuit *circuit;
    GHashTable *open;  /* Group, by its first member. */
    GPtrArray *groups; /* Every group, open or closed. */
    /* By alias class: the accesses that a store cannot pass, and those that a load cannot. */
    GPtrArray **touches, **writes;
    uint32_t pauses; /* The channel calls and volatile accesses so far. */
} Merger;

static guint hash_access(gconstpointer key)
{
    const Access *access = key;
    return g_direct_hash(access->address.form) * 31 + access->alias_class * 2 + access->op->kind;
}

static gboolean can_group(gconstpointer first, gconstpointer second)
{
    const Access *a = first;
    const Access *b = second;
    return a->address.form == b->address.form && a->op->kind == b->op->kind &&
           a->op->object == b->op->object && a->alias_class == b->alias_class &&
           a->op->is_volatile == b->op->is_volatile && a->op->lsu == b->op->lsu &&
           a->op->cache_bytes == b->op->cache_bytes;
}

static int64_t get_end_offset(const Access *access)
{
    return access->address.constant + (int64_t)access->op->bytes;
}

/* Whether `other` may touch the bytes from constant `low` up to `high` of the form of `like`. */
static bool may_touch(const Access *other, const Access *like, int64_t low, int64_t high)
{
    if (!access_may_alias(other, like))
        return false;
    if (other->op->object != like->op->object)
        return true;
    /* The accesses overlap if their variable parts differ by a value in [min, max]. */
    int64_t min = low - get_end_offset(other) + 1;
    int64_t max = high - other->address.constant - 1;
    if (other->address.form == like->address.form)
        return min <= 0 && max >= 0;
    uint64_t divisor = compute_gcd(other->address.form->divisor, like->address.form->divisor);
    return has_multiple(min, max, divisor);
}

static bool may_overlap(const Access *a, const Access *b)
{
    bool are_apart = a->op->object && a->op->object == b->op->object &&
                     (a->extent.high < b->extent.low || b->extent.high < a->extent.low);
    return !are_apart && may_touch(a, b, b->address.constant, get_end_offset(b));
}

/* A merged load issues at its first member, so `load` moves above the writes since then. */
static bool load_can_join(const Merger *merger, const AccessGroup *group, const Access *load)
{
    const GPtrArray *writes = merger->writes[load->alias_class];
    if (writes->len - group->hazards_seen > MAX_CHECKS)
        return false;
    for (guint i = group->hazards_seen; i < writes->len; i++)
        if (may_overlap(writes->pdata[i], load))
            return false;
    return true;
}

/* A merged store issues at its last member, so the others move below all accesses since then. */
static bool store_can_join(const Merger *merger, const AccessGroup *group, const Access *store)
{
    const GPtrArray *touches = merger->touches[store->alias_class];
    guint checks = 0;
    for (guint i = group->hazards_seen; i < touches->len; i++) {
        const Access *other = touches->pdata[i];
        bool is_clear = !may_touch(other, store, group->low, group->high);
        for (guint k = 0; !is_clear && k < group->members->len; k++)
            if (++checks > MAX_CHECKS || may_overlap(other, group->members->pdata[k]))
                return false;
        if (++checks > MAX_CHECKS)
            return false;
    }
    return true;
}

/* Execution may suspend at a channel call or a volatile access, and the events before it must then
 * be complete. In a group within one block they are, since the first member records the event. */
static bool may_extend(const Merger *merger, AccessGroup *group, const Access *access)
{
    const Access *first = group->members->pdata[0];
    group->spans_blocks |= access->cell->block != first->cell->block;
    if ((group->spans_blocks && merger->pauses != group->first_pause) ||
        (access->op->is_volatile && access->address.constant < group->high))
        return false;
    return (access->op->kind == HW_LOAD ? load_can_join : store_can_join)(merger, group, access);
}

static void add_to_group(Merger *merger, Access *access)
{
    bool is_load = access->op->kind == HW_LOAD;
    GPtrArray *touches = merger->touches[access->alias_class];
    GPtrArray *writes = merger->writes[access->alias_class];
    AccessGroup *group = g_hash_table_lookup(merger->open, access);
    if (!group || !may_extend(merger, group, access)) {
        group = ARENA_NEW(merger->circuit->scratch, AccessGroup);
        *group = (AccessGroup){.members = arena_new_list(merger->circuit->scratch),
                               .low = INT64_MAX,
                               .high = INT64_MIN,
                               .hazards_seen = writes->len,
                               .first_pause = merger->pauses};
        g_hash_table_replace(merger->open, access, group);
        g_ptr_array_add(merger->groups, group);
    }
    g_ptr_array_add(group->members, access);
    group->low = MIN(group->low, access->address.constant);
    group->high = MAX(group->high, get_end_offset(access));
    g_ptr_array_add(touches, access);
    if (!is_load) {
        g_ptr_array_add(writes, access);
        group->hazards_seen = touches->len;
    }
}

uint64_t form_get_alignment(const Circuit *circuit, const Form *form)
{
    uint64_t bits = UINT64_C(1) << 40;
    FOR_EACH (term, form->terms, form->term_count) {
        bool by_lane = term->factors[0]->is_lane_id;
        bits |= get_magnitude(term->coefficient) * (by_lane ? circuit->design->simd_lanes : 1);
    }
    return bits & -bits;
}

/* Whether one port can serve `bytes` from `start`. A RAM port reaches one aligned word. */
static bool fits_port(const Circuit *circuit, const Access *access, Affine start, uint64_t bytes)
{
    uint64_t width = round_up_to_power_of_two(bytes);
    return bytes <= cell_apply_rule(circuit, access->cell, RULE_MERGE_MAX_BYTES) &&
           (!access_is_on_chip(access) || (form_get_alignment(circuit, start.form) >= width &&
                                           (uint64_t)start.constant % width == 0));
}

static bool find_lane_stride(const Form *form, int64_t *stride)
{
    *stride = 0;
    FOR_EACH (term, form->terms, form->term_count) {
        if (term->factors[0]->is_lane_id && !term->factors[1]) {
            *stride += term->coefficient;
            continue;
        }
        for (int i = 0; i < MAX_FACTORS && term->factors[i]; i++)
            if (term->factors[i]->varies & VARIES_LANE)
                return false;
    }
    return true;
}

/* Whether an atomic with a constant operand and no user is executed once per SIMD bundle. */
static bool is_shared_atomic(const Circuit *circuit, const Access *access)
{
    LLVMValueRef instruction = access->op->instruction;
    return LLVMIsAAtomicRMWInst(instruction) && !LLVMGetFirstUse(instruction) &&
           LLVMIsConstant(LLVMGetOperand(instruction, 1)) &&
           cell_apply_rule(circuit, access->cell, RULE_MERGE_LANE_ATOMICS);
}

static void merge_lanes(Circuit *circuit, Access *access)
{
    uint32_t lanes = circuit->design->simd_lanes;
    int64_t stride = 0;
    if (lanes == 1 || access->op->space == SPACE_PRIVATE) /* Each lane has an array of its own. */
        return;
    access->lane_stride_known = find_lane_stride(access->start.form, &stride);
    access->lane_stride_bytes = stride;
    access->copies = lanes;
    uint64_t reach = access->span_bytes;
    if (access->storage_class == STORAGE_CLASS_GLOBAL && get_magnitude(stride) > reach)
        reach = access->op->bytes *
                (uint64_t)cell_apply_rule(circuit, access->cell, RULE_MERGE_LANE_SPACING);
    if (!access->lane_stride_known || (get_magnitude(stride) > reach && !access->is_piece) ||
        (access->op->kind == HW_ATOMIC && (stride != 0 || !is_shared_atomic(circuit, access))))
        return;
    Affine start = access->start;
    start.constant += MIN(stride, 0) * (lanes - 1);
    uint64_t span = access->span_bytes + get_magnitude(stride) * (lanes - 1);
    if (stride != 0 && !fits_port(circuit, access, start, span))
        return;
    access->start = start;
    access->span_bytes = span;
    access->merged *= lanes;
    access->copies = 1;
}

static void merge_members(Circuit *circuit, Access **run, size_t count, int64_t end)
{
    Access *first = run[0];
    Access *last = run[0];
    for (size_t i = 1; i < count; i++) {
        first = MIN(first, run[i]);
        last = MAX(last, run[i]);
    }
    bool is_load = first->op->kind == HW_LOAD;
    first->timed = is_load ? first->cell : last->cell;
    first->start = run[0]->address;
    first->span_bytes = (uint64_t)(end - first->start.constant);
    first->merged = (uint32_t)count;
    first->extent = storage_compute_extent(circuit, first, first->start, first->span_bytes);
    for (size_t i = 0; i < count; i++) {
        Cell *cell = run[i]->cell;
        run[i]->leader = first;
        first->cell->rules |= cell->rules;
        if (cell != first->timed)
            graph_connect(circuit, is_load ? first->timed : cell, is_load ? cell : first->timed,
                          EDGE_DATA);
    }
}

/* Early versions vectorize each access first, and merge the results only in an aligned bundle. */
static bool has_unaligned_lanes(const Circuit *circuit, const Access *access)
{
    uint32_t lanes = circuit->design->simd_lanes;
    int64_t stride = 0;
    return lanes > 1 && access->storage_class == STORAGE_CLASS_GLOBAL &&
           find_lane_stride(access->address.form, &stride) &&
           form_get_alignment(circuit, access->address.form) < get_magnitude(stride) * lanes &&
           get_magnitude(stride) * lanes <=
               cell_apply_rule(circuit, access->cell, RULE_MERGE_MAX_BYTES) &&
           !cell_apply_rule(circuit, access->cell, RULE_MERGE_UNALIGNED_LANES);
}

static bool may_skip_gap(const Circuit *circuit, const Access *next, uint64_t gap_bytes)
{
    return next->op->kind == HW_LOAD && !access_is_on_chip(next) && gap_bytes <= next->op->bytes &&
           cell_apply_rule(circuit, next->cell, RULE_MERGE_LOAD_GAPS);
}

/* Merges the longest run at the start of `members`, which are sorted, and returns its length. */
static size_t join_run(Circuit *circuit, Access **members, size_t count)
{
    Affine start = members[0]->address;
    int64_t end = get_end_offset(members[0]);
    size_t length = 1;
    for (; length < count; length++) {
        const Access *next = members[length];
        int64_t gap = next->address.constant - end;
        uint64_t span = (uint64_t)(MAX(end, get_end_offset(next)) - start.constant);
        if ((gap > 0 && !may_skip_gap(circuit, next, (uint64_t)gap)) ||
            !fits_port(circuit, next, start, span))
            break;
        if (has_unaligned_lanes(circuit, next)) {
            members[0]->is_piece = members[1]->is_piece = true;
            break;
        }
        end = MAX(end, get_end_offset(next));
    }
    if (length < count) /* A rule that ends the run shapes the accesses on both sides. */
        members[0]->cell->rules |= members[length]->cell->rules;
    merge_members(circuit, members, length, end);
    return length;
}

static gint compare_addresses(gconstpointer first, gconstpointer second)
{
    int64_t a = (*(Access *const *)first)->address.constant;
    int64_t b = (*(Access *const *)second)->address.constant;
    return COMPARE(a, b);
}

static gint compare_blocks(gconstpointer first, gconstpointer second)
{
    uint32_t a = (*(Access *const *)first)->cell->block;
    uint32_t b = (*(Access *const *)second)->cell->block;
    return a != b ? COMPARE(a, b) : compare_addresses(first, second);
}

static void join_runs(Circuit *circuit, Access **members, size_t count)
{
    for (size_t done = 0; done < count;)
        done += join_run(circuit, members + done, count - done);
}

/* The stores of a group that lie in one block. */
typedef struct {
    Access **members;
    size_t count;
    int64_t low, high;
    uint32_t block;
} Arm;

/* Sorts the members, and returns their Arms in program order. */
static GArray *find_arms(GPtrArray *members)
{
    GArray *arms = g_array_new(false, false, sizeof(Arm));
    g_ptr_array_sort(members, compare_blocks);
    for (guint i = 0; i < members->len;) {
        Access **first = (Access **)members->pdata + i;
        Arm arm = {first, 0, first[0]->address.constant, INT64_MIN, first[0]->cell->block};
        for (; i < members->len && first[arm.count]->cell->block == arm.block; i++, arm.count++)
            arm.high = MAX(arm.high, get_end_offset(first[arm.count]));
        g_array_append_val(arms, arm);
    }
    return arms;
}

/* Whether one arm of a branch stores only some of the bytes that the next one does. */
static bool has_partial_overlap(const Circuit *circuit, const GArray *arms)
{
    for (guint i = 1; i < arms->len; i++) {
        const Arm *a = &g_array_index(arms, Arm, i - 1);
        const Arm *b = a + 1;
        if (a->low < b->high && b->low < a->high && (a->low != b->low || a->high != b->high) &&
            flow_excludes(circuit, a->block, b->block))
            return true;
    }
    return false;
}

/* Gives each arm its own LSUs, which wait for the acknowledgements of the previous branch. */
static void serialize_arms(Circuit *circuit, const GArray *arms)
{
    const Arm *first = (const Arm *)arms->data;
    const Arm *before = first, *branch = first;
    FOR_EACH (arm, first, arms->len) {
        join_runs(circuit, arm->members, arm->count);
        if (arm > first && !flow_excludes(circuit, branch->block, arm->block)) {
            before = branch;
            branch = arm;
        }
        for (const Arm *earlier = before; earlier < branch; earlier++) {
            Access *store = earlier->members[0]->leader;
            store->awaited_by = arm->members[0]->leader;
            graph_connect(circuit, store->timed, store->awaited_by->timed, EDGE_MEMORY);
        }
    }
    if (branch > first)
        diag_assume(circuit->diags, first->members[0]->op->location,
                    "the arms of this branch store different parts of the same bytes, so its "
                    "copies are not merged and wait for each other, as measured with aoc 14.1; "
                    "storing the same elements in every arm avoids that");
}

/* An override at any of the stores disables the rule for all of them. */
static bool apply_partial_store_rule(const Circuit *circuit, const GPtrArray *stores)
{
    bool is_enabled = true;
    for (guint i = 0; i < stores->len; i++)
        is_enabled &= cell_apply_rule(circuit, ((Access *)stores->pdata[i])->cell,
                                      RULE_SERIAL_PARTIAL_STORES) != 0;
    return is_enabled;
}

static void join_group(Circuit *circuit, GPtrArray *members)
{
    const Access *any = members->pdata[0];
    if (any->op->kind == HW_STORE && any->storage_class == STORAGE_CLASS_GLOBAL) {
        g_autoptr(GArray) arms = find_arms(members);
        if (has_partial_overlap(circuit, arms) && apply_partial_store_rule(circuit, members)) {
            serialize_arms(circuit, arms);
            return;
        }
    }
    g_ptr_array_sort(members, compare_addresses);
    join_runs(circuit, (Access **)members->pdata, members->len);
}

static bool is_merge_barrier(const HwOp *op)
{
    return op->kind == HW_ATOMIC || op->kind == HW_FENCE || op->kind == HW_PRINTF;
}

static void group_accesses(Merger *merger)
{
    Circuit *circuit = merger->circuit;
    uint32_t region = 0;
    FOR_EACH (access, circuit->accesses, circuit->hw->op_count) {
        if (access->cell->region != region || is_merge_barrier(access->op))
            g_hash_table_remove_all(merger->open);
        region = access->cell->region;
        merger->pauses += op_is_channel_call(access->op) || access->op->is_volatile;
        if (!hw_is_access(access->op))
            continue;
        access->start = access->address;
        access->span_bytes = access->op->bytes;
        access->extent =
            storage_compute_extent(circuit, access, access->address, access->op->bytes);
        if (access->storage_class != STORAGE_CLASS_REGISTERS && !is_merge_barrier(access->op))
            add_to_group(merger, access);
    }
}

void merge_accesses(Circuit *circuit)
{
    g_autoptr(GHashTable) open = g_hash_table_new(hash_access, can_group);
    Merger merger = {.circuit = circuit,
                     .open = open,
                     .groups = arena_new_list(circuit->scratch),
                     .touches = ARENA_ARRAY(circuit->scratch, GPtrArray *, circuit->class_count),
                     .writes = ARENA_ARRAY(circuit->scratch, GPtrArray *, circuit->class_count)};
    for (size_t i = 0; i < circuit->class_count; i++) {
        merger.touches[i] = arena_new_list(circuit->scratch);
        merger.writes[i] = arena_new_list(circuit->scratch);
    }
    group_accesses(&merger);
    for (guint i = 0; i < merger.groups->len; i++)
        join_group(circuit, ((AccessGroup *)merger.groups->pdata[i])->members);
    FOR_EACH (access, circuit->accesses, circuit->hw->op_count) {
        if (access->leader == access && access->storage_class != STORAGE_CLASS_NONE &&
            access->storage_class != STORAGE_CLASS_REGISTERS)
            merge_lanes(circuit, access);
    }
}
