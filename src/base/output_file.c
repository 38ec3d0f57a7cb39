#include "base/output_file.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/file_format.h"

#define OWNER_ATTRIBUTE "user.stallcast.output"

static const struct {
    const char *description;
    const char *signature; /* A pattern for file_format_matches, or NULL. */
} kinds[] = {
    [OUTPUT_HTML] = {"an HTML report",
                     "\\A<!DOCTYPE html>.{0,200}<meta name=\"generator\" content=\"stallcast\">"},
    [OUTPUT_RESULT] = {"a JSON result", "\\A\\{\\s*\"schema\": ?\\d+,\\s*\"status\": ?\"\\w+\",\\s*"
                                        "\"(board|cycles|assumptions)\":"},
    [OUTPUT_TRACE] = {"a trace", "\\A\\{\"displayTimeUnit\":\"ns\",\"traceEvents\":\\[\\n"
                                 "(\\n\\]\\}|[^\\n]*\"memory and channels\")"},
    [OUTPUT_VCD] = {"a waveform", "\\A\\$version stallcast \\$end\\n"},
    [OUTPUT_PROGRAM] = {"a compiled program", "\\Astallcast program \\d+ \\d+ "},
    [OUTPUT_BOARD] = {"a calibrated board file", "\\nname=[^\\n]*_calibrated\\n"},
    [OUTPUT_DESIGN_TABLE] = {"a table of designs", "\\Arank,pick,status,source,"},
    [OUTPUT_NPY] = {"an unmodified .npy dump", NULL},
    [OUTPUT_TEXT_DATA] = {"an unmodified text dump", NULL},
    [OUTPUT_RAW] = {"a raw dump", NULL},
    [OUTPUT_SOURCE] = {NULL, NULL},
};

static bool has_owner_attribute(OutputKind kind)
{
    return kinds[kind].description && !kinds[kind].signature;
}

/* The size and the modification time make the attribute invalid once the file is edited. */
static char *format_owner_attribute(OutputKind kind, const struct stat *status)
{
    return g_strdup_printf("%s %jd %jd.%09ld", kinds[kind].description, (intmax_t)status->st_size,
                           (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

static bool matches_owner_attribute(const char *path, OutputKind kind, const struct stat *status)
{
    char actual[128] = {0};
    g_autofree char *expected = format_owner_attribute(kind, status);
    return getxattr(path, OWNER_ATTRIBUTE, actual, sizeof actual - 1) > 0 &&
           g_str_equal(actual, expected);
}

static bool check_replaceable(const char *path, OutputKind kind, const struct stat *status,
                              Diagnostics *diags)
{
    if (has_owner_attribute(kind) && matches_owner_attribute(path, kind, status))
        return true;
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &error);
    if (!file)
        return diag_fail(diags, NO_LOCATION, "cannot check the existing file %s: %s", path,
                         error->message);
    const char *data = g_mapped_file_get_contents(file);
    size_t bytes = g_mapped_file_get_length(file);
    if (kinds[kind].signature && file_format_matches(kinds[kind].signature, data, bytes))
        return true;
    const char *format = file_format_identify(data, bytes);
    if (!format && file_format_is_text(data, bytes))
        format = "a text file";
    if (!format && kind == OUTPUT_RAW)
        return true;
    if (!kinds[kind].description)
        return diag_fail(
            diags, NO_LOCATION,
            "%s exists, and writing would overwrite it: remove it, or choose another path", path);
    return diag_fail(diags, NO_LOCATION,
                     "cannot write %s: it would overwrite %s, which is not %s that stallcast "
                     "wrote: remove it, or choose another path",
                     path, format ? format : "a binary file", kinds[kind].description);
}

bool output_check(const char *path, OutputKind kind, Diagnostics *diags)
{
    struct stat status;
    bool has_contents = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    return (!has_contents || check_replaceable(path, kind, &status, diags)) &&
           file_check_writable(path, diags);
}

bool output_write(const char *path, OutputKind kind, const void *data, size_t bytes,
                  Diagnostics *diags)
{
    if (!output_check(path, kind, diags) || !file_write(path, data, bytes, diags))
        return false;
    struct stat status;
    if (has_owner_attribute(kind) && stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        /* On a file system without extended attributes, the next output_check refuses the path. */
        g_autofree char *value = format_owner_attribute(kind, &status);
        setxattr(path, OWNER_ATTRIBUTE, value, strlen(value), 0);
    }
    return true;
}
