/* Sparse shadow memory: one zero-initialised cell for each granule of host memory that is accessed.
 * The granule is the largest power of two of which no access so far covers only a part. Private to
 * exec/. */
#pragma once
#include <glib.h>
#include <stdint.h>

constexpr int SHADOW_PAGE_CELLS = 512;
constexpr int SHADOW_CACHE_ENTRIES = 64;

/* Shared by the shadows of one launch. At the limit, a new page evicts its shadow's oldest. */
typedef struct {
    uint64_t used_bytes, limit_bytes;
    bool has_evicted, has_warned; /* The owner sets `has_warned`. */
} ShadowBudget;

typedef struct {
    uint64_t number; /* The index of the first granule / SHADOW_PAGE_CELLS. */
    uint64_t words[];
} ShadowPage;

typedef struct {
    ShadowBudget *budget;
    uint32_t cell_words, granule_shift;
    GHashTable *pages_by_number; /* NULL while there is no page. */
    GQueue pages;                /* Oldest first. */
    ShadowPage *cache[SHADOW_CACHE_ENTRIES];
} Shadow;

/* `shadow` must be zeroed or cleared. A cell has `cell_words` 64-bit words. */
void shadow_init(Shadow *shadow, ShadowBudget *budget, uint32_t cell_words);
/* Frees all pages. The shadow stays usable. */
void shadow_clear(Shadow *shadow);

/* The slow paths of the functions below. */
void shadow_split_granules(Shadow *shadow, uint64_t address_bits);
ShadowPage *shadow_load_page(Shadow *shadow, uint64_t number);

/* Makes the access cover whole granules, and returns the size of a granule in bytes. */
static inline uint64_t shadow_fit_access(Shadow *shadow, uint64_t address, uint64_t bytes)
{
    if (G_UNLIKELY((address | bytes) & ((UINT64_C(1) << shadow->granule_shift) - 1)))
        shadow_split_granules(shadow, address | bytes);
    return UINT64_C(1) << shadow->granule_shift;
}

/* Returns NULL unless the access is exactly one granule of a cached page. */
static inline void *shadow_find_cached_cell(const Shadow *shadow, uint64_t address, uint64_t bytes)
{
    uint64_t granule = address >> shadow->granule_shift, number = granule / SHADOW_PAGE_CELLS;
    ShadowPage *page = shadow->cache[number % SHADOW_CACHE_ENTRIES];
    if (bytes != UINT64_C(1) << shadow->granule_shift || (address & (bytes - 1)) || !page ||
        page->number != number)
        return NULL;
    return &page->words[granule % SHADOW_PAGE_CELLS * shadow->cell_words];
}

/* The cell is valid until the next call on this shadow. */
static inline void *shadow_get_cell(Shadow *shadow, uint64_t address)
{
    uint64_t granule = address >> shadow->granule_shift, number = granule / SHADOW_PAGE_CELLS;
    ShadowPage *page = shadow->cache[number % SHADOW_CACHE_ENTRIES];
    if (G_UNLIKELY(!page || page->number != number))
        page = shadow_load_page(shadow, number);
    return &page->words[granule % SHADOW_PAGE_CELLS * shadow->cell_words];
}
