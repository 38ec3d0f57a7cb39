#include "compiler/lower/updates.h"

#include "compiler/lower/cfg.h"

static unsigned get_metadata_kind(LLVMValueRef value)
{
    static const char name[] = "stallcast.update";
    return LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(value)), name, sizeof name - 1);
}

void updates_mark(LLVMValueRef function)
{
    g_autoptr(Arena) scratch = arena_new();
    const Cfg *cfg = cfg_new(scratch, function);
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMValueRef mark = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0));
    /* From a pointer to the block of its latest load. */
    g_autoptr(GHashTable) load_blocks = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; cfg && i < cfg->block_count; i++) {
        CfgBlock *block = &cfg->blocks[i];
        LIR_EACH_IN_BLOCK (instruction, block->ref) {
            if (LLVMIsALoadInst(instruction))
                g_hash_table_insert(load_blocks, LLVMGetOperand(instruction, 0), block);
            const CfgBlock *loading =
                LLVMIsAStoreInst(instruction)
                    ? g_hash_table_lookup(load_blocks, LLVMGetOperand(instruction, 1))
                    : NULL;
            if (loading && block->loop != CFG_NONE && loading->loop == block->loop)
                LLVMSetMetadata(instruction, get_metadata_kind(instruction), mark);
        }
    }
}

bool updates_is_marked(LLVMValueRef instruction)
{
    return LLVMGetMetadata(instruction, get_metadata_kind(instruction)) != NULL;
}
