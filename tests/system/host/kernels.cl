#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int raw __attribute__((depth(8)));
channel int summed __attribute__((depth(8)));

kernel void scale(global const int *restrict in, global int *restrict out, int gain)
{
    out[get_global_id(0)] = gain * in[get_global_id(0)];
}

kernel void produce(int count)
{
    for (int i = 1; i <= count; i++)
        write_channel_intel(raw, i);
}

__attribute__((max_global_work_dim(0), autorun))
kernel void accumulate(void)
{
    int sum = 0;
    while (1) {
        sum += read_channel_intel(raw);
        write_channel_intel(summed, sum);
    }
}

kernel void consume(global int *restrict out, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = read_channel_intel(summed);
}
