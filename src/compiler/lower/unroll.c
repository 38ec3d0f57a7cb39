/* Decides which loops to unroll, in rounds with a clean-up after each.
 *
 * Loops with an unroll pragma are unrolled outermost first, which makes inner bounds and indices
 * constant and exposes a nest as one shift. Small loops without a pragma are unrolled innermost
 * first, so that the size of an outer loop includes its unrolled inner loops. */
#include <inttypes.h>

#include "compiler/lower/cloning.h"
#include "compiler/lower/shift.h"

/* One round is needed for each level of a nest. */
#define MAX_ROUNDS 64

typedef struct {
    Lowering *lowering;
    Kernel *kernel;
    const Cfg *cfg;
    ShiftFinder *finder;
    LLVMValueRef *markers; /* Indexed like cfg->loops. */
} UnrollContext;

/* A loop that this round unrolls. */
typedef struct {
    const UnrollContext *context;
    uint32_t loop;
    TripCount trip_count;
    uint64_t copies;
    bool is_requested;
    const ShiftPlan *shift_plan; /* NULL unless the nest is a long shift or fill. */
} UnrollPlan;

static uint64_t count_loop_instructions(const Cfg *cfg, const CfgLoop *loop)
{
    uint64_t count = 0;
    for (uint32_t b = loop->first_block; b < loop->end_block; b++)
        LIR_EACH_IN_BLOCK (instruction, cfg->blocks[b].ref)
            count++;
    return count;
}

/* Whether `instruction` needs logic, and not only wiring. */
static bool is_operation(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMPHI:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMBitCast:
    case LLVMExtractValue:
    case LLVMInsertValue:
        return false;
    case LLVMBr:
        return LLVMIsConditional(instruction);
    case LLVMGetElementPtr:
        for (int i = 1; i < LLVMGetNumOperands(instruction); i++)
            if (!LLVMIsAConstant(LLVMGetOperand(instruction, (unsigned)i)))
                return true;
        return false;
    default:
        return !lir_is_call_of(instruction, MARK_LOOP) && !hw_is_check(instruction);
    }
}

/* A shift call represents a long body. A loop with a varying channel is unrolled to resolve it. */
static bool forbids_copies(const UnrollContext *context, const CfgLoop *loop, SourceLoop *source,
                           LLVMValueRef instruction)
{
    const CompilerProfile *compiler = context->lowering->compiler;
    if (channels_is_call(instruction) &&
        !cfg_loop_defines(context->cfg, loop, LLVMGetOperand(instruction, 0)))
        return !compiler_apply_rule(compiler, RULE_AUTO_UNROLL_CHANNEL_CALLS, source->location,
                                    &source->rules);
    if (context->kernel->hw->kind == KERNEL_NDRANGE &&
        builtin_get_operation(instruction) == BUILTIN_BARRIER)
        return !compiler_apply_rule(compiler, RULE_AUTO_UNROLL_BARRIERS, source->location,
                                    &source->rules);
    return lir_is_call_of(instruction, MARK_SHIFT);
}

/* A loop is small if its trip count * (operations + overhead) is within the limit. */
static bool is_small(const UnrollContext *context, const CfgLoop *loop, SourceLoop *source,
                     const TripCount *trip_count)
{
    if (trip_count->passes == 1)
        return true;
    if (!trip_count->is_exact || !trip_count->is_only_exit)
        return false;
    const CompilerProfile *compiler = context->lowering->compiler;
    uint64_t max_size =
        compiler_apply_rule(compiler, RULE_AUTO_UNROLL_LIMIT, source->location, &source->rules);
    uint64_t size = trip_count->passes * compiler_apply_rule(compiler, RULE_AUTO_UNROLL_OVERHEAD,
                                                             source->location, &source->rules);
    for (uint32_t b = loop->first_block; b < loop->end_block; b++) {
        LIR_EACH_IN_BLOCK (instruction, context->cfg->blocks[b].ref) {
            size += is_operation(instruction) ? trip_count->passes : 0;
            if (size > max_size || forbids_copies(context, loop, source, instruction))
                return false;
        }
    }
    return true;
}

static bool plan_requested(const UnrollContext *context, uint32_t loop, UnrollPlan *plan)
{
    const SourceLoop *source = markers_get_loop(context->kernel, context->markers[loop]);
    uint32_t factor = source->pragmas ? source->pragmas->unroll : 0;
    if (factor < 2 || get_u32_operand(context->markers[loop], 1) > 1)
        return false;
    TripCount trip_count = trip_count_analyze(context->cfg, &context->cfg->loops[loop]);
    bool is_full = trip_count.passes > 0 && trip_count.iterations <= factor;
    *plan =
        (UnrollPlan){context, loop, trip_count, is_full ? trip_count.passes : factor, true, NULL};
    return is_full || factor != FRONTEND_ALL;
}

static bool plan_automatic(const UnrollContext *context, uint32_t loop, UnrollPlan *plan)
{
    SourceLoop *source = markers_get_loop(context->kernel, context->markers[loop]);
    if (source->pragmas && source->pragmas->unroll)
        return false;
    TripCount trip_count = trip_count_analyze(context->cfg, &context->cfg->loops[loop]);
    *plan = (UnrollPlan){context, loop, trip_count, trip_count.passes, false, NULL};
    bool has_pragma = source->pragmas || source->ivdeps->len > 0;
    return trip_count.passes > 0 &&
           (!has_pragma ||
            compiler_apply_rule(context->lowering->compiler, RULE_AUTO_UNROLL_WITH_PRAGMA,
                                source->location, &source->rules)) &&
           is_small(context, &context->cfg->loops[loop], source, &trip_count);
}

/* Plans loops of the nest that starts at `loop`, none within another. Returns the loop after it. */
static uint32_t plan_nest(const UnrollContext *context, uint32_t loop, GArray *plans)
{
    const Cfg *cfg = context->cfg;
    guint planned_before = plans->len;
    UnrollPlan plan;
    bool is_planned = plan_requested(context, loop, &plan);
    uint32_t next = loop + 1;
    while (next < cfg->loop_count && cfg->loops[next].depth > cfg->loops[loop].depth)
        next = is_planned ? next + 1 : plan_nest(context, next, plans);
    if (is_planned || (plans->len == planned_before && plan_automatic(context, loop, &plan))) {
        if (plan.copies == plan.trip_count.passes)
            plan.shift_plan = shift_plan_nest(context->finder, loop);
        g_array_append_val(plans, plan);
    }
    return next;
}

static void plan_kernel(Lowering *lowering, Kernel *kernel, Arena *arena, GArray *plans)
{
    UnrollContext *context = ARENA_NEW(arena, UnrollContext);
    *context = (UnrollContext){.lowering = lowering, .kernel = kernel};
    context->cfg = cfg_new(arena, kernel->hw->function);
    context->markers = markers_normalize(lowering, kernel, arena, context->cfg);
    context->finder = shift_finder_new(arena, lowering, kernel, context->cfg, context->markers);
    for (uint32_t loop = 0; loop < context->cfg->loop_count;)
        loop = plan_nest(context, loop, plans);
}

static SourceLoop *get_source_loop(const UnrollPlan *plan)
{
    return markers_get_loop(plan->context->kernel, plan->context->markers[plan->loop]);
}

static bool check_budget(const Lowering *lowering, const GArray *plans)
{
    uint64_t total = 0;
    LOWERING_EACH_KERNEL (kernel, lowering)
        total += lir_count_instructions(kernel->hw->function);
    const UnrollPlan *largest = NULL;
    uint64_t largest_growth = 0;
    FOR_EACH (plan, (UnrollPlan *)plans->data, plans->len) {
        const Cfg *cfg = plan->context->cfg;
        uint64_t growth = plan->shift_plan ? shift_count_instructions(plan->shift_plan)
                                           : count_loop_instructions(cfg, &cfg->loops[plan->loop]) *
                                                 (plan->copies - 1);
        total += MIN(growth, LOWER_MAX_INSTRUCTIONS);
        if (!largest || growth > largest_growth) {
            largest = plan;
            largest_growth = growth;
        }
    }
    if (!largest || total <= LOWER_MAX_INSTRUCTIONS)
        return true;
    return diag_fail(lowering->diags, get_source_loop(largest)->location,
                     "unrolling this loop %" PRIu64
                     " times takes the program over the limit of %d operations; unroll it, or a "
                     "loop around it, by a smaller factor",
                     largest->copies, LOWER_MAX_INSTRUCTIONS);
}

static void record_unrolling(SourceLoop *source, uint64_t trip_count, const char *reason)
{
    source->unrolled_trip_count = MAX(source->unrolled_trip_count, trip_count);
    if (!source->unrolled_reason)
        source->unrolled_reason = reason;
}

static void collapse_nest(const UnrollPlan *plan)
{
    const UnrollContext *context = plan->context;
    const Cfg *cfg = context->cfg;
    for (uint32_t l = plan->loop;
         l < cfg->loop_count && cfg->loops[l].first_block < cfg->loops[plan->loop].end_block; l++)
        record_unrolling(markers_get_loop(context->kernel, context->markers[l]),
                         trip_count_analyze(cfg, &cfg->loops[l]).iterations,
                         shift_get_reason(plan->shift_plan));
    shift_replace_nest(context->finder, plan->shift_plan);
}

static void apply_plan(const UnrollPlan *plan)
{
    const UnrollContext *context = plan->context;
    if (plan->shift_plan) {
        collapse_nest(plan);
        return;
    }
    LLVMValueRef marker =
        cloning_unroll_loop(context->cfg, &context->cfg->loops[plan->loop], &plan->trip_count,
                            plan->copies, context->markers[plan->loop]);
    SourceLoop *source = get_source_loop(plan);
    uint64_t iterations = plan->trip_count.iterations;
    if (marker) {
        LLVMSetOperand(marker, 1, make_i32(context->lowering, (uint32_t)plan->copies));
    } else if (plan->is_requested) {
        record_unrolling(source, iterations, "fully unrolled, as its pragma requests");
    } else if (iterations <= 1) {
        record_unrolling(source, iterations, "unrolled automatically: it runs only once");
    } else {
        record_unrolling(source, iterations, "unrolled automatically: it is short and small");
        if (plan->loop + 1 < context->cfg->loop_count &&
            context->cfg->loops[plan->loop + 1].depth > context->cfg->loops[plan->loop].depth)
            diag_warn(context->lowering->diags, get_source_loop(plan)->location,
                      "this short loop is assumed to be unrolled automatically, so %" PRIu64
                      " copies of its inner loop run concurrently; if aoc's report has it rolled, "
                      "add #pragma unroll 1",
                      plan->trip_count.iterations);
        diag_assume(context->lowering->diags, NO_LOCATION,
                    "short loops without a pragma are unrolled by a size rule fitted to measured "
                    "aoc builds; #pragma unroll or #pragma unroll 1 overrides the rule for a loop");
    }
}

bool unroll_program(Lowering *lowering)
{
    for (int round = 0; round < MAX_ROUNDS; round++) {
        g_autoptr(Arena) arena = arena_new();
        GArray *plans = lir_new_array(arena, sizeof(UnrollPlan));
        LOWERING_EACH_KERNEL (kernel, lowering)
            plan_kernel(lowering, kernel, arena, plans);
        if (plans->len == 0)
            return true;
        if (!check_budget(lowering, plans))
            return false;
        for (guint p = 0; p < plans->len; p++)
            apply_plan(&g_array_index(plans, UnrollPlan, p));
        optimize_clean_up(lowering);
    }
    return diag_fail(lowering->diags, NO_LOCATION,
                     "unrolled loops are nested, or take their bounds from each other, more than "
                     "%d deep; give them constant bounds",
                     MAX_ROUNDS);
}
