/* Text and JSON of advice. docs/advice.md lists the keys. */
#pragma once
#include "render/render.h"
#include "tools/advise/advice.h"

ReportSection advice_make_section(const Advice *advice); /* `advice` may be NULL. */
