/* The geometric functions, for one to four lanes. */

#define SUM(v) JOIN(SUM_, LANES)(v)
#define SUM_1(v) (v)
#define SUM_2(v) ((v).x + (v).y)
#define SUM_3(v) (SUM_2(v) + (v).z)
#define SUM_4(v) (SUM_3(v) + (v).w)

BUILTIN T dot(V a, V b)
{
    V products = a * b;
    return SUM(products);
}

#if LANES >= 3
BUILTIN V cross(V a, V b)
{
    V product = 0;
    product.xyz = a.yzx * b.zxy - a.zxy * b.yzx;
    return product;
}
#endif

static BUILTIN double sum_of_squares(VECTOR(double) p)
{
    VECTOR(double) squares = p * p;
    return SUM(squares);
}

/* A power of two that keeps the squares within the range of a double. */
static BUILTIN double safe_scale(V p)
{
#if BITS(T) == 64
    double sum = sum_of_squares(p);
    return sum > 0x1p1000 ? 0x1p-600 : sum < 0x1p-900 ? 0x1p600 : 1;
#else
    return 1;
#endif
}

BUILTIN T length(V p)
{
    double scale = safe_scale(p);
    return __builtin_sqrt(sum_of_squares(CAST(double, p) * scale)) / scale;
}

BUILTIN T distance(V a, V b)
{
    return length(a - b);
}

LARGE_BUILTIN V normalize(V p)
{
    double scale = safe_scale(p);
    VECTOR(double) wide = CAST(double, p);
    double size = __builtin_sqrt(sum_of_squares(wide * scale));
    if (size == 0)
        return p;
    if (size == INFINITY) {
        /* The infinite lanes alone give the direction. */
        wide = CAST(double, copysign(isinf(p) ? (V)1 : (V)0, p));
        return CAST(T, wide / __builtin_sqrt(sum_of_squares(wide)));
    }
    /* In the order in which a tiny lane does not underflow on the way. */
    return CAST(T, scale < 1 ? wide / size * scale : wide * scale / size);
}

#if BITS(T) == 32
BUILTIN T fast_length(V p)
{
    return sqrt(dot(p, p));
}

BUILTIN T fast_distance(V a, V b)
{
    return fast_length(a - b);
}

BUILTIN V fast_normalize(V p)
{
    T sum = dot(p, p);
    return sum == 0 ? p : p * rsqrt(sum);
}
#endif
