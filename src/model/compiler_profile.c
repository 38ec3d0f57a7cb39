#include "model/compiler_profile.h"

#include <stdlib.h>
#include <string.h>

static_assert(RULE_COUNT <= 8 * sizeof(RuleSet));

extern const EmbeddedFile compiler_files[];

struct RuleOverride {
    const char *text; /* As the user wrote it. */
    Rule rule;
    SourceLocation location; /* Without a file, the override applies everywhere. */
    bool is_matched;
    RuleOverride *next;
};

/* Returns 161 for "16.1", and 231 for oneAPI's "2023.1". */
static uint32_t parse_version_number(const char *version)
{
    char *dot;
    uint64_t major = g_ascii_strtoull(version, &dot, 10);
    return (uint32_t)(major % 100 * 10 + g_ascii_strtoull(dot + 1, NULL, 10));
}

/* Returns the release whose MAJOR.MINOR `text` names, as in "19.1.0 Build 240"; or NULL. */
static const char *find_release(char **releases, const char *text)
{
    for (; *releases; releases++)
        if (g_str_has_prefix(text, *releases) &&
            g_regex_match_simple("^\\d+\\.\\d(\\.\\d+)*( |$)", text, G_REGEX_RAW, 0))
            return *releases;
    return NULL;
}

static bool select_version(Arena *arena, GKeyFile *file, CompilerRequest request,
                           CompilerProfile *compiler, Diagnostics *diags)
{
    g_auto(GStrv) releases = g_key_file_get_string_list(file, "versions", "releases", NULL, NULL);
    g_autofree char *family_version = g_key_file_get_value(file, "versions", request.family, NULL);
    const char *version = request.board_version ? request.board_version : family_version;
    if (request.user_version) {
        version = request.user_version;
        compiler->version_origin = ORIGIN_USER;
    } else if (request.report_version && find_release(releases, request.report_version)) {
        version = request.report_version;
        compiler->version_origin = ORIGIN_REPORT;
    } else if (request.report_version) {
        diag_warn(diags, NO_LOCATION,
                  "the report's aoc version '%s' is unknown, so version %s is modelled; "
                  "--aoc-version selects another",
                  request.report_version, version);
    }
    compiler->version = arena_strdup(arena, find_release(releases, version));
    if (!compiler->version) {
        g_autofree char *list = g_strjoinv(", ", releases);
        return diag_fail(diags, NO_LOCATION, "%s is '%s', and must be a release of aoc: %s",
                         request.user_version ? "--aoc-version" : "the board's aoc_version",
                         version, list);
    }
    compiler->version_number = parse_version_number(compiler->version);
    return true;
}

/* `scope` is "all", or a list of families and a version range FIRST-LAST; either may be omitted. */
static bool is_in_scope(const char *scope, const char *family, uint32_t version_number)
{
    g_auto(GStrv) terms = g_strsplit(scope, " ", -1);
    for (char **term = terms; *term; term++) {
        const char *dash = strchr(*term, '-');
        if (dash && (version_number < parse_version_number(*term) ||
                     version_number > parse_version_number(dash + 1)))
            return false;
    }
    return g_ascii_isdigit(scope[0]) || g_str_equal(scope, "all") ||
           g_strv_contains((const char *const *)terms, family);
}

/* Reads "on", "off", "N" or "N or ALTERNATIVE". */
static void parse_rule_value(const char *text, CompilerRule *rule)
{
    char *rest;
    rule->value = g_str_equal(text, "on") + (uint32_t)g_ascii_strtoull(text, &rest, 10);
    rule->alternative = rest == text ? !rule->value : rule->value;
    if (g_str_has_prefix(rest, " or "))
        rule->alternative = (uint32_t)g_ascii_strtoull(rest + strlen(" or "), &rest, 10);
    g_assert(!*rest || g_str_equal(text, "on") || g_str_equal(text, "off"));
}

/* Every key but `description` is a scope, and the last one that matches applies. */
static CompilerRule read_rule(Arena *arena, GKeyFile *file, const char *enumerator,
                              const char *family, uint32_t version_number)
{
    CompilerRule rule = {
        .name = arena_adopt(arena, g_ascii_strdown(enumerator + strlen("RULE_"), -1), g_free)};
    rule.description =
        arena_adopt(arena, g_key_file_get_value(file, rule.name, "description", NULL), g_free);
    g_assert(rule.description);
    g_auto(GStrv) scopes = g_key_file_get_keys(file, rule.name, NULL, NULL);
    for (char **scope = scopes; *scope; scope++)
        if (is_in_scope(*scope, family, version_number))
            rule.scope = arena_strdup(arena, *scope);
    EvidencedValue entry = evidence_read_entry(arena, file, rule.name, rule.scope);
    parse_rule_value(entry.value, &rule);
    rule.evidence = entry.evidence;
    return rule;
}

static bool add_override(Arena *arena, CompilerProfile *compiler, const char *text,
                         Diagnostics *diags)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(\\w+)(?:@(.+):([1-9]\\d{0,8}))?$", text, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 2)
        return diag_fail(diags, NO_LOCATION,
                         "--flip-rule is '%s', and must be NAME or NAME@FILE:LINE", text);
    RuleOverride override = {.text = arena_strdup(arena, text), .next = compiler->overrides};
    while (override.rule < RULE_COUNT &&
           !g_str_equal(compiler->rules[override.rule].name, parts[1]))
        override.rule++;
    if (override.rule == RULE_COUNT)
        return diag_fail(diags, NO_LOCATION,
                         "--flip-rule names the unknown rule '%s'; analyze --json lists the rules "
                         "of each loop, LSU and memory",
                         parts[1]);
    const CompilerRule *rule = &compiler->rules[override.rule];
    if (rule->alternative == rule->value)
        return diag_fail(diags, NO_LOCATION,
                         "--flip-rule names '%s', whose value %u has no alternative", rule->name,
                         rule->value);
    if (strchr(text, '@'))
        override.location =
            LINE_LOCATION(arena_strdup(arena, parts[2]), (uint32_t)strtoul(parts[3], NULL, 10));
    compiler->overrides = arena_copy(arena, &override, 1, sizeof override);
    return true;
}

const CompilerProfile *compiler_profile_load(Arena *arena, CompilerRequest request,
                                             Diagnostics *diags)
{
#define QUOTE_RULE(enumerator) #enumerator,
    static const char *const enumerators[] = {FOR_EACH_RULE(QUOTE_RULE)};
    GKeyFile *file = evidence_open_file(arena, compiler_files, "aoc");
    CompilerProfile *compiler = ARENA_NEW(arena, CompilerProfile);
    request.family = arena_adopt(arena, g_ascii_strdown(request.family, -1), g_free);
    if (!select_version(arena, file, request, compiler, diags))
        return NULL;
    for (Rule rule = 0; rule < RULE_COUNT; rule++)
        compiler->rules[rule] =
            read_rule(arena, file, enumerators[rule], request.family, compiler->version_number);
    for (size_t i = 0; i < request.flipped_rule_count; i++)
        if (!add_override(arena, compiler, request.flipped_rules[i], diags))
            return NULL;
    return compiler;
}

/* The file of `pattern` may omit leading directories. */
static bool matches_location(SourceLocation pattern, SourceLocation location)
{
    if (!pattern.file)
        return true;
    if (pattern.line != location.line || !location.file ||
        !g_str_has_suffix(location.file, pattern.file))
        return false;
    size_t prefix_length = strlen(location.file) - strlen(pattern.file);
    return prefix_length == 0 || location.file[prefix_length - 1] == '/';
}

uint32_t compiler_apply_rule(const CompilerProfile *compiler, Rule rule, SourceLocation location,
                             RuleSet *applied)
{
    uint32_t value = compiler->rules[rule].value;
    if (applied)
        *applied |= (RuleSet)1 << rule;
    for (RuleOverride *override = compiler->overrides; override; override = override->next) {
        if (override->rule == rule && matches_location(override->location, location)) {
            override->is_matched = true;
            value = compiler->rules[rule].alternative;
        }
    }
    return value;
}

void compiler_check_overrides(const CompilerProfile *compiler, Diagnostics *diags)
{
    for (const RuleOverride *override = compiler->overrides; override; override = override->next)
        if (!override->is_matched)
            diag_warn(diags, NO_LOCATION,
                      "--flip-rule %s has no effect: the rule applies to no construct there",
                      override->text);
}
