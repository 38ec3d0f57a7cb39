/* Rewrites a kernel's IR so that it runs on the host and records its events. Private to exec/.
 *
 * The kernel's pointers contain synthetic addresses, with one range per object. Every access
 * computes its offset in the object, checks it, and only then adds the object's host address. */
#pragma once
#include "exec/runtime.h"

/* The members are 64-bit integers, available throughout the function. */
typedef struct {
    LLVMValueRef synthetic; /* The synthetic address of the first byte. */
    LLVMValueRef base, bytes;
    LLVMValueRef event_base; /* The address of the first byte in events. */
    LLVMValueRef origin;     /* For a shifted array: a variable, the window's offset from `base`. */
} EmitObject;

/* Variables of the generated code. */
typedef struct {
    LLVMValueRef frame;      /* The current iteration's frame. */
    LLVMValueRef link;       /* The address of the pointer to the next frame. */
    LLVMValueRef count;      /* Iterations so far, for a loop without slots. */
    uint32_t slot;           /* The loop's slot in the enclosing frame. */
    uint32_t distance_count; /* Entries of its LoopDistances in use. */
} EmitLoop;

/* A load that counts only if a select takes operand `side`, which is computed from it. */
typedef struct {
    LLVMValueRef select; /* The instruction in the HwProgram. */
    unsigned side;
    const HwOp *op;
    LLVMValueRef host_address;
} DeferredLoad;

typedef struct {
    Arena *arena; /* Owns the data that is stored in `layout`. */
    KernelLayout *layout;
    GHashTable *clones; /* From the HwProgram's values and blocks to this module's. */
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMTargetDataRef data;
    LLVMTypeRef i8, i64, pointer;

    LLVMValueRef function;
    LLVMBuilderRef code;  /* The insertion point of the current instruction. */
    LLVMBuilderRef entry; /* The end of the entry block. */
    uint32_t block;       /* The current block's index in HwKernel.blocks. */
    LLVMValueRef worker, run, group, root, lane, quantum;
    EmitObject *objects;
    EmitLoop *loops;
    const HwLoop **entered_loops, **exited_loops; /* For each block, innermost; or NULL. */
    GArray *divisions;
    LLVMValueRef checker_mask, checker_item; /* See dependence_checker.h. NULL if unused. */
    GArray *deferred_loads;                  /* DeferredLoad, until its select is emitted. */
} Emitter;

/* Makes the external function layout->symbol, a KernelCode, out of the kernel's clone. */
LLVMValueRef instrument_kernel(Arena *arena, KernelLayout *layout, LLVMModuleRef module,
                               GHashTable *clones);

/* emit.c: primitives. */
LLVMValueRef emit_constant(const Emitter *e, uint64_t value);
LLVMValueRef emit_offset(const Emitter *e, LLVMBuilderRef builder, LLVMValueRef pointer,
                         uint64_t bytes);
LLVMValueRef emit_load(const Emitter *e, LLVMBuilderRef builder, LLVMTypeRef type,
                       LLVMValueRef pointer, uint64_t offset);
void emit_store(const Emitter *e, LLVMValueRef value, LLVMValueRef pointer, uint64_t offset);
/* Calls the runtime with the worker and the further arguments: i64 values or pointers. */
#define EMIT_RUNTIME(e, call, ...) \
    emit_runtime_call(e, call, (LLVMValueRef[]){__VA_ARGS__ __VA_OPT__(, ) NULL})
LLVMValueRef emit_runtime_call(const Emitter *e, RuntimeCall call, const LLVMValueRef *operands);
/* Continues in a cold block that runs only if `condition` is true. Returns the join block, to be
 * passed to emit_end_if. */
LLVMBasicBlockRef emit_if(const Emitter *e, LLVMValueRef condition);
void emit_end_if(const Emitter *e, LLVMBasicBlockRef after);

/* emit_frames.c: the events of loops, and the slots of the current frame. */
void frames_declare(Emitter *e);
void frames_begin_block(Emitter *e);
void frames_end_block(Emitter *e);
void frames_record(const Emitter *e, LLVMValueRef slot, LLVMValueRef event);
void frames_set_progress(const Emitter *e, uint64_t progress);

/* emit_memory.c */
void emit_object_declarations(Emitter *e);
void emit_access(Emitter *e, const HwOp *op, LLVMValueRef instruction);
void emit_shift(Emitter *e, const HwOp *op);

/* emit_calls.c. Each function returns the value that replaces `call`, if there is one. */
LLVMValueRef emit_channel_call(Emitter *e, const HwOp *op, LLVMValueRef call);
LLVMValueRef emit_printf(Emitter *e, const HwOp *op, LLVMValueRef call);
LLVMValueRef emit_work_item_query(const Emitter *e, LLVMValueRef call); /* NULL for other calls. */

/* emit_order.c: makes an operation take effect in simulated time. */
/* Precedes an access at the address `host`, and the recording of its event; see sharing.h. */
void emit_order_access(const Emitter *e, const HwOp *op, LLVMValueRef host);
/* Precedes any channel call. A read of a free-running channel must see the current value. */
void emit_order_channel_call(const Emitter *e, const HwOp *op);
/* Stores the value of a non-blocking write. `address` is 0 if the channel refused it, and then a
 * free-running channel of depth 0 drops its oldest value instead. */
void emit_order_overwrite(const Emitter *e, const HwOp *op, LLVMValueRef address,
                          LLVMValueRef value);

/* emit_distances.c: at the end of the current block, stores the distance of each comparison of a
 * loop variable in EventStream.distances. */
void emit_distances(const Emitter *e);

/* emit_checker.c. These functions emit nothing unless the layout has a CheckerPlan. */
void emit_checker_declare(Emitter *e);
void emit_checker_loop(const Emitter *e, const HwLoop *loop, RuntimeCall call);
void emit_checker_barrier(const Emitter *e);
void emit_checker_access(const Emitter *e, const HwOp *op, LLVMValueRef instruction,
                         LLVMValueRef host_address);
void emit_checker_choice(const Emitter *e, LLVMValueRef select, LLVMValueRef original);

/* emit_guards.c: keeps integer division from trapping. */
void guard_division(Emitter *e, LLVMValueRef instruction, LLVMValueRef original);
void guard_model(LLVMValueRef function);
