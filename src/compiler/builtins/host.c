/* Built-in functions that native code calls in the host process. */
#include "compiler/builtins/builtins.h"

#include <math.h>
#include <string.h>

// clang-format off
/* These functions have no declaration in standard C, or belong to the compiler's runtime library. Only their
 * addresses are taken. */
#define GNU_MATH(X) X(exp10) X(exp10f) X(sincos) X(sincosf) X(roundeven) X(roundevenf)

#define WIDE_ARITHMETIC(X)                                                                         \
    X(__ashlti3) X(__ashrti3) X(__lshrti3) X(__multi3) X(__divti3) X(__udivti3) X(__modti3)        \
    X(__umodti3) X(__fixsfti) X(__fixdfti) X(__fixunssfti) X(__fixunsdfti) X(__floattisf)          \
    X(__floattidf) X(__floatuntisf) X(__floatuntidf) X(__powisf2) X(__powidf2) X(__fixhfti)        \
    X(__fixunshfti) X(__floattihf) X(__floatuntihf)

#ifdef __x86_64__
#define HALF_CONVERSIONS(X) X(__extendhfsf2) X(__extendhfdf2) X(__truncsfhf2) X(__truncdfhf2)
#else
#define HALF_CONVERSIONS(X) /* AArch64 has instructions for them. */
#endif

#define UNDECLARED(X) GNU_MATH(X) WIDE_ARITHMETIC(X) HALF_CONVERSIONS(X)
#define DECLARE(name) extern void external_##name(void) __asm__(#name);
UNDECLARED(DECLARE)

/* What LLVM lowers its intrinsics and frem to, where the processor has no instruction. */
#define LOWERED_MATH(X)                                                                            \
    X(acos) X(asin) X(atan) X(cbrt) X(ceil) X(copysign) X(cos) X(cosh) X(exp) X(exp2) X(floor)     \
    X(fma) X(fmax) X(fmin) X(fmod) X(frexp) X(ldexp) X(llrint) X(llround) X(log) X(log10) X(log2)  \
    X(lrint) X(lround) X(nearbyint) X(pow) X(rint) X(round) X(sin) X(sinh) X(sqrt) X(tan) X(tanh)  \
    X(trunc)

/* What library/math.cl calls. */
#define LIBRARY_MATH(X)                                                                            \
    X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atan2) X(atanh) X(cos) X(cosh) X(erf) X(erfc)      \
    X(exp) X(exp2) X(expm1) X(fmod) X(hypot) X(ldexp) X(log) X(log10) X(log1p) X(log2) X(logb)     \
    X(pow) X(remainder) X(sin) X(sinh) X(tan) X(tanh) X(tgamma)

/* OpenCL allows 2 ulps, and glibc's cbrt can be further off. */
static double compute_cbrt(double x)
{
    return (double)cbrtl(x);
}

/* C's lgamma writes a global variable, and two devices may run at once. */
static double compute_lgamma(double x)
{
    return lgamma_r(x, &(int){});
}

static float compute_lgammaf(float x)
{
    return lgammaf_r(x, &(int){});
}

#define ENTRY(name, function) {name, (void (*)(void))(function)},
#define UNDECLARED_ENTRY(name) ENTRY(#name, external_##name)
#define LOWERED_ENTRIES(name) ENTRY(#name, name) ENTRY(#name "f", name##f)
#define LIBRARY_ENTRIES(name) ENTRY("host." #name, name) ENTRY("host." #name "f", name##f)

static const HostFunction functions[] = {
    ENTRY("memcpy", memcpy)
    ENTRY("memmove", memmove)
    ENTRY("memset", memset)
    ENTRY("memcmp", memcmp)
    ENTRY("bcmp", memcmp)
    UNDECLARED(UNDECLARED_ENTRY)
    LOWERED_MATH(LOWERED_ENTRIES)
    LIBRARY_MATH(LIBRARY_ENTRIES)
    ENTRY("host.cbrt", compute_cbrt)
    ENTRY("host.cbrtf", cbrtf)
    ENTRY("host.exp10", external_exp10)
    ENTRY("host.exp10f", external_exp10f)
    ENTRY("host.lgamma", compute_lgamma)
    ENTRY("host.lgammaf", compute_lgammaf)
};
// clang-format on

const HostFunction *builtins_get_host_functions(size_t *count)
{
    *count = G_N_ELEMENTS(functions);
    return functions;
}
