#include "clients/commands/emit.h"

#include <errno.h>
#include <string.h>

#include "base/output_file.h"

static bool has_contents(const char *path, const char *text)
{
    g_autofree char *old = NULL;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           g_file_get_contents(path, &old, NULL, NULL) && g_str_equal(old, text);
}

bool emit_files(Call *call, const char *directory, const TextFile *files, bool replaces,
                const char *remedy)
{
    if (g_mkdir_with_parents(directory, 0777) != 0)
        return diag_fail(call->diags, NO_LOCATION, "cannot make %s: %s", directory,
                         g_strerror(errno));
    for (size_t i = 0; files[i].name && !replaces; i++) {
        g_autofree char *path = g_build_filename(directory, files[i].name, NULL);
        g_autoptr(Diagnostics) refusal = diag_new();
        if (files[i].text && !has_contents(path, files[i].text) &&
            !output_check(path, OUTPUT_SOURCE, refusal))
            return diag_fail(call->diags, NO_LOCATION, "%s%s", diag_get_item(refusal, 0)->text,
                             g_file_test(path, G_FILE_TEST_IS_REGULAR) ? remedy : "");
    }
    for (size_t i = 0; files[i].name; i++) {
        g_autofree char *path = g_build_filename(directory, files[i].name, NULL);
        if (!files[i].text)
            continue;
        if (!has_contents(path, files[i].text) &&
            !file_write(path, files[i].text, strlen(files[i].text), call->diags))
            return false;
        diag_add(call->diags, DIAG_NOTE, NO_LOCATION, "wrote %s", path);
    }
    return true;
}
