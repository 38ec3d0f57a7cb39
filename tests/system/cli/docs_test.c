/* Runs the `sh` blocks of each page in order, in a directory that looks like the project's root. A
 * block that needs the reader's own files is marked `text`. Lines that start with `make` are left
 * out. */

#include "support/run.h"

static char *extract_script(const char *document)
{
    g_autofree char *text = scratch_read(PROJECT_ROOT, document, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *script = g_string_new(NULL);
    bool is_inside = false;
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "```"))
            is_inside = g_str_equal(*line, "```sh");
        else if (is_inside && !g_str_has_prefix(*line, "make "))
            g_string_append_printf(script, "%s\n", *line);
    }
    return g_string_free(script, false);
}

static void test_document(const void *script)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "page.sh", script);
    g_autoptr(Run) run = run_program(
        scratch,
        "bash -ec 'bin=$(dirname \"$0\"); mkdir build; ln -s \"$bin\" build/bin; "
        "ln -s \"$1/examples\" \"$1/tests\" .; PATH=$bin:$PATH bash -eux page.sh' '%s' '%s'",
        STALLCAST_PATH, PROJECT_ROOT);
    run_expect_status(run, 0);
}

/* Returns whether the page has commands. */
static bool add_document(const char *document)
{
    g_autofree char *script = extract_script(document),
                    *name = g_strconcat("/pages/", document, NULL);
    if (!*script)
        return false;
    g_test_add_data_func_full(name, g_steal_pointer(&script), test_document, g_free);
    return true;
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_true(add_document("README.md"));
    g_autoptr(GDir) directory = g_dir_open(PROJECT_ROOT "/docs", 0, NULL);
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *document = g_strconcat("docs/", name, NULL);
        if (g_str_has_suffix(name, ".md"))
            add_document(document);
    }
    return g_test_run();
}
