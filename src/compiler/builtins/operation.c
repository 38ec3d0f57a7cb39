#include "compiler/builtins/operation.h"

#include "compiler/frontend/ir.h"
#include "compiler/frontend/source_text.h"

/* Space-separated names of built-ins, and of intrinsics without "llvm." and their suffixes. */
static const char *const operation_names[BUILTIN_OPERATION_COUNT] = {
    [BUILTIN_GLOBAL_ID] = "get_global_id",
    [BUILTIN_LOCAL_ID] = "get_local_id",
    [BUILTIN_GROUP_ID] = "get_group_id",
    [BUILTIN_GLOBAL_LINEAR_ID] = "get_global_linear_id",
    [BUILTIN_LOCAL_LINEAR_ID] = "get_local_linear_id",
    [BUILTIN_GLOBAL_OFFSET] = "get_global_offset",
    [BUILTIN_GLOBAL_SIZE] = "get_global_size",
    [BUILTIN_LOCAL_SIZE] = "get_local_size get_enqueued_local_size",
    [BUILTIN_GROUP_COUNT] = "get_num_groups",
    [BUILTIN_DIMENSION_COUNT] = "get_work_dim",
    [BUILTIN_BARRIER] = "barrier work_group_barrier",
    [BUILTIN_FENCE] = "mem_fence read_mem_fence write_mem_fence atomic_work_item_fence",
    [BUILTIN_ASYNC_COPY] = "async_work_group_copy async_work_group_strided_copy",
    [BUILTIN_HINT] = "assume expect experimental",
    [BUILTIN_PERMUTE_BITS] = "bswap bitreverse upsample",
    [BUILTIN_MIN] = "min smin umin",
    [BUILTIN_MAX] = "max smax umax",
    [BUILTIN_CLAMP] = "clamp",
    [BUILTIN_MULTIPLY_24] = "mul24",
    [BUILTIN_MULTIPLY_ADD_24] = "mad24",
    [BUILTIN_MULTIPLY_WIDE] = "mul_hi mad_hi mad_sat",
    [BUILTIN_MULTIPLY_ADD] = "fmuladd fma mad",
    [BUILTIN_SIGN_BIT] = "fabs copysign signbit nan",
    [BUILTIN_SELECT] = ("select bitselect isnan isinf isfinite isnormal isordered isunordered "
                        "sign is"),
    [BUILTIN_COMPARE] = ("fmin fmax minnum maxnum minimum maximum maxmag minmag step isequal "
                         "isnotequal isgreater isgreaterequal isless islessequal islessgreater"),
    [BUILTIN_ROUND] = ("floor ceil trunc round rint nearbyint roundeven ldexp ilogb logb nextafter "
                       "frexp_exponent frexp_mantissa lgamma_sign"),
    [BUILTIN_FRACTION] = "fract modf_fraction",
    [BUILTIN_POSITIVE_DIFFERENCE] = "fdim",
    [BUILTIN_SCALE] = "degrees radians",
    [BUILTIN_CROSS] = "cross",
    [BUILTIN_DOT] = "dot",
    [BUILTIN_MIX] = "mix",
    [BUILTIN_DIVIDE] = "divide recip",
    [BUILTIN_REMAINDER] = "fmod remainder remquo_quotient smoothstep",
    [BUILTIN_SQRT] = "sqrt rsqrt",
    [BUILTIN_HYPOT] = "hypot",
    [BUILTIN_LENGTH] = "length",
    [BUILTIN_DISTANCE] = "distance",
    [BUILTIN_NORMALIZE] = "normalize",
    [BUILTIN_POWER] = "pow pown powr powi rootn tgamma lgamma",
    [BUILTIN_TANGENT] = "tan tanpi tanh atan2 atan2pi asinh acosh atanh",
};

static const char *skip_prefix(const char *name, const char *prefix)
{
    return g_str_has_prefix(name, prefix) ? name + strlen(prefix) : name;
}

static BuiltinOperation find_operation(const char *name)
{
    if (g_str_has_prefix(name, "convert_"))
        return BUILTIN_CONVERT;
    name = skip_prefix(skip_prefix(skip_prefix(name, "native_"), "half_"), "fast_");
    for (BuiltinOperation operation = 0; operation < BUILTIN_OTHER; operation++)
        if (operation_names[operation] && text_has_identifier(operation_names[operation], name))
            return operation;
    return BUILTIN_OTHER;
}

Builtin builtin_classify(LLVMValueRef value)
{
    Builtin builtin = {};
    LLVMValueRef function = LLVMIsACallInst(value) ? LLVMGetCalledValue(value) : value;
    if (!LLVMIsAFunction(function))
        return builtin;
    const char *symbol = ir_get_name(function);
    Overload overload;
    if (g_str_has_prefix(symbol, "llvm.")) {
        const char *name = skip_prefix(symbol, "llvm.");
        g_strlcpy(builtin.name, name, MIN(strcspn(name, ".") + 1, sizeof builtin.name));
        builtin.is_signed = *name != 'u';
    } else if (overload_parse(symbol, &overload)) {
        /* library/two_results.cl gives each result of frexp and its like a prefixed function. */
        g_strlcpy(builtin.name, skip_prefix(overload.name, "__sc_"), sizeof builtin.name);
        const char *type = overload_get_element_type(&overload);
        builtin.is_signed = type && *type != 'u';
    } else {
        g_strlcpy(builtin.name, symbol, sizeof builtin.name);
        builtin.operation = g_str_equal(symbol, "printf") ? BUILTIN_PRINTF : BUILTIN_NONE;
        return builtin;
    }
    builtin.operation = find_operation(builtin.name);
    return builtin;
}
