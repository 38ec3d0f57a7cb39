/* A product of square matrices in tiles, with a work-item that computes several elements.
 *
 * The parameters and accesses are those of the matrix benchmark of Spector (Gautier et al.,
 * FPT 2016), so that its measurements can be set against this kernel:
 *   BLOCKDIM             the side of a group, and the length of a tile's dot products
 *   SIMD_X, SUBDIM_Y     a work-item's columns, computed at once, and its rows, in passes; or
 *   SIMD_Y, SUBDIM_X     its rows, computed at once, and its columns, in passes
 *   UNROLL_F             unrolls the dot product, or the passes if unroll_position is 1
 */
#ifndef BLOCKDIM
#define BLOCKDIM 16
#endif
#ifndef SIMD_X
#define SIMD_X 1
#endif
#ifndef SIMD_Y
#define SIMD_Y 1
#endif
#ifndef SUBDIM_X
#define SUBDIM_X 1
#endif
#ifndef SUBDIM_Y
#define SUBDIM_Y 1
#endif
#ifndef UNROLL_F
#define UNROLL_F 8
#endif
/* For --simd and --units. */
#ifndef num_simd_work_items
#define num_simd_work_items 1
#endif
#ifndef num_compute_units
#define num_compute_units 1
#endif

#if SIMD_X * SUBDIM_Y > 1 && SIMD_Y * SUBDIM_X > 1
#error "set either SIMD_X and SUBDIM_Y, or SIMD_Y and SUBDIM_X"
#endif

#define BY_ROWS (SIMD_Y * SUBDIM_X == 1) /* Each pass is a row. */
#define LANES (SIMD_X * SIMD_Y)
#define PASSES (SUBDIM_X * SUBDIM_Y)
#define ROWS (SIMD_Y * SUBDIM_Y)
#define COLUMNS (SIMD_X * SUBDIM_X)

/* With two columns, the measured kernel unrolls its dot product in either position. */
#define UNROLLS_PRODUCT (!unroll_position || SIMD_X == 2)
#if unroll_position
#define EACH_PASS(pass) _Pragma("unroll UNROLL_F") for (int pass = 0; pass < PASSES; pass++)
#else
#define EACH_PASS(pass) for (int pass = 0; pass < PASSES; pass++)
#endif
#define EACH_LANE(lane) _Pragma("unroll") for (int lane = 0; lane < LANES; lane++)

__attribute__((reqd_work_group_size(BLOCKDIM, BLOCKDIM, 1)))
kernel void matrix_tiled(global const float *restrict a, global const float *restrict b,
                         global float *restrict c, int n)
{
    /* One operand has a line for each pass, and the other a value for each lane. Both are stored
     * so that a dot product reads consecutive words. */
    local float passed[BLOCKDIM * PASSES][BLOCKDIM];
    local float laned[BLOCKDIM][BLOCKDIM][LANES];
    int x = get_local_id(0), y = get_local_id(1);
    int pass_line = BY_ROWS ? y : x, lane_line = BY_ROWS ? x : y;
    int top = get_group_id(1) * BLOCKDIM * ROWS, left = get_group_id(0) * BLOCKDIM * COLUMNS;

    float sums[PASSES][LANES];
    EACH_PASS(pass)
        EACH_LANE(lane)
            sums[pass][lane] = 0;

    for (int start = 0; start < n; start += BLOCKDIM) {
#if BY_ROWS
        EACH_PASS(pass)
            passed[pass * BLOCKDIM + y][x] = a[(top + pass * BLOCKDIM + y) * n + start + x];
        EACH_LANE(lane)
            laned[x][y][lane] = b[(start + y) * n + left + x * LANES + lane];
#else
        EACH_LANE(lane)
            laned[y][x][lane] = a[(top + y * LANES + lane) * n + start + x];
        EACH_PASS(pass)
            passed[pass * BLOCKDIM + x][y] = b[(start + y) * n + left + pass * BLOCKDIM + x];
#endif
        barrier(CLK_LOCAL_MEM_FENCE);
#if UNROLLS_PRODUCT
        for (int pass = 0; pass < PASSES; pass++)
#pragma unroll UNROLL_F
            for (int k = 0; k < BLOCKDIM; k++)
#else
        for (int k = 0; k < BLOCKDIM; k++)
            EACH_PASS(pass)
#endif
                EACH_LANE(lane)
                    sums[pass][lane] +=
                        passed[pass_line * PASSES + pass][k] * laned[lane_line][k][lane];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    int first_row = get_global_id(1) * ROWS, first_column = get_global_id(0) * COLUMNS;
    EACH_PASS(pass)
        EACH_LANE(lane)
            c[(first_row + (BY_ROWS ? pass : lane)) * n + first_column + (BY_ROWS ? lane : pass)] =
                sums[pass][lane];
}
