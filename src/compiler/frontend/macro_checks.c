#include "compiler/frontend/macro_checks.h"

#include <string.h>

void macro_check_undefined(const BuildOptions *options, const char *identifier,
                           SourceLocation location, Diagnostics *diags)
{
    for (size_t i = 0; i < options->define_count; i++) {
        const char *value = strchr(options->defines[i], '=');
        if (value && text_has_identifier(value, identifier))
            diag_warn(diags, location,
                      "#if evaluates the undefined identifier %s, the value in -D%s, as 0; give a "
                      "number, or define %s",
                      identifier, options->defines[i], identifier);
    }
}

static void check_setting(const SourceText *source, const BuildOptions *options,
                          const char *setting, Diagnostics *diags)
{
    g_autofree char *name = g_strndup(setting, strcspn(setting, "=("));
    for (guint i = 0; i < source->files->len; i++)
        if (text_has_identifier(((const SourceFile *)source->files->pdata[i])->code->str, name))
            return;
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("\\b%s\\b", escaped);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    for (guint i = 0; regex && i < source->directives->len; i++) {
        const Directive *directive = &g_array_index(source->directives, Directive, i);
        g_autoptr(GMatchInfo) match = NULL;
        if (!directive_is_conditional(directive) ||
            !g_regex_match(regex, directive->text, 0, &match))
            continue;
        g_autofree char *tested = g_match_info_fetch(match, 0);
        FOR_EACH (define, options->defines, options->define_count)
            if (strcspn(*define, "=(") == strlen(tested) && g_str_has_prefix(*define, tested))
                return;
        diag_warn(diags, directive->location,
                  "%s does not set the macro %s that this #%s tests: the names differ in letter "
                  "case",
                  name, tested, directive->keyword);
        return;
    }
}

void macro_check_letter_case(const SourceText *source, const BuildOptions *options,
                             Diagnostics *diags)
{
    for (size_t i = 0; i < options->define_count; i++)
        check_setting(source, options, options->defines[i], diags);
    for (size_t i = 0; i < options->launch_value_count; i++)
        check_setting(source, options, options->launch_values[i], diags);
}
