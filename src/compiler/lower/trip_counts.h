/* Constant trip counts of loops in simplified form. */
#pragma once
#include "compiler/lower/cfg.h"

typedef struct {
    uint64_t passes;     /* The maximum executions of the header; 0 if unknown. */
    uint64_t iterations; /* Executions of the source's body: passes - 1 if not rotated. */
    LLVMValueRef branch; /* The exit that is taken in the last pass. */
    bool exits_when;     /* The value of the condition that takes `branch` out. */
    bool is_exact;       /* `branch` does not exit earlier; other exits may. */
    bool is_only_exit;
} TripCount;

TripCount trip_count_analyze(const Cfg *cfg, const CfgLoop *loop);
