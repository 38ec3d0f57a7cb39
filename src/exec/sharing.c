#include "exec/sharing.h"

/* A prime, well above the number of stores that a pipeline can have in flight. */
constexpr int STORE_TABLE_SIZE = 65521;

typedef struct {
    ArgumentSet loaded, stored;
    ArgumentSet shared;      /* The union over all launches so far. */
    ArgumentSet peer_loaded; /* The subset of `shared` that the other launch loads from. */
    size_t component;        /* Equal for kernels that channels connect. */
    bool has_launched;
} KernelUsage;

/* A store whose value no other launch has loaded yet. */
typedef struct {
    uint64_t address;
    const KernelRun *run;
} UnreadStore;

struct Sharing {
    Arena *arena;
    const Design *design;
    bool has_host;
    KernelUsage *kernels; /* Indexed like Design.kernels. */
    GPtrArray *runs;      /* The launches that may be concurrent with the next. */
    UnreadStore *unread;  /* Direct-mapped by address. NULL until it is needed. */
};

static size_t find_component(KernelUsage *kernels, size_t index)
{
    while (kernels[index].component != index)
        index = kernels[index].component = kernels[kernels[index].component].component;
    return index;
}

static void analyse_kernels(Sharing *sharing, const HwProgram *program)
{
    KernelUsage *kernels = sharing->kernels;
    /* For each channel, 1 + the index of a kernel that calls it. */
    size_t *callers = ARENA_ARRAY(sharing->arena, size_t, program->channel_count);
    for (size_t k = 0; k < program->kernel_count; k++) {
        const HwKernel *hw = &program->kernels[k];
        kernels[k].component = k;
        FOR_EACH (op, hw->ops, hw->op_count) {
            ArgumentSet arguments = provenance_find_arguments(hw, op);
            kernels[k].loaded |= op->kind != HW_STORE ? arguments : 0;
            kernels[k].stored |= op->kind != HW_LOAD ? arguments : 0;
            if (op->kind != HW_CHANNEL_READ && op->kind != HW_CHANNEL_WRITE)
                continue;
            if (callers[op->channel])
                kernels[find_component(kernels, callers[op->channel] - 1)].component = k;
            callers[op->channel] = k + 1;
        }
    }
    for (size_t k = 0; k < program->kernel_count; k++)
        kernels[k].component = find_component(kernels, k);
}

Sharing *sharing_new(Arena *arena, const Native *native, const RunOptions *options)
{
    Sharing *sharing = ARENA_NEW(arena, Sharing);
    *sharing = (Sharing){
        .arena = arena,
        .design = native->design,
        .has_host = options->has_host,
        .kernels = ARENA_ARRAY(arena, KernelUsage, native->design->kernel_count),
        .runs = arena_new_list(arena),
    };
    analyse_kernels(sharing, native->program);
    return sharing;
}

static KernelUsage *get_usage(const Sharing *sharing, const KernelRun *run)
{
    return &sharing->kernels[run->kernel->layout->design - sharing->design->kernels];
}

/* The arguments of `run` whose memory `peer` can reach through `peer_arguments`. */
static ArgumentSet find_aliases(const KernelRun *run, const KernelRun *peer,
                                ArgumentSet peer_arguments)
{
    if (peer_arguments >> UNKNOWN_POINTER_BIT)
        return UINT64_MAX;
    ArgumentSet aliases = peer_arguments ? UINT64_C(1) << UNKNOWN_POINTER_BIT : 0;
    for (size_t p = 0; p < peer->kernel->layout->hw->signature->arg_count; p++)
        for (size_t i = 0; i < run->kernel->layout->hw->signature->arg_count; i++)
            if ((peer_arguments & argument_set_from_index(p)) &&
                extents_overlap(&run->extents[i], &peer->extents[p]))
                aliases |= argument_set_from_index(i);
    return aliases;
}

static void add_conflicts(const Sharing *sharing, KernelRun *run, const KernelRun *peer)
{
    KernelUsage *usage = get_usage(sharing, run);
    const KernelUsage *peer_usage = get_usage(sharing, peer);
    ArgumentSet peer_loaded = usage->stored & find_aliases(run, peer, peer_usage->loaded);
    ArgumentSet peer_stored =
        (usage->loaded | usage->stored) & find_aliases(run, peer, peer_usage->stored);
    run->shared_arguments |= peer_loaded | peer_stored;
    run->stream.shares_memory = run->shared_arguments != 0;
    usage->shared |= run->shared_arguments;
    usage->peer_loaded |= peer_loaded;
}

/* A host can launch the other end of a channel later, with a buffer that this run has by then
 * overwritten ahead of simulated time. So stores are ordered until those arguments are known. */
static ArgumentSet predict_conflicts(const Sharing *sharing, const KernelRun *run)
{
    const KernelUsage *usage = get_usage(sharing, run);
    FOR_EACH (peer, sharing->kernels, sharing->design->kernel_count)
        if (peer->component == usage->component && !peer->has_launched &&
            (peer->loaded || peer->stored))
            return usage->shared | usage->stored;
    return usage->shared;
}

void sharing_add_run(Sharing *sharing, KernelRun *run, bool after_earlier)
{
    KernelUsage *usage = get_usage(sharing, run);
    usage->has_launched = true;
    /* Launches of a kernel that never returns outlive their phase. */
    for (uint32_t i = sharing->runs->len; after_earlier && i-- > 0;)
        if (!((const KernelRun *)sharing->runs->pdata[i])->kernel->layout->design->never_returns)
            g_ptr_array_remove_index_fast(sharing->runs, i);
    if (usage->loaded || usage->stored)
        g_ptr_array_add(sharing->runs, run);
    FOR_EACH_IN_LIST (KernelRun, peer, sharing->runs) {
        if (peer->kernel == run->kernel)
            continue;
        add_conflicts(sharing, run, peer);
        add_conflicts(sharing, peer, run);
    }
    FOR_EACH_IN_LIST (KernelRun, member, sharing->runs)
        member->ordered_arguments =
            member->shared_arguments | (sharing->has_host ? predict_conflicts(sharing, member) : 0);
}

void sharing_remove_run(Sharing *sharing, KernelRun *run)
{
    g_ptr_array_remove_fast(sharing->runs, run);
}

static void record_load(const Sharing *sharing, const KernelRun *run, uint64_t address,
                        uint64_t bytes)
{
    for (uint64_t byte = address; sharing->unread && byte < address + bytes; byte++) {
        UnreadStore *entry = &sharing->unread[byte % STORE_TABLE_SIZE];
        if (entry->address == byte && entry->run != run)
            entry->address = 0;
    }
}

/* Returns whether the store overwrites a value that a concurrent launch has yet to load. */
static bool record_store(Sharing *sharing, KernelRun *run, uint64_t address)
{
    if (!sharing->unread)
        sharing->unread = ARENA_ARRAY(sharing->arena, UnreadStore, STORE_TABLE_SIZE);
    UnreadStore *entry = &sharing->unread[address % STORE_TABLE_SIZE];
    /* A status word that every iteration stores to is meant to be overwritten. */
    bool is_unread = entry->address == address && address != run->last_store_address;
    *entry = (UnreadStore){address, run};
    run->last_store_address = address;
    return is_unread;
}

uint64_t sharing_order_access(Worker *worker, uint64_t op_index, uint64_t address,
                              uint64_t can_suspend)
{
    KernelRun *run = worker->run;
    Sharing *sharing = run->executor->sharing;
    const KernelLayout *layout = run->kernel->layout;
    const HwOp *op = &layout->hw->ops[op_index];
    if (can_suspend)
        worker_suspend(worker, WORKER_SYNCHRONIZING);
    if (op->kind != HW_STORE) {
        record_load(sharing, run, address, op->bytes);
        return 0;
    }
    /* A loop's header resumes execution to issue the next iteration, which is before this one has
     * reached its store. Back-pressure may hold the store until the old value has been loaded. */
    const KernelUsage *usage = get_usage(sharing, run);
    if (can_suspend && layout->uses_channels && usage->peer_loaded &&
        record_store(sharing, run, address))
        worker_suspend(worker, WORKER_AWAITING_SITE);
    return 0;
}
