/* Atomics, each one instruction. The pointers lose `volatile`, which every atomic's parameter has
 * and which says nothing of the user's buffer. Work-items never run in parallel, so every memory
 * order and scope comes to the same. */
#if LANES == 1

#define FETCH(op, space, value) __atomic_fetch_##op((space T *)p, value, __ATOMIC_RELAXED)
#define EXCHANGE(space)                                                                            \
    AS(T, __atomic_exchange_n((space SIGNED(T) *)p, AS(SIGNED(T), x), __ATOMIC_RELAXED))

/* OpenCL 1.2, and the extensions' spelling of it. */
#define CLASSIC(name, parameters, result)                                                          \
    BUILTIN T atomic_##name parameters                                                             \
    {                                                                                              \
        return result;                                                                             \
    }                                                                                              \
    BUILTIN T atom_##name parameters                                                               \
    {                                                                                              \
        return result;                                                                             \
    }

/* OpenCL 2.0. */
#define ORDERED(Result, name, result, ...)                                                         \
    BUILTIN Result atomic_##name(__VA_ARGS__)                                                      \
    {                                                                                              \
        return result;                                                                             \
    }                                                                                              \
    BUILTIN Result atomic_##name##_explicit(__VA_ARGS__, memory_order order)                       \
    {                                                                                              \
        return result;                                                                             \
    }                                                                                              \
    BUILTIN Result atomic_##name##_explicit(__VA_ARGS__, memory_order order, memory_scope scope)   \
    {                                                                                              \
        return result;                                                                             \
    }
#define ATOMIC(space) volatile space JOIN(atomic_, T)

#define MOVES(space)                                                                               \
    CLASSIC(xchg, (volatile space T * p, T x), EXCHANGE(space))                                    \
    ORDERED(T, exchange, EXCHANGE(space), ATOMIC(space) * p, T x)                                  \
    ORDERED(T, load, *(volatile space T *)p, ATOMIC(space) * p)                                    \
    ORDERED(void, store, (void)(*(volatile space T *)p = x), ATOMIC(space) * p, T x)               \
    BUILTIN void atomic_init(ATOMIC(space) * p, T x)                                               \
    {                                                                                              \
        *(space T *)p = x;                                                                         \
    }
MOVES(global)
MOVES(local)

#if !IS_FLOAT(T)
#define UPDATE(space, op)                                                                          \
    CLASSIC(op, (volatile space T * p, T x), FETCH(op, space, x))                                  \
    ORDERED(T, fetch_##op, FETCH(op, space, x), ATOMIC(space) * p, T x)

#define ARITHMETIC(space)                                                                          \
    UPDATE(space, add)                                                                             \
    UPDATE(space, sub)                                                                             \
    UPDATE(space, min)                                                                             \
    UPDATE(space, max)                                                                             \
    UPDATE(space, and)                                                                             \
    UPDATE(space, or)                                                                              \
    UPDATE(space, xor)                                                                             \
    CLASSIC(inc, (volatile space T * p), FETCH(add, space, 1))                                     \
    CLASSIC(dec, (volatile space T * p), FETCH(sub, space, 1))                                     \
    CLASSIC(cmpxchg, (volatile space T * p, T expected, T x),                                      \
            __sync_val_compare_and_swap((space T *)p, expected, x))
ARITHMETIC(global)
ARITHMETIC(local)
#endif
#endif
