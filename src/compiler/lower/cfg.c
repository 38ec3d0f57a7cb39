#include "compiler/lower/cfg.h"

/* The function's graph, with blocks numbered in reverse postorder. */
typedef struct {
    uint32_t count;
    LLVMBasicBlockRef *refs;
    uint32_t *first_edge; /* Block b's predecessors are from[first_edge[b] .. first_edge[b + 1]). */
    uint32_t *from;       /* Ascending for each block. */
    uint32_t *dominator;
    uint32_t *header; /* The header of each block's innermost loop, or CFG_NONE. */
    uint32_t *outer;  /* For a header: the header of the parent loop, or CFG_NONE. */
} Graph;

typedef struct {
    LLVMBasicBlockRef block;
    unsigned successors_left;
} DfsFrame;

uint32_t cfg_get_index(const Cfg *cfg, LLVMBasicBlockRef block)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(cfg->positions, block)) - 1;
}

static void set_position(Cfg *cfg, LLVMBasicBlockRef block, uint32_t position)
{
    g_hash_table_insert(cfg->positions, block, GUINT_TO_POINTER(position + 1));
}

bool cfg_loop_has_block(const Cfg *cfg, const CfgLoop *loop, LLVMBasicBlockRef block)
{
    uint32_t position = cfg_get_index(cfg, block);
    return position >= loop->first_block && position < loop->end_block;
}

bool cfg_loop_defines(const Cfg *cfg, const CfgLoop *loop, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) &&
           cfg_loop_has_block(cfg, loop, LLVMGetInstructionParent(value));
}

uint32_t cfg_count_loop_exits(const Cfg *cfg, const CfgLoop *loop)
{
    uint32_t exits = 0;
    for (uint32_t b = loop->first_block; b < loop->end_block; b++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(cfg->blocks[b].ref);
        for (unsigned s = 0; s < LLVMGetNumSuccessors(branch); s++)
            exits += !cfg_loop_has_block(cfg, loop, LLVMGetSuccessor(branch, s));
    }
    return exits;
}

static DfsFrame start_visit(Cfg *cfg, LLVMBasicBlockRef block)
{
    set_position(cfg, block, 0);
    return (DfsFrame){block, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block))};
}

/* Successors are visited last first, so that `then` precedes `else` in the reversed order. */
static void order_blocks(Arena *arena, Cfg *cfg, Graph *graph, LLVMValueRef function)
{
    uint32_t capacity = LLVMCountBasicBlocks(function), next = capacity, depth = 0;
    LLVMBasicBlockRef *refs = ARENA_ARRAY(arena, LLVMBasicBlockRef, capacity);
    DfsFrame *stack = ARENA_ARRAY(arena, DfsFrame, capacity);
    stack[depth++] = start_visit(cfg, LLVMGetEntryBasicBlock(function));
    while (depth > 0) {
        DfsFrame *top = &stack[depth - 1];
        if (top->successors_left == 0) {
            refs[--next] = top->block;
            depth--;
            continue;
        }
        LLVMBasicBlockRef successor =
            LLVMGetSuccessor(LLVMGetBasicBlockTerminator(top->block), --top->successors_left);
        if (cfg_get_index(cfg, successor) == CFG_NONE)
            stack[depth++] = start_visit(cfg, successor);
    }
    graph->refs = refs + next;
    graph->count = capacity - next;
    for (uint32_t b = 0; b < graph->count; b++)
        set_position(cfg, graph->refs[b], b);
}

static void find_predecessors(Arena *arena, const Cfg *cfg, Graph *graph)
{
    uint32_t *first = ARENA_ARRAY(arena, uint32_t, graph->count + 1);
    for (uint32_t b = 0; b < graph->count; b++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(graph->refs[b]);
        for (unsigned s = 0; s < LLVMGetNumSuccessors(branch); s++)
            first[cfg_get_index(cfg, LLVMGetSuccessor(branch, s))]++;
    }
    for (uint32_t b = 0; b < graph->count; b++)
        first[b + 1] += first[b];
    graph->from = ARENA_ARRAY(arena, uint32_t, first[graph->count]);
    for (uint32_t b = graph->count; b-- > 0;) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(graph->refs[b]);
        for (unsigned s = 0; s < LLVMGetNumSuccessors(branch); s++)
            graph->from[--first[cfg_get_index(cfg, LLVMGetSuccessor(branch, s))]] = b;
    }
    graph->first_edge = first;
}

/* Cooper, Harvey and Kennedy's method, which needs one pass on a reducible graph. Taking the latest
 * predecessor first keeps it linear where every copy of an unrolled body leads to one exit. */
static void find_dominators(Graph *graph)
{
    for (uint32_t b = 1; b < graph->count; b++) {
        uint32_t common = CFG_NONE;
        for (uint32_t e = graph->first_edge[b + 1]; e-- > graph->first_edge[b];) {
            uint32_t other = graph->from[e];
            if (other >= b)
                continue;
            if (common == CFG_NONE)
                common = other;
            while (common != other) {
                if (common > other)
                    common = graph->dominator[common];
                else
                    other = graph->dominator[other];
            }
        }
        graph->dominator[b] = common;
    }
}

static void push_predecessors(const Graph *graph, uint32_t block, bool backward, GArray *work)
{
    for (uint32_t e = graph->first_edge[block]; e < graph->first_edge[block + 1]; e++)
        if ((graph->from[e] >= block) == backward)
            g_array_append_val(work, graph->from[e]);
}

/* Walks back from each header's latches, inner loops first. Returns false if irreducible. */
static bool find_loops(Graph *graph)
{
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t b = 0; b < graph->count; b++)
        graph->header[b] = graph->outer[b] = CFG_NONE;
    for (uint32_t header = graph->count; header-- > 0;) {
        push_predecessors(graph, header, true, work);
        if (work->len > 0)
            graph->header[header] = header;
        while (work->len > 0) {
            uint32_t block = g_array_index(work, uint32_t, work->len - 1);
            g_array_set_size(work, work->len - 1);
            if (block < header)
                return false;
            if (graph->header[block] == CFG_NONE) {
                graph->header[block] = header;
            } else {
                for (block = graph->header[block]; graph->outer[block] != CFG_NONE;)
                    block = graph->outer[block];
                if (block == header)
                    continue;
                graph->outer[block] = header;
            }
            push_predecessors(graph, block, false, work);
        }
    }
    return true;
}

/* Returns a reverse postorder in which each loop is contiguous. Fills `sizes` for headers. */
static uint32_t *gather_loops(Arena *arena, const Graph *graph, uint32_t *sizes)
{
    for (uint32_t b = graph->count; b-- > 0;) {
        if (graph->header[b] != CFG_NONE)
            sizes[graph->header[b]]++;
        if (graph->outer[b] != CFG_NONE)
            sizes[graph->outer[b]] += sizes[b];
    }
    uint32_t *positions = ARENA_ARRAY(arena, uint32_t, graph->count);
    uint32_t *cursors = ARENA_ARRAY(arena, uint32_t, graph->count), top_cursor = 0;
    for (uint32_t b = 0; b < graph->count; b++) {
        bool is_header = graph->header[b] == b;
        uint32_t enclosing = is_header ? graph->outer[b] : graph->header[b];
        uint32_t *cursor = enclosing == CFG_NONE ? &top_cursor : &cursors[enclosing];
        positions[b] = *cursor;
        cursors[b] = *cursor + 1;
        *cursor += is_header ? sizes[b] : 1;
    }
    return positions;
}

static void build_layout(Arena *arena, Cfg *cfg, const Graph *graph)
{
    uint32_t *sizes = ARENA_ARRAY(arena, uint32_t, graph->count);
    uint32_t *positions = gather_loops(arena, graph, sizes);
    uint32_t *by_position = ARENA_ARRAY(arena, uint32_t, graph->count), headers = 0;
    for (uint32_t b = 0; b < graph->count; b++) {
        by_position[positions[b]] = b;
        headers += graph->header[b] == b;
        set_position(cfg, graph->refs[b], positions[b]);
    }
    cfg->block_count = graph->count;
    cfg->blocks = ARENA_ARRAY(arena, CfgBlock, graph->count);
    cfg->loops = ARENA_ARRAY(arena, CfgLoop, headers);
    for (uint32_t p = 0; p < graph->count; p++) {
        uint32_t b = by_position[p], header = graph->header[b];
        CfgBlock *block = &cfg->blocks[p];
        *block = (CfgBlock){graph->refs[b], CFG_NONE, positions[graph->dominator[b]]};
        if (header == b) {
            CfgLoop loop = {p, p + sizes[b], CFG_NONE, 0, block->dominator};
            if (graph->outer[b] != CFG_NONE) {
                loop.parent = cfg->blocks[positions[graph->outer[b]]].loop;
                loop.depth = cfg->loops[loop.parent].depth + 1;
            }
            block->loop = cfg->loop_count;
            cfg->loops[cfg->loop_count++] = loop;
        } else if (header != CFG_NONE) {
            block->loop = cfg->blocks[positions[header]].loop;
        }
    }
}

Cfg *cfg_new(Arena *arena, LLVMValueRef function)
{
    Cfg *cfg = ARENA_NEW(arena, Cfg);
    cfg->positions = lir_new_table(arena);
    Graph graph = {0};
    order_blocks(arena, cfg, &graph, function);
    find_predecessors(arena, cfg, &graph);
    graph.dominator = ARENA_ARRAY(arena, uint32_t, graph.count);
    graph.header = ARENA_ARRAY(arena, uint32_t, graph.count);
    graph.outer = ARENA_ARRAY(arena, uint32_t, graph.count);
    if (!find_loops(&graph))
        return NULL;
    find_dominators(&graph);
    build_layout(arena, cfg, &graph);
    return cfg;
}
