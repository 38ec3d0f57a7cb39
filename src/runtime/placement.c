/* Allocates buffers in global memory as Intel's runtime does (acl_allocate_block): first fit from
 * the start of the requested bank to the end of the memory, and then from the memory's start. A
 * buffer may cross the boundary between two banks. */
#include "runtime/placement.h"

#include "model/address.h"
#include "model/board_memory.h"

/* The part of a bank that addresses can express. Only a window on host memory is larger. */
constexpr uint64_t MAX_BANK_BYTES = UINT64_C(1) << (ADDRESS_BANK_SHIFT - 1);

/* The range that one buffer_location selects, as offsets into the concatenation of the banks. */
typedef struct {
    MemoryLocation location;
    uint64_t start, end, bank_bytes;
    bool is_interleaved;
} BankRegion;

/* Placement.spans is sorted by memory, and then by `start`. */
typedef struct {
    MemoryLocation location;
    uint64_t start, end;
    uint64_t address;
    uint64_t buffer_id; /* The buffer's first address. It has a span in each memory that held it. */
} BankSpan;

Placement placement_make(const Board *board, const Design *design)
{
    return (Placement){board, design, g_array_new(false, false, sizeof(BankSpan))};
}

static bool is_same_location(MemoryLocation left, MemoryLocation right)
{
    return left.memory == right.memory && left.bank == right.bank;
}

static BankRegion find_region(const Placement *placement, const KernelArg *arg,
                              uint32_t requested_bank)
{
    const Board *board = placement->board;
    MemoryLocation location = board_locate_argument(board, arg);
    const BoardMemory *memory = &board->memories[location.memory];
    uint64_t bank_bytes = MIN(memory->bank_bytes, MAX_BANK_BYTES);
    if (!memory->has_named_banks)
        return (BankRegion){location, 0, memory->banks * bank_bytes, bank_bytes,
                            design_is_interleaved(placement->design, board, location.memory)};
    if (!location.bank)
        location.bank = MAX(requested_bank, 1);
    return (BankRegion){location, (location.bank - 1) * bank_bytes, location.bank * bank_bytes,
                        bank_bytes, false};
}

/* Moves span->start to the first gap of `bytes` at or after it. Returns the index for the span. */
static guint find_gap(const GArray *spans, BankSpan *span, uint64_t bytes)
{
    guint index = 0;
    for (; index < spans->len; index++) {
        const BankSpan *other = &g_array_index(spans, BankSpan, index);
        if (other->location.memory < span->location.memory)
            continue;
        if (other->location.memory > span->location.memory || other->start >= span->start + bytes)
            break;
        span->start = MAX(span->start, other->end);
    }
    return index;
}

static uint64_t encode_address(const BankRegion *region, uint64_t start, uint64_t bytes)
{
    uint64_t base =
        ((uint64_t)region->location.memory << ADDRESS_MEMORY_SHIFT) + ADDRESS_BASE_BYTES;
    uint64_t offset_in_bank = start % region->bank_bytes;
    if (region->is_interleaved)
        return base + start;
    if (offset_in_bank + bytes > region->bank_bytes)
        return base + (UINT64_C(1) << ADDRESS_LINEAR_SHIFT) + start;
    return base + (start / region->bank_bytes << ADDRESS_BANK_SHIFT) + offset_in_bank;
}

/* Returns NULL if the region has no gap for the buffer at or after offset `start`. */
static BankSpan *allocate_span(GArray *spans, const BankRegion *region, uint64_t start,
                               const Buffer *buffer)
{
    uint64_t bytes = MAX(buffer->pad_bytes + buffer->bytes, 1);
    BankSpan span = {.location = region->location, .start = start};
    guint index = find_gap(spans, &span, bytes);
    if (span.start + bytes > region->end)
        return NULL;
    span.end = span.start + (bytes + BUFFER_ALIGNMENT_BYTES - 1) / BUFFER_ALIGNMENT_BYTES *
                                BUFFER_ALIGNMENT_BYTES;
    span.address = span.buffer_id = encode_address(region, span.start, bytes) + buffer->pad_bytes;
    g_array_insert_val(spans, index, span);
    g_assert(spans->data);
    return &g_array_index(spans, BankSpan, index);
}

static void report_full_region(const Board *board, const BankRegion *region, const KernelArg *arg,
                               Diagnostics *diags)
{
    g_autoptr(Arena) scratch = arena_new();
    g_autofree char *size =
        g_format_size_full(region->end - region->start, G_FORMAT_SIZE_IEC_UNITS);
    bool has_other_memories = board->memory_count > 1 || region->location.bank;
    diag_fail(diags, NO_LOCATION, "with `%s`, the buffers exceed the %s that board %s has in %s%s",
              arg->name, size, board->name, board_format_location(scratch, board, region->location),
              has_other_memories ? "; move some to another memory with buffer_location" : "");
}

static BankSpan *allocate_buffer(Placement *placement, const BankRegion *region,
                                 const KernelArg *arg, const Buffer *buffer, Diagnostics *diags)
{
    bool selects_bank = !region->is_interleaved && region->end - region->start > region->bank_bytes;
    bool requests_bank = selects_bank && buffer->bank;
    uint64_t start = requests_bank ? (buffer->bank - 1) * region->bank_bytes : region->start;
    BankSpan *span = allocate_span(placement->spans, region, start, buffer);
    if (!span)
        span = allocate_span(placement->spans, region, region->start, buffer);
    if (!span)
        report_full_region(placement->board, region, arg, diags);
    else if (requests_bank && (span->start < start || span->end > start + region->bank_bytes))
        diag_warn(diags, NO_LOCATION,
                  "`%s` does not fit in bank %u, so the runtime allocates all or part of it in "
                  "another bank",
                  arg->name, buffer->bank);
    else if (selects_bank && !requests_bank)
        diag_assume(diags, NO_LOCATION,
                    "without interleaving, buffers that --bank does not place lie in bank 1, and "
                    "in the following banks once that is full");
    return span;
}

static const BankSpan *find_span(const GArray *spans, uint64_t address)
{
    for (guint index = 0; index < spans->len; index++)
        if (g_array_index(spans, BankSpan, index).address == address)
            return &g_array_index(spans, BankSpan, index);
    return NULL;
}

/* The previous span stays allocated, since launches that were submitted earlier still use it. */
static bool migrate_buffer(Placement *placement, const BankRegion *region, const KernelArg *arg,
                           Buffer *buffer, BankSpan previous, Diagnostics *diags)
{
    const Board *board = placement->board;
    g_autoptr(Arena) scratch = arena_new();
    diag_warn(diags, NO_LOCATION,
              "the buffer of `%s` is in %s, but that argument accesses %s, so the runtime copies "
              "it before the launch, and the two arguments cannot share it while they run; give "
              "both the same buffer_location",
              arg->name, board_format_location(scratch, board, previous.location),
              board_format_location(scratch, board, region->location));
    BankSpan *span = NULL;
    for (guint index = 0; index < placement->spans->len; index++) {
        BankSpan *other = &g_array_index(placement->spans, BankSpan, index);
        if (other->buffer_id == previous.buffer_id &&
            is_same_location(other->location, region->location))
            span = other;
    }
    if (!span)
        span = allocate_buffer(placement, region, arg, buffer, diags);
    if (!span)
        return false;
    span->buffer_id = previous.buffer_id;
    buffer->address = span->address;
    return true;
}

static bool check_bank(const Board *board, const BankRegion *region, const KernelArg *arg,
                       uint32_t bank, Diagnostics *diags)
{
    const BoardMemory *memory = &board->memories[region->location.memory];
    if (bank > memory->banks)
        return diag_fail(diags, NO_LOCATION, "`%s` cannot lie in bank %u: %s of board %s has %u",
                         arg->name, bank, memory->name, board->name, memory->banks);
    if (bank && region->location.bank && bank != region->location.bank)
        diag_warn(diags, NO_LOCATION,
                  "bank %u has no effect on `%s`, which has buffer_location(\"%s\")", bank,
                  arg->name, arg->buffer_location);
    else if (bank && region->is_interleaved)
        diag_warn(diags, NO_LOCATION, "bank %u has no effect on `%s` without -no-interleaving=%s",
                  bank, arg->name, memory->name);
    return true;
}

bool placement_allocate(Placement *placement, const KernelArg *arg, Buffer *buffer,
                        Diagnostics *diags)
{
    BankRegion region = find_region(placement, arg, buffer->bank);
    if (buffer->address) {
        const BankSpan *span = find_span(placement->spans, buffer->address);
        return is_same_location(span->location, region.location) ||
               migrate_buffer(placement, &region, arg, buffer, *span, diags);
    }
    if (!check_bank(placement->board, &region, arg, buffer->bank, diags))
        return false;
    const BankSpan *span = allocate_buffer(placement, &region, arg, buffer, diags);
    buffer->address = span ? span->address : 0;
    return span;
}

void placement_release(Placement *placement, const Buffer *buffer)
{
    const BankSpan *span = find_span(placement->spans, buffer->address);
    uint64_t buffer_id = span ? span->buffer_id : 0;
    for (guint index = placement->spans->len; index > 0; index--)
        if (g_array_index(placement->spans, BankSpan, index - 1).buffer_id == buffer_id)
            g_array_remove_index(placement->spans, index - 1);
}

uint32_t placement_wrap_bank(const Placement *placement, const KernelArg *arg, uint32_t bank,
                             Diagnostics *diags)
{
    BankRegion region = find_region(placement, arg, 0);
    const BoardMemory *memory = &placement->board->memories[region.location.memory];
    if (!bank)
        return 0;
    if (!region.is_interleaved && !memory->has_named_banks)
        return (bank - 1) % memory->banks + 1;
    if (diags && region.is_interleaved)
        diag_warn(diags, NO_LOCATION,
                  "the host requests banks, but the program was compiled without "
                  "-no-interleaving=%s, so its buffers are striped over all of them",
                  region.location.memory ? memory->name : "default");
    else if (diags && bank > 1)
        diag_warn(diags, NO_LOCATION,
                  "the host requests banks, but each %s channel is a memory with one bank, which "
                  "only buffer_location on the kernel's argument selects",
                  memory->name);
    return 0;
}
