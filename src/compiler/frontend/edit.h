/* Turns the SourceEdits of a build into replacements in the user's files, and applies those. */
#pragma once
#include "compiler/frontend/source_text.h"

/* Resolves options->edits in the translation unit `tokens`, and adds the result to `patch`. Returns
 * the unit's own SourceReplacements, or NULL after adding an error. */
GArray *edits_resolve(Arena *arena, const BuildOptions *options, const Tokens *tokens,
                      SourcePatch *patch, Diagnostics *diags);

/* Returns `options` with a held file for each file of `source` that `replacements` change. */
const BuildOptions *edits_overlay_files(const BuildOptions *options, const SourceText *source,
                                        const GArray *replacements);
/* Makes the locations in the files of `patched` refer to the files of `original`. */
void edits_link_originals(SourceText *patched, const SourceText *original,
                          const GArray *replacements);
