/* The conversions from T to the integer type D, which this file undefines. */
#define CONVERT(suffix) JOIN(JOIN(convert_, VECTOR(D)), suffix)

#if IS_FLOAT(T)
#if BITS(T) == 16
#define COMPARED float
#else
#define COMPARED T
#endif

BUILTIN VECTOR(D) CONVERT(_sat)(V value)
{
    /* Both bounds are exact in every floating-point type that they are compared in. */
    const COMPARED least = LEAST(D), beyond = (COMPARED)(GREATEST(D) / 2 + 1) * 2;
    VECTOR(COMPARED) x = CAST(COMPARED, value);
    VECTOR(COMPARED) safe = x < beyond ? __builtin_elementwise_max(x, (VECTOR(COMPARED))least) : 0;
    return CAST(SIGNED(D), x >= beyond) ? (VECTOR(D))GREATEST(D) : CAST(D, safe);
}

/* The result for a value out of range is left to the implementation, and a cast's is poison. */
BUILTIN VECTOR(D) CONVERT()(V x)
{
    return CONVERT(_sat)(x);
}

#define ROUNDED(how, x) __builtin_elementwise_##how(x)
#else
BUILTIN VECTOR(D) CONVERT(_sat)(V x)
{
#if LEAST(D) > LEAST(T)
    x = x < (T)LEAST(D) ? (V)LEAST(D) : x;
#endif
#if GREATEST(D) < GREATEST(T)
    x = x > (T)GREATEST(D) ? (V)GREATEST(D) : x;
#endif
    return CAST(D, x);
}

BUILTIN VECTOR(D) CONVERT()(V x)
{
    return CAST(D, x);
}

#define ROUNDED(how, x) x
#endif

#if LANES == 1
#define WITH_ROUNDING(mode, how)                                                                   \
    BUILTIN D CONVERT(mode)(T x)                                                                   \
    {                                                                                              \
        return CONVERT()(ROUNDED(how, x));                                                         \
    }                                                                                              \
    BUILTIN D CONVERT(_sat##mode)(T x)                                                             \
    {                                                                                              \
        return CONVERT(_sat)(ROUNDED(how, x));                                                     \
    }
WITH_ROUNDING(_rte, rint)
WITH_ROUNDING(_rtz, trunc)
WITH_ROUNDING(_rtp, ceil)
WITH_ROUNDING(_rtn, floor)
#endif
#undef D
