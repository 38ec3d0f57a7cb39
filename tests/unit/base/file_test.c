#include "base/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support/run.h"

static void test_writing_replaces_the_file_atomically(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Diagnostics) diags = diag_new();
    g_autofree char *path = g_build_filename(scratch, "out", NULL);
    g_autofree char *other = g_build_filename(scratch, "hard", NULL);
    scratch_write_text(scratch, "out", "old");
    g_assert_no_errno(link(path, other));
    g_assert_true(file_write(path, "new", 3, diags));
    g_autofree char *written = scratch_read(scratch, "out", NULL);
    g_autofree char *kept = scratch_read(scratch, "hard", NULL);
    g_assert_cmpstr(written, ==, "new");
    g_assert_cmpstr(kept, ==, "old"); /* So the old bytes were never opened for writing. */
}

static void test_links_are_followed(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Diagnostics) diags = diag_new();
    g_autofree char *path = g_build_filename(scratch, "soft", NULL);
    g_autofree char *target = g_build_filename(scratch, "target", NULL);
    scratch_write_text(scratch, "target", "old");
    g_assert_no_errno(symlink("target", path));
    g_assert_true(file_is_same(path, target));
    g_assert_true(file_write(path, "new", 3, diags));
    g_assert_true(g_file_test(path, G_FILE_TEST_IS_SYMLINK));
    g_autofree char *written = scratch_read(scratch, "target", NULL);
    g_assert_cmpstr(written, ==, "new");
}

static void test_files_yet_to_be_made_have_an_identity(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "sub/keep", "");
    g_autofree char *plain = g_build_filename(scratch, "new", NULL);
    g_autofree char *roundabout = g_build_filename(scratch, "sub/../new", NULL);
    g_autofree char *namesake = g_build_filename(scratch, "sub/new", NULL);
    g_assert_true(file_is_same(plain, roundabout));
    g_assert_false(file_is_same(plain, namesake));
}

static void test_refusals_name_the_cause(void)
{
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Diagnostics) diags = diag_new();
    g_autofree char *astray = g_build_filename(scratch, "no/out", NULL);
    g_autofree char *fifo = g_build_filename(scratch, "fifo", NULL);
    g_assert_no_errno(mkfifo(fifo, 0600));
    g_assert_false(file_check_writable(scratch, diags));
    g_assert_false(file_check_writable(astray, diags));
    g_assert_null(file_read(fifo, diags)); /* To open it would wait for ever. */
    expect_contains(diag_get_item(diags, 0)->text, "it is a directory");
    expect_contains(diag_get_item(diags, 1)->text, "No such file");
    expect_contains(diag_get_item(diags, 2)->text, "not a regular file");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/file/writing-replaces-the-file-atomically",
                    test_writing_replaces_the_file_atomically);
    g_test_add_func("/file/links-are-followed", test_links_are_followed);
    g_test_add_func("/file/yet-to-be-made", test_files_yet_to_be_made_have_an_identity);
    g_test_add_func("/file/refusals-name-the-cause", test_refusals_name_the_cause);
    return g_test_run();
}
