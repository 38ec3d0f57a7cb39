/* Chains of loops and FIFOs take the same cycles in the engine as pipelines.v does in Verilator. */
#include "heavy/verilog/verilate.h"
#include "unit/backend/pipeline/script.h"

constexpr int CHAINS = 40;
constexpr int LOOPS = 3;

static uint32_t draw_between(GRand *random, int min, int max)
{
    return (uint32_t)g_rand_int_range(random, min, max + 1);
}

/* Adds a chain to the Verilog, and returns the line that it should print. */
static const char *add_chain(Arena *arena, GString *top, GRand *random, int index)
{
    Script *script = script_new(arena, "a10gx");
    uint32_t trip_count = draw_between(random, 1, 300);
    g_string_append_printf(top, "chain #(%u", trip_count);
    for (uint32_t i = 0; i < LOOPS; i++) {
        uint32_t ii = draw_between(random, 1, index % 2 ? 5 : 2),
                 latency = draw_between(random, 1, 30);
        g_string_append_printf(top, ", %u, %u", ii, latency);
        DesignBody *body =
            &script_add_loop(script, script_add_kernel(script, KERNEL_TASK, 1, 1), trip_count, ii)
                 ->design.body;
        script_add_delay(body, latency);
        if (i > 0)
            script_add_site(script, body, SITE_CHANNEL_READ, 0)->design.channel = i - 1;
        if (i + 1 == LOOPS)
            break;
        uint32_t depth = draw_between(random, 2, 40);
        g_string_append_printf(top, ", %u", depth);
        script_add_site(script, body, SITE_CHANNEL_WRITE, latency)->design.channel =
            script_add_channel(script, depth, 1);
    }
    g_string_append_printf(top, ") chain%d (clk, report);\n", index);
    const KernelResult *kernels = script_run(script, (RunOptions){0})->kernels;
    return arena_printf(arena, "top.chain%d %u %u %u\n", index, (unsigned)kernels[0].cycles,
                        (unsigned)kernels[1].cycles, (unsigned)kernels[2].cycles);
}

static void test_chains(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(GString) top =
        g_string_new("module top;\nreg clk = 0, report = 0;\n"
                     "initial begin repeat (10000) #1 clk = !clk; report = 1; #1 $finish; end\n");
    const char *lines[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        lines[i] = add_chain(arena, top, random, i);
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "top.v", g_string_append(top, "endmodule\n")->str);
    g_autofree char *out =
        verilate(scratch, "top.v '" PROJECT_ROOT "/tests/heavy/verilog/pipelines.v'");
    for (int i = 0; i < CHAINS; i++)
        expect_contains(out, lines[i]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/verilog/chains", test_chains);
    return g_test_run();
}
