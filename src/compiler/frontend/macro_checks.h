/* Warnings of -D options that do not select the branch that the user expects. */
#pragma once
#include "compiler/frontend/source_text.h"

/* Warns that the #if at `location` evaluates the undefined `identifier`, if a -D value holds it. */
void macro_check_undefined(const BuildOptions *options, const char *identifier,
                           SourceLocation location, Diagnostics *diags);

/* Warns of each -D name that the source does not use, while it tests one that differs only in
 * letter case. */
void macro_check_letter_case(const SourceText *source, const BuildOptions *options,
                             Diagnostics *diags);
