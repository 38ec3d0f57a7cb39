/* What a board measured, as text and as JSON. The caller frees both. */
#pragma once
#include "vendor/profile.h"

char *render_profile_text(const Profile *profile, const Diagnostics *diags, bool colour);
char *render_profile_json(const Profile *profile, const Diagnostics *diags);
