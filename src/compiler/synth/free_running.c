#include "compiler/synth/free_running.h"

#include "compiler/synth/circuit.h"

static bool runs_every_pass(const HwKernel *hw, const HwOp *op)
{
    const HwLoop *loop = hw->blocks[op->block].loop;
    uint32_t block = loop ? loop->end_block - 1 : 0;
    while (block > op->block)
        block = hw->blocks[block].dominator;
    return block == op->block;
}

static bool has_blocking_call(const HwKernel *hw, const HwLoop *loop)
{
    FOR_EACH (op, hw->ops, hw->op_count)
        if (op_is_channel_call(op) && !op->non_blocking && hw->blocks[op->block].loop == loop)
            return true;
    return false;
}

/* Whether the value written advances by a constant in every iteration of the call's loop. */
static bool writes_counter(const HwKernel *hw, const HwOp *op)
{
    const HwLoop *loop = hw->blocks[op->block].loop;
    LLVMValueRef call = op->instruction;
    LLVMValueRef phi =
        value_strip_offsets(LLVMGetOperand(call, LLVMGetNumArgOperands(call) - 1), true);
    if (!loop || !LLVMIsAPHINode(phi) ||
        LLVMGetInstructionParent(phi) != hw->blocks[loop->first_block].ref)
        return false;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (value_strip_offsets(LLVMGetIncomingValue(phi, i), true) == phi)
            return true;
    return false;
}

static bool has_second_write(const HwKernel *hw, const HwOp *write)
{
    FOR_EACH (op, hw->ops, hw->op_count)
        if (op != write && op->kind == HW_CHANNEL_WRITE && op->channel == write->channel)
            return true;
    return false;
}

/* A writer that may retry a refused value is not free-running: the reader would get it twice. */
static bool is_free_running(const HwKernel *hw, const DesignKernel *kernel, const HwOp *op)
{
    const HwLoop *loop = hw->blocks[op->block].loop;
    bool is_endless = hw->kind == KERNEL_AUTORUN || (loop && !kernel->loops[loop->index]->counted);
    bool offers_state = !LLVMGetFirstUse(op->instruction) && runs_every_pass(hw, op) &&
                        !has_blocking_call(hw, loop);
    return is_endless && (offers_state || writes_counter(hw, op)) && !has_second_write(hw, op);
}

void free_running_mark_channels(Design *design, const HwProgram *program)
{
    for (size_t k = 0; k < program->kernel_count; k++) {
        const HwKernel *hw = &program->kernels[k];
        FOR_EACH (op, hw->ops, hw->op_count)
            if (op->kind == HW_CHANNEL_WRITE && op->non_blocking &&
                !design->channels[op->channel].io_name)
                design->channels[op->channel].is_free_running =
                    is_free_running(hw, &design->kernels[k], op);
    }
}
