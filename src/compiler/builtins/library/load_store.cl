/* vload and vstore. Each is one access of a whole vector, aligned only as its elements are. */

#define PACKED VECTOR(Packed)
#define PACKED_HALF VECTOR(PackedHalf)
typedef V PACKED __attribute__((aligned(sizeof(T))));
typedef VECTOR(half) PACKED_HALF __attribute__((aligned(sizeof(half))));

/* clang accesses a vector of three lanes as one of four, which would touch the next element. */
#undef READ
#undef WRITE
#if LANES == 3
#define READ(Packed, space, p) ({ Packed x_; __builtin_memcpy(&x_, p, 3 * sizeof *(p)); x_; })
#define WRITE(Packed, space, p, x) ({ Packed x_ = x; __builtin_memcpy(p, &x_, 3 * sizeof *(p)); })
#else
#define READ(Packed, space, p) (*(const space Packed *)(p))
#define WRITE(Packed, space, p, x) (*(space Packed *)(p) = x)
#endif

/* The aligned forms of three lanes step by four. */
#define ALIGNED_LANES (LANES == 3 ? 4 : LANES)

#if LANES > 1
#define LOAD(space)                                                                                \
    BUILTIN V VECTOR(vload)(size_t offset, const space T *p)                                       \
    {                                                                                              \
        return READ(PACKED, space, p + offset * LANES);                                            \
    }
EACH_READABLE_SPACE(LOAD)

#define STORE(space)                                                                               \
    BUILTIN void VECTOR(vstore)(V x, size_t offset, space T *p)                                    \
    {                                                                                              \
        WRITE(PACKED, space, p + offset * LANES, x);                                               \
    }
EACH_WRITABLE_SPACE(STORE)
#endif

#if IS_FLOAT(T) && BITS(T) == 16
#define LOAD_HALF(space, name, stride)                                                             \
    BUILTIN VECTOR(float) VECTOR(name)(size_t offset, const space half *p)                         \
    {                                                                                              \
        return CAST(float, READ(PACKED_HALF, space, p + offset * stride));                         \
    }
#define LOAD_HALVES(space)                                                                         \
    LOAD_HALF(space, vload_half, LANES) LOAD_HALF(space, vloada_half, ALIGNED_LANES)
EACH_READABLE_SPACE(LOAD_HALVES)

#elif IS_FLOAT(T)
#define TO_HALF(mode) JOIN(VECTOR(convert_half), mode)
PURE VECTOR(half) TO_HALF()(V), TO_HALF(_rte)(V), TO_HALF(_rtz)(V), TO_HALF(_rtp)(V),
    TO_HALF(_rtn)(V);

#define STORE_HALF(space, name, stride, mode)                                                      \
    BUILTIN void JOIN(VECTOR(name), mode)(V x, size_t offset, space half *p)                       \
    {                                                                                              \
        WRITE(PACKED_HALF, space, p + offset * stride, TO_HALF(mode)(x));                          \
    }
#define STORE_ROUNDED(space, mode)                                                                 \
    STORE_HALF(space, vstore_half, LANES, mode) STORE_HALF(space, vstorea_half, ALIGNED_LANES, mode)
#define STORE_HALVES(space)                                                                        \
    STORE_ROUNDED(space, )                                                                         \
    STORE_ROUNDED(space, _rte)                                                                     \
    STORE_ROUNDED(space, _rtz)                                                                     \
    STORE_ROUNDED(space, _rtp)                                                                     \
    STORE_ROUNDED(space, _rtn)
EACH_WRITABLE_SPACE(STORE_HALVES)
#endif
