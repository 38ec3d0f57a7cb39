/* The classification of symbols, as the Itanium ABI and LLVM's language reference spell them. */
#include <glib.h>
#include <llvm-c/Core.h>

#include "compiler/builtins/operation.h"

static void test_symbols(void)
{
    static const struct {
        const char *symbol;
        Builtin expected;
    } cases[] = {
        {"_Z13get_global_idj", {BUILTIN_GLOBAL_ID, false, "get_global_id"}},
        {"_Z3minDv4_iS_", {BUILTIN_MIN, true, "min"}},
        {"_Z3maxhh", {BUILTIN_MAX, false, "max"}},
        {"llvm.umin.i32", {BUILTIN_MIN, false, "umin"}},
        {"llvm.smax.i64", {BUILTIN_MAX, true, "smax"}},
        {"_Z11native_sqrtf", {BUILTIN_SQRT, true, "native_sqrt"}},
        {"_Z19__sc_frexp_exponentf", {BUILTIN_ROUND, true, "frexp_exponent"}},
        {"_Z15convert_int_satf", {BUILTIN_CONVERT, true, "convert_int_sat"}},
        {"_Z3sinf", {BUILTIN_OTHER, true, "sin"}}, /* A substring of "asinh". */
        {"printf", {BUILTIN_PRINTF, false, "printf"}},
        {"barrier", {BUILTIN_NONE, false, "barrier"}}, /* A user's function is not mangled. */
    };
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Builtin actual = builtin_classify(LLVMAddFunction(module, cases[i].symbol, type));
        g_assert_cmpstr(actual.name, ==, cases[i].expected.name);
        g_assert_cmpint(actual.operation, ==, cases[i].expected.operation);
        g_assert_cmpint(actual.is_signed, ==, cases[i].expected.is_signed);
    }
    g_assert_cmpint(builtin_get_operation(NULL), ==, BUILTIN_NONE);
    LLVMContextDispose(context);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/operation/symbols", test_symbols);
    return g_test_run();
}
