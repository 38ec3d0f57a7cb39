/* Faulty source, and files as users really save and name them. */
#include <glib/gstdio.h>
#include <sys/stat.h>

#include "unit/compiler/frontend/compiled.h"

#define KERNEL(body) "kernel void k(global int *a, int n) {\n" body "\n}\n"
#define LOOP "\nfor (int i = 0; i < n; i++) a[i] = 0;"

typedef struct {
    const char *name;
    DiagLevel level;
    const char *source, *pattern;
} MessageCase;

static const MessageCase message_cases[] = {
    {"caret", DIAG_ERROR, KERNEL("\ta[0]   =  /**/ 1;\n\ta[1]   =   oops + 1;"),
     "k.cl:3: use of undeclared identifier 'oops'\n    a[1]   =   oops + 1;\n               ^"},
    {"no-caret-after-macro", DIAG_ERROR, "#define N 1000\n" KERNEL("a[N] = oops;"),
     "k.cl:3: use of undeclared identifier 'oops'\n    a[N] = oops;"},
    {"after-pragmas", DIAG_ERROR, KERNEL("#pragma unroll 2\n#pragma ii 1" LOOP " oops;"),
     "k.cl:4: *'oops'*"},
    {"latin-1-line", DIAG_ERROR, KERNEL("oops; /* caf\xE9 */"), "k.cl:2: *'oops'*caf*^"},
    {"missing-macro", DIAG_ERROR, "\nchannel DATA_T c;", "k.cl:2: *add -DDATA_T=VALUE*"},
    {"missing-header", DIAG_ERROR, "\n#include \"no.h\"", "k.cl:2: 'no.h' file not found*-I*"},
    {"error-directive", DIAG_ERROR, "#error set a size", "k.cl:1: set a size*"},
    {"unclosed", DIAG_ERROR, KERNEL("a[0] = (n + 1;"), "k.cl:2: the '(' *never closed"},
    {"closed-twice", DIAG_ERROR, KERNEL("}"), "k.cl:3: *closing brace*"},
    {"empty", DIAG_ERROR, "", "k.cl: there is no kernel*"},
    {"no-kernel", DIAG_ERROR, "int f() { return 1; }", "k.cl: there is no kernel*"},
    {"includes-itself", DIAG_ERROR, "#include \"k.cl\"\n#include \"k.cl\"\n",
     "k.cl:?: #include nested too deeply*"},
    {"image", DIAG_ERROR, "\nkernel void k(read_only image2d_t i) {}", "k.cl:2: images*image2d_t*"},
    {"sampler", DIAG_ERROR, "kernel void k(sampler_t s) {}", "k.cl:1: images and samplers*"},
    {"recursion", DIAG_ERROR,
     "int g(int); int f(int x) { return g(x); } int g(int x) { return f(x); }\n" KERNEL("f(n);"),
     "k.cl:1: *recursive*"},
    {"assembly", DIAG_ERROR, KERNEL("__asm__(\"nop\");"), "k.cl:2: *assembly*"},
    {"extern", DIAG_ERROR, "extern constant int t[];\n" KERNEL("*a = t[n];"),
     "k.cl:3: 't'*extern*"},
    {"channel-in-function", DIAG_ERROR, KERNEL("channel int c;"), "k.cl:2: *outside any function*"},
    {"channel-as-array", DIAG_ERROR, "channel int c;\n" KERNEL("*a = c[0];"),
     "k.cl:3: 'c' is a channel*"},
    {"channel-argument", DIAG_ERROR, "kernel void k(channel int c) {}", "k.cl:1: *use a pipe"},
    {"channel-call", DIAG_ERROR, "channel int c;\n" KERNEL("read_channel_intel(c, 1);"),
     "k.cl:3: too many arguments in this call*"},
    {"channel-without-index", DIAG_ERROR, "channel int c[2];\n" KERNEL("read_channel_intel(c);"),
     "k.cl:3: this array of channels lacks an index*"},
    {"channel-of-other-type", DIAG_ERROR,
     "channel int4 c;\n" KERNEL("write_channel_intel(c, (float4)1);"),
     "k.cl:3: initializing 'int4' with*'float4'*"},
    {"not-a-pipe", DIAG_ERROR, KERNEL("read_pipe(a, &n);"), "k.cl:2: *must be a pipe parameter*"},
    {"too-many-channels", DIAG_ERROR, "channel int c[300][300];", "k.cl:1: *65536 channels"},
    {"pipe-types", DIAG_ERROR,
     "kernel void a(write_only pipe int p) {}\nkernel void b(read_only pipe long p) {}",
     "k.cl:2: the pipe 'p' carries long here but int on line 1*"},
    {"negative-depth", DIAG_ERROR, "\nchannel int c __attribute__((depth(-1)));",
     "k.cl:2: 'depth' takes an integer from 0*not -1"},
    {"depth-macro", DIAG_ERROR, "channel int c __attribute__((depth(DEEP)));\n" KERNEL(""),
     "k.cl:1: *-DDEEP=VALUE*"},
    {"io-name", DIAG_ERROR, "channel int c __attribute__((io(ETH)));", "k.cl:1: *string*ETH"},
    {"autorun-arguments", DIAG_ERROR, "__attribute__((autorun)) " KERNEL(""),
     "k.cl:1: the autorun kernel 'k' cannot have arguments*"},
    {"no-units", DIAG_ERROR, "__attribute__((num_compute_units(0))) " KERNEL(""),
     "k.cl:1: *from 1*not 0"},
    {"banks", DIAG_ERROR, KERNEL("int t[9] __attribute__((numbanks(3)));"),
     "k.cl:2: *power of two, not 3"},
    {"register-and-memory", DIAG_ERROR, KERNEL("int t[9] __attribute__((register, memory));"),
     "k.cl:2: 't' cannot have both*"},
    {"variable-factor", DIAG_ERROR, KERNEL("#pragma unroll n" LOOP),
     "k.cl:2: *must be a constant*"},
    {"ii-without-number", DIAG_ERROR, KERNEL("#pragma ii" LOOP),
     "k.cl:2: #pragma ii takes a number"},
    {"local-in-function", DIAG_ERROR, "int f() { local int t; return t; }",
     "k.cl:1: *return void*"},

    {"pragma-without-loop", DIAG_WARNING, KERNEL("#pragma unroll\n*a = 1;"),
     "k.cl:2: *no loop follows it"},
    {"unknown-pragma", DIAG_WARNING, KERNEL("#pragma HLS pipeline" LOOP),
     "k.cl:2: #pragma HLS pipeline is unknown*"},
    {"ivdep-clause", DIAG_WARNING, KERNEL("#pragma ivdep a" LOOP), "k.cl:2: *array(NAME)*"},
    {"unknown-attribute", DIAG_WARNING, "__attribute__((xcl_dataflow)) " KERNEL(""),
     "k.cl:1: the attribute 'xcl_dataflow' is unknown*"},
    {"merge", DIAG_WARNING, KERNEL("int t[9] __attribute__((merge(\"m\", \"width\")));"),
     "k.cl:2: *'merge' is not modelled*"},
    {"mlab", DIAG_WARNING, KERNEL("int t[9] __attribute__((memory(\"MLAB\")));"), "k.cl:2: *MLAB*"},
    {"on-member", DIAG_WARNING, "struct s { int t[2] __attribute__((register)); };" KERNEL(""),
     "k.cl:1: *'register' is not modelled on a type*"},
    {"misplaced", DIAG_WARNING, KERNEL("int t __attribute__((depth(2)));"),
     "k.cl:2: *'depth' is not modelled on a variable*"},
    {"on-helper", DIAG_WARNING, "__attribute__((autorun)) void f() {}\n" KERNEL("f();"),
     "k.cl:1: *'autorun' is not modelled on this function*"},
    {"host-pipe", DIAG_WARNING,
     "kernel void k(__attribute__((intel_host_accessible)) read_only pipe int p) {}",
     "k.cl:1: *'p' is taken as an I/O channel"},
    {"division", DIAG_WARNING, KERNEL("*a = n / 0;"), "k.cl:2: division by zero*"},
    {"pointer-as-integer", DIAG_WARNING, KERNEL("*a = a;"), "k.cl:2: *pointer to integer*"},
    {"bounds", DIAG_WARNING, KERNEL("int t[2] = {0}; *a = t[2];"),
     "k.cl:2: array index 2 is past*"},
    {"uninitialised", DIAG_WARNING, KERNEL("int x; *a = x;"), "k.cl:2: *'x' is uninitialized*"},
};

static void run_message_case(const void *data)
{
    const MessageCase *test = data;
    g_autoptr(Compiled) c = compiled_new();
    compiled_try(c, test->source);
    compiled_expect(c, test->level, test->pattern);
    g_assert_cmpint(c->program == NULL, ==, test->level == DIAG_ERROR);
}

static void test_unused_image_helper(void)
{
    g_autoptr(Compiled) c = compiled_new();
    FrontendProgram *program = compiled_clean(
        c, "float4 f(read_only image2d_t i) { const sampler_t s = CLK_FILTER_NEAREST;\n"
           "  return read_imagef(i, s, (int2)0); }\n" KERNEL(""));
    g_assert_null(LLVMGetNamedFunction(program->module, "f"));
}

static void test_not_source(void)
{
    g_autoptr(Compiled) c = compiled_new();
    compiled_run(c, "none.cl");
    compiled_expect(c, DIAG_ERROR, "none.cl: cannot read the source file: No such file*");
    compiled_run(c, ".");
    compiled_expect(c, DIAG_ERROR, ".: this is a directory*");
    g_assert_cmpint(mkfifo("fifo", 0600), ==, 0);
    compiled_run(c, "fifo");
    compiled_expect(c, DIAG_ERROR, "fifo: this is not a regular file*");
    compiled_write("k.aocx", "\177ELF\2\1\0\0", 8);
    compiled_run(c, "k.aocx");
    compiled_expect(c, DIAG_ERROR, "k.aocx: this is a binary file*");
    compiled_write("wide.cl", "\xFF\xFEk\0", 4);
    compiled_run(c, "wide.cl");
    compiled_expect(c, DIAG_ERROR, "wide.cl: *UTF-16*");
}

static void test_saved_forms(void)
{
    const char *const endings[] = {"\r\n", "\r"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autoptr(Compiled) c = compiled_new();
        g_autoptr(GString) text =
            g_string_new("\xEF\xBB\xBF#define N \\\n 4\n// gr\xFC\xDF\n" KERNEL(
                "#pragma unroll N" LOOP "\xC2\xA0"));
        g_string_replace(text, "\n", endings[i], 0);
        FrontendProgram *program = compiled_clean(c, text->str);
        g_assert_cmpuint(program->loops->unroll, ==, 4);
        g_assert_cmpuint(program->loops->location.line, ==, 6);
        g_assert_cmpstr(frontend_get_macro(program, "N"), ==, "4");
    }
}

static void test_paths(void)
{
    const char *const paths[] = {"-o k.cl", "@k.cl", "a b/gr\xC3\xBC\xC3\x9F:1.cl", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(Compiled) c = compiled_new();
        const char *path = paths[i] ? paths[i] : arena_printf(c->arena, "%s/x/k.cl", c->directory);
        c->options.include_dirs = (const char *[]){"-my includes"};
        c->options.include_dir_count = 1;
        compiled_write("-my includes/h.h", "#warning from h\n", -1);
        compiled_write(path, "#include <h.h>\n" KERNEL("*a = n / 0;"), -1);
        compiled_run(c, path);
        g_assert(c->program);
        g_assert_cmpstr(c->program->signatures->location.file, ==, path);
        compiled_expect(c, DIAG_WARNING, arena_printf(c->arena, "%s:3: division*", path));
        compiled_expect(c, DIAG_WARNING, "-my includes/h.h:1: from h");
    }
}

static void test_several_files(void)
{
    g_autoptr(Compiled) c = compiled_new();
    compiled_write("a.cl", "channel int c; kernel void a() { write_channel_intel(c, 1); }", -1);
    compiled_write("b.cl", "\nkernel void b() { read_channel_intel(c); }", -1);
    c->options.source_paths = (const char *[]){"a.cl", "b.cl"};
    c->options.source_count = 2;
    compiled_run(c, NULL);
    g_assert(c->program);
    g_assert_cmpuint(c->program->kernel_count, ==, 2);
    g_assert_cmpstr(c->program->signatures[1].location.file, ==, "b.cl");
}

static void test_build_line(void)
{
    g_autoptr(Compiled) c = compiled_new();
    c->options.defines = (const char *[]){"N=8", "1x"};
    c->options.define_count = 1;
    c->options.latencies = &(LibraryLatency){"typo", 1};
    c->options.latency_count = 1;
    compiled_try(c, "#define N 4\n" KERNEL(""));
    compiled_expect(c, DIAG_WARNING, "k.cl:1: this #define overrides -DN=8*");
    compiled_expect(c, DIAG_WARNING, "--rtl-latency typo has no effect*");
    c->options.define_count = 2;
    compiled_try(c, KERNEL(""));
    compiled_expect(c, DIAG_ERROR, "-D1x: write -DNAME*");
}

/* 10^9 copies of a long word. */
static void test_runaway_macro(void)
{
    g_autoptr(Compiled) c = compiled_new();
    g_autofree char *word = g_strnfill(1000, 'x');
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "#define M0 %s\n", word);
    for (int level = 1; level <= 9; level++) {
        g_string_append_printf(text, "#define M%d", level);
        for (int i = 0; i < 10; i++)
            g_string_append_printf(text, " M%d", level - 1);
        g_string_append_c(text, '\n');
    }
    g_string_append(text, "M9\n");
    compiled_try(c, text->str);
    compiled_expect(c, DIAG_ERROR, "k.cl: the program grows past the limit of 32 MB*");
}

static void test_deep_nesting(void)
{
    g_autoptr(Compiled) c = compiled_new();
    g_autofree char *brackets = g_strnfill(100000, '(');
    compiled_try(c, brackets);
    compiled_expect(c, DIAG_ERROR, "k.cl:1: brackets are nested more than 256 deep");
}

/* For any mutation of a program, there is a valid module or an error in the user's file.
 */
static void test_mutations(void)
{
    g_auto(GStrv) words = g_strsplit(
        "channel int c [ 2 ] __attribute__ (( depth( 4 ) )) ; typedef ap_int < 5 > t ; "
        "void f ( channel int d , read_only pipe int p ) { local int l [ 2 ] ; "
        "write_channel_intel ( d , read_pipe ( p , l ) ) ; } "
        "__attribute__ (( task )) kernel void k ( global int * a ) { \n#pragma ivdep array(a)\n "
        "\n#pragma unroll 2\n for ( t i = 0 ; i < 4 ; i ++ ) if ( * a ) ; else { local int "
        "__attribute__ (( numbanks( 2 ) )) m [ 4 ] ; m [ i ] = sqrt ( * a ) ; } }",
        " ", -1);
    int count = (int)g_strv_length(words);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < (g_test_thorough() ? 1000 : 30); round++) {
        g_autoptr(Compiled) c = compiled_new();
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i < count; i++) {
            int mutation = round ? g_rand_int_range(random, 0, count) : -1;
            if (mutation != 0)
                g_string_append_printf(text, "%s ", words[i]);
            if (mutation == 1)
                g_string_append_printf(text, "%s ", words[g_rand_int_range(random, 0, count)]);
        }
        compiled_try(c, text->str);
        g_assert_true(round > 0 || c->program);
        for (size_t i = 0; i < diag_count(c->diags); i++)
            g_assert_cmpstr(diag_get_item(c->diags, i)->location.file, ==, "k.cl");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(message_cases); i++) {
        g_autofree char *path = g_strconcat("/input/message/", message_cases[i].name, NULL);
        g_test_add_data_func(path, &message_cases[i], run_message_case);
    }
    g_test_add_func("/input/unused-image-helper", test_unused_image_helper);
    g_test_add_func("/input/not-source", test_not_source);
    g_test_add_func("/input/saved-forms", test_saved_forms);
    g_test_add_func("/input/paths", test_paths);
    g_test_add_func("/input/several-files", test_several_files);
    g_test_add_func("/input/build-line", test_build_line);
    g_test_add_func("/input/runaway-macro", test_runaway_macro);
    g_test_add_func("/input/deep-nesting", test_deep_nesting);
    g_test_add_func("/input/mutations", test_mutations);
    return g_test_run();
}
