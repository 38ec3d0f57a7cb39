/* Control-flow analysis: control equivalence and mutual exclusion of the blocks of a body. */
#include "compiler/synth/circuit.h"

constexpr int EXCLUSION_STEPS = 16; /* The depth of nested branches that flow_excludes examines. */

uint32_t flow_lift_block(const Circuit *circuit, uint32_t block, const HwLoop *loop)
{
    for (const HwLoop *at = circuit->hw->blocks[block].loop; at && at != loop; at = at->parent)
        block = at->first_block;
    return block;
}

static void add_link(Circuit *circuit, BlockLink **list, uint32_t block)
{
    BlockLink *link = ARENA_NEW(circuit->scratch, BlockLink);
    *link = (BlockLink){block, *list};
    *list = link;
}

static void link_blocks(Circuit *circuit)
{
    const HwKernel *hw = circuit->hw;
    for (uint32_t b = 0; b < hw->block_count; b++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(hw->blocks[b].ref);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
            uint32_t next = hw_get_block_index(circuit->hw, LLVMGetSuccessor(end, i));
            add_link(circuit, &circuit->flow[b].successors, next);
            if (next > b)
                add_link(circuit, &circuit->flow[next].predecessors, b);
        }
    }
}

/* The nearest common post-dominator of the successors of blocks [first, end), which are one block
 * or one inner loop of a body that ends at `sink`. */
static uint32_t find_post_dominator(const Circuit *circuit, const uint32_t *post_dominators,
                                    uint32_t first, uint32_t end, uint32_t sink)
{
    uint32_t common = UINT32_MAX;
    for (uint32_t b = first; b < end; b++) {
        for (const BlockLink *link = circuit->flow[b].successors; link; link = link->next) {
            uint32_t next = link->block;
            bool is_inner_edge = next >= first && next < end;
            if (is_inner_edge ||
                LLVMIsAUnreachableInst(LLVMGetFirstInstruction(circuit->hw->blocks[next].ref)))
                continue;
            if (next < first || next > sink)
                next = sink;
            while (common != UINT32_MAX && common != next) {
                if (common < next)
                    common = post_dominators[common];
                else
                    next = post_dominators[next];
            }
            common = next;
        }
    }
    return MIN(common, sink);
}

static void analyse_body(Circuit *circuit, const HwLoop *loop, uint32_t *post_dominators)
{
    const HwKernel *hw = circuit->hw;
    uint32_t first = loop ? loop->first_block : 0;
    uint32_t sink = loop ? loop->end_block : (uint32_t)hw->block_count;
    for (uint32_t end = sink; end > first;) {
        uint32_t start = flow_lift_block(circuit, end - 1, loop);
        post_dominators[start] = find_post_dominator(circuit, post_dominators, start, end, sink);
        end = start;
    }
    circuit->flow[first].always = true;
    for (uint32_t b = first + 1; b < sink; b++) {
        if (hw->blocks[b].loop != loop)
            continue;
        Flow *flow = &circuit->flow[b];
        flow->dominator = flow_lift_block(circuit, hw->blocks[b].dominator, loop);
        flow->is_control_equivalent = post_dominators[flow->dominator] == b;
        bool follows_loop = hw->blocks[flow->dominator].loop != loop;
        uint32_t previous =
            follows_loop ? hw->blocks[flow->dominator].loop->preheader : flow->dominator;
        flow->always = flow->is_control_equivalent && circuit->flow[previous].always;
    }
    if (loop) {
        circuit->flow[first].dominator = loop->preheader;
        circuit->flow[first].is_control_equivalent = true;
    }
}

void flow_analyse(Circuit *circuit)
{
    const HwKernel *hw = circuit->hw;
    circuit->flow = ARENA_ARRAY(circuit->scratch, Flow, hw->block_count);
    link_blocks(circuit);
    uint32_t *post_dominators = ARENA_ARRAY(circuit->scratch, uint32_t, hw->block_count);
    analyse_body(circuit, NULL, post_dominators);
    for (size_t i = 0; i < hw->loop_count; i++)
        analyse_body(circuit, &hw->loops[i], post_dominators);
}

/* The last block that can run before the edge between two blocks is taken. */
static uint32_t find_last_predecessor(const Circuit *circuit, uint32_t from, uint32_t to)
{
    for (const HwLoop *left = circuit->hw->blocks[from].loop; left && left->end_block <= to;
         left = left->parent)
        from = left->end_block - 1;
    return from;
}

bool flow_excludes(const Circuit *circuit, uint32_t first, uint32_t second)
{
    /* A dominator of the second that lies after the first, but is only entered from before it. */
    for (int step = 0; step < EXCLUSION_STEPS && second > first; step++) {
        const BlockLink *link = circuit->flow[second].predecessors;
        while (link && find_last_predecessor(circuit, link->block, second) < first)
            link = link->next;
        if (!link)
            return true;
        second = circuit->flow[second].dominator;
    }
    return false;
}
