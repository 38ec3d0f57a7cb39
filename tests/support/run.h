/* Runs the real stallcast executable, for tests. Any error fails the test. */
#pragma once
#include <glib.h>
#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

#define STALLCAST_PATH BUILD_DIRECTORY "/bin/stallcast"

typedef struct {
    int status; /* The exit status. Death by a signal, or by a sanitizer, fails the test. */
    char *out, *err;
    json_t *json; /* Standard output, if the command has --json. Else NULL. */
} Run;

/* Runs `stallcast` with the formatted arguments, split as a shell would, in `directory`. */
Run *run_stallcast(const char *directory, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same for any program, named by the first argument. */
Run *run_program(const char *directory, const char *format, ...) G_GNUC_PRINTF(2, 3);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Shows the program's output if the exit status differs. */
void run_expect_status(const Run *run, int status);
void expect_contains(const char *text, const char *part);
void expect_bytes(const void *data, size_t bytes, const void *expected, size_t expected_bytes);
void expect_max_100_columns(const char *text); /* No line has more than 100 columns. */

/* The value at a path such as "kernels.0.loops.1.ii", which must exist and be of that type. */
json_t *json_get_path(json_t *root, const char *path);
double json_get_number(json_t *root, const char *path);
const char *json_get_text(json_t *root, const char *path);

/* The path of a new temporary directory. scratch_free removes it recursively. */
typedef char Scratch;
Scratch *scratch_new(void);
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

/* Both create the parent directories of `name`. */
void scratch_write(const Scratch *scratch, const char *name, const void *data, size_t bytes);
void scratch_write_text(const Scratch *scratch, const char *name, const char *text);
/* NULL if there is no such file. The caller frees it. `bytes` may be NULL. */
void *scratch_read(const Scratch *scratch, const char *name, size_t *bytes);

/* A new directory with copies of the text files in `directory`. */
Scratch *scratch_copy(const char *directory);
/* Replaces each occurrence of `old`; there must be at least one. */
void scratch_edit(const Scratch *scratch, const char *name, const char *old, const char *new);
void scratch_remove(const Scratch *scratch, const char *name);
