/* Source and build lines that aoc refuses, warns of, or reads other than the user expects. */
#include <string.h>

#include "support/run.h"

#define CHANNELS "#pragma OPENCL EXTENSION cl_intel_channels : enable\n"
#define KERNEL "kernel void k(global int *restrict a) { *a = 1; }\n"
#define TICKS_READER \
    "channel int ticks;\nkernel void k(global int *a) { *a = read_channel_intel(ticks); }\n"
#define AUTORUN(attributes)                                          \
    CHANNELS TICKS_READER "__attribute__((autorun" attributes "))\n" \
                          "kernel void tick(void) { write_channel_intel(ticks, 1); }\n"
#define ARRAY(type, attributes)                                                                \
    "kernel void k(global " type " *restrict a, int n) {\n" type " __attribute__((" attributes \
    ")) t[16];\n"                                                                              \
    "for (int i = 0; i < 16; i++) t[i] = a[i];\n*a = t[n & 15]; }\n"
#define LOCAL_ARGUMENT(bytes)                                                                 \
    "kernel void k(global int *a, __attribute__((local_mem_size(" bytes "))) local int *t)\n" \
    "{ t[*a] = 1; *a = t[0]; }\n"
#define LOOP(before)                                          \
    "kernel void k(global int *restrict a, int n) {\n" before \
    "\nfor (int i = 0; i < n; i++) a[a[i]]++; }\n"
#define UPLINK(type)                                                                 \
    CHANNELS "channel " type " uplink __attribute__((io(\"kernel_output_ch0\")));\n" \
             "kernel void k(int n) { write_channel_intel(uplink, n); }\n"

typedef struct {
    const char *name, *source, *options;
    /* Glob patterns for one of the warnings and one of the errors. NULL if there must be none. */
    const char *warning, *error;
} DiagnosticCase;

static const DiagnosticCase cases[] = {
    {"autorun/valid", AUTORUN(", max_global_work_dim(0)"), .options = ""},
    {"autorun/no-size", AUTORUN(""), "", .warning = "k.cl:5: *max_global_work_dim(0) or*'tick'"},
    {"autorun/size-not-power-of-two", AUTORUN(", reqd_work_group_size(3, 1, 1)"), "",
     .warning = "k.cl:5: *powers of two*(3,1,1)*"},
    {"autorun/io-channel",
     CHANNELS TICKS_READER "channel ulong4 wire __attribute__((io(\"kernel_input_ch0\")));\n"
                           "__attribute__((autorun, max_global_work_dim(0))) kernel void copy()\n"
                           "{ write_channel_intel(ticks, read_channel_intel(wire).s0); }\n",
     "--board p520", .warning = "k.cl:6: the autorun kernel 'copy' uses the I/O channel*"},
    {"group/above-maximum",
     "__attribute__((reqd_work_group_size(8, 8, 1), max_work_group_size(64, 1, 1))) " KERNEL, "",
     .warning = "*contradicts its max_work_group_size*"},
    {"group/task", "__attribute__((reqd_work_group_size(8, 1, 1), max_global_work_dim(0))) " KERNEL,
     "", .warning = "*contradicts its max_global_work_dim(0)*"},
    {"local-size/valid", LOCAL_ARGUMENT("4096"), .options = ""},
    {"local-size/not-power-of-two", LOCAL_ARGUMENT("3000"), "",
     .warning = "k.cl:1: local_mem_size(3000) of 't' is not a power of two*use 4096"},
    {"memory/valid", ARRAY("int", "numbanks(4), bankwidth(16), doublepump"), .options = ""},
    {"memory/register-with-banks", ARRAY("int", "register, numbanks(2), bankwidth(4)"), "",
     .error = "k.cl:2: 't' cannot have both 'register' and 'numbanks'"},
    {"memory/register-with-pump", ARRAY("int", "register, doublepump"), "",
     .error = "*'register' and 'doublepump'"},
    {"memory/bank-splits-scalar", ARRAY("int", "numbanks(2), bankwidth(2)"), "",
     .error = "k.cl:2: bankwidth(2) is less than the 4 bytes*"},
    {"memory/bank-splits-vector", ARRAY("int4", "numbanks(4), bankwidth(4)"), "",
     .warning = "k.cl:2: bankwidth(4) is less than the 16 bytes*"},
    {"memory/banks-exceed-variable", ARRAY("int", "numbanks(32), bankwidth(4)"), "",
     .warning = "*takes 128 bytes, but the variable has only 64*"},
    {"memory/bank-bits-count", ARRAY("int", "numbanks(2), bank_bits(1, 0)"), "",
     .error = "*numbanks(2), but its 2 'bank_bits' select 4 banks"},
    {"memory/bank-bits-gap", ARRAY("int", "bank_bits(2, 0)"), "", .warning = "*not consecutive*"},
    {"memory/one-port-count", ARRAY("int", "singlepump, numreadports(2)"), "",
     .warning = "*needs both 'numreadports' and 'numwriteports'*"},
    {"channels/not-enabled", "channel int c;\n" KERNEL, "",
     .warning = "k.cl:1: aoc 17.1 and later refuse a channel without*"},
    {"channels/other-extension",
     "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#if 0\n" CHANNELS
     "#endif\nchannel int c;\n" KERNEL,
     "", .warning = "k.cl:5: *refuse a channel without*"},
    {"channels/enabled-by-operator",
     "_Pragma(\"OPENCL EXTENSION cl_intel_channels : enable\")\nchannel int c;\n" KERNEL,
     .options = ""},
    {"channels/altera-call",
     CHANNELS "channel int c;\nkernel void k() { write_channel_nb_altera(c, 1); }\n"
              "kernel void l() { read_channel_altera(c); }\n",
     "", .warning = "k.cl:3: aoc 17.0 and later refuse write_channel_nb_altera*"},
    {"io/matching-width", UPLINK("uint8"), .options = "-board=p520_max_sg280l"},
    {"io/narrow", UPLINK("uint"), "-board=p520_max_sg280l",
     .warning = "k.cl:2: `kernel_output_ch0` is 256 bits wide and the channel's type 32*"},
    {"pragma/label-before", LOOP("each:\n#pragma ivdep"), .options = ""},
    {"pragma/label-after", LOOP("#pragma ivdep\neach:"), "",
     .warning = "k.cl:2: aoc 19.2 refuses a label between #pragma ivdep and its loop*"},
    {"pragma/quoted-as-written", "#pragma OPENCL_EXTENSION cl_altera_channels : enable\n" KERNEL,
     "", .warning = "k.cl:1: #pragma OPENCL_EXTENSION cl_altera_channels : enable is unknown*"},
    {"pragma/no-break-spaces",
     "#pragma\u00a0OPENCL\u00a0EXTENSION\u00a0cl_intel_channels : enable\nchannel int c;\n" LOOP(
         "#pragma\u00a0ivdep"),
     .options = ""},
    {"pragma/name-is-a-macro", CHANNELS "channel int c;\n" KERNEL, .options = "-DOPENCL"},
    {"pragma/misplaced-reassociate", LOOP("n++;\n#pragma clang fp reassociate(on)"), "",
     .warning = "k.cl:3: this #pragma clang fp is ignored*"},
    {"comment/shift-jis",
     "kernel void k(global int *a) {\nint x = 1; // \x8d\x82\x90\xab\x94\x5c\nx += 41;\n*a = x; "
     "}\n",
     "", .warning = "k.cl:2: this // comment ends in a backslash*"},
    {"comment/harmless", "// a \\\n// b\n/* c /* d */\n" KERNEL, .options = "-Werror"},
    {"define/default", "#ifndef V\n#define V 8\n#endif\n" KERNEL, .options = "-DV=4"},
    {"define/same-value", "#undef V\n#define V 4\n" KERNEL, .options = "-DV=4"},
    {"define/override", "#define V 8\n" KERNEL, "-DV=4",
     .warning = "k.cl:1: this #define overrides -DV=4;*"},
    {"define/override-after-undef", "#undef V\n#define V 8\n" KERNEL, "-DV=4",
     .warning = "k.cl:2: this #define overrides -DV=4;*"},
    {"define/function-like", "#define F(x) x\n" KERNEL, "'-DF(x)=2*x'",
     .warning = "*overrides -DF(x)=2*x;*"},
    {"define/undef", "#undef V\n" KERNEL, "-DV",
     .warning = "k.cl:1: this #undef overrides -DV=1;*"},
    {"define/override-causes-error", "#define V 8\n#if V > 4\n#error too wide\n#endif\n" KERNEL,
     "-DV=4", "k.cl:1: this #define overrides -DV=4;*", "k.cl:3: too wide*"},
    {"define/undefined-value", "#if FAST\n#endif\n" KERNEL, "-DFAST=TRUE",
     .warning = "k.cl:1: #if evaluates the undefined identifier TRUE*-DFAST=TRUE*"},
    {"define/undefined-elsewhere", "#if FAST || DEBUG\n#endif\n" KERNEL,
     .options = "-DFAST=0 -Werror"},
    {"define/letter-case", "/* Fast */\n#ifdef FAST\n#endif\n" KERNEL, "-DFast=1",
     .warning = "k.cl:2: Fast does not set the macro FAST*"},
    {"flags/warning", "#warning example\n" KERNEL, "", .warning = "k.cl:1: example"},
    {"flags/suppressed", "#warning example\n" KERNEL, .options = "-w -Werror"},
    {"flags/werror", "#warning example\n" KERNEL, "-Werror", .error = "k.cl:1: example [-Werror]*"},
    {"flags/werror-in-compiler", "kernel void k(global int *a) { *a /= 0; }\n", "-Werror",
     .error = "k.cl:1: division by zero*"},
    {"flags/werror-spares-model-limits", ARRAY("int", "force_pow2_depth(0)"), "-Werror",
     .warning = "*is not modelled*"},
    {"flags/unknown-standard", KERNEL, "-cl-std=CL9.9", .error = "*-cl-std*not 'CL9.9'"},
    {"flags/standard-macro", "#if __OPENCL_C_VERSION__ == 110\n" KERNEL "#endif\n",
     .options = "-cl-std=CL1.1"},
    {"flags/fast-math-macro",
     "#if __FAST_RELAXED_MATH__ == 1 && __FINITE_MATH_ONLY__\n" KERNEL "#endif\n",
     "-cl-fast-relaxed-math", .warning = "*not modelled"},
    {"flags/default-macros",
     "#if !defined __FAST_RELAXED_MATH__ && __ENDIAN_LITTLE__\n" KERNEL "#endif\n", .options = ""},
};

static void expect_diagnostic(const Run *run, const char *key, const char *pattern)
{
    const json_t *list = json_get_path(run->json, key);
    bool is_found = false;
    for (size_t i = 0; pattern && i < json_array_size(list); i++)
        is_found |= g_pattern_match_simple(pattern, json_string_value(json_array_get(list, i)));
    if (pattern ? !is_found : json_array_size(list) > 0) {
        char *text = json_dumps(list, 0);
        g_test_fail_printf("%s are %s; expected %s", key, text, pattern ? pattern : "none");
        free(text);
    }
}

static void run_case(const void *data)
{
    const DiagnosticCase *test = data;
    g_autoptr(Scratch) scratch = scratch_new();
    scratch_write_text(scratch, "k.cl", test->source);
    const char *command = g_str_has_prefix(test->name, "io/") ? "compile" : "analyze";
    g_autoptr(Run) run = run_stallcast(scratch, "%s k.cl %s --json", command, test->options);
    expect_diagnostic(run, "warnings", test->warning);
    expect_diagnostic(run, "errors", test->error);
    g_assert_cmpint(run->status != 0, ==, test->error != NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/source-diagnostics/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], run_case);
    }
    return g_test_run();
}
