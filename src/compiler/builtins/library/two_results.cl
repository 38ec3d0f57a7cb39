/* The math functions that return a second result through a pointer: two pure calls and a store. */

PURE V cos(V), floor(V), lgamma(V), remainder(V, V), sin(V), trunc(V);
PURE V __sc_fract(V), __sc_frexp_mantissa(V), __sc_modf_fraction(V);
PURE VECTOR(int) __sc_frexp_exponent(V), __sc_lgamma_sign(V), __sc_remquo_quotient(V, V);

#define TWO_RESULTS(space, name, first, Second, second)                                            \
    BUILTIN V name(V x, space VECTOR(Second) * out)                                                \
    {                                                                                              \
        *out = second(x);                                                                          \
        return first(x);                                                                           \
    }

#define DEFINE_ALL(space)                                                                          \
    TWO_RESULTS(space, fract, __sc_fract, T, floor)                                                \
    TWO_RESULTS(space, frexp, __sc_frexp_mantissa, int, __sc_frexp_exponent)                       \
    TWO_RESULTS(space, lgamma_r, lgamma, int, __sc_lgamma_sign)                                    \
    TWO_RESULTS(space, modf, __sc_modf_fraction, T, trunc)                                         \
    TWO_RESULTS(space, sincos, sin, T, cos)                                                        \
    BUILTIN V remquo(V x, V y, space VECTOR(int) * out)                                            \
    {                                                                                              \
        *out = __sc_remquo_quotient(x, y);                                                         \
        return remainder(x, y);                                                                    \
    }
EACH_WRITABLE_SPACE(DEFINE_ALL)
