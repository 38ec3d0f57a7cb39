/* The state and the steps of lowering; lower.c orders them.
 *
 * LLVM's passes delete and rebuild blocks and allocas, so source information is attached to what
 * they preserve: a loop to a marker call in its header, and a variable to an index at the start of
 * its alloca's name. */
#pragma once
#include "compiler/lower/hw.h"
#include "compiler/lower/roots.h"

/* The maximum instruction count of a program after inlining and unrolling. */
#define LOWER_MAX_INSTRUCTIONS 1000000

/* The budget of the interpreter that recognises shifts, per program: about two seconds. */
#define LOWER_MAX_INTERPRETED_STEPS 200000000

/* A longer array stays an object even if every index is constant: SROA takes quadratic time. */
#define LOWER_MAX_SPLIT_ELEMENTS 2048

typedef struct SourceLoop SourceLoop;

typedef struct {
    const FrontendVariable *source; /* NULL for a temporary or an argument. */
    const char *name;
    uint64_t bytes, element_bytes;
    bool is_array;
    bool is_shifted;         /* An unrolled loop shifts the elements. */
    bool is_private;         /* The variable was an alloca. */
    bool is_local;           /* Declared in the `local` address space. */
    const SourceLoop *scope; /* The loop whose body declares the variable, or NULL. */
} Variable;

typedef struct {
    const Variable *variable; /* NULL for all variables. */
    uint32_t safelen;
} SourceIvdep;

/* A loop as it was after inlining. */
struct SourceLoop {
    uint32_t index; /* Index in Kernel.loops; less than the indices of its children. */
    const SourceLoop *parent;
    SourceLocation location;
    uint32_t column;
    const FrontendLoop *pragmas; /* NULL if the loop has no pragma. */
    GArray *ivdeps;              /* SourceIvdep */
    uint64_t unrolled_trip_count;
    const char *unrolled_reason; /* NULL unless the loop was fully unrolled. */
    RuleSet rules;               /* The rules that decided whether to unroll the loop. */
};

/* A shift call gives each byte x of `moved` the old value of byte x + distance_bytes. */
typedef struct {
    int64_t distance_bytes;
    GArray *moved; /* HwRange; ascending and not adjacent. */
} Shift;

typedef struct {
    HwKernel *hw;
    GPtrArray *loops;     /* SourceLoop */
    GPtrArray *variables; /* Variable */
    GHashTable *by_root;  /* Argument or global to Variable. */
    GPtrArray *shifts;    /* Shift, by a shift call's second operand. */
} Kernel;

typedef struct {
    Arena *arena, *scratch; /* For the result, and for temporary data. */
    Diagnostics *diags;
    FrontendProgram *front;
    const CompilerProfile *compiler;
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMTargetDataRef layout;
    HwProgram *program;
    Kernel *kernels;          /* Indexed like program->kernels. */
    uint32_t *first_channels; /* The index in program->channels of each of front->channels. */
    uint64_t interpreted_steps;
    GArray *checks; /* HwCheck */
} Lowering;

#define LOWERING_EACH_KERNEL(name, lowering) \
    FOR_EACH (name, (lowering)->kernels, (lowering)->program->kernel_count)

/* An access at a constant offset outside the private array `root`. */
typedef struct {
    LLVMValueRef instruction, root;
    int64_t offset_bytes;
    bool is_write;
} BoundsViolation;

static inline LLVMValueRef make_i32(const Lowering *lowering, uint32_t number)
{
    return LLVMConstInt(LLVMInt32TypeInContext(lowering->context), number, false);
}

static inline LLVMValueRef make_i64(const Lowering *lowering, uint64_t number)
{
    return LLVMConstInt(LLVMInt64TypeInContext(lowering->context), number, false);
}

static inline uint32_t get_u32_operand(LLVMValueRef call, unsigned index)
{
    return (uint32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(call, index));
}

/* passes.c */
void passes_run(Lowering *lowering, const char *pipeline);
void passes_simplify_cfg(Lowering *lowering);
/* Folds constants and branches. */
void passes_fold(Lowering *lowering);

/* optimize.c */
/* Promotes variables to SSA values, hoists invariants and rotates loops. */
void optimize_before_unrolling(Lowering *lowering);
/* Folds what a round of unrolling made constant. Leaves loops simplified and in LCSSA form. */
void optimize_clean_up(Lowering *lowering);
void optimize_after_unrolling(Lowering *lowering);
/* Inlines the loops of copy_loops_expand. */
void optimize_inline_copy_loops(Lowering *lowering);

/* inline.c: creates the kernels, and inlines every call of a defined function. */
bool inline_kernels(Lowering *lowering);

/* libraries.c: keeps as library functions only the ones that are not inlined. */
void libraries_prepare(Lowering *lowering);

/* idioms.c: runs before SSA construction. */
void idioms_undo(const Lowering *lowering, const Kernel *kernel);

/* lanes.c: splits the phis of vectors that are updated by lane. Returns whether it changed any. */
bool lanes_split(const Lowering *lowering, const Kernel *kernel);

/* work_items.c */
KernelKind work_items_classify_kernel(const Lowering *lowering, const KernelSignature *signature,
                                      LLVMValueRef function);
void work_items_fold(Lowering *lowering, Kernel *kernel);

/* markers.c */
#define MARK_LOOP "stallcast.lower.loop"     /* (i32 index in Kernel.loops, i32 unroll factor) */
#define MARK_ESCAPE "stallcast.lower.escape" /* (pointer): makes the pointer escape. */
#define MARK_READ "stallcast.lower.read"     /* (pointer): reads through the pointer. */
#define MARK_SHIFT "stallcast.lower.shift"   /* (pointer, i32 index in Kernel.shifts) */
LLVMValueRef markers_build_call(Lowering *lowering, LLVMBuilderRef builder, const char *name,
                                LLVMValueRef *operands, unsigned count);
void markers_keep_pointer(Lowering *lowering, LLVMValueRef pointer, LLVMValueRef before);
bool markers_has_memory_attribute(const FrontendVariable *source);
void markers_keep_memories(Lowering *lowering, Kernel *kernel);
/* Keeps licm from sinking the stores of an infinite loop to a nonexistent exit. */
void markers_keep_endless_stores(Lowering *lowering, const Kernel *kernel);
void markers_record_source(Lowering *lowering, Kernel *kernel);
/* Leaves one marker in the header of each loop. Returns the markers, indexed like cfg->loops. */
LLVMValueRef *markers_normalize(Lowering *lowering, Kernel *kernel, Arena *arena, const Cfg *cfg);
/* Records a loop that lowering has generated, and puts its marker in `header`. */
SourceLoop *markers_add_loop(Lowering *lowering, Kernel *kernel, LLVMBasicBlockRef header,
                             SourceLocation location);
/* Fills `variable` from an alloca or a global variable. */
void markers_describe_storage(const Lowering *lowering, LLVMValueRef root, Variable *variable);
SourceLoop *markers_get_loop(const Kernel *kernel, LLVMValueRef marker);
Variable *markers_get_variable(Lowering *lowering, Kernel *kernel, LLVMValueRef root);

/* unroll.c */
bool unroll_program(Lowering *lowering);

/* registers.c: prepares for SROA the arrays with constant indices that it could not split. */
bool registers_promote(Lowering *lowering, Kernel *kernel); /* Returns whether to rerun SROA. */
void registers_list(Lowering *lowering, Kernel *kernel);

/* tables.c */
void tables_find(Lowering *lowering, Kernel *kernel);
/* Passes cannot fold a load from an opaque table, and so cannot lose an out-of-bounds index. */
void tables_set_opaque(const Lowering *lowering, bool is_opaque);
/* Folds the loads at constant offsets from opaque tables. Returns false if there are none. */
bool tables_fold_loads(Lowering *lowering);

/* copy_loops.c: returns true if it has left calls for the always-inline pass. */
bool copy_loops_expand(Lowering *lowering, Kernel *kernel);

/* promoted.c: names the phis that licm makes of an array's element, for synth's messages. */
void promoted_list_phis(const Kernel *kernel, GHashTable *phis);
void promoted_name_phis(Lowering *lowering, Kernel *kernel, GHashTable *earlier_phis);

/* channels.c */
bool channels_is_call(LLVMValueRef instruction);
/* Returns NULL unless `global` is a channel or an array of channels. */
const FrontendChannel *channels_find_declaration(const Lowering *lowering, LLVMValueRef global);
bool channels_resolve(Lowering *lowering);
uint32_t channels_get_index(const Lowering *lowering, LLVMValueRef call);

/* debug_locations.c */
void debug_locations_save(Lowering *lowering, Kernel *kernel);
void debug_locations_restore(Lowering *lowering, Kernel *kernel);
/* Gives each instruction without a line the location of an operand, a user or its predecessor. */
void debug_locations_inherit(const Cfg *cfg);

/* numbering.c: fills the HwKernel. */
bool number_kernel(Lowering *lowering, Kernel *kernel);

/* ops.c */
bool ops_collect(Lowering *lowering, Kernel *kernel, const Roots *roots, GHashTable *objects);
