/* The math functions on scalars, over the host's C library. Halves are computed as floats. What C
 * lacks is computed in double, with the special cases of section 7.5.1 of OpenCL 1.2. */

/* host.c gives the C library's functions names that no kernel can have. */
#if BITS(T) == 64
typedef double HostFloat;
#define HOST_SYMBOL(name) __asm__("host." #name)
#else
typedef float HostFloat;
#define HOST_SYMBOL(name) __asm__("host." #name "f")
#endif

#define IN_DOUBLE(name, ...)                                                                       \
    __attribute__((const)) double double_##name(__VA_ARGS__) __asm__("host." #name);
IN_DOUBLE(acos, double)
IN_DOUBLE(asin, double)
IN_DOUBLE(atan, double)
IN_DOUBLE(atan2, double, double)
IN_DOUBLE(fmod, double, double)
IN_DOUBLE(log, double)
IN_DOUBLE(pow, double, double)
IN_DOUBLE(remainder, double, double)
IN_DOUBLE(sin, double)

#define UNARY(name)                                                                                \
    __attribute__((const)) HostFloat host_##name(HostFloat) HOST_SYMBOL(name);                     \
    BUILTIN T name(T x)                                                                            \
    {                                                                                              \
        return host_##name(x);                                                                     \
    }
UNARY(acos)
UNARY(acosh)
UNARY(asin)
UNARY(asinh)
UNARY(atan)
UNARY(atanh)
UNARY(cbrt)
UNARY(cos)
UNARY(cosh)
UNARY(erf)
UNARY(erfc)
UNARY(exp)
UNARY(exp10)
UNARY(exp2)
UNARY(expm1)
UNARY(lgamma)
UNARY(log)
UNARY(log10)
UNARY(log1p)
UNARY(log2)
UNARY(logb)
UNARY(sin)
UNARY(sinh)
UNARY(tan)
UNARY(tanh)
UNARY(tgamma)

#define BINARY(name, Second, HostSecond)                                                           \
    __attribute__((const)) HostFloat host_##name(HostFloat, HostSecond) HOST_SYMBOL(name);         \
    BUILTIN T name(T x, Second y)                                                                  \
    {                                                                                              \
        return host_##name(x, y);                                                                  \
    }
BINARY(atan2, T, HostFloat)
BINARY(fmod, T, HostFloat)
BINARY(hypot, T, HostFloat)
BINARY(ldexp, int, int)
BINARY(pow, T, HostFloat)
BINARY(remainder, T, HostFloat)

BUILTIN T acospi(T x)
{
    return double_acos(x) / M_PI;
}

BUILTIN T asinpi(T x)
{
    return double_asin(x) / M_PI;
}

BUILTIN T atanpi(T x)
{
    return double_atan(x) / M_PI;
}

BUILTIN T atan2pi(T y, T x)
{
    return double_atan2(y, x) / M_PI;
}

/* The argument is reduced, which is exact, before it is multiplied by pi, which is not. */
static double sine_of_half_turns(double x)
{
    double reduced = double_remainder(x, 2);
    if (__builtin_fabs(reduced) > 0.5)
        reduced = __builtin_copysign(1, reduced) - reduced;
    return reduced == 0 ? __builtin_copysign(0, x) : double_sin(M_PI * reduced);
}

static double cosine_of_half_turns(double x)
{
    return double_sin(M_PI * (0.5 - __builtin_fabs(double_remainder(x, 2))));
}

LARGE_BUILTIN T sinpi(T x)
{
    return sine_of_half_turns(x);
}

LARGE_BUILTIN T cospi(T x)
{
    return cosine_of_half_turns(x);
}

LARGE_BUILTIN T tanpi(T x)
{
    return sine_of_half_turns(x) / cosine_of_half_turns(x);
}

BUILTIN T pown(T x, int n)
{
    return double_pow(x, n);
}

LARGE_BUILTIN T powr(T x, T y)
{
    bool indeterminate = y == 0 ? x == 0 || isinf(x) : x == 1 && isinf(y);
    return x < 0 || isunordered(x, y) || indeterminate ? (T)NAN : pow(fabs(x), y);
}

LARGE_BUILTIN T rootn(T x, int n)
{
    bool odd = n & 1;
    if (n == 0 || (x < 0 && !odd))
        return NAN;
    double exponent = 1.0 / n;
    double root = double_pow(fabs(x), exponent);
    if (root > 0 && root < INFINITY) {
        /* The logarithm magnifies what rounding took from the exponent. */
        double lost = __builtin_fma(-exponent, n, 1) / n;
        root += root * (lost * double_log(fabs(x)));
    }
    return odd ? copysign((T)root, x) : (T)root;
}

BUILTIN T fdim(T x, T y)
{
    return x <= y ? (T)0 : x - y;
}

BUILTIN T maxmag(T x, T y)
{
    return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}

BUILTIN T minmag(T x, T y)
{
    return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

BUILTIN int ilogb(T x)
{
    return x == 0 ? FP_ILOGB0 : isnan(x) ? FP_ILOGBNAN : isinf(x) ? INT_MAX : (int)logb(x);
}

LARGE_BUILTIN T nextafter(T x, T y)
{
    if (isunordered(x, y))
        return x + y;
    if (x == y)
        return y;
    if (x == 0)
        return copysign(AS(T, (SIGNED(T))1), y);
    SIGNED(T) bits = AS(SIGNED(T), x) + ((x < y) == (x > 0) ? 1 : -1);
    return AS(T, bits);
}

/* The pure halves of the functions of two_results.cl. */

BUILTIN T __sc_fract(T x)
{
    T below_one = AS(T, (SIGNED(T))(AS(SIGNED(T), (T)1) - 1));
    if (isinf(x) || x == 0)
        return copysign((T)0, x);
    return isnan(x) ? x : fmin(x - floor(x), below_one);
}

BUILTIN T __sc_modf_fraction(T x)
{
    return copysign(isinf(x) ? (T)0 : x - trunc(x), x);
}

BUILTIN int __sc_frexp_exponent(T x)
{
    return x == 0 || !isfinite(x) ? 0 : (int)logb(x) + 1;
}

BUILTIN T __sc_frexp_mantissa(T x)
{
    return ldexp(x, -__sc_frexp_exponent(x));
}

LARGE_BUILTIN int __sc_lgamma_sign(T x)
{
    if (x > 0)
        return 1;
    if (isnan(x) || x == floor(x))
        return 0;
    return fmod(floor(x), (T)2) == 0 ? 1 : -1;
}

/* OpenCL asks for seven bits of the quotient, and C's remquo promises three. */
LARGE_BUILTIN int __sc_remquo_quotient(T x, T y)
{
    if (!isfinite(x) || !isfinite(y) || y == 0)
        return 0;
    double divisor = fabs(y);
    double reduced = double_fmod(fabs(x), 128 * divisor);
    double whole = reduced / divisor - double_remainder(reduced, divisor) / divisor;
    int bits = (int)(whole + 0.5) & 127;
    return signbit(x) == signbit(y) ? bits : -bits;
}

#if BITS(T) == 32
/* The forms that may be less accurate are as accurate as the others. */
#define RELAXED(name, parameters, value)                                                           \
    BUILTIN T half_##name parameters                                                               \
    {                                                                                              \
        return value;                                                                              \
    }                                                                                              \
    BUILTIN T native_##name parameters                                                             \
    {                                                                                              \
        return value;                                                                              \
    }
RELAXED(cos, (T x), cos(x))
RELAXED(divide, (T x, T y), x / y)
RELAXED(exp, (T x), exp(x))
RELAXED(exp10, (T x), exp10(x))
RELAXED(exp2, (T x), exp2(x))
RELAXED(log, (T x), log(x))
RELAXED(log10, (T x), log10(x))
RELAXED(log2, (T x), log2(x))
RELAXED(powr, (T x, T y), powr(x, y))
RELAXED(recip, (T x), 1 / x)
RELAXED(rsqrt, (T x), rsqrt(x))
RELAXED(sin, (T x), sin(x))
RELAXED(sqrt, (T x), sqrt(x))
RELAXED(tan, (T x), tan(x))
#endif
