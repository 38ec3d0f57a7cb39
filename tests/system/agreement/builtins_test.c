/* The values of the built-in functions, against PoCL's. The bounds are those of section 7.4 of
 * OpenCL 1.2. A formula has a reference of its own where PoCL 3.1 departs from the specification,
 * or where that leaves the result open. */
#include <string.h>

#include "formula_table.h"

#define ADD_ALL(table, formulas) add_all(table, formulas, G_N_ELEMENTS(formulas))

/* The sign of a zero from fmin and its like is open, and adding zero makes it positive. */
static const Formula float_formulas[] = {
    {"acos(a)", .ulps = 4},
    {"acosh(a)", .ulps = 4},
    {"acospi(a)", .ulps = 5},
    {"asin(a)", .ulps = 4},
    {"asinh(a)", .ulps = 4},
    {"asinpi(a)", .ulps = 5},
    {"atan(a)", .ulps = 5},
    {"atanh(a)", .ulps = 5},
    {"atan2(a, b)", .ulps = 6},
    {"atan2pi(a, b)", .ulps = 6},
    {"cbrt(a)", .ulps = 2},
    {"cosh(a)", .ulps = 4},
    {"erf(a)", .ulps = 16},
    {"erfc(a)", .ulps = 16},
    {"exp(a)", .ulps = 3},
    {"exp2(a)", .ulps = 3},
    {"exp10(a)", .ulps = 3},
    {"expm1(a)", .ulps = 3},
    {"hypot(a, b)", .ulps = 4},
    {"lgamma(fabs(a))", .ulps = 16},
    {"log(a)", .ulps = 3},
    {"log2(a)", .ulps = 3},
    {"log10(a)", .ulps = 3},
    {"pow(a, b)", .ulps = 16},
    {"pown(a, n)", .ulps = 16},
    {"powr(a, b)", .ulps = 16},
    {"rootn(a, n)", .ulps = 16},
    {"rsqrt(a)", .ulps = 2},
    {"sinh(a)", .ulps = 4},
    {"tanh(a)", .ulps = 5},
    {"degrees(a)", .ulps = 2},
    {"radians(a)", .ulps = 2},
    {"smoothstep(p, p + q, r)", .ulps = 4},
    {"sqrt(a)", .ulps = 0},
    {"ceil(a)", .ulps = 0},
    {"floor(a)", .ulps = 0},
    {"rint(a)", .ulps = 0},
    {"round(a)", .ulps = 0},
    {"trunc(a)", .ulps = 0},
    {"copysign(a, b)", .ulps = 0},
    {"fabs(a)", .ulps = 0},
    {"fdim(a, b)", .ulps = 0},
    {"fmax(a, b) + (T)0", .ulps = 0},
    {"fmin(a, b) + (T)0", .ulps = 0},
    {"maxmag(a, b) + (T)0", .ulps = 0},
    {"minmag(a, b) + (T)0", .ulps = 0},
    {"fmax(a, (T)2)", .ulps = 0},
    {"fmin(a, (T)2)", .ulps = 0},
    {"fmod(a, b)", .ulps = 0},
    {"remainder(a, b)", .ulps = 0},
    {"ldexp(a, 3)", .ulps = 0},
    {"logb(a)", .ulps = 0},
    {"ilogb(a)", .result = "int"},
    {"mad(p, q, -r)", .ulps = 0},
    {"mix(p, q, r / (T)4)", .ulps = 0},
    {"mix(p, q, (T)0.25)", .ulps = 0},
    {"max(p, q)", .ulps = 0},
    {"min(p, q)", .ulps = 0},
    {"max(p, (T)2)", .ulps = 0},
    {"clamp(a, -p, q)", .ulps = 0},
    {"clamp(a, (T)1, (T)2)", .ulps = 0},
    {"step(a, b)", .ulps = 0},
    {"step((T)1, a)", .ulps = 0},
    {"sign(a)", .ulps = 0},
};

static const Formula two_result_formulas[] = {
    {"modf(a, &x)", .ulps = 0},      {"(modf(a, &x), x)", .ulps = 0},
    {"frexp(a, &k)", .ulps = 0},     {"(frexp(a, &k), k)", .result = "int"},
    {"remquo(a, b, &k)", .ulps = 0}, {"(remquo(a, b, &k), k)", .result = "int"},
    {"lgamma_r(p, &k)", .ulps = 16}, {"(fract(a, &x), x)", .ulps = 0},
};

static const Formula pocl_deviation_formulas[] = {
    /* Its vectors of floats go wrong for tiny angles, and round denormals wrongly. */
    {"sin(a)", 4, .reference = "CONVERT(T, , sin(CONVERT(double, , a)))"},
    {"cos(a)", 4, .reference = "CONVERT(T, , cos(CONVERT(double, , a)))"},
    {"tan(a)", 5, .reference = "CONVERT(T, , tan(CONVERT(double, , a)))"},
    {"sincos(a, &x)", 4, .reference = "CONVERT(T, , sin(CONVERT(double, , a)))"},
    {"(sincos(a, &x), x)", 4, .reference = "CONVERT(T, , cos(CONVERT(double, , a)))"},
    {"ldexp(a, n)", 0, .reference = "CONVERT(T, , ldexp(CONVERT(double, , a), n))"},
    /* It loses the signs of zeros, which section 7.5.1 prescribes. */
    {"atanpi(a)", 5, .reference = "copysign(atanpi(a), a)"},
    {"log1p(a)", 2, .reference = "copysign(log1p(a), a)"},
    {"cospi(a)", 4, .reference = "cospi(a) + (T)0"},
    {"sinpi(a)", 4, .reference = "sinpi(a) == (T)0 ? a * (T)0 : sinpi(a)"},
    {"tanpi(a)", 6, .reference = "tanpi(a) == (T)0 ? a * (T)0 * cospi(a) : tanpi(a)"},
    {"tgamma(a)", 16, .reference = "tgamma(a) == (T)0 ? sinpi(a) * (T)0 : tgamma(a)"},
    /* The same section gives the sign 0 at the poles. At NaN it is open. */
    {"(lgamma_r(a, &k), k)", .result = "int",
     .reference = "(lgamma_r(a, &k), CONVERT(int, , a > (T)0 || a > floor(a)) ? k : 0)"},
};

/* These depend on the format, so floats cannot stand for halves. */
static const Formula format_dependent_formulas[] = {
    {"fma(a, b, c)", .ulps = 0},
    {"nextafter(a, b)", .ulps = 0},
    {"fract(a, &x)", .reference = "a == (T)0 || isinf(a) ? copysign((V)0, a) : fract(a, &x)"},
    {"isnormal(a)", .result = "S"},
    {"nan(AS(U, a))", .ulps = 0},
    {"bitselect(a, b, c)", .ulps = 0},
    {"select(a, b, AS(S, c))", .ulps = 0},
    {"select(a, b, AS(U, c))", .ulps = 0},
};

static const Formula half_formulas[] = {
    {"fma(a, b, c)",
     .reference =
         "THROUGH_HALF(CONVERT(double, , a) * CONVERT(double, , b) + CONVERT(double, , c), _rte)"},
    {"fract(a, &x)", .reference = "a == 0 || isinf(a) ? copysign((V)0, a) : isnan(a) ? a : "
                                  "min(fract(a, &x), 0x1.ffcp-1f)"},
    {"nextafter(p, (V)9)", .reference = "p + ldexp((V)1, ilogb(p) - 10)"},
    {"isnormal(a)", .result = "S", .reference = "CONVERT(S, , isfinite(a) && fabs(a) >= 0x1p-14f)"},
};

static const char *const comparisons[] = {
    "isequal(a, b)",        "isnotequal(a, b)", "isgreater(a, b)",
    "isgreaterequal(a, b)", "isless(a, b)",     "islessequal(a, b)",
    "islessgreater(a, b)",  "isordered(a, b)",  "isunordered(a, b)",
    "isfinite(a)",          "isinf(a)",         "isnan(a)",
    "signbit(a)",
};

static const Formula geometric[] = {
    {"dot(p, q - r)", .ulps = 0},
    {"length(a)", .ulps = 4},
    {"distance(p, q)", .ulps = 4},
    {"normalize(a)", 6, .reference = "isnan(dot(a, a)) ? (V)NAN : normalize(a)"},
};

static const Formula fast_geometric[] = {
    {"fast_length(p)", .ulps = 8192},
    {"fast_distance(p, q)", .ulps = 8192},
    {"fast_normalize(p - q)", .ulps = 8192},
};

/* Each has a half_ and a native_ form. The second has no bound, and is held to the first's. */
static const char *const relaxed[] = {
    "cos(p)",   "divide(p, q)", "exp(p)",   "exp2(p)",  "exp10(p)", "log(p)",  "log2(p)",
    "log10(p)", "powr(p, q)",   "recip(p)", "rsqrt(p)", "sin(p)",   "sqrt(p)", "tan(p)",
};

static const Formula integer_formulas[] = {
    {"abs(a)", .result = "U"},
    {"abs_diff(a, b)", .result = "U"},
    {"add_sat(a, b)", .ulps = 0},
    {"sub_sat(a, b)", .ulps = 0},
    {"hadd(a, b)", .ulps = 0},
    {"rhadd(a, b)", .ulps = 0},
    {"clamp(a, min(b, c), max(b, c))", .ulps = 0},
    {"clamp(a, (T)3, (T)99)", .ulps = 0},
    {"clz(a)", .ulps = 0},
    {"popcount(a)", .ulps = 0},
    {"mad_hi(a, b, c)", .ulps = 0},
    {"mad_sat(a, b, c)", .ulps = 0},
    {"mul_hi(a, b)", .ulps = 0},
    {"max(a, b)", .ulps = 0},
    {"min(a, b)", .ulps = 0},
    {"max(a, (T)7)", .ulps = 0},
    {"min(a, (T)7)", .ulps = 0},
    {"rotate(a, b)", .ulps = 0},
    {"bitselect(a, b, c)", .ulps = 0},
    {"select(a, b, AS(S, c))", .ulps = 0},
    {"select(a, b, AS(U, c))", .ulps = 0},
};

static const char *const roundings[] = {"", "_rte", "_rtz", "_rtp", "_rtn"};

typedef struct {
    const char *type;
    unsigned lanes;
} Shape;

static void add_all(FormulaTable *table, const Formula *formulas, size_t count)
{
    for (size_t i = 0; i < count; i++)
        formula_table_add(table, formulas[i]);
}

static void add_float_functions(FormulaTable *table, const NumberType *type, unsigned lanes)
{
    ADD_ALL(table, float_formulas);
    ADD_ALL(table, two_result_formulas);
    ADD_ALL(table, pocl_deviation_formulas);
    if (type->bytes == 2)
        ADD_ALL(table, half_formulas);
    else
        ADD_ALL(table, format_dependent_formulas);
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++) {
        g_autofree char *narrowed = g_strdup_printf("CONVERT(S, , %s)", comparisons[i]);
        formula_table_add(table, (Formula){comparisons[i], .result = "S", .reference = narrowed});
    }
    if (lanes <= 4)
        ADD_ALL(table, geometric);
    if (lanes == 3 || lanes == 4)
        formula_table_add(table, (Formula){.expression = "cross(p, q)"});
    if (type->bytes != 4)
        return;
    if (lanes <= 4)
        ADD_ALL(table, fast_geometric);
    for (size_t i = 0; i < G_N_ELEMENTS(relaxed); i++) {
        g_autofree char *half = g_strconcat("half_", relaxed[i], NULL);
        g_autofree char *native = g_strconcat("native_", relaxed[i], NULL);
        formula_table_add(table, (Formula){half, .ulps = 8192});
        formula_table_add(table, (Formula){native, .ulps = 8192, .reference = half});
    }
}

static void add_integer_functions(FormulaTable *table, const NumberType *type)
{
    ADD_ALL(table, integer_formulas);
    if (type->is_signed) {
        formula_table_add(table, (Formula){"any(a)", .result = "int"});
        formula_table_add(table, (Formula){"all(a)", .result = "int"});
    }
    if (type->bytes < 8) {
        NumberType twice = {.bytes = 2 * type->bytes};
        formula_table_add(table,
                          (Formula){"upsample(a, AS(U, b))",
                                    .result = number_integer_like(&twice, type->is_signed)->name});
    }
    if (type->bytes == 4) {
        formula_table_add(table, (Formula){.expression = "mul24(a >> 8, b >> 8)"});
        formula_table_add(table, (Formula){.expression = "mad24(a >> 8, b >> 8, c)"});
    }
}

static void add_conversion(FormulaTable *table, const NumberType *to, const char *saturation,
                           const char *rounding, const char *input)
{
    g_autofree char *expression =
        g_strdup_printf("CONVERT(%s, %s%s, %s)", to->name, saturation, rounding, input);
    g_autofree char *reference = NULL;
    if (strcmp(to->name, "half") == 0)
        reference = g_strdup_printf("THROUGH_HALF(CONVERT(double, , %s), %s)", input, rounding);
    formula_table_add(table, (Formula){expression, .result = to->name, .reference = reference});
}

static void add_conversions(FormulaTable *table, const NumberType *from)
{
    for (const NumberType *to = number_types; to < number_types + NUMBER_TYPE_COUNT; to++) {
        for (size_t i = 0; i < G_N_ELEMENTS(roundings); i++) {
            bool may_be_open = from->fraction_bits && !to->fraction_bits;
            add_conversion(table, to, "", roundings[i], may_be_open ? "p" : "a");
            if (!to->fraction_bits)
                add_conversion(table, to, "_sat", roundings[i], "a");
        }
    }
    for (size_t i = 0; from->fraction_bits > 10 && i < G_N_ELEMENTS(roundings); i++) {
        g_autofree char *stored = g_strdup_printf("THROUGH_HALF(a, %s)", roundings[i]);
        formula_table_add(table, (Formula){stored, .result = "float"});
    }
}

static void add_functions(FormulaTable *table, const Shape *shape)
{
    const NumberType *type = number_type(shape->type);
    if (type->fraction_bits)
        add_float_functions(table, type, shape->lanes);
    else
        add_integer_functions(table, type);
    if (shape->lanes != 1 && shape->lanes != 3 && strcmp(type->name, "half") != 0) {
        formula_table_add(table, (Formula){.expression = "shuffle(a, AS(U, b))"});
        formula_table_add(table, (Formula){.expression = "shuffle2(a.s01, b.s10, AS(U, c))"});
    }
}

static void add_all_conversions(FormulaTable *table, const Shape *shape)
{
    add_conversions(table, number_type(shape->type));
}

static void add_tests(const char *group, const Shape *shapes, size_t count,
                      void (*add_formulas)(FormulaTable *, const Shape *))
{
    for (size_t i = 0; i < count; i++) {
        FormulaTable *table = formula_table_new(number_type(shapes[i].type), shapes[i].lanes);
        add_formulas(table, &shapes[i]);
        g_autofree char *path =
            g_strdup_printf("/%s/%s-%u", group, shapes[i].type, shapes[i].lanes);
        formula_table_add_test(table, path);
    }
}

int main(int argc, char **argv)
{
    static const Shape functions[] = {{"char", 1},  {"uchar", 16}, {"short", 3}, {"ushort", 1},
                                      {"int", 4},   {"uint", 1},   {"long", 2},  {"ulong", 8},
                                      {"half", 2},  {"float", 1},  {"float", 3}, {"double", 1},
                                      {"double", 4}};
    static const Shape conversions[] = {{"char", 2}, {"uchar", 1}, {"short", 1}, {"ushort", 4},
                                        {"int", 1},  {"uint", 3},  {"long", 1},  {"ulong", 1},
                                        {"half", 1}, {"float", 1}, {"float", 4}, {"double", 1}};
    g_test_init(&argc, &argv, NULL);
    add_tests("functions", functions, G_N_ELEMENTS(functions), add_functions);
    add_tests("conversions", conversions, G_N_ELEMENTS(conversions), add_all_conversions);
    return g_test_run();
}
