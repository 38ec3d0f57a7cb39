/* The list of commands, and the selection of one by the first argument. */
#pragma once
#include "clients/commands/call.h"

/* Expands the @FILEs of `argv` and runs the command. With --json, call->output is always set. */
ExitStatus dispatch_command(Call *call, char **argv, size_t count);
/* Returns the dumps and the diagnostics of a finished call, and frees call->dumps. */
char *call_take_messages(Call *call);
