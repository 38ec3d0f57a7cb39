/* Classifies the writes of an interpreted nest as shifts, fills and single moves, and builds
 * them. */
#include "compiler/lower/shift.h"

#include <llvm-c/DebugInfo.h>

#include "compiler/lower/checks.h"
#include "compiler/lower/interpreter.h"
#include "compiler/lower/trip_counts.h"

/* Up to these sizes it is better to unroll: values in SSA form show their dependences exactly. */
constexpr int SHORT_RUN_ELEMENTS = 64;
constexpr int SHORT_RUN_BYTES = 4096;
constexpr int SMALL_ARRAY_ELEMENTS = 512; /* In a larger array, a shift of ... */
/* ... more than this is long, even if it is one row or column. */
constexpr int FEW_MOVED_ELEMENTS = 16;
constexpr int SHORT_PATTERN_ELEMENTS = 1024;
constexpr int SMALL_INNER_TRIP_COUNT = 8; /* The trip count of an inner loop without a pragma. */

struct ShiftFinder {
    Arena *arena;
    Lowering *lowering;
    Kernel *kernel;
    const Cfg *cfg;
    LLVMValueRef *markers;
    const Roots *roots; /* Made when first needed. */
};

/* `count` adjacent writes of the same value. */
typedef struct {
    const NestWrite *first;
    uint32_t area, count;
    LLVMValueRef value; /* The source value, once it has been built. */
} WriteRun;

typedef struct {
    const NestTrace *trace;
    Shift **shifts; /* For each area, or NULL. */
    GArray *runs;   /* The other writes. */
} NestEffect;

struct ShiftPlan {
    const CfgLoop *loop;
    LLVMValueRef condition;
    NestEffect effects[2];
    LLVMMetadataRef location;
    bool has_shift, has_fill;
};

ShiftFinder *shift_finder_new(Arena *arena, Lowering *lowering, Kernel *kernel, const Cfg *cfg,
                              LLVMValueRef *markers)
{
    ShiftFinder *finder = ARENA_NEW(arena, ShiftFinder);
    *finder = (ShiftFinder){arena, lowering, kernel, cfg, markers, NULL};
    return finder;
}

/* Returns 0 unless `write` moves an element within its area. */
static int64_t get_move_distance(const NestWrite *write, uint32_t area)
{
    bool moves = write->origin.kind == SYMBOLIC_LOADED && write->origin.area == area;
    return moves ? write->origin.number - write->offset : 0;
}

/* Returns the majority distance of the moves, if there is one (Boyer-Moore majority vote). */
static int64_t find_common_distance(const MemoryArea *area, uint32_t index)
{
    int64_t majority = 0;
    uint32_t vote_count = 0;
    for (uint32_t w = 0; w < area->write_count; w++) {
        int64_t distance = get_move_distance(&area->writes[w], index);
        if (distance == 0)
            continue;
        if (vote_count == 0)
            majority = distance;
        vote_count = distance == majority ? vote_count + 1 : vote_count - 1;
    }
    return majority;
}

/* Returns NULL unless `area` has a long shift. */
static Shift *find_shift(ShiftFinder *finder, const MemoryArea *area, uint32_t index)
{
    int64_t distance = find_common_distance(area, index);
    if (distance == 0)
        return NULL;
    g_autoptr(GArray) moved = g_array_new(FALSE, FALSE, sizeof(HwRange));
    uint32_t count = 0, run = 0;
    bool is_long = false;
    HwRange *last = NULL;
    FOR_EACH (write, area->writes, area->write_count) {
        if (get_move_distance(write, index) != distance)
            continue;
        if (!last || last->start + last->bytes != write->offset) {
            g_array_append_val(moved, ((HwRange){write->offset, 0}));
            last = &g_array_index(moved, HwRange, moved->len - 1);
            run = 0;
        }
        last->bytes += write->bytes;
        run++;
        count++;
        is_long |=
            run > SHORT_RUN_ELEMENTS || (run > 1 && last->bytes > SHORT_RUN_BYTES) ||
            (count > FEW_MOVED_ELEMENTS && area->bytes / write->bytes > SMALL_ARRAY_ELEMENTS);
    }
    if (count > 1 || count == area->write_count)
        markers_get_variable(finder->lowering, finder->kernel, area->base)->is_shifted = true;
    if (!is_long)
        return NULL;
    Shift *shift = ARENA_NEW(finder->lowering->scratch, Shift);
    shift->distance_bytes = distance;
    shift->moved = arena_adopt(finder->lowering->scratch, g_steal_pointer(&moved),
                               (GDestroyNotify)g_array_unref);
    return shift;
}

/* The byte that the write repeats, or -1. */
static int get_repeated_byte(const NestWrite *write)
{
    const SymbolicValue *origin = &write->origin;
    if (origin->kind == SYMBOLIC_INVARIANT)
        return LLVMIsNull(origin->value) ? 0 : -1;
    if (origin->kind == SYMBOLIC_FILLED)
        return (uint8_t)origin->number;
    if (origin->kind != SYMBOLIC_NUMBER)
        return -1;
    uint64_t bits = (uint64_t)origin->number;
    for (uint32_t i = 1; i < write->bytes; i++)
        if ((uint8_t)(bits >> 8 * i) != (uint8_t)bits)
            return -1;
    return (uint8_t)bits;
}

static bool continues_fill(const NestWrite *before, const NestWrite *write)
{
    if (before->offset + before->bytes != write->offset)
        return false;
    if (before->bytes == write->bytes && before->type == write->type &&
        before->origin.kind == write->origin.kind && before->origin.area == write->origin.area &&
        before->origin.number == write->origin.number)
        return true;
    return get_repeated_byte(write) >= 0 && get_repeated_byte(write) == get_repeated_byte(before);
}

static void find_runs(ShiftPlan *shift_plan, NestEffect *effect, uint32_t index)
{
    const MemoryArea *area = &effect->trace->areas[index];
    const Shift *shift = effect->shifts[index];
    for (uint32_t w = 0, end; w < area->write_count; w = end) {
        const NestWrite *first = &area->writes[w];
        for (end = w + 1;
             end < area->write_count && continues_fill(&area->writes[end - 1], &area->writes[end]);)
            end++;
        if (end - w >
            (get_repeated_byte(first) >= 0 ? SHORT_RUN_ELEMENTS : SHORT_PATTERN_ELEMENTS)) {
            g_array_append_val(effect->runs, ((WriteRun){first, index, end - w, NULL}));
            shift_plan->has_fill = true;
            continue;
        }
        for (const NestWrite *write = first; write < area->writes + end; write++)
            if (!shift || get_move_distance(write, index) != shift->distance_bytes)
                g_array_append_val(effect->runs, ((WriteRun){write, index, 1, NULL}));
    }
}

static void make_effect(ShiftFinder *finder, ShiftPlan *shift_plan, NestEffect *effect,
                        const NestTrace *trace)
{
    effect->trace = trace;
    effect->shifts = ARENA_ARRAY(finder->arena, Shift *, trace->area_count);
    effect->runs = lir_new_array(finder->arena, sizeof(WriteRun));
    for (uint32_t a = 0; a < trace->area_count; a++) {
        effect->shifts[a] = find_shift(finder, &trace->areas[a], a);
        shift_plan->has_shift |= effect->shifts[a] != NULL;
        find_runs(shift_plan, effect, a);
    }
}

static bool can_unroll_inner_loops(const ShiftFinder *finder, uint32_t loop)
{
    const Cfg *cfg = finder->cfg;
    for (uint32_t l = loop + 1; l < cfg->loop_count && cfg->loops[l].depth > cfg->loops[loop].depth;
         l++) {
        const FrontendLoop *pragmas = markers_get_loop(finder->kernel, finder->markers[l])->pragmas;
        if (pragmas && pragmas->unroll == FRONTEND_ALL)
            continue;
        TripCount trip_count = trip_count_analyze(cfg, &cfg->loops[l]);
        if (trip_count.passes == 0 ||
            trip_count.iterations > (pragmas ? pragmas->unroll : SMALL_INNER_TRIP_COUNT))
            return false;
    }
    return true;
}

static LLVMMetadataRef find_write_location(const Cfg *cfg, const CfgLoop *loop)
{
    for (uint32_t b = loop->first_block; b < loop->end_block; b++)
        LIR_EACH_IN_BLOCK (inst, cfg->blocks[b].ref)
            if (LLVMIsAStoreInst(inst) || LLVMIsAMemIntrinsic(inst))
                return LLVMInstructionGetDebugLoc(inst);
    return NULL;
}

const ShiftPlan *shift_plan_nest(ShiftFinder *finder, uint32_t loop)
{
    if (!can_unroll_inner_loops(finder, loop))
        return NULL;
    if (!finder->roots)
        finder->roots = roots_new(finder->arena, finder->cfg);
    ShiftPlan *shift_plan = ARENA_NEW(finder->arena, ShiftPlan);
    shift_plan->loop = &finder->cfg->loops[loop];
    const NestOutcomes *traces = interpret_nest(finder->arena, finder->lowering, finder->kernel,
                                                finder->cfg, finder->roots, shift_plan->loop);
    if (!traces)
        return NULL;
    shift_plan->condition = traces->condition;
    shift_plan->location = find_write_location(finder->cfg, shift_plan->loop);
    for (int outcome = 0; outcome <= (traces->condition != NULL); outcome++)
        make_effect(finder, shift_plan, &shift_plan->effects[outcome], &traces->outcomes[outcome]);
    return shift_plan->has_shift || shift_plan->has_fill ? shift_plan : NULL;
}

uint64_t shift_count_instructions(const ShiftPlan *shift_plan)
{
    uint64_t runs = shift_plan->effects[0].runs->len;
    return 4 * (shift_plan->condition ? runs + shift_plan->effects[1].runs->len : runs);
}

const char *shift_get_reason(const ShiftPlan *shift_plan)
{
    return shift_plan->has_shift ? "fully unrolled into a shift register"
                                 : "fully unrolled into one fill of an array";
}

/* For memory that the nest only reads, the value's natural alignment is all that is known. */
static unsigned find_alignment(const MemoryArea *area, int64_t offset, unsigned max_alignment)
{
    unsigned alignment = area->bytes ? MAX(LLVMGetAlignment(area->base), 1) : max_alignment;
    while (alignment > 1 && (offset % alignment != 0 || alignment > max_alignment))
        alignment /= 2;
    return alignment;
}

static unsigned get_natural_alignment(const NestWrite *write)
{
    return MIN(write->bytes & -write->bytes, 128);
}

/* Loads the source of `write`, before the first store of the replacement. */
static LLVMValueRef build_source_value(ShiftFinder *finder, LLVMBuilderRef builder,
                                       const NestTrace *trace, const NestWrite *write)
{
    const SymbolicValue *origin = &write->origin;
    if (origin->kind == SYMBOLIC_NUMBER)
        return LLVMConstInt(write->type, (uint64_t)origin->number, true);
    if (origin->kind != SYMBOLIC_LOADED)
        return origin->kind == SYMBOLIC_INVARIANT ? origin->value : NULL;
    const MemoryArea *area = &trace->areas[origin->area];
    LLVMValueRef source = lir_build_offset(builder, area->base, origin->number);
    if (write->type) {
        LLVMValueRef load = LLVMBuildLoad2(builder, write->type, source, "");
        LLVMSetAlignment(load, find_alignment(area, origin->number, get_natural_alignment(write)));
        return load;
    }
    LLVMContextRef context = finder->lowering->context;
    LLVMValueRef temporary = lir_add_entry_alloca(
        finder->kernel->hw->function, LLVMArrayType2(LLVMInt8TypeInContext(context), write->bytes));
    LLVMSetAlignment(temporary, get_natural_alignment(write));
    LLVMBuildMemCpy(
        builder, temporary, get_natural_alignment(write), source,
        find_alignment(area, origin->number, area->bytes ? get_natural_alignment(write) : 1),
        make_i64(finder->lowering, write->bytes));
    return temporary;
}

static void build_run(const Lowering *lowering, LLVMBuilderRef builder, const NestTrace *trace,
                      const WriteRun *run)
{
    const NestWrite *first = run->first, *last = first + run->count - 1;
    const MemoryArea *area = &trace->areas[run->area];
    LLVMValueRef start = lir_build_offset(builder, area->base, first->offset);
    unsigned alignment = find_alignment(area, first->offset, get_natural_alignment(first));
    uint32_t bytes = last->offset + last->bytes - first->offset;
    if (get_repeated_byte(first) >= 0 && (run->count > 1 || !run->value)) {
        LLVMValueRef byte = LLVMConstInt(LLVMInt8TypeInContext(lowering->context),
                                         (uint8_t)get_repeated_byte(first), false);
        LLVMBuildMemSet(builder, start, byte, make_i64(lowering, bytes), alignment);
        return;
    }
    if (first->type)
        LLVMSetAlignment(LLVMBuildStore(builder, run->value, start), alignment);
    else
        LLVMBuildMemCpy(builder, start, alignment, run->value, alignment,
                        make_i64(lowering, first->bytes));
    /* Any other pattern is replicated by doubling. */
    for (uint32_t done = first->bytes; done < bytes; done *= 2)
        LLVMBuildMemCpy(builder, lir_build_offset(builder, area->base, first->offset + done),
                        alignment, start, alignment, make_i64(lowering, MIN(done, bytes - done)));
}

static void build_exit(LLVMBuilderRef builder, const NestTrace *trace)
{
    LLVMBasicBlockRef block = LLVMGetInsertBlock(builder);
    const SymbolicValue *result = trace->results;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(trace->exit); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi), result++) {
        LLVMValueRef value = result->value;
        if (result->kind == SYMBOLIC_NUMBER)
            value = LLVMConstInt(LLVMTypeOf(phi), (uint64_t)result->number, true);
        else if (result->kind == SYMBOLIC_POINTER)
            value = lir_build_offset(builder, trace->areas[result->area].base, result->number);
        LLVMAddIncoming(phi, &value, &block, 1);
    }
    LLVMBuildBr(builder, trace->exit);
}

static LLVMBasicBlockRef build_effect(ShiftFinder *finder, const ShiftPlan *shift_plan,
                                      const NestEffect *effect)
{
    Lowering *lowering = finder->lowering;
    const NestTrace *trace = effect->trace;
    LLVMBasicBlockRef header = finder->cfg->blocks[shift_plan->loop->first_block].ref;
    LLVMBasicBlockRef block = LLVMInsertBasicBlockInContext(lowering->context, header, "");
    g_autoptr(LirBuilder) builder = LLVMCreateBuilderInContext(lowering->context);
    LLVMPositionBuilderAtEnd(builder, block);
    LLVMSetCurrentDebugLocation2(builder, shift_plan->location);

    for (uint32_t v = 0; v < trace->violation_count; v++)
        bounds_build_failure(lowering, finder->kernel, builder, &trace->violations[v]);
    FOR_EACH (run, (WriteRun *)effect->runs->data, effect->runs->len)
        run->value = build_source_value(finder, builder, trace, run->first);
    for (uint32_t a = 0; a < trace->area_count; a++) {
        if (!effect->shifts[a])
            continue;
        LLVMValueRef operands[] = {trace->areas[a].base,
                                   make_i32(lowering, finder->kernel->shifts->len)};
        markers_build_call(lowering, builder, MARK_SHIFT, operands, 2);
        g_ptr_array_add(finder->kernel->shifts, effect->shifts[a]);
    }
    FOR_EACH (run, (WriteRun *)effect->runs->data, effect->runs->len)
        build_run(lowering, builder, trace, run);

    build_exit(builder, trace);
    return block;
}

void shift_replace_nest(ShiftFinder *finder, const ShiftPlan *shift_plan)
{
    LLVMValueRef entry =
        LLVMGetBasicBlockTerminator(finder->cfg->blocks[shift_plan->loop->preheader].ref);
    LLVMBasicBlockRef otherwise = build_effect(finder, shift_plan, &shift_plan->effects[0]);
    g_autoptr(LirBuilder) builder = lir_create_builder(entry);
    if (shift_plan->condition)
        LLVMBuildCondBr(builder, shift_plan->condition,
                        build_effect(finder, shift_plan, &shift_plan->effects[1]), otherwise);
    else
        LLVMBuildBr(builder, otherwise);
    LLVMInstructionEraseFromParent(entry);
}
