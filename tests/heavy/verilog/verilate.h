#pragma once
#include "support/run.h"

/* Builds the module `top` of these files with Verilator, runs it, and returns what it printed. */
char *verilate(const Scratch *scratch, const char *files);
