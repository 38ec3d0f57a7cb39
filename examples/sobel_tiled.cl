/* A Sobel filter in tiles. A group copies its tile to local memory; neighbours beyond the tile's
 * edge come from global memory, and those beyond the image's are black.
 *
 * The parameters and accesses are those of the Sobel benchmark of Spector (Gautier et al.,
 * FPT 2016), so that its measurements can be set against this kernel:
 *   BLOCKDIM_X, BLOCKDIM_Y   work-items of a group
 *   SIMD_X, SIMD_Y           pixels that a work-item filters at once
 *   SUBDIM_X, SUBDIM_Y       steps that it takes; it walks either across or down
 */
#ifndef WIDTH
#define WIDTH 1920
#endif
#ifndef HEIGHT
#define HEIGHT 1080
#endif
#ifndef BLOCKDIM_X
#define BLOCKDIM_X 16
#endif
#ifndef BLOCKDIM_Y
#define BLOCKDIM_Y 8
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
/* For --simd and --units. */
#ifndef num_simd_work_items
#define num_simd_work_items 1
#endif
#ifndef num_compute_units
#define num_compute_units 1
#endif

#if SUBDIM_X > 1 && SUBDIM_Y > 1
#error "a work-item walks one way: SUBDIM_X or SUBDIM_Y must be 1"
#endif

#define STEPS (SUBDIM_X * SUBDIM_Y)
#define ACROSS (SUBDIM_X > 1 ? SIMD_X : 0) /* The length of a step. */
#define DOWN (SUBDIM_X > 1 ? 0 : SIMD_Y)
#define PATCH_X (SUBDIM_X * SIMD_X) /* The pixels of a work-item. */
#define PATCH_Y (SUBDIM_Y * SIMD_Y)
#define TILE_X (BLOCKDIM_X * PATCH_X)
#define TILE_Y (BLOCKDIM_Y * PATCH_Y)

/* Whether the pixel dx, dy from x, y lies beyond a rectangle that holds those being filtered. */
bool is_outside(int x, int y, int dx, int dy, int width, int height)
{
    return (dx < 0 && x == 0) || (dx == SIMD_X && x == width - SIMD_X) ||
           (dy < 0 && y == 0) || (dy == SIMD_Y && y == height - SIMD_Y);
}

uint fetch(global const uint *restrict image, local uint (*tile)[TILE_X], int x, int y, int tile_x,
           int tile_y, int dx, int dy)
{
    if (is_outside(x, y, dx, dy, WIDTH, HEIGHT))
        return 0;
    if (is_outside(tile_x, tile_y, dx, dy, TILE_X, TILE_Y))
        return image[(y + dy) * WIDTH + x + dx];
    return tile[tile_y + dy][tile_x + dx];
}

/* Luma of a 0x00RRGGBB pixel, by the integer weights of ITU-R BT.601. */
int luma(uint pixel)
{
    uint red = pixel >> 16 & 255, green = pixel >> 8 & 255, blue = pixel & 255;
    return 16 + ((66 * red + 129 * green + 25 * blue + 128) >> 8);
}

uint is_edge(uint window[SIMD_Y + 2][SIMD_X + 2], int x, int y)
{
    int across = 0, down = 0;
#pragma unroll
    for (int i = 0; i < 3; i++) {
        int weight = i == 1 ? 2 : 1;
        across += weight * (luma(window[y + i][x + 2]) - luma(window[y + i][x]));
        down += weight * (luma(window[y + 2][x + i]) - luma(window[y][x + i]));
    }
    return abs(across) + abs(down) > 32;
}

__attribute__((reqd_work_group_size(BLOCKDIM_X, BLOCKDIM_Y, 1)))
kernel void sobel_tiled(global const uint *restrict image, global uint *restrict edges)
{
    local uint tile[TILE_Y][TILE_X];
    int x = get_global_id(0) * PATCH_X, y = get_global_id(1) * PATCH_Y;
    int tile_x = get_local_id(0) * PATCH_X, tile_y = get_local_id(1) * PATCH_Y;

#pragma unroll
    for (int dy = 0; dy < PATCH_Y; dy++)
#pragma unroll
        for (int dx = 0; dx < PATCH_X; dx++)
            tile[tile_y + dy][tile_x + dx] = image[(y + dy) * WIDTH + x + dx];
    barrier(CLK_LOCAL_MEM_FENCE);

    uint window[SIMD_Y + 2][SIMD_X + 2];
#pragma unroll
    for (int dy = -1; dy <= SIMD_Y; dy++)
#pragma unroll
        for (int dx = -1; dx <= SIMD_X; dx++)
            window[dy + 1][dx + 1] = fetch(image, tile, x, y, tile_x, tile_y, dx, dy);

    for (int step = 0; step < STEPS; step++) {
#pragma unroll
        for (int dy = 0; dy < SIMD_Y; dy++)
#pragma unroll
            for (int dx = 0; dx < SIMD_X; dx++)
                edges[(y + step * DOWN + dy) * WIDTH + x + step * ACROSS + dx] =
                    is_edge(window, dx, dy);
        if (step + 1 == STEPS)
            continue;

        /* The window slides, and only its leading edge is fetched. */
        int right = (step + 1) * ACROSS, below = (step + 1) * DOWN;
#pragma unroll
        for (int dy = -1; dy <= SIMD_Y; dy++)
#pragma unroll
            for (int dx = -1; dx <= SIMD_X; dx++)
                window[dy + 1][dx + 1] =
                    dx + ACROSS <= SIMD_X && dy + DOWN <= SIMD_Y
                        ? window[dy + DOWN + 1][dx + ACROSS + 1]
                        : fetch(image, tile, x + right, y + below, tile_x + right, tile_y + below,
                                dx, dy);
    }
}
