/* Runs a command with the standard streams: signals, colour and printing. */
#pragma once
#include "clients/commands/call.h"

ExitStatus cli_main(int argc, char **argv);
