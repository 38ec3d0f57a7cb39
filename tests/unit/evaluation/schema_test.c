/* The serialisation of variants. */
#include <math.h>
#include <string.h>

#include "evaluation/variant.h"
#include "support/run.h"

#if __has_builtin(__builtin_clear_padding)
/* `path` has the keys that lead from variant_schema to the result. */
static const Schema *find_schema(const char *path)
{
    const Schema *schema = &variant_schema;
    g_auto(GStrv) keys = g_strsplit(path, " ", -1);
    for (char **key = keys; *key; key++) {
        const SchemaField *field = schema->fields;
        while (field->key && !g_str_equal(field->key, *key))
            field++;
        g_assert_nonnull(field->key);
        schema = field->schema;
    }
    return schema;
}

/* `mask` is nonzero in the bytes that need a field. */
static void expect_fields_cover(const char *path, void *mask, size_t bytes)
{
    const Schema *schema = find_schema(path);
    g_assert_cmpuint(schema->bytes, ==, bytes);
    uint8_t *uncovered = mask;
    for (const SchemaField *field = schema->fields; field->key; field++) {
        memset(uncovered + field->offset, 0, field->bytes);
        if (field->kind == FIELD_ARRAY)
            memset(uncovered + field->count_offset, 0, sizeof(size_t));
    }
    for (size_t i = 0; i < bytes; i++)
        if (uncovered[i])
            g_error("the member at offset %zu of '%s' is missing from evaluation/variant.c", i,
                    path);
}

/* The further arguments are OMIT(member) for each member that a worker does not need. */
#define EXPECT_COVERED(Type, path, ...)                \
    do {                                               \
        Type mask;                                     \
        memset(&mask, 0xff, sizeof mask);              \
        __builtin_clear_padding(&mask);                \
        __VA_ARGS__;                                   \
        expect_fields_cover(path, &mask, sizeof mask); \
    } while (0)
#define OMIT(member) memset(&mask.member, 0, sizeof(typeof(mask.member)))

/* A member without a field would be silently zero in workers, and absent from cache keys. */
static void test_every_member_is_serialised(void)
{
    EXPECT_COVERED(Variant, "", OMIT(parameters));
    EXPECT_COVERED(SimulationRequest, "request");
    EXPECT_COVERED(BuildOptions, "request build", OMIT(report_aoc_version), OMIT(dump_schedule),
                   OMIT(dump_ir_stage), OMIT(dump_output));
    EXPECT_COVERED(InMemoryFile, "request build in_memory_files");
    EXPECT_COVERED(SourceObject, "request build objects");
    EXPECT_COVERED(LibraryLatency, "request build latencies");
    EXPECT_COVERED(SourceEdit, "request build edits");
    EXPECT_COVERED(SourceLocation, "request build edits location");
    EXPECT_COVERED(Workload, "request workload");
    EXPECT_COVERED(WorkloadLaunch, "request workload launches", OMIT(dumps));
    EXPECT_COVERED(WorkloadIo, "request workload io", OMIT(output_path));
    EXPECT_COVERED(RunOptions, "request run", OMIT(ideal_memory), OMIT(io_ends), OMIT(io_end_count),
                   OMIT(progress), OMIT(progress_context), OMIT(probes));
}
#endif

typedef struct Sample Sample;

struct Sample {
    bool flag;
    uint64_t integer;
    double reals[4];
    const char *text, *empty_text, *no_text, *data;
    const char *const *texts;
    size_t data_bytes, text_count;
    const Sample *next;
};

static const Schema sample_schema = STRUCT_SCHEMA(
    Sample, FIELDS(Sample, flag, integer, text, empty_text, no_text),
    STRUCT_FIELD(Sample, reals, SCALAR_SCHEMA(0.0)), SCALAR_ARRAY(Sample, data, data_bytes),
    SCALAR_ARRAY(Sample, texts, text_count), POINTER_FIELD(Sample, next, &sample_schema));

static void test_round_trip(void)
{
    Sample sample = {true,
                     UINT64_MAX,
                     {0.1, NAN, -INFINITY, 0x1p-1074},
                     "\xff\\\"\n",
                     "",
                     NULL,
                     "a\0\xfe",
                     (const char *const[]){"x", "y"},
                     3,
                     2,
                     &(Sample){}};
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(json_t) encoded = schema_encode(&sample_schema, &sample);
    g_autofree char *text = json_dumps(encoded, JSON_COMPACT);
    g_assert_null(strchr(text, '\n'));
    g_autoptr(json_t) parsed = json_loads(text, 0, NULL);
    const Sample *copy = schema_decode(arena, &sample_schema, parsed);
    g_assert_true(copy->flag);
    g_assert_cmpuint(copy->integer, ==, UINT64_MAX);
    expect_bytes(copy->reals, sizeof copy->reals, sample.reals, sizeof sample.reals);
    g_assert_cmpstr(copy->text, ==, sample.text);
    g_assert_cmpstr(copy->empty_text, ==, "");
    g_assert_null(copy->no_text);
    expect_bytes(copy->data, copy->data_bytes, sample.data, sample.data_bytes);
    g_assert_cmpstrv((char **)copy->texts, ((const char *[]){"x", "y", NULL}));
    g_assert_nonnull(copy->next);
    g_assert_null(copy->next->next);
}

static void test_wrong_types_are_zero(void)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(json_t) json = json_loads("{\"flag\": 2, \"integer\": \"7\", \"reals\": {}, "
                                        "\"text\": 1, \"data\": [], \"texts\": \"x\"}",
                                        0, NULL);
    g_assert_nonnull(json);
    g_autoptr(json_t) encoded =
        schema_encode(&sample_schema, schema_decode(arena, &sample_schema, json));
    g_autoptr(json_t) expected = schema_encode(&sample_schema, &(Sample){});
    g_assert_true(json_equal(encoded, expected));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#if __has_builtin(__builtin_clear_padding)
    g_test_add_func("/schema/every-member-is-serialised", test_every_member_is_serialised);
#endif
    g_test_add_func("/schema/round-trip", test_round_trip);
    g_test_add_func("/schema/wrong-types-are-zero", test_wrong_types_are_zero);
    return g_test_run();
}
