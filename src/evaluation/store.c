#include "evaluation/store.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define MARKER "sweep.json"

typedef struct {
    const char *digest;
    int64_t changed_us, bytes; /* See get_change_time_us. */
} Input;

bool store_write_json(const char *path, const json_t *value, Diagnostics *diags)
{
    g_autofree char *text = json_dumps(value, JSON_INDENT(1));
    return file_write(path, text, strlen(text), diags);
}

static const char *compute_file_digest(Arena *arena, const char *path)
{
    g_autoptr(Diagnostics) ignored_diags = diag_new();
    g_autoptr(GBytes) bytes = file_read(path, ignored_diags);
    if (!bytes)
        return "unreadable";
    return arena_adopt(arena, g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes), g_free);
}

/* A directory becomes a sweep directory only if it has none of the files of a sweep. */
static bool claim_directory(Arena *arena, const char *directory, Diagnostics *diags)
{
    static const char *const names[] = {"results", "slurm", "result.json", "designs.csv"};
    const char *marker = arena_printf(arena, "%s/" MARKER, directory);
    if (g_file_test(marker, G_FILE_TEST_EXISTS)) {
        g_autoptr(json_t) found = json_load_file(marker, 0, NULL);
        json_int_t format = json_integer_value(json_object_get(found, "stallcast_sweep"));
        if (format > STORE_FORMAT)
            return diag_fail(diags, LINE_LOCATION(marker, 0),
                             "this sweep has format %lld, and this version reads up to %d; use a "
                             "newer stallcast, or another --out",
                             format, STORE_FORMAT);
        return format == STORE_FORMAT ||
               diag_fail(diags, LINE_LOCATION(marker, 0),
                         "this file is not one that stallcast wrote; choose another --out");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_file_test(arena_printf(arena, "%s/%s", directory, names[i]), G_FILE_TEST_EXISTS))
            return diag_fail(diags, NO_LOCATION,
                             "%s is not a sweep directory, and its %s would be overwritten; "
                             "choose another --out",
                             directory, names[i]);
    g_autoptr(json_t) contents = json_pack("{si}", "stallcast_sweep", STORE_FORMAT);
    return store_write_json(marker, contents, diags);
}

static bool make_directory(const char *path, Diagnostics *diags)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           diag_fail(diags, NO_LOCATION, "cannot create the directory %s: %s", path,
                     g_strerror(errno));
}

Store *store_open(Arena *arena, const char *directory, const char *executable, Diagnostics *diags)
{
    if (!make_directory(directory, diags) || !claim_directory(arena, directory, diags) ||
        !make_directory(arena_printf(arena, "%s/results", directory), diags) ||
        !output_check(arena_printf(arena, "%s/result.json", directory), OUTPUT_RESULT, diags) ||
        !output_check(arena_printf(arena, "%s/designs.csv", directory), OUTPUT_DESIGN_TABLE, diags))
        return NULL;
    Store *store = ARENA_NEW(arena, Store);
    *store = (Store){
        .arena = arena,
        .directory = directory,
        .session = arena_printf(arena, "%08x%08x", g_random_int(), g_random_int()),
        .program_digest = compute_file_digest(arena, executable),
        .start_us = g_get_real_time(),
        .inputs = arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal),
                              (GDestroyNotify)g_hash_table_unref),
        .record_names =
            arena_adopt(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        (GDestroyNotify)g_hash_table_unref),
    };
    return store;
}

const char *store_make_key(const Store *store, Arena *arena, const char *request)
{
    g_autofree char *text = g_strconcat(store->program_digest, request, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return arena_printf(arena, "%.32s", digest);
}

/* The status change time, which `mv` and `cp -p` cannot set back as they do the modification time.
 * 0 unless it is a regular file. */
static int64_t get_change_time_us(const struct stat *status)
{
    return S_ISREG(status->st_mode)
               ? status->st_ctim.tv_sec * G_USEC_PER_SEC + status->st_ctim.tv_nsec / 1000
               : 0;
}

/* A file is hashed after the worker has read it, which is sound only if it has not changed since
 * this command began. Otherwise adds an error and returns NULL. */
static const char *get_input_digest(Store *store, const char *packed_path, Diagnostics *diags)
{
    g_autofree char *path = g_strcompress(packed_path);
    struct stat status = {0};
    stat(path, &status);
    int64_t changed_us = get_change_time_us(&status);
    Input *input = g_hash_table_lookup(store->inputs, path);
    bool has_changed = input ? input->changed_us != changed_us || input->bytes != status.st_size
                             : changed_us > store->start_us && changed_us <= g_get_real_time();
    if (has_changed)
        return diag_fail_null(diags, NO_LOCATION,
                              "%s changed while the sweep ran; run the command again", path);
    if (!input) {
        input = ARENA_NEW(store->arena, Input);
        *input = (Input){compute_file_digest(store->arena, path), changed_us, status.st_size};
        g_hash_table_insert(store->inputs, arena_strdup(store->arena, path), input);
    }
    return input->digest;
}

static char *make_record_path(const Store *store, const char *key)
{
    return g_strdup_printf("%s/results/%s.json", store->directory, key);
}

void store_list_records(Store *store)
{
    g_autofree char *path = g_build_filename(store->directory, "results", NULL);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    g_hash_table_remove_all(store->record_names);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        g_hash_table_add(store->record_names, g_strdup(name));
}

json_t *store_load(Store *store, const char *key, Diagnostics *diags)
{
    g_autofree char *name = g_strconcat(key, ".json", NULL);
    if (!g_hash_table_contains(store->record_names, name))
        return NULL;
    g_autofree char *record_file = make_record_path(store, key);
    g_autoptr(json_t) record = json_load_file(record_file, 0, NULL);
    const char *session = json_string_value(json_object_get(record, "session"));
    json_t *inputs = json_object_get(record, "inputs");
    if (json_integer_value(json_object_get(record, "format")) != STORE_FORMAT ||
        !json_is_object(inputs) || (session && !g_str_equal(session, store->session)) ||
        !json_is_object(json_object_get(record, "answer")))
        return NULL;
    for (void *at = json_object_iter(inputs); at; at = json_object_iter_next(inputs, at)) {
        const char *digest = get_input_digest(store, json_object_iter_key(at), diags);
        if (!digest || g_strcmp0(digest, json_string_value(json_object_iter_value(at))) != 0)
            return NULL;
    }
    return g_steal_pointer(&record);
}

bool store_save(Store *store, const char *key, const char *request, const json_t *record,
                Diagnostics *diags)
{
    g_autoptr(json_t) digests = json_object();
    const json_t *paths = json_object_get(record, "inputs");
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        const char *digest = get_input_digest(store, path, diags);
        if (!digest)
            return false;
        json_object_set_new(digests, path, json_string(digest));
    }
    bool is_transient = json_is_true(json_object_get(record, "is_transient"));
    g_autoptr(json_t) stored =
        json_pack("{si ss? so sO sO}", "format", STORE_FORMAT, "session",
                  is_transient ? store->session : NULL, "order", json_loads(request, 0, NULL),
                  "answer", json_object_get(record, "answer"), "inputs", digests);
    g_autofree char *path = make_record_path(store, key);
    return store_write_json(path, stored, diags);
}

bool store_write_summary(const Store *store, OutputKind kind, const char *text, Diagnostics *diags)
{
    g_autofree char *path = g_build_filename(
        store->directory, kind == OUTPUT_RESULT ? "result.json" : "designs.csv", NULL);
    return output_write(path, kind, text, strlen(text), diags);
}
