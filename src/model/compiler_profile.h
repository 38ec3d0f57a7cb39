/* The modelled compiler: the value that each rule has in one version of aoc for one device family.
 * The data is data/compilers/aoc.ini, and docs/compilers.md describes its format. */
#pragma once
#include "model/design.h"
#include "model/evidence.h"
#include "model/rules.h"

typedef struct {
    const char *name, *description;
    uint32_t value, alternative; /* 0 and 1 stand for off and on. Equal without an alternative. */
    const char *scope;           /* The families and versions that have `value`, or "all". */
    Evidence evidence;
} CompilerRule;

typedef struct RuleOverride RuleOverride;

struct CompilerProfile {
    const char *version;     /* "16.1" */
    uint32_t version_number; /* 161, as in the macro INTELFPGA_CL. */
    Origin version_origin;   /* ORIGIN_MODEL for the board's typical version. */
    CompilerRule rules[RULE_COUNT];
    RuleOverride *overrides; /* A linked list. */
};

typedef struct {
    const char *family; /* Board.family */
    /* In order of precedence; each may be NULL. The family's typical version comes last. */
    const char *user_version, *report_version, *board_version;
    const char *const
        *flipped_rules; /* NAME or NAME@FILE:LINE: rules that take their alternative. */
    size_t flipped_rule_count;
} CompilerRequest;

/* Returns NULL for an invalid user_version, board_version or element of flipped_rules. An unknown
 * report_version is ignored with a warning. */
const CompilerProfile *compiler_profile_load(Arena *arena, CompilerRequest request,
                                             Diagnostics *diags);
/* Returns the rule's value for the construct at `location`, and adds the rule to `applied` unless
 * that is NULL. Call it only where the value decides something, to keep `applied` specific. */
uint32_t compiler_apply_rule(const CompilerProfile *compiler, Rule rule, SourceLocation location,
                             RuleSet *applied);
/* Warns of each flipped rule that no call of compiler_apply_rule has matched. */
void compiler_check_overrides(const CompilerProfile *compiler, Diagnostics *diags);
