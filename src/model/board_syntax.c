#include "model/board_syntax.h"

#include <string.h>

/* The expressions are applied in order. */
static const struct {
    const char *pattern, *replacement;
} substitutions[] = {
    {"\\h", " "},
    /* Keys and the kinds of groups may be in any letter case. */
    {"^[ []*+[A-Za-z_]+", "\\L\\0"},
    {"^ *[#;].*", ""},
    {"^ *\\[ *(.*?) *\\] *(?:[#;].*)?$", "[\\1]"},
    {"^(\\[[a-z]+) +", "\\1 "},
    /* Free text has no trailing comment, and in a list a semicolon is the separator. */
    {"^(?! *(?:description|caveat) *=|\\[)(.*?) #.*", "\\1"},
    {"^(?! *(?:description|caveat|names|aliases) *=|\\[)(.*?) ;.*", "\\1"},
};

static char *apply_substitutions(const char *text)
{
    char *result = g_strdup(text);
    for (size_t index = 0; index < G_N_ELEMENTS(substitutions); index++) {
        g_autoptr(GRegex) regex = g_regex_new(substitutions[index].pattern,
                                              G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0, NULL);
        char *replaced =
            g_regex_replace(regex, result, -1, 0, substitutions[index].replacement, 0, NULL);
        if (replaced) {
            g_free(result);
            result = replaced;
        }
    }
    return result;
}

/* Rejects list items that are probably a comment: they would otherwise become names. */
static bool check_names(GKeyFile *keys, const char *group, const char *path, Diagnostics *diags)
{
    g_autofree char *value = g_key_file_get_value(keys, group, "names", NULL);
    if (!value)
        return true;
    bool mixes_separators =
        strpbrk(value, ";,") && g_regex_match_simple("[^;, ] +[^;, ]", value, 0, 0);
    if (!mixes_separators && !strpbrk(value, "#\"'") && !strstr(value, "//"))
        return true;
    return diag_fail(diags, LINE_LOCATION(path, 0),
                     "[%s] names is '%s', and must be unquoted names separated by ';'; a comment "
                     "after them starts with ' #'",
                     group, value);
}

bool board_syntax_parse(GKeyFile *keys, const char *path, const char *text, Diagnostics *diags)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *plain = apply_substitutions(valid);
    g_autoptr(GError) error = NULL;
    if (!g_key_file_load_from_data(keys, plain, strlen(plain), G_KEY_FILE_NONE, &error))
        return diag_fail(diags, LINE_LOCATION(path, 0),
                         "not a board file, which has [group], key = value and # comment lines: %s",
                         error->message);
    g_auto(GStrv) groups = g_key_file_get_groups(keys, NULL);
    for (char **group = groups; *group; group++)
        if (!check_names(keys, *group, path, diags))
            return false;
    return true;
}
