/* Walks arrays of 1, 2 or 3 dimensions (DIMS) in blocks that overlap by twice `halo`, VEC floats at
 * a step, as the kernels that Zohouri and Matsuoka measured do. With NDR a work-item takes each
 * step, and otherwise one loop takes them all. Blocks are BLOCK_X wide, and in 3 dimensions as
 * high. */

/* READS of the arrays a, b and c are read, and WRITES of d and c are written. */
#define READS_B (READS >= 2)
#define READS_C (READS >= 3)
#define WRITES_C (WRITES == 2)

#define WALK_ARGS int pad, int halo, int width, int height, int depth, long steps

typedef struct {
    float lane[VEC];
} Lanes;

typedef struct {
    int x, y, z;   /* Within the block. */
    int left, top; /* Of the block, without its halo. */
} Cursor;

Cursor advance(Cursor at, int halo, int width, int height, int depth)
{
    at.x = (at.x + VEC) % BLOCK_X;
    bool ends_block = at.x == 0;
#if DIMS == 2
    at.y += ends_block;
    ends_block = at.y == height;
    at.y = ends_block ? 0 : at.y;
#elif DIMS == 3
    at.y += ends_block;
    at.z += at.y == BLOCK_X;
    at.y &= BLOCK_X - 1;
    ends_block = at.z == depth;
    at.z = ends_block ? 0 : at.z;
#endif
    at.left += ends_block ? BLOCK_X - 2 * halo : 0;
#if DIMS == 3
    bool ends_row = at.left >= width;
    at.top += ends_row ? BLOCK_X - 2 * halo : 0;
    at.left = ends_row ? 0 : at.left;
#endif
    return at;
}

#if NDR
#define WALKER __attribute__((reqd_work_group_size(BLOCK_X / VEC, 1, 1))) kernel
#define EACH_STEP \
    Cursor at = {.x = get_local_id(0) * VEC, .left = get_group_id(0) * (BLOCK_X - 2 * halo)};
#else
#define WALKER __attribute__((max_global_work_dim(0))) kernel
#define EACH_STEP    \
    Cursor at = {0}; \
    for (long step = 0; step != steps; step++, at = advance(at, halo, width, height, depth))
#endif

#define COLUMN(i) (at.left + at.x - halo + (i))
#define LINE (DIMS == 3 ? at.top + at.y - halo : at.y)
#define IS_INSIDE(i) \
    (COLUMN(i) >= 0 && COLUMN(i) < width && (DIMS < 3 || (LINE >= 0 && LINE < height)))
#define INDEX(i) (pad + (at.z * height + LINE) * width + (long)COLUMN(i))
/* A kernel that only reads writes one step's floats, so that its loads are kept. */
#define IS_FIRST (at.left == 0 && at.x == 0)
