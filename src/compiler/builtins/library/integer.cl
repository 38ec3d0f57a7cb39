/* The integer functions, and the others whose first parameter is an integer. Signed arithmetic
 * wraps here, since the library is compiled with -fwrapv. */

BUILTIN UNSIGNED_V abs(V x)
{
    return CAST(UNSIGNED(T), x < (T)0 ? -x : x);
}

BUILTIN UNSIGNED_V abs_diff(V x, V y)
{
    return CAST(UNSIGNED(T), x < y ? y - x : x - y);
}

BUILTIN V clamp(V x, V low, V high)
{
    V raised = x < low ? low : x;
    return high < raised ? high : raised;
}

BUILTIN V hadd(V x, V y)
{
    return (x & y) + ((x ^ y) >> 1);
}

BUILTIN V rhadd(V x, V y)
{
    return (x | y) - ((x ^ y) >> 1);
}

#if BITS(T) == 32
/* The result for operands beyond 24 bits is left to the implementation. */
BUILTIN V mul24(V x, V y)
{
    return x * y;
}

BUILTIN V mad24(V x, V y, V z)
{
    return x * y + z;
}
#endif

#if IS_SIGNED(T) && LANES > 1
BUILTIN int any(V x)
{
    return __builtin_reduce_or(x) < 0;
}

BUILTIN int all(V x)
{
    return __builtin_reduce_and(x) < 0;
}
#endif

#if LANES == 1
#if IS_SIGNED(T)
typedef _BitInt(2 * BITS(T)) Wide;

BUILTIN int any(T x)
{
    return x < 0;
}

BUILTIN int all(T x)
{
    return x < 0;
}
#else
typedef unsigned _BitInt(2 * BITS(T)) Wide;
#endif

static T saturate(Wide x)
{
    Wide raised = x < (Wide)LEAST(T) ? (Wide)LEAST(T) : x;
    return raised > (Wide)GREATEST(T) ? (Wide)GREATEST(T) : raised;
}

BUILTIN T add_sat(T x, T y)
{
    return saturate((Wide)x + (Wide)y);
}

BUILTIN T sub_sat(T x, T y)
{
    return !IS_SIGNED(T) && x < y ? 0 : saturate((Wide)x - (Wide)y);
}

BUILTIN T mad_sat(T x, T y, T z)
{
    return saturate((Wide)x * (Wide)y + (Wide)z);
}

BUILTIN T mul_hi(T x, T y)
{
    return (Wide)x * (Wide)y >> BITS(T);
}

BUILTIN T mad_hi(T x, T y, T z)
{
    return mul_hi(x, y) + z;
}

BUILTIN T clz(T x)
{
    return __builtin_clzg((UNSIGNED(T))x, BITS(T));
}

BUILTIN T ctz(T x)
{
    return __builtin_ctzg((UNSIGNED(T))x, BITS(T));
}

BUILTIN T popcount(T x)
{
    return __builtin_popcountg((UNSIGNED(T))x);
}

BUILTIN T rotate(T x, T count)
{
    return JOIN(__builtin_rotateleft, BITS(T))(x, count);
}

#define TWICE_char short
#define TWICE_uchar ushort
#define TWICE_short int
#define TWICE_ushort uint
#define TWICE_int long
#define TWICE_uint ulong
#if BITS(T) < 64
BUILTIN JOIN(TWICE_, T) upsample(T high, UNSIGNED(T) low)
{
    return (ulong)high << BITS(T) | low;
}
#endif

#define FLOAT_16 half
#define FLOAT_32 float
#define FLOAT_64 double
#if !IS_SIGNED(T) && BITS(T) > 8
typedef JOIN(FLOAT_, BITS(T)) Float;

BUILTIN Float nan(T code)
{
    T bits = AS(T, (Float)NAN) & GREATEST(SIGNED(T)) | code & GREATEST(SIGNED(T));
    return AS(Float, bits);
}
#endif
#endif
