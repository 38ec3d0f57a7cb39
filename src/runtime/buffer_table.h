/* The buffers that a device has seen: their addresses, and their copies for the ideal-memory twin.
 * A client's Buffer is only read, so several devices may each give it an address. */
#pragma once
#include "runtime/placement.h"

typedef struct {
    Buffer real;
    Buffer ideal;  /* `data` is NULL if there is no copy. */
    bool is_stale; /* `ideal` must be copied again before its next use. */
} DeviceBuffer;

typedef struct {
    Placement placement;
    GHashTable *entries; /* From the client's Buffer to its DeviceBuffer. */
    bool wraps_banks;    /* Buffer.bank is a host's flag; see placement_wrap_bank. */
    bool keeps_copies;
    uint64_t migrated_bytes;
} BufferTable;

BufferTable buffer_table_make(const Board *board, const Design *design, bool wraps_banks);
void buffer_table_clear(BufferTable *table);

/* Gives `buffer` an address in the memory that `arg` accesses. Returns NULL after an error. */
DeviceBuffer *buffer_table_place(BufferTable *table, const KernelArg *arg, const Buffer *buffer,
                                 Diagnostics *diags);
/* Places the buffers of `launch` ahead of device_submit, which reports any failure again. Returns
 * the number of bytes that had to migrate from another memory. */
uint64_t buffer_table_place_launch(BufferTable *table, const Launch *launch, Diagnostics *diags);
/* Updates the twin's copy after the host has written `bytes` at `offset` of `buffer`. */
void buffer_table_sync_range(BufferTable *table, const Buffer *buffer, uint64_t offset,
                             uint64_t bytes);
/* Marks all copies stale, because another device may have written any buffer. */
void buffer_table_invalidate(BufferTable *table);
void buffer_table_remove(BufferTable *table, const Buffer *buffer);

/* Maps zeroed memory for Buffer.data, whose pages cost nothing until touched. NULL on failure. */
void *buffer_map_data(uint64_t bytes);
void buffer_unmap_data(const Buffer *buffer);
