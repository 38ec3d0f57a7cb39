/* The global memories of a board: one burst port for each bank, and the map from the addresses of
 * model/address.h to ports. */
#pragma once
#include "memory/burst_port.h"
#include "model/address.h"

/* The banks of one of Board.memories. */
typedef struct {
    const BoardMemory *parameters;
    bool is_interleaved;
    uint32_t bank_count, stripe_shift;
    BurstPort *read_ports, *write_ports; /* By bank. One array, unless the memory is duplex. */
} BankGroup;

typedef struct {
    BankGroup *groups; /* Parallel to Board.memories. */
    size_t group_count;
} GlobalMemory;

/* Bit i of `interleaved_mask` is set if addresses are striped over the banks of memory i. */
GlobalMemory global_memory_create(Arena *arena, const Board *board, uint64_t interleaved_mask,
                                  double clock_mhz);

/* Returns the bank of `offset` in a memory that is not interleaved. */
static inline uint64_t bank_group_find_bank(const BankGroup *group, uint64_t offset)
{
    if (!(offset >> ADDRESS_LINEAR_SHIFT))
        return offset >> ADDRESS_BANK_SHIFT;
    uint64_t linear = MAX(offset % (UINT64_C(1) << ADDRESS_LINEAR_SHIFT), ADDRESS_BASE_BYTES);
    return (linear - ADDRESS_BASE_BYTES) / group->parameters->bank_bytes;
}

/* Returns the port that serves a burst of burst->kind at the global `address`, and sets
 * burst->address to the address within that bank. */
static inline BurstPort *global_memory_route(const GlobalMemory *memory, uint64_t address,
                                             Burst *burst)
{
    const BankGroup *group =
        &memory->groups[MIN(address >> ADDRESS_MEMORY_SHIFT, memory->group_count - 1)];
    uint64_t offset = address % (UINT64_C(1) << ADDRESS_MEMORY_SHIFT);
    uint64_t bank_count = group->bank_count, bank;
    if (group->is_interleaved) {
        uint64_t stripe = offset >> group->stripe_shift;
        uint64_t bank_stripe = bank_count & (bank_count - 1)
                                   ? stripe / bank_count
                                   : stripe >> __builtin_ctzll(bank_count);
        bank = stripe - bank_stripe * bank_count;
        offset -= (stripe - bank_stripe) << group->stripe_shift;
    } else {
        /* The bits that select the bank remain in `offset`; they only renumber its rows. */
        bank = MIN(bank_group_find_bank(group, offset), bank_count - 1);
    }
    burst->address = offset;
    return &(burst->kind == BURST_WRITE ? group->write_ports : group->read_ports)[bank];
}
