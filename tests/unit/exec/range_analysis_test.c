/* Range analysis against execution, on seeded random kernels: a range of work-groups that it proves
 * safe never faults. `-m thorough` tries more seeds. */
#include "runtime/board_open.h"
#include "runtime/program_stages.h"
#include "support/run.h"

constexpr int QUICK_SEEDS = 4;
constexpr int THOROUGH_SEEDS = 100;
constexpr int KERNEL_COUNT = 24;
constexpr int GROUP_COUNT = 24; /* 6 x 4 */
constexpr int GROUP_ITEMS = 8;  /* 4 x 2 */
constexpr int LAUNCH_COUNT = 6;
constexpr int MAX_BUFFER_BYTES = 4096;

#define CHOOSE(random, array) (array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]

/* Copies `template`, with a random expression for each @ and a random comparison for each ~. */
static void expand_template(GString *source, GRand *random, const char *template, int depth)
{
    static const char *const leaves[] = {"x", "x", "y", "l", "j", "j", "n", "1", "3", "8", "37"};
    static const char *const operators[] = {"(@ + @)",
                                            "(@ + @)",
                                            "(@ - @)",
                                            "(@ * 5)",
                                            "(y * n + @)",
                                            "(@ * @)",
                                            "(@ / 3)",
                                            "(@ % 7)",
                                            "(@ >> 2)",
                                            "(@ & 28)",
                                            "(@ & @)",
                                            "(@ | @)",
                                            "(@ ^ @)",
                                            "(int)(uchar)@",
                                            "(int)(char)@",
                                            "(~ ? @ : @)",
                                            "min(@, @)",
                                            "max(@, @)",
                                            "clamp(@, 2, 90)",
                                            "mad24(@, 3, @)",
                                            "(@ << (j & 3))",
                                            "(int)((uint)@ % n)",
                                            "(int)((uint)@ >> 28)",
                                            "(int)(@ * 0x40000001u)"};
    static const char *const comparisons[] = {"@ < @",  "@ <= @",     "@ > @",
                                              "@ == @", "@ != @",     "(uint)@ < (uint)@",
                                              "~ && ~", "!(~) || (~)"};
    for (; *template; template++) {
        if (*template == '@')
            expand_template(source, random,
                            depth > 0 && g_rand_int_range(random, 0, 4) ? CHOOSE(random, operators)
                                                                        : CHOOSE(random, leaves),
                            depth - 1);
        else if (*template == '~')
            expand_template(source, random, depth > 0 ? CHOOSE(random, comparisons) : "x < n",
                            depth - 1);
        else
            g_string_append_c(source, *template);
    }
}

static char *generate_source(GRand *random)
{
    static const char *const bodies[] = {
        "b[@] = 1;",
        "if (~) b[@] = 1;",
        "if (~) b[@] = 1; else b[@] = 2;",
        "int v = @; if (v >= 0 && v < n) b[v * 2 + @] = 1;",
        "for (j = 0; j < n; j++) b[@] = 1;",
        "for (j = n; j >= 0; j -= 3) if (~) b[@] = 1;",
        "for (j = x; j <= x + n; j += 2) b[@] = 1; b[j] = 2;",
        "for (j = n; j > 0; j >>= 1) b[@] = 1;",
        "for (j = 0; j < n; j++) { if (~) break; b[@] = 1; } b[j + @] = 2;",
        "for (int r = 0; r < n; r++) for (j = 0; j < r; j++) b[r + @] = 1;",
        "for (uchar c = n; c != 3; c += 5) b[c + @] = 1;",
        "for (int r = 0; r < n; r++) { b[j] = 1; j += @ & 3; }",
        "for (global volatile uchar *p = b + x; p < b + x + n; p++) p[@] = 1;",
    };
    GString *source = g_string_new(NULL);
    for (int i = 0; i < KERNEL_COUNT; i++) {
        g_string_append_printf(source,
                               "kernel void k%d(global volatile uchar *b, int n) {\n"
                               "    int x = get_global_id(0), y = get_global_id(1);\n"
                               "    int l = get_local_id(0), j = 2;\n    ",
                               i);
        expand_template(source, random, CHOOSE(random, bodies), g_rand_int_range(random, 1, 4));
        g_string_append(source, "\n}\n");
    }
    return g_string_free(source, false);
}

static bool does_group_fault(Native *native, const Launch *launch, uint64_t index)
{
    g_autoptr(Diagnostics) diags = diag_new();
    Executor *executor = executor_new(native, &(RunOptions){0});
    EventStream *stream = executor_launch(executor, launch);
    g_assert_true(executor_compile(executor, diags));
    void *group = stream->methods->begin_group(stream, index);
    bool has_faulted = false;
    for (int item = 0; item < GROUP_ITEMS && !has_faulted; item++) {
        Frame *frame;
        stream->methods->begin_tokens(stream, group, &frame, 1);
        while (frame->progress != FRAME_CLOSED && !has_faulted)
            has_faulted = stream->methods->advance(stream, frame) == STREAM_FAULT;
    }
    executor_free(executor);
    return has_faulted;
}

typedef struct {
    uint64_t safe_count, proved_count, faulty_count; /* Of ranges. */
} Statistics;

static void check_launch(Native *native, const Launch *launch, GRand *random, const char *source,
                         Statistics *statistics)
{
    int faults_before[GROUP_COUNT + 1] = {0};
    for (uint64_t i = 0; i < GROUP_COUNT; i++)
        faults_before[i + 1] = faults_before[i] + does_group_fault(native, launch, i);
    Executor *executor = executor_new(native, &(RunOptions){0});
    EventStream *stream = executor_launch(executor, launch);
    for (int first = 0; first < GROUP_COUNT; first++) {
        int end = first % 2 ? first + 1 : g_rand_int_range(random, first, GROUP_COUNT) + 1;
        bool is_safe = faults_before[end] == faults_before[first];
        bool is_proved = !(stream->methods->analyze_groups(stream, (uint64_t)first, (uint64_t)end) &
                           GROUPS_MAY_FAULT);
        if (is_proved && !is_safe)
            g_error("groups %d to %d of %s were proved safe, but fault:\n%s", first, end - 1,
                    launch->kernel->signature->name, source);
        statistics->safe_count += is_safe;
        statistics->faulty_count += !is_safe;
        statistics->proved_count += is_proved;
    }
    executor_free(executor);
}

/* One JIT module for all kernels is much cheaper than one for each. */
static void compile_kernels(Native *native, const Design *design, Diagnostics *diags)
{
    Executor *executor = executor_new(native, &(RunOptions){});
    LaunchArg args[] = {{}, {.value = &(int32_t){}}};
    for (size_t i = 0; i < design->kernel_count; i++)
        executor_launch(executor, &(Launch){.kernel = &design->kernels[i],
                                            .args = args,
                                            .global = {1, 1, 1},
                                            .local = {1, 1, 1}});
    g_assert_true(executor_compile(executor, diags));
    executor_free(executor);
}

static void test_random_kernels(const void *data)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(data));
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Diagnostics) diags = diag_new();
    g_autoptr(Scratch) scratch = scratch_new();
    g_autofree char *source = generate_source(random);
    scratch_write_text(scratch, "k.cl", source);
    const char *path = arena_printf(arena, "%s/k.cl", scratch);
    BuildOptions options = {.source_paths = &path, .source_count = 1};
    g_autoptr(Program) program = program_open(&options, board_open(arena, "p385a", diags), diags);
    g_assert_nonnull(program);
    const Design *design = program_synthesize(program, diags);
    g_assert_nonnull(design);
    compile_kernels(program->native, design, diags);
    Statistics statistics = {0};
    void *memory = arena_alloc(arena, MAX_BUFFER_BYTES, 1);
    for (size_t i = 0; i < design->kernel_count * LAUNCH_COUNT; i++) {
        int32_t n = g_rand_int_range(random, 1, 40);
        uint64_t limit = MAX_BUFFER_BYTES >> g_rand_int_range(random, 0, 10);
        Buffer buffer = {.data = memory,
                         .bytes = (uint64_t)g_rand_int_range(random, 1, (int)limit),
                         .address = 64};
        LaunchArg args[] = {{.buffer = &buffer}, {.value = &n}};
        Launch launch = {.kernel = &design->kernels[i / LAUNCH_COUNT],
                         .args = args,
                         .dimensions = 2,
                         .global = {24, 8, 1},
                         .local = {4, 2, 1}};
        if (launch.kernel->kind == KERNEL_NDRANGE)
            check_launch(program->native, &launch, random, source, &statistics);
    }
    g_test_message("%" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " safe ranges were proved",
                   statistics.proved_count, statistics.safe_count);
    g_assert_cmpuint(statistics.faulty_count, >, 0);
    g_assert_cmpuint(2 * statistics.proved_count, >, statistics.safe_count);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (uint32_t seed = 0; seed < (g_test_thorough() ? THOROUGH_SEEDS : QUICK_SEEDS); seed++) {
        g_autofree char *path = g_strdup_printf("/range-analysis/random-kernels/%u", seed);
        g_test_add_data_func(path, GUINT_TO_POINTER(seed), test_random_kernels);
    }
    return g_test_run();
}
