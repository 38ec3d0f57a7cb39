#define COUNT 9

kernel void run(global const int *restrict in, global int *restrict sorted)
{
    size_t first = get_global_id(0) * COUNT;
    int held[COUNT], tally[4] = {0};
    for (int i = 0; i < COUNT; i++) {
        int value = in[first + i], at = i;
        for (; at > 0 && held[at - 1] > value; at--)
            held[at] = held[at - 1];
        held[at] = value;
        tally[value & 3]++;
    }
    for (int i = 0; i < COUNT; i++)
        sorted[first + i] = 100 * held[i] + tally[i & 3];
}
