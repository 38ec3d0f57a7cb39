#include "heavy/verilog/verilate.h"

char *verilate(const Scratch *scratch, const char *files)
{
    g_autoptr(Run) build = run_program(
        scratch, "verilator --binary -j 0 -MAKEFLAGS OPT_FAST=-O0 --top-module top %s", files);
    run_expect_status(build, 0);
    g_autoptr(Run) run = run_program(scratch, "obj_dir/Vtop");
    run_expect_status(run, 0);
    return g_steal_pointer(&run->out);
}
