/* Without -DPLACED, all four buffers share the first HBM channel. */
#ifdef PLACED
#define LOCATION(name) __attribute__((buffer_location(name)))
#else
#define LOCATION(name)
#endif
kernel void blend(global const LOCATION("HBM0") float8 *restrict left,
                  global const LOCATION("HBM1") float8 *restrict right,
                  global LOCATION("HBM2") float8 *restrict mean,
                  global LOCATION("HBM3") float8 *restrict difference, int vector_count)
{
    for (int index = 0; index < vector_count; index++) {
        mean[index] = 0.5f * (left[index] + right[index]);
        difference[index] = left[index] - right[index];
    }
}
