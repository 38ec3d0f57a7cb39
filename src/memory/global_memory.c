#include "memory/global_memory.h"

static BurstPort *create_ports(Arena *arena, const Board *board, const BoardMemory *parameters,
                               double clock_mhz)
{
    BurstPort *ports = ARENA_ARRAY(arena, BurstPort, parameters->banks);
    for (uint32_t i = 0; i < parameters->banks; i++)
        burst_port_init(&ports[i], arena, &board->interconnect, parameters, clock_mhz);
    return ports;
}

GlobalMemory global_memory_create(Arena *arena, const Board *board, uint64_t interleaved_mask,
                                  double clock_mhz)
{
    BankGroup *groups = ARENA_ARRAY(arena, BankGroup, board->memory_count);
    for (size_t i = 0; i < board->memory_count; i++) {
        const BoardMemory *parameters = &board->memories[i];
        BurstPort *ports = create_ports(arena, board, parameters, clock_mhz);
        groups[i] = (BankGroup){
            .parameters = parameters,
            .is_interleaved = interleaved_mask >> i & 1,
            .bank_count = parameters->banks,
            .stripe_shift = g_bit_storage(parameters->interleave_bytes) - 1,
            .read_ports = ports,
            .write_ports =
                parameters->is_duplex ? create_ports(arena, board, parameters, clock_mhz) : ports,
        };
    }
    return (GlobalMemory){groups, board->memory_count};
}
