/* The conversions from T to the floating-point type D, which this file undefines. */
#define CONVERT(suffix) JOIN(JOIN(convert_, VECTOR(D)), suffix)

BUILTIN VECTOR(D) CONVERT()(V x)
{
    return CAST(D, x);
}

#if LANES == 1
/* Rounds to the nearest, and moves to its neighbour if that lay on the wrong side. */
static BUILTIN D JOIN(directed_, D)(T x, bool away_from_zero)
{
    D nearest = x;
    if (BITS(T) < BITS(D))
        return nearest;
    double rounded = __builtin_fabs((double)nearest);
#if IS_FLOAT(T) || BITS(T) < 64
    double exact = __builtin_fabs((double)x);
    bool too_far = rounded > exact, too_near = rounded < exact;
#else
    ulong exact = x < 0 ? -x : x;
    bool too_far = rounded >= 0x1p64 || (ulong)rounded > exact;
    bool too_near = !too_far && (ulong)rounded < exact;
#endif
    UNSIGNED(D) bits = AS(UNSIGNED(D), nearest) + (away_from_zero ? too_near : -too_far);
    return AS(D, bits);
}

BUILTIN D CONVERT(_rte)(T x)
{
    return x;
}

BUILTIN D CONVERT(_rtz)(T x)
{
    return JOIN(directed_, D)(x, false);
}

BUILTIN D CONVERT(_rtp)(T x)
{
    return JOIN(directed_, D)(x, x > 0);
}

BUILTIN D CONVERT(_rtn)(T x)
{
    return JOIN(directed_, D)(x, x < 0);
}
#endif
#undef D
