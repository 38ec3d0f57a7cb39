/* Comparisons of floating-point values. Like the operators, they give 1 for a scalar and -1 in the
 * lanes of a vector. */

#undef TRUTH
#if LANES == 1
#define TRUTH int
#else
#define TRUTH SIGNED_V
#endif

#define LEAST_NORMAL_16 0x1p-14h
#define LEAST_NORMAL_32 FLT_MIN
#define LEAST_NORMAL_64 DBL_MIN

#define COMPARISON(name, test)                                                                     \
    BUILTIN TRUTH name(V x, V y)                                                                   \
    {                                                                                              \
        return test;                                                                               \
    }
COMPARISON(isequal, x == y)
COMPARISON(isnotequal, x != y)
COMPARISON(isgreater, x > y)
COMPARISON(isgreaterequal, x >= y)
COMPARISON(isless, x < y)
COMPARISON(islessequal, x <= y)
COMPARISON(islessgreater, x < y || x > y)
COMPARISON(isordered, x == x && y == y)
COMPARISON(isunordered, x != x || y != y)

#define CLASSIFICATION(name, test)                                                                 \
    BUILTIN TRUTH name(V x)                                                                        \
    {                                                                                              \
        return test;                                                                               \
    }
CLASSIFICATION(isfinite, fabs(x) < (T)INFINITY)
CLASSIFICATION(isinf, fabs(x) == (T)INFINITY)
CLASSIFICATION(isnan, x != x)
CLASSIFICATION(isnormal, isfinite(x) && fabs(x) >= JOIN(LEAST_NORMAL_, BITS(T)))
CLASSIFICATION(signbit, AS(SIGNED_V, x) < (SIGNED(T))0)
