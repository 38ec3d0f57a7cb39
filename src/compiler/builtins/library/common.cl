/* The common functions, and the math functions that a processor does in a few instructions. */

#define ELEMENTWISE(name)                                                                          \
    BUILTIN V name(V x)                                                                            \
    {                                                                                              \
        return __builtin_elementwise_##name(x);                                                    \
    }
ELEMENTWISE(ceil)
ELEMENTWISE(floor)
ELEMENTWISE(rint)
ELEMENTWISE(round)
ELEMENTWISE(sqrt)
ELEMENTWISE(trunc)

BUILTIN V fabs(V x)
{
    return __builtin_elementwise_abs(x);
}

BUILTIN V copysign(V x, V y)
{
    return __builtin_elementwise_copysign(x, y);
}

BUILTIN V fmin(V x, V y)
{
    return __builtin_elementwise_min(x, y);
}

BUILTIN V fmax(V x, V y)
{
    return __builtin_elementwise_max(x, y);
}

#if LANES > 1
BUILTIN V fmin(V x, T y)
{
    return fmin(x, (V)y);
}

BUILTIN V fmax(V x, T y)
{
    return fmax(x, (V)y);
}
#endif

BUILTIN V fma(V a, V b, V c)
{
#if BITS(T) == 16
    /* LLVM would go through float, and round twice. */
    return CAST(half, CAST(double, a) * CAST(double, b) + CAST(double, c));
#else
    return __builtin_elementwise_fma(a, b, c);
#endif
}

/* Never fused, so that every host gives the same result. */
BUILTIN V mad(V a, V b, V c)
{
    return a * b + c;
}

BUILTIN V rsqrt(V x)
{
    return (T)1 / sqrt(x);
}

BUILTIN V clamp(V x, V low, V high)
{
    return fmin(fmax(x, low), high);
}

BUILTIN V degrees(V x)
{
    return x * (T)(180 / M_PI);
}

BUILTIN V radians(V x)
{
    return x * (T)(M_PI / 180);
}

BUILTIN V mix(V x, V y, V a)
{
    return x + (y - x) * a;
}

BUILTIN V step(V edge, V x)
{
    return x < edge ? (V)0 : (V)1;
}

BUILTIN V smoothstep(V low, V high, V x)
{
    V t = clamp((x - low) / (high - low), (V)0, (V)1);
    return t * t * ((T)3 - (T)2 * t);
}

BUILTIN V sign(V x)
{
    return x != x ? (V)0 : copysign(x == (T)0 ? (V)0 : (V)1, x);
}
