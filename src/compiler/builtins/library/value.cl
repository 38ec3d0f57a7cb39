/* The pure functions, except conversions. */
#if IS_FLOAT(T)
#include "common.cl"
#include "relational.cl"
#if LANES == 1
#include "math.cl"
#endif
#if LANES <= 4
#include "geometric.cl"
#endif
#else
#include "integer.cl"
#endif

BUILTIN V min(V x, V y)
{
    return y < x ? y : x;
}

BUILTIN V max(V x, V y)
{
    return x < y ? y : x;
}

BUILTIN V bitselect(V a, V b, V c)
{
    UNSIGNED_V mask = AS(UNSIGNED_V, c);
    UNSIGNED_V bits = (AS(UNSIGNED_V, a) & ~mask) | (AS(UNSIGNED_V, b) & mask);
    return AS(V, bits);
}

/* Like `?:`, select tests a scalar against zero and the lanes of a vector by their top bits. */
BUILTIN V select(V a, V b, SIGNED_V c)
{
    return c ? b : a;
}

BUILTIN V select(V a, V b, UNSIGNED_V c)
{
    return AS(SIGNED_V, c) ? b : a;
}

#if LANES > 1
BUILTIN V min(V x, T y)
{
    return min(x, (V)y);
}

BUILTIN V max(V x, T y)
{
    return max(x, (V)y);
}

BUILTIN V clamp(V x, T low, T high)
{
    return clamp(x, (V)low, (V)high);
}
#endif
