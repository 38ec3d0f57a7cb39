/* The schemes by which samples cross a link of another width. An unknown real is NAN. */
#pragma once
#include <stdint.h>

constexpr int ADAPTER_MAX_BITS = 4096; /* The widest data signal of Avalon-ST. */

typedef enum {
    SCHEME_PAD,
    SCHEME_PACK,
    SCHEME_GEARBOX,
    SCHEME_COUNT,
} Scheme;

/* Every scheme is one stream of bits, lowest first. Each sample adds `slot_bits` to it, and each
 * word of the link takes `used_bits` from it. Unused bits are 0. */
typedef struct {
    Scheme scheme;
    const char *name;
    uint32_t sample_bits, link_bits;
    uint32_t slot_bits, used_bits;
} AdapterLayout;

typedef struct {
    AdapterLayout layout;
    double max_sample_rate;
    bool is_clock_bound;
    double link_use_pct; /* The link's utilization at the required sample rate. */
    double payload_pct;  /* The share of a word's bits that are samples. */
    bool meets_rate;
    double min_clock_mhz; /* For the needed sample rate. */
    double latency_ns;
    double alms;           /* For one direction. */
    uint32_t offset_count; /* The number of bit offsets of a sample in a word. */
    const char *clock_risk;
} AdapterOption;

typedef struct {
    double link_rate, sample_rate, clock_mhz;
    const char *family_title;
    AdapterOption options[SCHEME_COUNT];
    const AdapterOption *recommended; /* NULL if none meets the rate. */
    const AdapterOption *fastest;
    const char *explanation;
} AdapterPlan;
