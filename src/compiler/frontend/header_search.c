#include "compiler/frontend/header_search.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const BuildOptions *options;
    GRegex *header_name;
    GPtrArray *source_directories; /* One for each file that was read. */
    GPtrArray *files;
    GHashTable *searched;
} HeaderSearch;

static void add_path(const HeaderSearch *search, const char *directory, const char *name,
                     bool is_probe)
{
    g_autofree char *joined =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(directory, name, NULL);
    char *path = arena_strdup(search->arena, tokens_get_plain_path(joined));
    g_hash_table_add(search->searched, path);
    if (is_probe && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        !g_ptr_array_find_with_equal_func(search->files, path, g_str_equal, NULL))
        g_ptr_array_add(search->files, path);
}

/* `includer` is NULL for the text of a macro, which any file may expand. */
static void add_header_names(const HeaderSearch *search, const char *text, const char *includer)
{
    bool is_probe = strstr(text, "__has_include");
    g_autofree char *own_directory = includer ? g_path_get_dirname(includer) : NULL;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(search->header_name, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (own_directory)
            add_path(search, own_directory, name, is_probe);
        for (guint i = 0; !own_directory && i < search->source_directories->len; i++)
            add_path(search, search->source_directories->pdata[i], name, is_probe);
        for (size_t i = 0; i < search->options->include_dir_count; i++)
            add_path(search, search->options->include_dirs[i], name, is_probe);
        add_path(search, ".", name, is_probe);
    }
}

static bool is_include(const Directive *directive)
{
    return g_str_has_prefix(directive->keyword, "include");
}

static bool may_expand_header_names(const SourceText *source)
{
    FOR_EACH (directive, (const Directive *)source->directives->data, source->directives->len)
        if (strstr(directive->text, "__has_include") ||
            (is_include(directive) && !strchr("\"<", *directive->text)))
            return true;
    return false;
}

void header_search_list_paths(const SourceText *source, const BuildOptions *options,
                              GPtrArray *files, GHashTable *searched)
{
    /* In quotes, in angle brackets, or bare, as the argument of a macro that stringifies it. */
    g_autoptr(GRegex) header_name =
        g_regex_new("(?|\"([^\"]++)\"|<([^<> ]++)>|(?<![\\w./-])([\\w./-]+\\.[A-Za-z]\\w*))",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *directory = g_path_get_dirname(files->pdata[i]);
        if (!g_ptr_array_find_with_equal_func(directories, directory, g_str_equal, NULL))
            g_ptr_array_add(directories, g_steal_pointer(&directory));
    }
    HeaderSearch search = {source->arena, options, header_name, directories, files, searched};
    bool scans_macros = may_expand_header_names(source);
    FOR_EACH (directive, (const Directive *)source->directives->data, source->directives->len) {
        if (is_include(directive) || (scans_macros && directive_is_conditional(directive)))
            add_header_names(&search, directive->text, directive->location.file);
        else if (scans_macros && g_str_equal(directive->keyword, "define"))
            add_header_names(&search, directive->text, NULL);
    }
    for (size_t i = 0; scans_macros && i < options->define_count; i++)
        add_header_names(&search, options->defines[i], NULL);
}
