/* Loops in which each trip waits for global memory. */
kernel void chase(global volatile const int *restrict next, global int *restrict end)
{
    int at = 0;
    for (int i = 0; i < STEPS; i++)
        at = next[at];
    *end = at;
}

kernel void copy(global const int *from, global int *to)
{
    for (int i = 0; i < STEPS; i++)
        to[i] = from[i];
}
