#include "compiler/frontend/root_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text_file.h"
#include "compiler/frontend/clang.h"
#include "compiler/frontend/overlay.h"
#include "compiler/frontend/tokens.h"

/* The macros of every aoc version. They follow clang's header, which needs OpenCL C 3.0. */
static const char predefined[] =
    "#undef __OPENCL_C_VERSION__\n"
    "#define __OPENCL_C_VERSION__ 120\n"
    "#define __OPENCL_VERSION__ 120\n"
    "#undef __IMAGE_SUPPORT__\n"
    "#undef __opencl_c_images\n"
    "#define cl_intel_channels 1\n"
    "#define cl_altera_channels 1\n"
    "#define cl_intel_arbitrary_precision_integers 1\n"
    "#define CLK_CHANNEL_MEM_FENCE 4\n"
    "#if !__has_include(\"ihc_apint.h\")\n"
    "#pragma include_alias(\"ihc_apint.h\", \"" CLANG_HEADER_PATH "\")\n"
    "#pragma include_alias(<ihc_apint.h>, <" CLANG_HEADER_PATH ">)\n"
    "#endif\n";

/* clang would give a worse message for each of these errors, or block. */
static bool check_file(const char *path, Diagnostics *diags)
{
    SourceLocation location = LINE_LOCATION(path, 0);
    struct stat status;
    if (stat(path, &status) != 0)
        return diag_fail(diags, location, "cannot read the source file: %s", g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return diag_fail(diags, location, "this is %s; name a file of OpenCL C source",
                         S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    if (strpbrk(path, "\"\\\r\n"))
        return diag_fail(diags, location,
                         "the path of a source file cannot hold a double quote, a backslash or a "
                         "line break");
    FILE *file = fopen(path, "rbe");
    if (!file)
        return diag_fail(diags, location, "cannot read the source file: %s", g_strerror(errno));
    char start[4096];
    size_t bytes = fread(start, 1, sizeof start, file);
    fclose(file);
    if (text_is_utf16(start, bytes))
        return diag_fail(diags, location, "this file is in UTF-16; save it as UTF-8");
    if (memchr(start, '\0', bytes))
        return diag_fail(diags, location, "this is a binary file; name the OpenCL C source (.cl)");
    return true;
}

static void define_board(GString *text, const char *name)
{
    g_autofree char *word =
        g_strcanon(g_strdup(name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    g_string_append_printf(text, "#define AOCL_BOARD_%s 1\n", word);
}

static bool define_option(GString *text, const char *define, Diagnostics *diags)
{
    int name_bytes = (int)strcspn(define, "=");
    size_t word_bytes = strspn(define, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    if (word_bytes == 0 || g_ascii_isdigit(*define) || !strchr("=(", define[word_bytes]) ||
        strpbrk(define, "\r\n"))
        return diag_fail(diags, NO_LOCATION, "-D%s: write -DNAME or -DNAME=VALUE, on one line",
                         define);
    /* The empty line takes a final backslash. */
    g_string_append_printf(text, "#define %.*s %s\n\n", name_bytes, define,
                           define[name_bytes] ? define + name_bytes + 1 : "1");
    return true;
}

/* OpenCL C 1.2, 6.10. */
static void define_language(GString *text, const LanguageOptions *language)
{
    if (language->version)
        g_string_append_printf(text,
                               "#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ %u\n",
                               language->version);
    if (language->fast_relaxed_math)
        g_string_append(text, "#define __FAST_RELAXED_MATH__ 1\n");
    if (language->fast_relaxed_math || language->finite_math_only)
        g_string_append(text, "#undef __FINITE_MATH_ONLY__\n#define __FINITE_MATH_ONLY__ 1\n");
}

bool root_file_write(GString *text, const BuildOptions *options, const Board *board,
                     const CompilerProfile *compiler, const char *const *paths, size_t path_count,
                     Diagnostics *diags)
{
    g_string_append(text, predefined);
    if (compiler)
        g_string_append_printf(text, "#define INTELFPGA_CL %u\n#define ALTERA_CL %u\n",
                               compiler->version_number, compiler->version_number);
    define_language(text, &options->language);
    if (board) {
        define_board(text, board->name);
        for (const char *const *alias = board->aliases; alias && *alias; alias++)
            define_board(text, *alias);
    }
    g_string_append(text, "#line 1 \"" BUILD_LINE_FILE "\"\n");
    for (size_t i = 0; i < options->define_count; i++)
        if (!define_option(text, options->defines[i], diags))
            return false;
    for (size_t i = 0; i < path_count; i++) {
        if (!overlay_find_file(options, paths[i]) && !check_file(paths[i], diags))
            return false;
        g_string_append_printf(text, "#include \"%s\"\n", paths[i]);
    }
    return true;
}
