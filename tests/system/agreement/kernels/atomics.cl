/* Each item has words of its own, so that the values returned do not depend on the order. */
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define ALL(prefix, word, x, seen)                                                                 \
    seen[0] = prefix##sub(word, x);                                                                \
    seen[1] = prefix##min(word, x);                                                                \
    seen[2] = prefix##add(word, x << 27);                                                          \
    seen[3] = prefix##max(word, -x);                                                               \
    seen[4] = prefix##xor(word, x * 5);                                                            \
    seen[5] = prefix##and(word, ~x);                                                               \
    seen[6] = prefix##or(word, x * 3);                                                             \
    seen[7] = prefix##xchg(word, x);                                                               \
    seen[8] = prefix##inc(word);                                                                   \
    seen[9] = prefix##cmpxchg(word, 5, 99);                                                        \
    seen[10] = prefix##dec(word)

kernel void run(global int *ints, global ulong *longs, global float *floats, global long *seen)
{
    local uint shared[16];
    size_t i = get_global_id(0), item = get_local_id(0);
    int x = i % 13;
    shared[item] = ints[i];
    ALL(atomic_, &ints[i], x, (seen + 35 * i));
    ALL(atom_, &longs[i], (ulong)x, (seen + 35 * i + 11));
    ALL(atomic_, &shared[item], (uint)x, (seen + 35 * i + 22));
    seen[35 * i + 33] = shared[item];
    seen[35 * i + 34] = 4 * atomic_xchg(&floats[i], x + 0.5f);
}
