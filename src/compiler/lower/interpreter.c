#include "compiler/lower/interpreter.h"

#include "compiler/lower/integer.h"

constexpr int MAX_AREAS = 255;
constexpr int MAX_AREA_BYTES = 32 << 20;
constexpr int MAX_WRITES = 2 << 20;

typedef enum {
    DO_NOTHING, /* The result is unknown. */
    DO_INTEGER,
    DO_SELECT,
    DO_FORWARD,
    DO_INDEX, /* operands[0] + operands[1] * stride_bytes + offset_bytes */
    DO_LOAD,
    DO_STORE,
    DO_COPY,
    DO_FILL,
    DO_BRANCH,
} Action;

typedef struct {
    Action action;
    uint32_t result, operands[3]; /* Cells. */
    IntegerOp op;
    int64_t stride_bytes, offset_bytes;
    uint32_t bytes;
    LLVMTypeRef type;
    LLVMValueRef instruction;
    struct {
        uint32_t block;                /* Index in Cfg.blocks. */
        uint32_t first_move, end_move; /* The moves into the block's phis. */
    } edges[2];                        /* The true edge, then the false edge. */
} Bytecode;

typedef struct {
    uint32_t to, from;
    SymbolicValue temporary;
} PhiMove;

typedef struct {
    Arena *arena; /* Ends with the trace. */
    Lowering *lowering;
    Kernel *kernel;
    const Cfg *cfg;
    const Roots *roots;
    const CfgLoop *loop;
    GHashTable *value_indices; /* Plus 1. */
    GArray *values, *steps, *moves, *areas;
    uint32_t *first_steps; /* For each block of the loop. */
    LLVMValueRef condition;
    bool is_unsupported, has_writes;
    /* For each area, during a run: */
    GArray *writes[MAX_AREAS];
    uint32_t *writers[MAX_AREAS]; /* For each byte, 1 + an index in `writes`. */
    uint32_t write_total;
} Interpreter;

static bool is_shiftable_local_array(const Interpreter *vm, LLVMValueRef base)
{
    if (!LLVMIsAGlobalVariable(base) || lir_get_space(base) != SPACE_LOCAL ||
        vm->kernel->hw->kind == KERNEL_NDRANGE)
        return false;
    const FrontendVariable *source = frontend_find_variable(vm->lowering->front, base);
    return compiler_apply_rule(vm->lowering->compiler, RULE_LOCAL_SHIFT_REGISTERS,
                               source ? source->location : NO_LOCATION, NULL);
}

static SymbolicValue evaluate_outside_pointer(Interpreter *vm, LLVMValueRef pointer)
{
    SymbolicValue symbolic = {.kind = SYMBOLIC_POINTER};
    LLVMValueRef base = lir_strip_offsets(vm->lowering->layout, pointer, &symbolic.number);
    for (guint a = 0; a < vm->areas->len; a++, symbolic.area++)
        if (g_array_index(vm->areas, MemoryArea, a).base == base)
            return symbolic;
    MemoryArea area = {.base = base};
    bool is_writable = LLVMIsAAllocaInst(base) || is_shiftable_local_array(vm, base);
    if (is_writable && roots_is_tracked(vm->roots, base)) {
        uint64_t bytes = LLVMABISizeOfType(vm->lowering->layout, lir_get_storage_type(base));
        area.bytes = bytes <= MAX_AREA_BYTES ? (uint32_t)bytes : 0;
    }
    bool is_disjoint = lir_get_space(base) == SPACE_GLOBAL ||
                       lir_get_space(base) == SPACE_CONSTANT || roots_find(vm->roots, base) == base;
    if (!is_disjoint || symbolic.area == MAX_AREAS)
        return (SymbolicValue){.kind = SYMBOLIC_UNKNOWN};
    g_array_append_val(vm->areas, area);
    return symbolic;
}

static uint32_t get_value_index(Interpreter *vm, LLVMValueRef value)
{
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(vm->value_indices, value));
    if (known)
        return known - 1;
    SymbolicValue symbolic = {.kind = SYMBOLIC_UNKNOWN};
    if (lir_get_constant(value, &symbolic.number)) {
        symbolic.kind = SYMBOLIC_NUMBER;
    } else if (cfg_loop_defines(vm->cfg, vm->loop, value)) {
        symbolic.kind = SYMBOLIC_UNKNOWN;
    } else if (lir_is_pointer(value)) {
        symbolic = evaluate_outside_pointer(vm, value);
    } else {
        symbolic = (SymbolicValue){.kind = SYMBOLIC_INVARIANT, .value = value};
        if (lir_get_int_bits(value) == 1 && !vm->condition)
            vm->condition = value;
    }
    g_array_append_val(vm->values, symbolic);
    g_hash_table_insert(vm->value_indices, value, GUINT_TO_POINTER(vm->values->len));
    return vm->values->len - 1;
}

/* Clang narrows a bool or an odd-width integer on loading it, and widens it on storing. */
static bool narrows_loaded(LLVMValueRef value)
{
    return LLVMIsATruncInst(value) && g_str_has_prefix(lir_get_name(value), "loadedv");
}

/* Whether `instruction` only converts a value between its memory and register representations. */
static bool is_repacking(LLVMValueRef instruction)
{
    if (LLVMIsAZExtInst(instruction) || LLVMIsASExtInst(instruction))
        return narrows_loaded(LLVMGetOperand(instruction, 0)) &&
               g_str_has_prefix(lir_get_name(instruction), "storedv");
    if (!LLVMIsAShuffleVectorInst(instruction))
        return narrows_loaded(instruction) || LLVMIsABitCastInst(instruction);
    /* A vector of three lanes is stored as a vector of four. */
    unsigned from = LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(instruction, 0)));
    unsigned to = LLVMGetNumMaskElements(instruction);
    for (unsigned lane = 0; lane < to; lane++)
        if (LLVMGetMaskValue(instruction, lane) != (int)lane)
            return false;
    return from * to == 12 && from + to == 7;
}

static void compile_gep(Interpreter *vm, LLVMValueRef gep)
{
    g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(LirIndex));
    lir_decode_gep(vm->lowering->layout, gep, indices);
    Bytecode step = {.action = DO_INDEX, .result = get_value_index(vm, gep)};
    step.operands[0] = get_value_index(vm, LLVMGetOperand(gep, 0));
    for (guint i = 0; i < indices->len; i++) {
        const LirIndex *entry = &g_array_index(indices, LirIndex, i);
        step.offset_bytes = (int64_t)((uint64_t)step.offset_bytes + (uint64_t)entry->offset_bytes);
        if (!entry->index && i + 1 < indices->len)
            continue;
        step.operands[1] = entry->index ? get_value_index(vm, entry->index)
                                        : get_value_index(vm, make_i64(vm->lowering, 0));
        step.stride_bytes = entry->stride_bytes;
        g_array_append_val(vm->steps, step);
        step.operands[0] = step.result;
        step.offset_bytes = 0;
    }
}

static void compile_edge(Interpreter *vm, Bytecode *step, unsigned edge, LLVMBasicBlockRef from,
                         LLVMBasicBlockRef to)
{
    step->edges[edge].block = cfg_get_index(vm->cfg, to);
    step->edges[edge].first_move = vm->moves->len;
    LIR_EACH_PHI (phi, to) {
        PhiMove move = {.to = get_value_index(vm, phi)};
        move.from = get_value_index(vm, lir_get_incoming(phi, from));
        g_array_append_val(vm->moves, move);
    }
    step->edges[edge].end_move = vm->moves->len;
}

static void compile_branch(Interpreter *vm, LLVMValueRef branch)
{
    Bytecode step = {.action = DO_BRANCH};
    step.operands[0] = LLVMIsConditional(branch) ? get_value_index(vm, LLVMGetCondition(branch))
                                                 : get_value_index(vm, make_i64(vm->lowering, 1));
    for (unsigned s = 0; s < LLVMGetNumSuccessors(branch); s++)
        compile_edge(vm, &step, s, LLVMGetInstructionParent(branch), LLVMGetSuccessor(branch, s));
    g_array_append_val(vm->steps, step);
}

static Action choose_action(Interpreter *vm, LLVMValueRef inst, Bytecode *step)
{
    int64_t bytes = 0;
    if (LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst)) {
        step->type = LLVMTypeOf(LLVMIsALoadInst(inst) ? inst : LLVMGetOperand(inst, 0));
        bytes = (int64_t)LLVMStoreSizeOfType(vm->lowering->layout, step->type);
    } else if (LLVMIsAMemIntrinsic(inst)) {
        lir_get_constant(LLVMGetOperand(inst, 2), &bytes);
    } else if (is_repacking(inst)) {
        return DO_FORWARD;
    } else if (LLVMIsASelectInst(inst)) {
        return DO_SELECT;
    } else if (integer_decode(inst, &step->op)) {
        return DO_INTEGER;
    } else {
        vm->is_unsupported |= LLVMIsACallInst(inst) || LLVMIsATerminatorInst(inst) ||
                              LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst) ||
                              LLVMIsAFenceInst(inst);
        return DO_NOTHING;
    }
    vm->is_unsupported |= bytes <= 0 || bytes > MAX_AREA_BYTES || lir_is_volatile(inst);
    step->bytes = (uint32_t)bytes;
    if (LLVMIsALoadInst(inst))
        return DO_LOAD;
    vm->has_writes = true;
    return LLVMIsAStoreInst(inst) ? DO_STORE : lir_is_copy(inst) ? DO_COPY : DO_FILL;
}

static void compile_instruction(Interpreter *vm, LLVMValueRef inst)
{
    Bytecode step = {.instruction = inst, .result = get_value_index(vm, inst)};
    step.action = choose_action(vm, inst, &step);
    if (step.action == DO_NOTHING)
        return;
    unsigned count = LLVMIsACallInst(inst) ? 2 : (unsigned)LLVMGetNumOperands(inst);
    for (unsigned i = 0; i < 3; i++)
        step.operands[i] = get_value_index(vm, LLVMGetOperand(inst, i < count ? i : 0));
    g_array_append_val(vm->steps, step);
}

/* The first step enters the loop. */
static bool compile_nest(Interpreter *vm)
{
    const CfgLoop *loop = vm->loop;
    const CfgBlock *blocks = vm->cfg->blocks;
    vm->first_steps = ARENA_ARRAY(vm->arena, uint32_t, loop->end_block - loop->first_block);
    compile_branch(vm, LLVMGetBasicBlockTerminator(blocks[loop->preheader].ref));
    for (uint32_t b = loop->first_block; b < loop->end_block && !vm->is_unsupported; b++) {
        vm->first_steps[b - loop->first_block] = vm->steps->len;
        LIR_EACH_IN_BLOCK (inst, blocks[b].ref) {
            if (LLVMIsAGetElementPtrInst(inst))
                compile_gep(vm, inst);
            else if (LLVMIsABranchInst(inst))
                compile_branch(vm, inst);
            else if (!LLVMIsAPHINode(inst) && !lir_is_call_of(inst, MARK_LOOP))
                compile_instruction(vm, inst);
        }
    }
    return vm->has_writes && !vm->is_unsupported;
}

typedef enum {
    ACCESS_IN_BOUNDS,
    ACCESS_SKIPPED,
    ACCESS_UNSUPPORTED
} AccessClass;

static void record_violation(NestTrace *trace, BoundsViolation violation)
{
    for (uint32_t i = 0; i < trace->violation_count; i++)
        if (trace->violations[i].is_write == violation.is_write)
            return;
    g_assert(trace->violation_count < G_N_ELEMENTS(trace->violations));
    trace->violations[trace->violation_count++] = violation;
}

/* An access outside a `local` array must remain in the IR, so that the simulation reports it. */
static AccessClass classify_access(Interpreter *vm, NestTrace *trace, const Bytecode *step,
                                   SymbolicValue pointer, bool is_write)
{
    const MemoryArea *area = &trace->areas[pointer.area];
    if (pointer.number >= 0 && pointer.number <= (int64_t)area->bytes - step->bytes) {
        if (!vm->writers[pointer.area]) {
            vm->writers[pointer.area] = g_new0(uint32_t, area->bytes);
            vm->writes[pointer.area] = g_array_new(FALSE, FALSE, sizeof(NestWrite));
        }
        return ACCESS_IN_BOUNDS;
    }
    if (area->bytes == 0 || !LLVMIsAAllocaInst(area->base))
        return ACCESS_UNSUPPORTED;
    record_violation(trace,
                     (BoundsViolation){step->instruction, area->base, pointer.number, is_write});
    return ACCESS_SKIPPED;
}

/* Finds the earlier write of exactly these bytes, or NULL. Returns false on a partial overlap. */
static bool find_write(const Interpreter *vm, SymbolicValue pointer, uint32_t bytes,
                       NestWrite **write)
{
    const uint32_t *writers = vm->writers[pointer.area] + pointer.number;
    *write = NULL;
    if (writers[0]) {
        *write = &g_array_index(vm->writes[pointer.area], NestWrite, writers[0] - 1);
        return (*write)->offset == pointer.number && (*write)->bytes == bytes;
    }
    for (uint32_t i = 1; i < bytes; i++)
        if (writers[i])
            return false;
    return true;
}

static SymbolicValue run_load(Interpreter *vm, NestTrace *trace, const Bytecode *step,
                              SymbolicValue pointer)
{
    SymbolicValue loaded = {SYMBOLIC_LOADED, pointer.area, step->bytes, {pointer.number}};
    NestWrite *write;
    if (pointer.kind != SYMBOLIC_POINTER)
        return (SymbolicValue){.kind = SYMBOLIC_UNKNOWN};
    if (trace->areas[pointer.area].bytes == 0)
        return loaded;
    AccessClass result = classify_access(vm, trace, step, pointer, false);
    if (result == ACCESS_SKIPPED)
        return (SymbolicValue){.kind = SYMBOLIC_FILLED, .bytes = step->bytes};
    if (result == ACCESS_UNSUPPORTED || !find_write(vm, pointer, step->bytes, &write))
        return (SymbolicValue){.kind = SYMBOLIC_UNKNOWN};
    if (!write)
        return loaded;
    bool is_typeless =
        write->origin.kind == SYMBOLIC_LOADED || write->origin.kind == SYMBOLIC_FILLED;
    return is_typeless || write->type == step->type ? write->origin
                                                    : (SymbolicValue){.kind = SYMBOLIC_UNKNOWN};
}

static bool run_store(Interpreter *vm, NestTrace *trace, const Bytecode *step,
                      SymbolicValue pointer, SymbolicValue origin)
{
    if (pointer.kind != SYMBOLIC_POINTER || origin.kind == SYMBOLIC_UNKNOWN ||
        origin.kind == SYMBOLIC_POINTER || (origin.bytes && origin.bytes != step->bytes))
        return false;
    AccessClass result = classify_access(vm, trace, step, pointer, true);
    NestWrite *earlier, write = {origin, step->type, (uint32_t)pointer.number, step->bytes};
    if (result != ACCESS_IN_BOUNDS)
        return result == ACCESS_SKIPPED;
    if (!find_write(vm, pointer, step->bytes, &earlier))
        return false;
    if (earlier) {
        *earlier = write;
        return true;
    }
    GArray *writes = g_array_append_val(vm->writes[pointer.area], write);
    for (uint32_t i = 0; i < write.bytes; i++)
        vm->writers[pointer.area][write.offset + i] = writes->len;
    vm->lowering->interpreted_steps += write.bytes / 16;
    return ++vm->write_total <= MAX_WRITES;
}

static bool run_step(Interpreter *vm, NestTrace *trace, const Bytecode *step, SymbolicValue *values)
{
    SymbolicValue a = values[step->operands[0]], b = values[step->operands[1]],
                  c = {.kind = SYMBOLIC_UNKNOWN};
    switch (step->action) {
    case DO_INTEGER:
        if (a.kind == SYMBOLIC_NUMBER && b.kind == SYMBOLIC_NUMBER &&
            integer_apply(&step->op, a.number, b.number, &c.number))
            c.kind = SYMBOLIC_NUMBER;
        break;
    case DO_SELECT:
        if (a.kind == SYMBOLIC_NUMBER)
            c = a.number ? b : values[step->operands[2]];
        break;
    case DO_FORWARD:
        if (a.kind == SYMBOLIC_LOADED || a.kind == SYMBOLIC_FILLED)
            c = a;
        break;
    case DO_INDEX:
        if (a.kind == SYMBOLIC_POINTER && b.kind == SYMBOLIC_NUMBER) {
            c = a;
            c.number = (int64_t)((uint64_t)a.number + (uint64_t)step->offset_bytes +
                                 (uint64_t)b.number * (uint64_t)step->stride_bytes);
        }
        break;
    case DO_LOAD:
        c = run_load(vm, trace, step, a);
        break;
    case DO_STORE:
        return run_store(vm, trace, step, b, a);
    case DO_COPY:
        return run_store(vm, trace, step, a, run_load(vm, trace, step, b));
    case DO_FILL:
        c = (SymbolicValue){SYMBOLIC_FILLED, 0, step->bytes, {b.number}};
        return b.kind == SYMBOLIC_NUMBER && run_store(vm, trace, step, a, c);
    case DO_NOTHING:
    case DO_BRANCH:
        g_assert_not_reached();
    }
    values[step->result] = c;
    return true;
}

/* Returns the exit block that the nest reaches, or CFG_NONE. */
static uint32_t run_nest(Interpreter *vm, NestTrace *trace, SymbolicValue *values)
{
    const CfgLoop *loop = vm->loop;
    const Bytecode *steps = &g_array_index(vm->steps, Bytecode, 0), *step = steps;
    PhiMove *moves = &g_array_index(vm->moves, PhiMove, 0);
    while (++vm->lowering->interpreted_steps < LOWER_MAX_INTERPRETED_STEPS) {
        if (step->action != DO_BRANCH) {
            if (!run_step(vm, trace, step++, values))
                break;
            continue;
        }
        if (values[step->operands[0]].kind != SYMBOLIC_NUMBER)
            break;
        unsigned edge = values[step->operands[0]].number ? 0 : 1;
        uint32_t first = step->edges[edge].first_move, end = step->edges[edge].end_move;
        for (uint32_t m = first; m < end; m++)
            moves[m].temporary = values[moves[m].from];
        for (uint32_t m = first; m < end; m++)
            values[moves[m].to] = moves[m].temporary;
        uint32_t block = step->edges[edge].block;
        if (block < loop->first_block || block >= loop->end_block)
            return block;
        step = steps + vm->first_steps[block - loop->first_block];
    }
    return CFG_NONE;
}

static bool collect_results(Arena *arena, Interpreter *vm, NestTrace *trace,
                            const SymbolicValue *values)
{
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(SymbolicValue));
    LIR_EACH_PHI (phi, trace->exit) {
        SymbolicValue symbolic = values[get_value_index(vm, phi)];
        if (symbolic.kind != SYMBOLIC_NUMBER && symbolic.kind != SYMBOLIC_INVARIANT &&
            symbolic.kind != SYMBOLIC_POINTER)
            return false;
        g_array_append_val(results, symbolic);
    }
    trace->results = ARENA_FROM_ARRAY(arena, SymbolicValue, results);
    return true;
}

/* Sorts the writes by offset, and drops the ones that do not change their bytes. */
static void collect_writes(Arena *arena, const Interpreter *vm, MemoryArea *area, uint32_t index)
{
    const GArray *writes = vm->writes[index];
    uint32_t offset = area->bytes, seen = 0;
    for (guint w = 0; w < writes->len; w++)
        offset = MIN(offset, g_array_index(writes, NestWrite, w).offset);
    area->writes = ARENA_ARRAY(arena, NestWrite, writes->len);
    while (seen < writes->len) {
        uint32_t writer = vm->writers[index][offset];
        if (!writer) {
            offset++;
            continue;
        }
        const NestWrite *write = &g_array_index(writes, NestWrite, writer - 1);
        if (write->origin.kind != SYMBOLIC_LOADED || write->origin.area != index ||
            write->origin.number != offset)
            area->writes[area->write_count++] = *write;
        offset += write->bytes;
        seen++;
    }
}

static bool run_outcome(Arena *arena, Interpreter *vm, NestTrace *trace, bool condition)
{
    SymbolicValue *values = ARENA_FROM_ARRAY(vm->arena, SymbolicValue, vm->values);
    if (vm->condition)
        values[get_value_index(vm, vm->condition)] =
            (SymbolicValue){.kind = SYMBOLIC_NUMBER, .number = condition ? -1 : 0};
    trace->areas = ARENA_FROM_ARRAY(arena, MemoryArea, vm->areas);
    trace->area_count = vm->areas->len;
    uint32_t exit = run_nest(vm, trace, values);
    for (uint32_t a = 0; a < trace->area_count; a++) {
        if (vm->writes[a] && exit != CFG_NONE)
            collect_writes(arena, vm, &trace->areas[a], a);
        g_clear_pointer(&vm->writes[a], g_array_unref);
        g_clear_pointer(&vm->writers[a], g_free);
    }
    if (exit == CFG_NONE)
        return false;
    trace->exit = vm->cfg->blocks[exit].ref;
    return collect_results(arena, vm, trace, values);
}

const NestOutcomes *interpret_nest(Arena *arena, Lowering *lowering, Kernel *kernel, const Cfg *cfg,
                                   const Roots *roots, const CfgLoop *loop)
{
    g_autoptr(Arena) scratch = arena_new();
    Interpreter vm = {
        .arena = scratch,
        .lowering = lowering,
        .kernel = kernel,
        .cfg = cfg,
        .roots = roots,
        .loop = loop,
        .value_indices = lir_new_table(scratch),
        .values = lir_new_array(scratch, sizeof(SymbolicValue)),
        .steps = lir_new_array(scratch, sizeof(Bytecode)),
        .moves = lir_new_array(scratch, sizeof(PhiMove)),
        .areas = lir_new_array(scratch, sizeof(MemoryArea)),
    };
    if (!compile_nest(&vm))
        return NULL;
    NestOutcomes *traces = ARENA_NEW(arena, NestOutcomes);
    traces->condition = vm.condition;
    bool ran = run_outcome(arena, &vm, &traces->outcomes[0], false) &&
               (!vm.condition || run_outcome(arena, &vm, &traces->outcomes[1], true));
    return ran ? traces : NULL;
}
