/* Compares the ways of sending samples over a link of another width, and writes adapters for them.
 * docs/link.md has the formulas. */
#pragma once
#include "base/file.h"
#include "model/family.h"
#include "tools/width_adapter/adapter_plan.h"

/* A rate or a clock that was not given is NAN. */
typedef struct {
    uint32_t sample_bits, link_bits;
    double link_rate, sample_rate, clock_mhz;
} AdapterRequest;

extern const char *const adapter_scheme_names[SCHEME_COUNT];

const AdapterPlan *adapter_create_plan(Arena *arena, const AdapterRequest *request,
                                       const Family *family, Diagnostics *diags);

/* Every file and identifier starts with `name`, which must be an identifier. Ends with NULLs. */
const TextFile *adapter_emit_files(Arena *arena, const AdapterLayout *layout, const char *name);
