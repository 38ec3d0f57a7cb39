#define TILE 8

__attribute__((reqd_work_group_size(TILE, TILE, 1))) __attribute__((num_simd_work_items(2)))
kernel void run(global const float *restrict a, global const float *restrict b,
                global float *restrict product, int size)
{
    local float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < size; start += TILE) {
        tile_a[y][x] = a[row * size + start + x];
        tile_b[y][x] = b[(start + y) * size + column];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < TILE; k++)
            sum += tile_a[y][k] * tile_b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    product[row * size + column] = sum;
}
