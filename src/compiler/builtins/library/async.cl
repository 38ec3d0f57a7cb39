/* Copies between global and local memory. The items of a group share the elements, and waiting for
 * a copy is a barrier, so events carry nothing. */

#if LANES == 1
PURE size_t get_local_id(uint), get_local_size(uint);
__attribute__((overloadable, convergent)) void barrier(cl_mem_fence_flags);

static BUILTIN size_t item_in_group(void)
{
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
           get_local_id(0);
}

static BUILTIN size_t items_in_group(void)
{
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

#if BITS(T) == 32 && IS_SIGNED(T) && !IS_FLOAT(T)
BUILTIN void wait_group_events(int count, private event_t *events)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
#endif
#endif

/* Vectors of three are copied as vectors of four. */
#undef COPIED
#if LANES == 3
#define COPIED JOIN(T, 4)
#else
#define COPIED V
#endif

#define COPIES(to_space, to_step, from_space, from_step)                                           \
    BUILTIN event_t async_work_group_strided_copy(to_space V *to, const from_space V *from,        \
                                                  size_t count, size_t stride, event_t event)      \
    {                                                                                              \
        for (size_t i = item_in_group(); i < count; i += items_in_group())                         \
            ((to_space COPIED *)to)[i * to_step] = ((from_space COPIED *)from)[i * from_step];     \
        return event;                                                                              \
    }                                                                                              \
    BUILTIN event_t async_work_group_copy(to_space V *to, const from_space V *from, size_t count,  \
                                          event_t event)                                           \
    {                                                                                              \
        return async_work_group_strided_copy(to, from, count, 1, event);                           \
    }
COPIES(local, 1, global, stride)
COPIES(global, stride, local, 1)

/* Only a hint. */
BUILTIN void prefetch(const global V *p, size_t count)
{
}
