/* The source edits that shorten a loop-carried dependence. */
#pragma once
#include "compiler/frontend/editor.h"

/* Each returns false if the loop does not have the required form. */
bool edit_split_sums(Editor *editor, const SourceEdit *edit);
bool edit_forward_store(Editor *editor, const SourceEdit *edit);
bool edit_accumulate_in_variable(Editor *editor, const SourceEdit *edit);
