#include "model/board_memory.h"

#include <stdckdint.h>

static bool find_named_bank(const BoardMemory *memory, const char *name, uint32_t *bank)
{
    for (uint32_t index = 0; index < memory->banks; index++) {
        g_autofree char *bank_name = g_strdup_printf("%s%u", memory->name, index);
        if (g_str_equal(name, bank_name)) {
            *bank = index + 1;
            return true;
        }
    }
    return false;
}

bool board_find_location(const Board *board, const char *name, MemoryLocation *location)
{
    for (uint32_t index = 0; index < board->memory_count; index++) {
        const BoardMemory *memory = &board->memories[index];
        uint32_t bank = 0;
        if (memory->has_named_banks ? find_named_bank(memory, name, &bank)
                                    : g_str_equal(name, memory->name)) {
            *location = (MemoryLocation){index, bank};
            return true;
        }
    }
    return false;
}

const char *board_format_location(Arena *arena, const Board *board, MemoryLocation location)
{
    const BoardMemory *memory = &board->memories[location.memory];
    return memory->has_named_banks
               ? arena_printf(arena, "%s%u", memory->name, MAX(location.bank, 1) - 1)
               : memory->name;
}

MemoryLocation board_locate_argument(const Board *board, const KernelArg *arg)
{
    MemoryLocation location = {};
    if (arg && arg->buffer_location)
        board_find_location(board, arg->buffer_location, &location);
    return location;
}

static char *list_memory_names(const Board *board)
{
    GString *names = g_string_new(NULL);
    for (size_t index = 0; index < board->memory_count; index++) {
        const BoardMemory *memory = &board->memories[index];
        g_string_append_printf(names, "%s%s", index ? ", " : "", memory->name);
        if (memory->has_named_banks)
            g_string_append_printf(names, "0 to %s%u", memory->name, memory->banks - 1);
    }
    return g_string_free(names, false);
}

bool board_check_locations(const Board *board, const KernelSignature *signature, Diagnostics *diags)
{
    FOR_EACH (arg, signature->args, signature->arg_count) {
        MemoryLocation location;
        if (!arg->buffer_location || board_find_location(board, arg->buffer_location, &location))
            continue;
        g_autofree char *names = list_memory_names(board);
        return diag_fail(diags, signature->location,
                         "argument `%s` of `%s` has buffer_location(\"%s\"), but board %s has no "
                         "such memory, only %s; correct the name or choose another --board",
                         arg->name, signature->name, arg->buffer_location, board->name, names);
    }
    return true;
}

uint64_t board_find_non_interleaved(const Board *board, bool includes_default,
                                    const char *const *names, size_t name_count, Diagnostics *diags)
{
    uint64_t mask = includes_default;
    for (size_t index = 0; index < board->memory_count; index++)
        mask |= (uint64_t)!board->memories[index].interleave_bytes << index;
    for (size_t index = 0; index < name_count; index++) {
        MemoryLocation location = {};
        if (!board_find_location(board, names[index], &location)) {
            g_autofree char *known_names = list_memory_names(board);
            diag_warn(diags, NO_LOCATION,
                      "-no-interleaving=%s names no memory of board %s, which has %s; it is "
                      "applied to the default memory",
                      names[index], board->name, known_names);
        }
        mask |= UINT64_C(1) << location.memory;
    }
    return mask;
}

bool design_is_interleaved(const Design *design, const Board *board, uint32_t memory)
{
    return board->memories[memory].interleave_bytes &&
           (memory ? !(design->non_interleaved_memories >> memory & 1) : design->interleaved);
}

double board_compute_peak_mb_per_s(const BoardMemory *memory)
{
    return memory->controller_mhz * memory->banks * memory->width_bits / 8 *
           (memory->is_duplex ? 2 : 1);
}

uint64_t board_get_capacity_bytes(const Board *board)
{
    uint64_t bytes = 0;
    FOR_EACH (memory, board->memories, board->memory_count)
        if (ckd_add(&bytes, bytes, memory->banks * memory->bank_bytes))
            return UINT64_MAX;
    return bytes;
}
