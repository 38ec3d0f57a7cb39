#include "exec/checker/shadow.h"

#include <string.h>

constexpr int MAX_GRANULE_SHIFT = 6;

static uint64_t get_page_bytes(const Shadow *shadow)
{
    return sizeof(ShadowPage) + sizeof(uint64_t) * SHADOW_PAGE_CELLS * shadow->cell_words;
}

void shadow_init(Shadow *shadow, ShadowBudget *budget, uint32_t cell_words)
{
    shadow->budget = budget;
    shadow->cell_words = cell_words;
    shadow->granule_shift = MAX_GRANULE_SHIFT;
}

static void free_page(Shadow *shadow, ShadowPage *page)
{
    shadow->budget->used_bytes -= get_page_bytes(shadow);
    g_free(page);
}

/* Empties the shadow, and returns its pages. */
static GQueue detach_pages(Shadow *shadow)
{
    GQueue pages = shadow->pages;
    g_queue_init(&shadow->pages);
    if (shadow->pages_by_number)
        memset((void *)shadow->cache, 0, sizeof shadow->cache);
    g_clear_pointer(&shadow->pages_by_number, g_hash_table_unref);
    return pages;
}

void shadow_clear(Shadow *shadow)
{
    GQueue pages = detach_pages(shadow);
    while (pages.length > 0)
        free_page(shadow, g_queue_pop_head(&pages));
}

static void evict_oldest_page(Shadow *shadow)
{
    ShadowPage *page = g_queue_pop_head(&shadow->pages);
    g_hash_table_remove(shadow->pages_by_number, GSIZE_TO_POINTER(page->number));
    shadow->cache[page->number % SHADOW_CACHE_ENTRIES] = NULL;
    shadow->budget->has_evicted = true;
    free_page(shadow, page);
}

static ShadowPage *add_page(Shadow *shadow, uint64_t number)
{
    ShadowBudget *budget = shadow->budget;
    /* A shadow that starts late keeps a working set, though others have taken the budget. */
    if (budget->used_bytes >= budget->limit_bytes && shadow->pages.length >= SHADOW_CACHE_ENTRIES)
        evict_oldest_page(shadow);
    ShadowPage *page = g_malloc0(get_page_bytes(shadow));
    page->number = number;
    budget->used_bytes += get_page_bytes(shadow);
    g_hash_table_insert(shadow->pages_by_number, GSIZE_TO_POINTER(number), page);
    g_queue_push_tail(&shadow->pages, page);
    return page;
}

ShadowPage *shadow_load_page(Shadow *shadow, uint64_t number)
{
    if (!shadow->pages_by_number)
        shadow->pages_by_number = g_hash_table_new(NULL, NULL);
    ShadowPage *page = g_hash_table_lookup(shadow->pages_by_number, GSIZE_TO_POINTER(number));
    if (!page)
        page = add_page(shadow, number);
    shadow->cache[number % SHADOW_CACHE_ENTRIES] = page;
    return page;
}

/* Copies each cell of `page`, whose granules have 2^`old_shift` bytes, to its sub-granules. */
static void copy_page(Shadow *shadow, const ShadowPage *page, uint32_t old_shift)
{
    for (uint64_t i = 0; i < SHADOW_PAGE_CELLS; i++) {
        const uint64_t *cell = &page->words[i * shadow->cell_words];
        uint64_t start = (page->number * SHADOW_PAGE_CELLS + i) << old_shift, bits = 0;
        for (uint32_t word = 0; word < shadow->cell_words; word++)
            bits |= cell[word];
        for (uint64_t offset = 0; bits && offset >> old_shift == 0;
             offset += UINT64_C(1) << shadow->granule_shift)
            memcpy(shadow_get_cell(shadow, start + offset), cell,
                   shadow->cell_words * sizeof *cell);
    }
}

void shadow_split_granules(Shadow *shadow, uint64_t address_bits)
{
    uint32_t old_shift = shadow->granule_shift;
    shadow->granule_shift = (uint32_t)g_bit_nth_lsf(address_bits, -1);
    GQueue pages = detach_pages(shadow);
    while (pages.length > 0) {
        ShadowPage *page = g_queue_pop_head(&pages);
        copy_page(shadow, page, old_shift);
        free_page(shadow, page);
    }
}
