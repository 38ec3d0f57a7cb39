/* Shuffles that give LANES lanes. They have no loop or branch, so a constant mask folds away. */
#if LANES != 1 && LANES != 3

#define EACH_LANE(i) _Pragma("unroll") for (int i = 0; i < LANES; i++)

#define SHUFFLES(inputs)                                                                           \
    BUILTIN V shuffle(JOIN(T, inputs) x, UNSIGNED_V mask)                                          \
    {                                                                                              \
        V result = 0;                                                                              \
        EACH_LANE(i) result[i] = x[mask[i] % inputs];                                              \
        return result;                                                                             \
    }                                                                                              \
    BUILTIN V shuffle2(JOIN(T, inputs) x, JOIN(T, inputs) y, UNSIGNED_V mask)                      \
    {                                                                                              \
        V result = 0;                                                                              \
        EACH_LANE(i) result[i] = (mask[i] & inputs ? y : x)[mask[i] % inputs];                     \
        return result;                                                                             \
    }
SHUFFLES(2)
SHUFFLES(4)
SHUFFLES(8)
SHUFFLES(16)
#endif
