#include "runtime/buffer_table.h"

#include <string.h>
#include <sys/mman.h>

constexpr uint64_t HUGE_PAGE_BYTES = 2 << 20;

void *buffer_map_data(uint64_t bytes)
{
    void *data =
        mmap(NULL, MAX(bytes, 1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return NULL;
    if (bytes >= HUGE_PAGE_BYTES)
        madvise(data, bytes, MADV_HUGEPAGE); /* Far fewer page faults, if the system allows it. */
    return data;
}

void buffer_unmap_data(const Buffer *buffer)
{
    munmap(buffer->data, MAX(buffer->bytes, 1));
}

static void free_entry(void *data)
{
    DeviceBuffer *entry = data;
    if (entry->ideal.data && !entry->ideal.parent)
        buffer_unmap_data(&entry->ideal);
    g_free(entry);
}

BufferTable buffer_table_make(const Board *board, const Design *design, bool wraps_banks)
{
    return (BufferTable){placement_make(board, design),
                         g_hash_table_new_full(NULL, NULL, NULL, free_entry),
                         .wraps_banks = wraps_banks};
}

void buffer_table_clear(BufferTable *table)
{
    g_array_unref(table->placement.spans);
    g_hash_table_unref(table->entries);
}

static DeviceBuffer *get_entry(BufferTable *table, const KernelArg *arg, const Buffer *buffer,
                               Diagnostics *diags)
{
    DeviceBuffer *entry = g_hash_table_lookup(table->entries, buffer);
    if (entry)
        return entry;
    entry = g_new(DeviceBuffer, 1);
    *entry = (DeviceBuffer){.real = *buffer, .is_stale = true};
    if (table->wraps_banks)
        entry->real.bank = placement_wrap_bank(&table->placement, arg, buffer->bank, diags);
    entry->ideal = entry->real;
    entry->ideal.data = NULL;
    g_hash_table_insert(table->entries, (void *)buffer, entry);
    return entry;
}

static DeviceBuffer *place_sub_buffer(BufferTable *table, const KernelArg *arg,
                                      const Buffer *buffer, Diagnostics *diags)
{
    const DeviceBuffer *parent = buffer_table_place(table, arg, buffer->parent, diags);
    if (!parent)
        return NULL;
    DeviceBuffer *entry = get_entry(table, arg, buffer, diags);
    uint64_t offset = (uintptr_t)buffer->data - (uintptr_t)parent->real.data;
    entry->real.address = entry->ideal.address = parent->real.address + offset;
    entry->ideal.data = parent->ideal.data ? (char *)parent->ideal.data + offset : NULL;
    return entry;
}

DeviceBuffer *buffer_table_place(BufferTable *table, const KernelArg *arg, const Buffer *buffer,
                                 Diagnostics *diags)
{
    if (buffer->parent)
        return place_sub_buffer(table, arg, buffer, diags);
    DeviceBuffer *entry = get_entry(table, arg, buffer, diags);
    uint64_t previous_address = entry->real.address;
    if (!placement_allocate(&table->placement, arg, &entry->real, diags))
        return NULL;
    if (previous_address && previous_address != entry->real.address)
        table->migrated_bytes += buffer->bytes;
    entry->ideal.address = entry->real.address;
    if (!entry->is_stale || !table->keeps_copies)
        return entry;
    if (!entry->ideal.data)
        entry->ideal.data = buffer_map_data(entry->real.bytes);
    if (entry->ideal.data && !entry->real.is_untouched)
        memcpy(entry->ideal.data, entry->real.data, entry->real.bytes);
    entry->is_stale = false;
    return entry;
}

uint64_t buffer_table_place_launch(BufferTable *table, const Launch *launch, Diagnostics *diags)
{
    const KernelSignature *signature = launch->kernel->signature;
    table->migrated_bytes = 0;
    for (size_t i = 0; i < signature->arg_count; i++)
        if (launch->args[i].buffer)
            buffer_table_place(table, &signature->args[i], launch->args[i].buffer, diags);
    return table->migrated_bytes;
}

void buffer_table_sync_range(BufferTable *table, const Buffer *buffer, uint64_t offset,
                             uint64_t bytes)
{
    const Buffer *root = buffer->parent ? buffer->parent : buffer;
    const DeviceBuffer *entry = g_hash_table_lookup(table->entries, root);
    if (!entry || entry->is_stale || !entry->ideal.data || !table->keeps_copies)
        return;
    const char *start = (const char *)buffer->data + offset;
    memcpy((char *)entry->ideal.data + (start - (const char *)root->data), start, bytes);
}

void buffer_table_invalidate(BufferTable *table)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, table->entries);
    for (void *entry; g_hash_table_iter_next(&iterator, NULL, &entry);)
        ((DeviceBuffer *)entry)->is_stale = true;
}

void buffer_table_remove(BufferTable *table, const Buffer *buffer)
{
    const DeviceBuffer *entry = g_hash_table_lookup(table->entries, buffer);
    if (!buffer->parent)
        placement_release(&table->placement, &entry->real);
    g_hash_table_remove(table->entries, buffer);
}
