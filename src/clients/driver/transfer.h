/* Data movement of a read, write, copy, fill or map command, and its simulated duration. */
#pragma once
#include "clients/driver/objects.h"

constexpr int MAX_PATTERN_BYTES = 128;
/* Required by the PCIe driver of Intel's reference BSPs (acl_pcie_device.cpp). */
constexpr int DMA_ALIGNMENT_BYTES = 64;

typedef enum {
    ROUTE_ON_BOARD,
    ROUTE_TO_BOARD,
    ROUTE_FROM_BOARD,
    ROUTE_SHARED, /* The host and the board share the memory, so no data moves. */
} TransferRoute;

/* The source or the destination of a rectangular region. */
typedef struct {
    char *start;
    size_t row_pitch, slice_pitch;
} PitchedPointer;

struct Transfer {
    TransferRoute route;
    size_t region[3];
    PitchedPointer from, to; /* A mapping copies nothing, and has no `from`. */
    cl_mem written;          /* The buffer that contains `to`, or NULL. */
    bool is_unaligned;       /* The host pointer or the offset in the buffer does not allow DMA. */
    size_t pattern_bytes;
    char pattern[MAX_PATTERN_BYTES];
};

static inline char *get_row_start(PitchedPointer pitched, size_t y, size_t z)
{
    return pitched.start + z * pitched.slice_pitch + y * pitched.row_pitch;
}

static inline size_t get_offset(cl_mem buffer, const void *pointer)
{
    return (size_t)((const char *)pointer - (const char *)buffer->buffer.data);
}

static inline bool is_unaligned(const void *host_pointer, size_t buffer_offset)
{
    return ((uintptr_t)host_pointer | buffer_offset) % DMA_ALIGNMENT_BYTES != 0;
}

typedef void WriteHandler(cl_mem buffer, size_t offset, size_t bytes);

/* Each function below adds to process.totals, and returns a duration in nanoseconds. */
/* Moves the data, and calls `note_write` for each row that it writes to a buffer. */
uint64_t transfer_execute(const Transfer *transfer, WriteHandler *note_write);
/* Accounts for the upload of the data that `buffer` was created with. */
uint64_t transfer_count_upload(cl_mem buffer);
/* Accounts for `bytes` that move between two memories of the board, through the host. */
uint64_t transfer_count_migration(uint64_t bytes);
