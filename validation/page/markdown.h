/* Writes docs/accuracy.md from entries that have their metrics. */
#pragma once
#include "metrics.h"

typedef struct {
    Entry entry;
    const char *name;
    bool by_hand;
    GPtrArray *plots; /* Paths relative to the document. */
} Scored;

typedef struct {
    const char *introduction;
    char **sections; /* Appended after the metrics. NULL-terminated. */
} Prose;

/* `list` has the groups [source NAME]. The caller frees the text. */
char *markdown_format_document(Prose prose, GKeyFile *list, const Scored *tables, size_t count);
/* Only the tables of metrics. */
char *markdown_format_metrics(const Scored *tables, size_t count);
