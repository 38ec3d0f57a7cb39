/* Keeps a source line on every instruction. */
#include <llvm-c/DebugInfo.h>

#include "compiler/lower/lowering.h"

/* licm strips the line and all unknown metadata from what it hoists, but it keeps this kind. */
static unsigned get_saved_kind(const Lowering *lowering)
{
    return LLVMGetMDKindIDInContext(lowering->context, "annotation", 10);
}

static LLVMMetadataRef get_debug_location(LLVMValueRef value)
{
    LLVMMetadataRef location = LLVMIsAInstruction(value) ? LLVMInstructionGetDebugLoc(value) : NULL;
    return location && LLVMDILocationGetLine(location) ? location : NULL;
}

SourceLocation hw_locate_value(const HwProgram *program, LLVMValueRef value)
{
    return frontend_get_location(
        program->front, LLVMIsAInstruction(value) ? LLVMInstructionGetDebugLoc(value) : NULL);
}

void debug_locations_save(Lowering *lowering, Kernel *kernel)
{
    unsigned kind = get_saved_kind(lowering);
    LIR_EACH (instruction, kernel->hw->function)
        if (get_debug_location(instruction))
            LLVMSetMetadata(
                instruction, kind,
                LLVMMetadataAsValue(lowering->context, get_debug_location(instruction)));
}

void debug_locations_restore(Lowering *lowering, Kernel *kernel)
{
    unsigned kind = get_saved_kind(lowering);
    LIR_EACH (instruction, kernel->hw->function) {
        LLVMValueRef saved = LLVMGetMetadata(instruction, kind);
        if (!saved)
            continue;
        if (LLVMGetMetadataKind(LLVMValueAsMetadata(saved)) == LLVMDILocationMetadataKind)
            LLVMInstructionSetDebugLoc(instruction, LLVMValueAsMetadata(saved));
        LLVMSetMetadata(instruction, kind, NULL);
    }
}

static LLVMMetadataRef find_related_location(LLVMValueRef instruction)
{
    LLVMMetadataRef location = NULL;
    for (int i = LLVMGetNumOperands(instruction); i-- > 0 && !location;)
        location = get_debug_location(LLVMGetOperand(instruction, (unsigned)i));
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use && !location; use = LLVMGetNextUse(use))
        location = get_debug_location(LLVMGetUser(use));
    return location;
}

void debug_locations_inherit(const Cfg *cfg)
{
    LLVMMetadataRef previous = NULL;
    for (uint32_t b = 0; b < cfg->block_count; b++) {
        LIR_EACH_IN_BLOCK (instruction, cfg->blocks[b].ref) {
            if (get_debug_location(instruction)) {
                previous = get_debug_location(instruction);
                continue;
            }
            LLVMMetadataRef location = find_related_location(instruction);
            if (location || previous)
                LLVMInstructionSetDebugLoc(instruction, location ? location : previous);
        }
    }
}
