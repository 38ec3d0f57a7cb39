/* The sweep directory: one record for each evaluation, named by a digest of the request and the
 * executable. docs/explore.md gives the format. Several processes may use a directory at once. */
#pragma once
#include "base/output_file.h"
#include "evaluation/schema.h"

constexpr int STORE_FORMAT = 1;

typedef struct {
    Arena *arena;
    const char *directory, *program_digest;
    const char *session; /* A transient record is valid only for the command with this id. */
    int64_t start_us;
    GHashTable *inputs;       /* The digest and status of each input path, as first seen. */
    GHashTable *record_names; /* The files in results/ at the last store_list_records. */
} Store;

/* Creates `directory` if necessary. The store lives in `arena`. */
Store *store_open(Arena *arena, const char *directory, const char *executable, Diagnostics *diags);

const char *store_make_key(const Store *store, Arena *arena, const char *request);

/* Reads the names of the records that exist now; store_load opens no other. An NFS client caches a
 * failed look-up for up to a minute (nfs(5), lookupcache), but revalidates a directory that is
 * opened. */
void store_list_records(Store *store);
/* Returns a record that is still valid, or NULL. Adds an error if an input file has changed during
 * this command. */
json_t *store_load(Store *store, const char *key, Diagnostics *diags);
/* Writes `record`, which has the result as "answer", its "inputs" paths and "is_transient". */
bool store_save(Store *store, const char *key, const char *request, const json_t *record,
                Diagnostics *diags);

/* Writes result.json for OUTPUT_RESULT, or designs.csv for OUTPUT_DESIGN_TABLE. store_open has
 * checked that neither would replace a file that stallcast did not write. */
bool store_write_summary(const Store *store, OutputKind kind, const char *text, Diagnostics *diags);
bool store_write_json(const char *path, const json_t *value, Diagnostics *diags);
