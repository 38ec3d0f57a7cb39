/* Compiles aoc's dialect of OpenCL C to one spir64 module, with every attribute and pragma kept.
 *
 * The module is as clang wrote it: nothing is inlined, and variables are allocas with lifetime
 * markers. Instructions and `!llvm.loop` carry source lines, whose file names are the user's own.
 * No debug intrinsic or annotation is left, nor any unrolling metadata. Kernels have external
 * linkage; every other definition is internal and `alwaysinline`, except library functions. Kernels
 * that others call are `alwaysinline` too. There is no recursion. Any other function that is only
 * declared is an LLVM intrinsic, printf, an OpenCL built-in under its mangled name, or one of the
 * calls of FrontendCall. mem_fence and barrier take 4 for CLK_CHANNEL_MEM_FENCE. */
#pragma once
#include <llvm-c/Types.h>

#include "model/board.h"
#include "model/build.h"
#include "model/compiler_profile.h"

/* The calls that stand for the dialect. T is the type that the value has in memory (i8 for bool),
 * and may be an aggregate. Loading and storing a T keeps every byte that matters, in a union too.
 * `channel` is a pointer into a FrontendChannel.global, constant once inlining and unrolling are
 * done. No call here touches memory that the program can see, except a load or a store. */
typedef enum {
    FRONTEND_CALL_NONE,
    FRONTEND_CALL_READ,     /* T (channel) */
    FRONTEND_CALL_READ_NB,  /* {T, i1} (channel); the i1 is true on success. */
    FRONTEND_CALL_WRITE,    /* void (channel, T) */
    FRONTEND_CALL_WRITE_NB, /* i1 (channel, T) */
    FRONTEND_CALL_LOAD,  /* T (pointer, i32 FrontendLsuKind, i32 cache_bytes), last two constant. */
    FRONTEND_CALL_STORE, /* void (pointer, T, i32 FrontendLsuKind) */
    FRONTEND_CALL_REGISTER,   /* T (T): __fpga_reg. */
    FRONTEND_CALL_COMPUTE_ID, /* i64 (i32 dimension) */
    /* void (i32 index in FrontendProgram.loops). It stands in the header block of each for, while
     * or do loop that has a pragma. Read it before folding branches: were its loop to stop being
     * one, it would seem to belong to the loop outside. */
    FRONTEND_CALL_LOOP,
    /* void (pointer or null for all arrays, i32 safelen or 0). One for each `ivdep`, in the same
     * block as the FRONTEND_CALL_LOOP and after it. The pointer leads into the array. */
    FRONTEND_CALL_IVDEP,
} FrontendCall;

typedef enum {
    FRONTEND_LSU_PIPELINED = 1,
    FRONTEND_LSU_PREFETCHING,
    FRONTEND_LSU_BURST_COALESCED,
    FRONTEND_LSU_BURST_COALESCED_CACHED,
} FrontendLsuKind;

/* A channel, an array of them, or the pipes of one name. A pipe's parameter stays, unused. */
typedef struct {
    const char *name;
    SourceLocation location;
    /* In the global address space. Channel i of the flattened array is at byte i * type.bytes. It
     * has external linkage, so that no pass removes it. */
    LLVMValueRef global;
    const uint32_t *dims; /* Outermost first. */
    size_t dim_count;     /* 0 for a single channel. */
    uint32_t count;       /* The product of dims. */
    ValueType type;
    uint32_t depth; /* depth(), or 0. */
    const char *io; /* io(), or NULL. */
} FrontendChannel;

#define FRONTEND_ALL UINT32_MAX

/* The pragmas of one loop of the source. */
typedef struct {
    SourceLocation location;  /* The loop keyword. */
    uint32_t unroll;          /* 0 if not given; FRONTEND_ALL for full unrolling; 1 forbids it. */
    uint32_t ii;              /* 0 if not given, as for the next three. */
    uint32_t max_concurrency; /* The source's 0, no limit, is 0 too. */
    uint32_t max_interleaving;
    uint32_t coalesce_levels; /* FRONTEND_ALL for the whole nest. */
    int32_t speculated;       /* -1 if not given. */
    bool disable_pipelining;
} FrontendLoop;

/* A variable of the source, with its memory attributes. 0 and false mean not given. */
typedef struct {
    const char *name;
    SourceLocation location;
    bool in_registers, in_memory, single_pump, double_pump, simple_dual_port;
    uint32_t banks, bank_width_bytes, max_replicates, private_copies, read_ports, write_ports;
    const uint32_t *bank_bits;
    size_t bank_bit_count;
} FrontendVariable;

/* A function that the source calls and only declares: RTL, to aoc. In the module it has external
 * linkage and is `noinline`. Its model, if any, is its body, and may call other functions. */
typedef struct {
    const char *name;
    SourceLocation location; /* The first call. */
    LLVMValueRef function;
    bool has_model, has_latency;
    uint32_t latency_cycles; /* 1 if not given. */
} FrontendLibrary;

typedef struct {
    LLVMModuleRef module;
    KernelSignature *signatures; /* In source order, as are the channels. */
    LLVMValueRef *functions;
    size_t kernel_count; /* At least 1. */
    FrontendChannel *channels;
    size_t channel_count;
    FrontendLoop *loops;
    size_t loop_count;
    FrontendVariable *variables;
    size_t variable_count;
    FrontendLibrary *libraries;
    size_t library_count;
    GHashTable *macros; /* For frontend_get_macro. */
    GPtrArray *files;   /* The paths of the sources, models and headers. Ends with NULL. */
    /* A set of the paths at which a header may have been looked for, whether they exist or not. */
    GHashTable *searched_paths;
    GChecksum *digest; /* Covers the preprocessed sources and models. */
    SourcePatch
        patch; /* The effect of BuildOptions.edits. Locations refer to the unedited files. */
    struct SourceMap *source_map; /* For frontend_get_location. */
} FrontendProgram;

/* The result, its module and the LLVM context live in the arena. `board` and `compiler` select
 * predefined macros, and may be NULL. Returns NULL after adding an error. */
FrontendProgram *frontend_compile(Arena *arena, const BuildOptions *options, const Board *board,
                                  const CompilerProfile *compiler, Diagnostics *diags);

typedef struct {
    const char *const *files; /* As in FrontendProgram; NULL after an error. */
    bool is_complete;         /* The object has a kernel, and needs no other object. */
} FrontendObject;

/* Checks sources that are to be linked later. */
FrontendObject frontend_check_object(Arena *arena, const BuildOptions *options, const Board *board,
                                     const CompilerProfile *compiler, Diagnostics *diags);

/* Returns the location in the user's file of a DILocation of the module, or NO_LOCATION if that is
 * NULL or has no line. The range is that of a whole loop statement, of the operand of a load or a
 * store, of a call, or of one token. A macro invocation counts as one token. */
SourceLocation frontend_get_location(const FrontendProgram *program,
                                     LLVMMetadataRef debug_location);

/* The unexpanded text of an object-like macro at the end of the source, or NULL. */
const char *frontend_get_macro(const FrontendProgram *program, const char *name);

/* Whether the floating-point instruction may be reordered: options->fp_reassociate, unless a
 * `#pragma clang fp reassociate` or its object's flags say otherwise. */
bool frontend_may_reassociate(const BuildOptions *options, LLVMValueRef instruction);

/* FRONTEND_CALL_NONE for any other instruction. */
FrontendCall frontend_classify_call(LLVMValueRef instruction);

/* The variable that an alloca or a global (`local` ones too) holds, or NULL for a temporary. It
 * reads metadata, which inlining copies and SROA drops from an alloca that it splits. */
const FrontendVariable *frontend_find_variable(const FrontendProgram *program,
                                               LLVMValueRef storage);

/* The library function that `function` is, or NULL. */
const FrontendLibrary *frontend_find_library(const FrontendProgram *program, LLVMValueRef function);

/* Reports at `level` each library function that lacks a model or a latency, with the remedies.
 * True if there is none. */
bool frontend_check_libraries(const FrontendProgram *program, DiagLevel level, Diagnostics *diags);
