#include "clients/driver/transfer.h"

#include <string.h>

#include "clients/driver/process.h"
#include "clients/driver/record.h"

constexpr double DEFAULT_GB_PER_S = 6.3; /* PCIe 3 x8, as HPCC FPGA measured it. */
constexpr double SETUP_NS = 10000;       /* DMA setup and its interrupt. Assumed. */
constexpr int MIN_DMA_BYTES = 1024;      /* From the same source as DMA_ALIGNMENT_BYTES. */
/* Without DMA, the CPU moves 8 bytes at a time. Assumed: 100 ns for a posted write, and a round
 * trip of 1 us for a read. */
constexpr double PIO_WRITE_GB_PER_S = 0.08;
constexpr double PIO_READ_GB_PER_S = 0.008;

static double choose_gb_per_s(const Transfer *transfer, size_t bytes)
{
    const Board *board = process.board;
    if (transfer->route == ROUTE_ON_BOARD) {
        diag_assume(process.diags, NO_LOCATION,
                    "copies and fills run at the peak rate of global memory");
        return board->memories[0].peak_mb_per_s / 1e3 / (transfer->from.start ? 2 : 1);
    }
    double gb_per_s = board->host_gb_per_s > 0 ? board->host_gb_per_s : DEFAULT_GB_PER_S;
    if (transfer->is_unaligned && bytes >= MIN_DMA_BYTES && !board->shares_host_memory) {
        bool is_write = transfer->route == ROUTE_TO_BOARD;
        gb_per_s = MIN(gb_per_s, is_write ? PIO_WRITE_GB_PER_S : PIO_READ_GB_PER_S);
        diag_warn(process.diags, NO_LOCATION,
                  "a transfer %s the board cannot use DMA, since its host pointer or buffer offset "
                  "is not aligned to %d bytes, and is assumed to run at %g GB/s; allocate host "
                  "memory with aligned_alloc or posix_memalign",
                  is_write ? "to" : "from", DMA_ALIGNMENT_BYTES, gb_per_s);
    } else {
        diag_assume(process.diags, NO_LOCATION,
                    "transfers are serialized at %g GB/s, with %g us of setup each, and do not "
                    "slow the kernels",
                    gb_per_s, SETUP_NS / 1e3);
    }
    return gb_per_s;
}

static uint64_t count_time(const Transfer *transfer, size_t bytes)
{
    uint64_t ns = (uint64_t)llround(SETUP_NS + (double)bytes / choose_gb_per_s(transfer, bytes));
    HostTotals *totals = &process.totals;
    totals->transfers++;
    totals->transfer_ns += ns;
    totals->bytes_to_board += transfer->route == ROUTE_TO_BOARD ? bytes : 0;
    totals->bytes_from_board += transfer->route == ROUTE_FROM_BOARD ? bytes : 0;
    return ns;
}

uint64_t transfer_count_upload(cl_mem buffer)
{
    const Buffer *contents = &buffer->buffer;
    return count_time(&(Transfer){ROUTE_TO_BOARD, .is_unaligned = is_unaligned(contents->data, 0)},
                      contents->bytes);
}

uint64_t transfer_count_migration(uint64_t bytes)
{
    uint64_t read_ns = count_time(&(Transfer){.route = ROUTE_FROM_BOARD}, bytes);
    return read_ns + count_time(&(Transfer){.route = ROUTE_TO_BOARD}, bytes);
}

uint64_t transfer_execute(const Transfer *transfer, WriteHandler *note_write)
{
    const size_t *region = transfer->region;
    if (transfer->route == ROUTE_ON_BOARD && transfer->from.start)
        record_note_copy(transfer->from.start, region[0]);
    for (size_t z = 0; z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++) {
            char *to = get_row_start(transfer->to, y, z);
            if (transfer->from.start)
                memmove(to, get_row_start(transfer->from, y, z), region[0]);
            for (size_t x = 0; transfer->pattern_bytes && x < region[0];
                 x += transfer->pattern_bytes)
                memcpy(to + x, transfer->pattern, transfer->pattern_bytes);
            if (transfer->written)
                note_write(transfer->written, get_offset(transfer->written, to), region[0]);
        }
    return transfer->route == ROUTE_SHARED
               ? 0
               : count_time(transfer, region[0] * region[1] * region[2]);
}
