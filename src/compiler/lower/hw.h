/* A program in hardware form: the numbered IR that both synth and exec read.
 *
 * Every kernel is one spir64 function with all calls inlined, scalars in SSA form, shift loops
 * collapsed and unrolling done. The CFG is reducible. Loops are rotated where possible and in
 * LLVM's simplified form: a preheader, one latch, and dedicated exit blocks. HwKernel.ops lists
 * every instruction that accesses memory. Any other call is a check (HW_CHECK_FUNCTION) or a pure
 * function of its operands, which builtin_classify identifies. No debug intrinsic, lifetime
 * intrinsic or marker call remains. */
#pragma once
#include "compiler/frontend/frontend.h"

/* The address spaces of spir64. */
typedef enum {
    SPACE_PRIVATE,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_LOCAL,
} AddressSpace;

/* The memory attributes of an array in the source; all zero for a temporary or an argument. */
typedef FrontendVariable HwMemoryHints;

typedef struct HwLoop HwLoop;

/* A buffer, array or variable that a pointer can refer to. */
typedef struct {
    uint32_t index; /* Index in HwKernel.objects. */
    const char *name;
    SourceLocation location;
    AddressSpace space;
    /* A pointer argument, a struct argument passed `byval` (private), an alloca of the entry block,
     * or a global variable: a `local` array, a constant table or a program-scope variable. */
    LLVMValueRef value;
    const KernelArg *arg;   /* NULL unless the object is an argument. */
    uint64_t bytes;         /* 0 for a pointer argument. */
    uint64_t element_bytes; /* The size of an innermost element, or of the argument's pointee. */
    const HwLoop *scope;    /* The loop whose body declares the object, or NULL. */
    HwMemoryHints hints;
    bool is_shifted; /* The object has HW_SHIFT ops; every access to it then has `object` set. */
} HwObject;

typedef enum {
    /* Accesses. A memcpy or memmove is a load and then a store of one instruction, and a memset is
     * a store; their lengths are constant. An atomic is an atomicrmw or a cmpxchg. */
    HW_LOAD,
    HW_STORE,
    HW_ATOMIC,
    /* Calls. A read returns T, or {T, i1} if non-blocking. A write takes T as its last argument,
     * and returns an i1 if non-blocking. T may be an aggregate. */
    HW_CHANNEL_READ,
    HW_CHANNEL_WRITE,
    HW_BARRIER, /* Only in NDRange kernels. */
    HW_FENCE,
    HW_PRINTF, /* A call of printf, as clang wrote it. */
    HW_SHIFT,  /* Replaces an entire shift loop. Has no result. */
    /* An RTL function. The callee's body is its model, if the user gave one. Structs are passed and
     * returned as arrays of words; only a function without a model can take a pointer. */
    HW_LIBRARY,
    HW_REGISTER, /* __fpga_reg: returns its argument. */
} HwOpKind;

typedef enum {
    HW_LSU_ANY,
    HW_LSU_PIPELINED,
    HW_LSU_PREFETCHING,
    HW_LSU_BURST_COALESCED,
    HW_LSU_BURST_COALESCED_CACHED,
} HwLsuRequest;

typedef struct {
    uint64_t start, bytes;
} HwRange;

/* Byte x of the object becomes what byte x + distance_bytes was, except in the kept ranges. */
typedef struct {
    int64_t distance_bytes;
    const HwRange *kept; /* Ascending; includes the bytes that have no source. */
    size_t kept_count;
} HwShift;

typedef struct {
    HwOpKind kind;
    uint32_t index; /* Index in HwKernel.ops. */
    LLVMValueRef instruction;
    uint32_t block; /* Index in HwKernel.blocks. */
    SourceLocation location;

    /* Accesses, and `object` for shifts too. */
    unsigned pointer_operand;
    AddressSpace space;
    uint64_t bytes;
    const HwObject *object; /* NULL if the pointer may refer to several objects. */
    bool is_volatile;
    HwLsuRequest lsu; /* From an LSU built-in such as __burst_coalesced_load. */
    uint32_t cache_bytes;

    uint32_t channel; /* Index in HwProgram.channels. */
    bool non_blocking;
    uint32_t fence_flags; /* Barriers and fences: 1 local, 2 global, 4 channel. */
    HwShift shift;
    uint32_t latency_cycles; /* HW_LIBRARY. */
} HwOp;

typedef struct {
    const HwObject *object; /* NULL for all objects. */
    uint32_t safelen;       /* 0 for any distance. */
} HwIvdep;

typedef struct {
    uint32_t ii;              /* 0 if not given, as for the next two. */
    uint32_t max_concurrency; /* The source's 0, no limit, is 0 too. */
    uint32_t max_interleaving;
    int32_t speculated;       /* -1 if not given. */
    uint32_t coalesce_levels; /* 0 if not given; UINT32_MAX for the whole nest. */
    bool disable_pipelining;
    const HwIvdep *ivdeps;
    size_t ivdep_count;
} HwLoopPragmas;

struct HwLoop {
    uint32_t index; /* Index in HwKernel.loops. */
    uint32_t depth; /* 0 for an outermost loop. */
    const HwLoop *parent;
    SourceLocation location;
    /* The loop's blocks, inner loops included, are [first_block, end_block). The header is the
     * first and the latch is the last. */
    uint32_t first_block, end_block;
    uint32_t preheader;
    uint32_t unroll_factor; /* Copies of the source's body in one iteration. */
    HwLoopPragmas pragmas;
    RuleSet rules; /* The rules that kept the loop rolled. */
};

typedef struct {
    LLVMBasicBlockRef ref;
    const HwLoop *loop; /* The innermost, or NULL. */
    uint32_t dominator; /* The immediate one; 0 for the entry block. */
} HwBlock;

/* A call of HW_CHECK_FUNCTION, (i32 index in HwProgram.checks, i64 value, i64 bound), fails unless
 * 0 <= value < bound. It generates no hardware. Such calls check what has no HwOp: arrays that
 * became SSA values, vector lanes, channel indices and the models of RTL functions. */
#define HW_CHECK_FUNCTION "stallcast.check"

typedef enum {
    HW_CHECK_READ, /* The value is a byte offset into the array, as for the next. */
    HW_CHECK_WRITE,
    HW_CHECK_POINTER,     /* A pointer with an unknown root is within some array. */
    HW_CHECK_DIVISOR,     /* The divisor is not zero. A failure is only a warning. */
    HW_CHECK_UNREACHABLE, /* Always fails. */
    HW_CHECK_ITERATIONS,  /* The value counts the loop iterations of one call of a model. */
} HwCheckKind;

typedef struct {
    HwCheckKind kind;
    SourceLocation location;
    const char *name; /* The array; for the other kinds, the RTL function. */
    uint64_t element_bytes, element_count;
    bool is_subarray; /* The access may reach only some of those elements. */
    bool reads_zero;  /* A failed read yields 0, so execution may continue. */
} HwCheck;

typedef struct {
    const KernelSignature *signature;
    KernelKind kind;
    uint32_t copy;         /* Each autorun copy is a kernel, with get_compute_id folded. */
    LLVMValueRef function; /* The parameters are the signature's arguments. */
    /* Reachable blocks in program order: only back edges go backward, and loops are contiguous. */
    HwBlock *blocks;
    size_t block_count;
    GHashTable *block_indices; /* For hw_get_block_index. */
    HwLoop *loops;             /* By first_block. */
    size_t loop_count;
    HwOp *ops; /* In program order. */
    size_t op_count;
    HwObject *objects;
    size_t object_count;
    DesignUnrolled *unrolled;
    size_t unrolled_count;
    /* The arrays that became SSA values, and so are not objects. Valid members: name, location,
     * storage (STORAGE_REGISTERS or STORAGE_SHIFT_REGISTER), is_local, bytes, reason and rules. */
    DesignMemory *registers;
    size_t register_count;
    bool has_checks; /* The kernel, or a model that it calls, calls HW_CHECK_FUNCTION. */
} HwKernel;

typedef struct {
    LLVMModuleRef module;
    const FrontendProgram *front;
    const CompilerProfile *compiler;
    HwKernel *kernels; /* Design.kernels has the same order. */
    size_t kernel_count;
    DesignChannel *channels; /* As declared, arrays flattened; depth and latency are left 0. */
    size_t channel_count;
    HwCheck *checks;
    size_t check_count;
} HwProgram;

/* A request for the LLVM IR after one stage of the compiler. */
typedef struct {
    const char *stage; /* A stage of lower.c, IR_STAGE_EXEC, or NULL for no dump. */
    const char *text;  /* Set when the stage has completed. */
} IrDump;

#define IR_STAGE_EXEC "exec" /* The instrumented module; see native_dump_ir. */

static inline bool hw_is_access(const HwOp *op)
{
    return op->kind == HW_LOAD || op->kind == HW_STORE || op->kind == HW_ATOMIC;
}

static inline bool hw_loop_contains(const HwLoop *loop, uint32_t block)
{
    return block >= loop->first_block && block < loop->end_block;
}

static inline uint32_t hw_get_block_index(const HwKernel *hw, LLVMBasicBlockRef block)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(hw->block_indices, block));
}

bool hw_is_check(LLVMValueRef instruction);
/* Returns NO_LOCATION unless `value` is an instruction with a debug location. */
SourceLocation hw_locate_value(const HwProgram *program, LLVMValueRef value);
