#include "render/compiler.h"

#include "model/compiler_profile.h"
#include "render/json_values.h"

void compiler_write_version(TextWriter *writer, const Design *design, size_t label_columns)
{
    static const char *const origins[] = {
        [ORIGIN_MODEL] = ", typical for this board; --aoc-version selects another",
        [ORIGIN_REPORT] = ", from the report",
        [ORIGIN_USER] = ""};
    if (design->compiler)
        text_write_field(writer, "aoc", label_columns, "version %s%s", design->compiler->version,
                         origins[design->compiler->version_origin]);
}

void compiler_add_rule_names(json_t *object, const Design *design, RuleSet rules)
{
    json_t *names = add_array(object, "rules");
    for (Rule rule = 0; rule < RULE_COUNT; rule++)
        if (rules >> rule & 1)
            json_array_append_new(names, make_string(design->compiler->rules[rule].name));
}

static RuleSet collect_rules(const DesignKernel *kernel)
{
    RuleSet rules = 0;
    for (size_t i = 0; i < kernel->loop_count; i++)
        rules |= kernel->loops[i]->rules;
    for (size_t i = 0; i < kernel->unrolled_count; i++)
        rules |= kernel->unrolled[i].rules;
    for (size_t i = 0; i < kernel->site_count; i++)
        rules |= kernel->sites[i]->rules;
    for (size_t i = 0; i < kernel->memory_count; i++)
        rules |= kernel->memories[i].rules;
    return rules;
}

void compiler_add_rule_details(json_t *root, const Design *design)
{
    RuleSet applied = 0;
    for (size_t i = 0; i < design->kernel_count; i++)
        applied |= collect_rules(&design->kernels[i]);
    json_t *list = add_array(root, "rules");
    for (Rule index = 0; index < RULE_COUNT; index++) {
        if (!(applied >> index & 1))
            continue;
        const CompilerRule *rule = &design->compiler->rules[index];
        json_t *object = append_object(list);
        set_text(object, "name", rule->name);
        set_text(object, "description", rule->description);
        set_count(object, "value", rule->value);
        set_count_if(object, "alternative", rule->alternative != rule->value, rule->alternative);
        set_text(object, "scope", rule->scope);
        set_text(object, "evidence", evidence_get_keyword(rule->evidence.kind));
        set_nonzero(object, "report_count", rule->evidence.report_count);
        set_text(object, "citation", rule->evidence.citation);
    }
}
