/* Renders an AdapterPlan as text or JSON. */
#pragma once
#include "base/diag.h"
#include "tools/width_adapter/adapter_plan.h"

char *adapter_render_text(const AdapterPlan *plan, const Diagnostics *diags, bool colour);
char *adapter_render_json(const AdapterPlan *plan, const Diagnostics *diags);
