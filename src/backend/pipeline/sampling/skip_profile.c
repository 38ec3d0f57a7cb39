#include "backend/pipeline/sampling/skip_profile.h"

#include <math.h>
#include <string.h>

#include "model/address.h"
#include "model/board_memory.h"

constexpr int SLICE_WORK = 1024;
constexpr int MAX_SLICE_WORK = 32 * SLICE_WORK;
/* A block shows a change that is too sparse for one slice to show. */
constexpr int BLOCK_SLICES = 32;
constexpr int WORD_SHIFT = 6; /* A word of global memory has 64 bytes on most boards. */
constexpr int JUMP_BYTES = 256;
constexpr int DRAM_BANK_SLOTS = 256; /* The banks of all DRAMs are hashed to so many. */
constexpr int MAX_CACHE_LINES = 1 << 16;
/* Assumed: the most that one request adds, as a change of DRAM row and of direction does. */
constexpr int REQUEST_PENALTY_CYCLES = 32;
constexpr int STRIDE_CLASSES = 21; /* Strides of 2^19 bytes and more are one class. */

/* The counts of a row. A loop's row has only the first two, for invocations and iterations. */
enum {
    COUNT_REQUESTS,
    COUNT_WORDS,  /* Requests for another word than the one before. */
    COUNT_STALLS, /* Cache misses, or conflicts for a bank of on-chip memory. */
    COUNT_JUMPS,  /* Requests that no burst can join to the one before. */
    /* Requests that close the DRAM row of another site. Streams drift into and out of such
     * conflicts all the time, so this count adds to the error bound but ends no skip. */
    COUNT_ROW_CONFLICTS,
    COUNT_STRIDE, /* By the bit length of the distance from the previous request. */
    /* By its trailing zeros, which decide whether requests keep to one bank or cache line. */
    COUNT_ALIGNMENT = COUNT_STRIDE + STRIDE_CLASSES,
    ROW_COUNTS = COUNT_ALIGNMENT + STRIDE_CLASSES,
};

/* The square root of a Poisson count has a standard deviation of 0.5, so this is five of those. */
static const double NOISE_OF_ROOT = 2.5;
/* For a periodic pattern that a slice does not hold a whole number of times. */
static const double RELATIVE_TOLERANCE = 0.06;
/* So many of a site's requests may change their class of stride, as the jump back to a row's start
 * does when rows grow. */
static const double STRIDE_TOLERANCE = 0.02;
/* For each word, when memory is saturated: a change of row, shared by a burst of 16 words. */
static const double CONFLICT_PENALTY_CYCLES = 1;
/* Events for each unit of work that are too few to end a skip. The error bound still has them. */
static const double NEGLIGIBLE_RATE = 0.01 / REQUEST_PENALTY_CYCLES;

struct RowHistory {
    uint64_t last_event;
    uint64_t *cache_tags; /* Direct-mapped, as an LSU's cache; NULL without a cache. */
    uint64_t cache_mask;
    uint32_t dram_row_shift, dram_bank_count; /* 0 unless it is a global access. */
    const DesignMemory *ram;                  /* NULL except for an arbitrated port. */
    double penalty_cycles;                    /* Maximum cost of one more event of any count. */
};

struct DramSlot {
    uint64_t open_row;
    const RowHistory *opener;
};

static void describe_site(RowHistory *row, const KernelJob *job, const DesignSite *site)
{
    const Sim *sim = job->sim;
    uint64_t cache_bytes = site->lsu_kind == LSU_CONSTANT_PIPELINED ? sim->design->const_cache_bytes
                                                                    : site->cache_bytes;
    uint64_t line_count = MIN(cache_bytes >> WORD_SHIFT, MAX_CACHE_LINES);
    row->penalty_cycles = REQUEST_PENALTY_CYCLES;
    if (line_count > 0) {
        row->cache_mask = (UINT64_C(1) << g_bit_storage(line_count - 1)) - 1;
        row->cache_tags = ARENA_ARRAY(job->sim->arena, uint64_t, row->cache_mask + 1);
    }
    if (site->kind == SITE_LOCAL_LOAD || site->kind == SITE_LOCAL_STORE ||
        site->kind == SITE_LOCAL_ATOMIC)
        row->ram = &job->kernel->memories[site->memory];
    if (row->ram || site->lsu_kind == LSU_NONE || !sim->memory)
        return;
    /* Interleaving spreads consecutive addresses over one row in each of the memory's banks. */
    const BoardMemory *memory = &sim->board->memories[site->global_memory];
    bool is_interleaved = design_is_interleaved(sim->design, sim->board, site->global_memory);
    row->dram_row_shift =
        g_bit_storage((gulong)memory->dram.row_bytes * (is_interleaved ? memory->banks : 1)) - 1;
    row->dram_bank_count = memory->dram.dram_banks;
}

static size_t get_row_index(const Profiler *profiler, const SkippedBody *body)
{
    return body->first_row - profiler->body->first_row;
}

static void describe_body(Profiler *profiler, const KernelJob *job, const SkippedBody *body)
{
    RowHistory *row = &profiler->rows[get_row_index(profiler, body)];
    row->penalty_cycles = MAX(body->loop ? body->loop->latency_cycles : 0, REQUEST_PENALTY_CYCLES);
    for (const SkippedSite *site = body->sites; site < body->sites_end; site++)
        describe_site(++row, job, site->design);
    for (guint i = 0; i < body->inner->len; i++)
        describe_body(profiler, job, g_ptr_array_index(body->inner, i));
}

Profiler *profiler_new(const Skipped *skipped, const PipelineLoop *loop)
{
    const KernelJob *job = skipped->job;
    Arena *arena = job->sim->arena;
    const SkippedBody *body = &skipped->bodies[loop ? loop->design->index + 1 : 0];
    size_t row_count = body->end_row - body->first_row, count_total = row_count * ROW_COUNTS;
    Profiler *profiler = ARENA_NEW(arena, Profiler);
    *profiler = (Profiler){
        .body = body, .rows = ARENA_ARRAY(arena, RowHistory, row_count), .slice_work = SLICE_WORK};
    WorkProfile *profiles[] = {&profiler->reference, &profiler->slice, &profiler->window,
                               &profiler->block, &profiler->skip};
    for (size_t i = 0; i < G_N_ELEMENTS(profiles); i++)
        *profiles[i] = (WorkProfile){0, ARENA_ARRAY(arena, uint64_t, count_total), count_total};
    profiler->dram_slots = ARENA_ARRAY(arena, DramSlot, DRAM_BANK_SLOTS);
    describe_body(profiler, job, body);
    return profiler;
}

void profile_clear(WorkProfile *profile)
{
    if (profile->work > 0)
        memset(profile->counts, 0, profile->count_total * sizeof *profile->counts);
    profile->work = 0;
}

void profile_add(WorkProfile *sum, const WorkProfile *term)
{
    sum->work += term->work;
    for (size_t i = 0; i < sum->count_total; i++)
        sum->counts[i] += term->counts[i];
}

void profiler_reset(Profiler *profiler)
{
    profile_clear(&profiler->reference);
    profile_clear(&profiler->window);
    profiler->slice_work = SLICE_WORK;
    profiler->profiled_end = profiler->accepted_end = profiler->min_finished = 0;
}

/* Returns whether the word was missing. */
static inline bool update_cache(RowHistory *row, uint64_t word)
{
    uint64_t *tag = &row->cache_tags[word & row->cache_mask];
    bool is_miss = *tag != word;
    *tag = word;
    return is_miss;
}

/* Whether the access closes a DRAM row that another site opened. */
static inline bool open_dram_row(Profiler *profiler, const RowHistory *row, uint64_t address)
{
    uint64_t dram_row = address >> row->dram_row_shift, bank_count = row->dram_bank_count;
    uint64_t bank = (dram_row & (bank_count - 1)) + (address >> ADDRESS_BANK_SHIFT) * bank_count;
    DramSlot *slot = &profiler->dram_slots[bank % DRAM_BANK_SLOTS];
    bool is_conflict = slot->open_row != dram_row && slot->opener != row;
    *slot = (DramSlot){dram_row, row};
    return is_conflict;
}

/* Whether an earlier access of the frame went to the same bank. Banks are hashed to 64 bits. */
static inline bool claim_bank(const RowHistory *row, const DesignSite *site, uint64_t event,
                              uint64_t *claimed_banks)
{
    uint64_t bank = ((event - 1) >> row->ram->bank_shift) % MAX(row->ram->banks, 1);
    uint64_t bit = UINT64_C(1) << (bank + UINT64_C(17) * site->memory) % 64;
    bool is_conflict = *claimed_banks & bit;
    *claimed_banks |= bit;
    return is_conflict;
}

void profiler_add_frame(Profiler *profiler, const SkippedBody *body, const Frame *frame)
{
    size_t index = get_row_index(profiler, body) + 1;
    RowHistory *row = &profiler->rows[index];
    uint64_t *counts = &profiler->slice.counts[index * ROW_COUNTS];
    uint64_t claimed_banks = 0;
    for (const SkippedSite *site = body->sites; site < body->sites_end;
         site++, row++, counts += ROW_COUNTS) {
        uint64_t event = frame->slots[site->slot], last = row->last_event;
        if (!event)
            continue;
        row->last_event = event;
        uint64_t stride = event > last ? event - last : last - event;
        counts[COUNT_REQUESTS]++;
        counts[COUNT_STRIDE + MIN(63 - __builtin_clzll(2 * stride + 1), STRIDE_CLASSES - 1)]++;
        if (row->ram)
            counts[COUNT_STALLS] += claim_bank(row, site->design, event, &claimed_banks);
        if ((event ^ last) >> WORD_SHIFT == 0)
            continue;
        counts[COUNT_WORDS]++;
        counts[COUNT_JUMPS] += stride > JUMP_BYTES;
        counts[COUNT_ALIGNMENT + MIN(__builtin_ctzll(stride), STRIDE_CLASSES - 1)]++;
        if (row->cache_tags && !update_cache(row, event >> WORD_SHIFT))
            continue;
        counts[COUNT_STALLS] += row->cache_tags != NULL;
        if (row->dram_bank_count)
            counts[COUNT_ROW_CONFLICTS] += open_dram_row(profiler, row, event);
    }
}

void profiler_add_invocation(Profiler *profiler, const SkippedBody *body, uint64_t trip_count)
{
    uint64_t *counts = &profiler->slice.counts[get_row_index(profiler, body) * ROW_COUNTS];
    counts[COUNT_REQUESTS] += trip_count > 0;
    counts[COUNT_WORDS] += trip_count;
    profiler->slice.work += trip_count * body->weight;
}

/* By how much `observed` lies outside what chance allows round `expected`. `noise` is the
 * allowance for its square root. */
static double compute_excess(double observed, double expected, double noise)
{
    double root = sqrt(expected), low = fmax(root - noise, 0), high = root + noise;
    return fmax(fmax(low * low - observed, observed - high * high), 0);
}

static bool resembles_reference(const Profiler *profiler, const WorkProfile *sample)
{
    const WorkProfile *reference = &profiler->reference;
    if (reference->work == 0)
        return false;
    double ratio = (double)sample->work / (double)reference->work;
    double noise = NOISE_OF_ROOT * sqrt(1 + ratio);
    for (size_t i = 0; i < sample->count_total; i++) {
        if ((!sample->counts[i] && !reference->counts[i]) || i % ROW_COUNTS == COUNT_ROW_CONFLICTS)
            continue;
        double observed = (double)sample->counts[i],
               expected = (double)reference->counts[i] * ratio;
        double tolerance =
            fmax(RELATIVE_TOLERANCE * expected, NEGLIGIBLE_RATE * (double)sample->work);
        if (i % ROW_COUNTS >= COUNT_STRIDE)
            tolerance += STRIDE_TOLERANCE * (double)sample->counts[i - i % ROW_COUNTS];
        if (fabs(observed - expected) > tolerance &&
            compute_excess(observed, expected, noise) > tolerance)
            return false;
    }
    return true;
}

bool profiler_accept_slice(Profiler *profiler)
{
    bool is_accepted = resembles_reference(profiler, &profiler->slice);
    if (is_accepted)
        profile_add(&profiler->block, &profiler->slice);
    if (!is_accepted || profiler->block.work >= BLOCK_SLICES * profiler->slice_work) {
        is_accepted = is_accepted && resembles_reference(profiler, &profiler->block);
        profile_add(&profiler->skip, &profiler->block);
        profile_clear(&profiler->block);
    }
    return is_accepted;
}

void profiler_extend_reference(Profiler *profiler)
{
    if (profiler->reference.work < BLOCK_SLICES * profiler->slice_work)
        profile_add(&profiler->reference, &profiler->slice);
}

void profiler_lengthen_slices(Profiler *profiler)
{
    profiler->slice_work = MIN(2 * profiler->slice_work, MAX_SLICE_WORK);
}

bool profiler_is_steady(const Profiler *profiler)
{
    return resembles_reference(profiler, &profiler->window);
}

bool profiler_close_window(Profiler *profiler)
{
    bool is_steady = profiler->window.work > 0 && profiler_is_steady(profiler);
    profile_clear(&profiler->reference);
    profile_add(&profiler->reference, &profiler->window);
    profile_clear(&profiler->window);
    return is_steady;
}

static double count_global_words(const Profiler *profiler, const WorkProfile *profile)
{
    uint64_t word_count = 0;
    for (size_t row = 0; row < profile->count_total / ROW_COUNTS; row++)
        if (profiler->rows[row].dram_bank_count)
            word_count += profile->counts[row * ROW_COUNTS + COUNT_WORDS];
    return (double)word_count;
}

/* A count that is off by some share changes the time by at most that share, and by at most the
 * row's penalty for each event. */
double profiler_bound_error(const Profiler *profiler, const WorkProfile *sample, double cycles)
{
    const WorkProfile *reference = &profiler->reference;
    if (reference->work == 0 || sample->work == 0)
        return 0;
    double ratio = (double)sample->work / (double)reference->work;
    double noise = NOISE_OF_ROOT * sqrt(1 + ratio), total_error = 0;
    double word_count = count_global_words(profiler, sample);
    for (size_t row = 0; row < sample->count_total / ROW_COUNTS; row++) {
        double row_error = 0;
        for (size_t i = row * ROW_COUNTS; i < (row + 1) * ROW_COUNTS; i++) {
            double expected = (double)reference->counts[i] * ratio;
            double penalty = i % ROW_COUNTS == COUNT_ROW_CONFLICTS
                                 ? CONFLICT_PENALTY_CYCLES * fmin(word_count / cycles, 1)
                                 : profiler->rows[row].penalty_cycles;
            double cost = fmin(penalty, cycles / fmax(expected, 1));
            row_error =
                fmax(row_error, cost * compute_excess((double)sample->counts[i], expected, noise));
        }
        total_error += row_error;
    }
    return total_error;
}

double profiler_close_skip(Profiler *profiler, uint64_t work, double cycles_per_work)
{
    profile_add(&profiler->skip, &profiler->block);
    double error_cycles = profiler_bound_error(profiler, &profiler->skip,
                                               (double)profiler->skip.work * cycles_per_work) *
                          (double)work / (double)MAX(profiler->skip.work, 1);
    profile_clear(&profiler->block);
    profile_clear(&profiler->skip);
    return error_cycles;
}
