/* The evidence for a value, and the reader of the entries "key = VALUE; EVIDENCE; CITATION" of
 * data/families and data/compilers. They are built in, so a syntax error fails an assertion. */
#pragma once
#include "base/arena.h"
#include "base/embedded.h"

typedef enum {
    EVIDENCE_NONE,     /* An assumption. */
    EVIDENCE_GUIDE,    /* The vendor's documentation or RTL. */
    EVIDENCE_REPORTS,  /* aoc's reports. */
    EVIDENCE_MEASURED, /* Published measurements, or a fit to them. */
} EvidenceKind;

typedef struct {
    EvidenceKind kind;
    uint32_t report_count; /* EVIDENCE_REPORTS; 0 if the reports were not counted. */
    const char *citation;  /* May be empty. */
} Evidence;

typedef struct {
    const char *value; /* NULL if the key is absent. */
    Evidence evidence;
} EvidencedValue;

/* Returns NULL if `files` has no `name`.ini, in any letter case. The arena owns the result. */
GKeyFile *evidence_open_file(Arena *arena, const EmbeddedFile *files, const char *name);
EvidencedValue evidence_read_entry(Arena *arena, GKeyFile *file, const char *group,
                                   const char *key);
/* Returns the keyword of data files: "none", "guide", "reports" or "measured". */
const char *evidence_get_keyword(EvidenceKind kind);
