/* Rendering of the modelled aoc version and of the rules that shaped a Design. A Design that was
 * made from a report alone has no CompilerProfile, and renders neither. */
#pragma once
#include <jansson.h>

#include "model/design.h"
#include "render/text_writer.h"

void compiler_write_version(TextWriter *writer, const Design *design, size_t label_columns);
/* Adds `rules` to the JSON of a loop, an LSU or a memory: the names of the members of `rules`. */
void compiler_add_rule_names(json_t *object, const Design *design, RuleSet rules);
/* Adds `rules` to the root: the description and the evidence of every rule that was applied. */
void compiler_add_rule_details(json_t *root, const Design *design);
