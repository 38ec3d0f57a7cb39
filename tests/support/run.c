#include "support/run.h"

#include <glib/gstdio.h>
#include <stdarg.h>
#include <string.h>
#include <sys/wait.h>

static Run *run_line(const char *directory, const char *line)
{
    g_test_message("%s", line);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) argv = NULL;
    g_shell_parse_argv(line, NULL, &argv, &error);
    g_assert_no_error(error);
    Run *run = g_new0(Run, 1);
    int wait_status = 0;
    g_spawn_sync(directory, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &run->out, &run->err,
                 &wait_status, &error);
    g_assert_no_error(error);
    /* A sanitizer exits with 1, which would pass for bad input. */
    if (!WIFEXITED(wait_status) || strstr(run->err, "Sanitizer") ||
        strstr(run->err, "runtime error:"))
        g_error("%s crashed:\n%s", line, run->err);
    run->status = WEXITSTATUS(wait_status);

    if (g_strv_contains((const char *const *)argv, "--json")) {
        json_error_t parse_error;
        run->json = json_loads(run->out, JSON_REJECT_DUPLICATES, &parse_error);
        if (!json_is_object(run->json))
            g_error("not one JSON object (%s):\n%s%s", parse_error.text, run->out, run->err);
    }
    return run;
}

Run *run_stallcast(const char *directory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *argument_text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *program = g_shell_quote(STALLCAST_PATH);
    g_autofree char *line = g_strdup_printf("%s %s", program, argument_text);
    return run_line(directory, line);
}

Run *run_program(const char *directory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return run_line(directory, line);
}

void run_free(Run *run)
{
    json_decref(run->json);
    g_free(run->out);
    g_free(run->err);
    g_free(run);
}

void run_expect_status(const Run *run, int status)
{
    if (run->status != status)
        g_error("exit status %d, not %d:\n%s%s", run->status, status, run->err, run->out);
}

void expect_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        g_error("'%s' is not in:\n%s", part, text ? text : "(nothing)");
}

void expect_bytes(const void *data, size_t bytes, const void *expected, size_t expected_bytes)
{
    if (!data || bytes != expected_bytes)
        g_error("%zu bytes, not %zu", data ? bytes : 0, expected_bytes);
    const unsigned char *actual = data, *reference = expected;
    for (size_t i = 0; i < bytes; i++)
        if (actual[i] != reference[i])
            g_error("byte %zu is %u, not %u", i, actual[i], reference[i]);
}

void expect_max_100_columns(const char *text)
{
    g_assert_true(g_utf8_validate(text, -1, NULL));
    size_t columns = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        columns = *at == '\n' ? 0 : columns + (g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1);
        if (columns > 100)
            g_error("a line is too long in:\n%s", text);
    }
}

json_t *json_get_path(json_t *root, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    for (char **step = steps; *step; step++) {
        root = json_is_array(root) ? json_array_get(root, g_ascii_strtoull(*step, NULL, 10))
                                   : json_object_get(root, *step);
        if (!root)
            g_error("the JSON has no '%s' of %s", *step, path);
    }
    return root;
}

double json_get_number(json_t *root, const char *path)
{
    json_t *value = json_get_path(root, path);
    if (!json_is_number(value))
        g_error("%s is not a number", path);
    return json_number_value(value);
}

const char *json_get_text(json_t *root, const char *path)
{
    const char *text = json_string_value(json_get_path(root, path));
    if (!text)
        g_error("%s is not a string", path);
    return text;
}

Scratch *scratch_new(void)
{
    g_autoptr(GError) error = NULL;
    char *directory = g_dir_make_tmp("stallcast-test-XXXXXX", &error);
    g_assert_no_error(error);
    return directory;
}

static void remove_tree(const char *path)
{
    g_autoptr(GDir) directory =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        remove_tree(inner);
    }
    g_assert_no_errno(g_remove(path));
}

void scratch_free(Scratch *scratch)
{
    remove_tree(scratch);
    g_free(scratch);
}

void scratch_write(const Scratch *scratch, const char *name, const void *data, size_t bytes)
{
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    g_autofree char *directory = g_path_get_dirname(path);
    g_assert_no_errno(g_mkdir_with_parents(directory, 0700));
    g_assert_true(g_file_set_contents(path, data, (gssize)bytes, NULL));
}

void scratch_write_text(const Scratch *scratch, const char *name, const char *text)
{
    scratch_write(scratch, name, text, strlen(text));
}

void *scratch_read(const Scratch *scratch, const char *name, size_t *bytes)
{
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    char *contents;
    return g_file_get_contents(path, &contents, bytes, NULL) ? contents : NULL;
}

static void copy_directory(const Scratch *scratch, const char *root, const char *directory)
{
    g_autofree char *from = g_build_filename(root, directory, NULL);
    g_autoptr(GDir) dir = g_dir_open(from, 0, NULL);
    for (const char *entry; (entry = g_dir_read_name(dir));) {
        g_autofree char *name = g_build_filename(directory, entry, NULL);
        g_autofree char *path = g_build_filename(from, entry, NULL);
        g_autofree char *text = NULL;
        if (g_file_get_contents(path, &text, NULL, NULL))
            scratch_write_text(scratch, name, text);
        else
            copy_directory(scratch, root, name);
    }
}

Scratch *scratch_copy(const char *directory)
{
    Scratch *scratch = scratch_new();
    copy_directory(scratch, directory, ".");
    return scratch;
}

void scratch_edit(const Scratch *scratch, const char *name, const char *old, const char *new)
{
    g_autofree char *before = scratch_read(scratch, name, NULL);
    g_autoptr(GString) text = g_string_new(before);
    g_assert_cmpuint(g_string_replace(text, old, new, 0), >, 0);
    scratch_write_text(scratch, name, text->str);
}

void scratch_remove(const Scratch *scratch, const char *name)
{
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    g_assert_cmpint(g_remove(path), ==, 0);
}
