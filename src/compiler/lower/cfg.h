/* A snapshot of the blocks, dominators and natural loops of a function. */
#pragma once
#include "compiler/lower/lir.h"

#define CFG_NONE UINT32_MAX

typedef struct {
    LLVMBasicBlockRef ref;
    uint32_t loop; /* The innermost, or CFG_NONE. */
    uint32_t dominator;
} CfgBlock;

typedef struct {
    uint32_t first_block, end_block; /* The header comes first. */
    uint32_t parent, depth;
    uint32_t preheader; /* Meaningful in simplified form, in which the latch comes last. */
} CfgLoop;

typedef struct {
    /* The reachable blocks, in topological order of forward edges. A loop's blocks are
     * contiguous. */
    CfgBlock *blocks;
    uint32_t block_count;
    CfgLoop *loops; /* Sorted by first_block, so parents precede children. */
    uint32_t loop_count;
    GHashTable *positions;
} Cfg;

/* Returns NULL if the function is irreducible. */
Cfg *cfg_new(Arena *arena, LLVMValueRef function);

/* Returns CFG_NONE if `block` is unreachable. */
uint32_t cfg_get_index(const Cfg *cfg, LLVMBasicBlockRef block);
bool cfg_loop_has_block(const Cfg *cfg, const CfgLoop *loop, LLVMBasicBlockRef block);
uint32_t cfg_count_loop_exits(const Cfg *cfg, const CfgLoop *loop); /* Counts exit edges. */
/* Whether `value` is an instruction of the loop. */
bool cfg_loop_defines(const Cfg *cfg, const CfgLoop *loop, LLVMValueRef value);
