#include "exec/fiber.h"

#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

/* The first code of a new coroutine, which finds its entry and argument in saved registers. */
void fiber_start(void);

#if defined(__x86_64__)
constexpr int SAVED_ENTRY = 3;
constexpr int SAVED_ARGUMENT = 4;
constexpr int SAVED_RETURN = 6;
constexpr int SAVED_WORDS = 7;

/* fiber_switch ends in a jump, as a return to another stack would always be mispredicted. */
__asm__(".pushsection .text\n"
        ".globl fiber_switch\n"
        ".type fiber_switch, @function\n"
        "fiber_switch:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    pop %rax\n"
        "    jmp *%rax\n"
        ".globl fiber_start\n"
        ".type fiber_start, @function\n"
        "fiber_start:\n"
        "    mov %rbx, %rdi\n"
        "    call *%r12\n"
        "    ud2\n"
        ".popsection\n");
#elif defined(__aarch64__)
constexpr int SAVED_ENTRY = 0;
constexpr int SAVED_ARGUMENT = 1;
constexpr int SAVED_RETURN = 11;
constexpr int SAVED_WORDS = 20;

__asm__(".pushsection .text\n"
        ".globl fiber_switch\n"
        ".type fiber_switch, %function\n"
        "fiber_switch:\n"
        "    sub sp, sp, #160\n"
        "    stp x19, x20, [sp]; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]\n"
        "    stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]\n"
        "    stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]\n"
        "    stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]\n"
        "    mov x2, sp\n"
        "    str x2, [x0]\n"
        "    mov sp, x1\n"
        "    ldp x19, x20, [sp]; ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]\n"
        "    ldp x25, x26, [sp, #48]; ldp x27, x28, [sp, #64]; ldp x29, x30, [sp, #80]\n"
        "    ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]\n"
        "    ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]\n"
        "    add sp, sp, #160\n"
        "    ret\n"
        ".globl fiber_start\n"
        ".type fiber_start, %function\n"
        "fiber_start:\n"
        "    mov x0, x20\n"
        "    blr x19\n"
        "    brk #0\n"
        ".popsection\n");
#else
#error "stallcast switches coroutines only on x86-64 and AArch64"
#endif

constexpr int PAGE_BYTES = 4096;
/* Blocks that all ended at the same offset in a page would compete for the same cache sets. */
constexpr int STAGGER_BYTES = 448;
constexpr int MAX_SLAB_BYTES = 16 << 20;

Fiber fiber_new(char *stack_top, void (*entry)(void *), void *argument)
{
    uintptr_t *saved = (uintptr_t *)((uintptr_t)stack_top & ~(uintptr_t)15) - SAVED_WORDS;
    ASAN_UNPOISON_MEMORY_REGION((char *)saved - PAGE_BYTES,
                                PAGE_BYTES + SAVED_WORDS * sizeof *saved);
    saved[SAVED_ENTRY] = (uintptr_t)entry;
    saved[SAVED_ARGUMENT] = (uintptr_t)argument;
    saved[SAVED_RETURN] = (uintptr_t)fiber_start;
    return saved;
}

typedef struct {
    char *memory;
    size_t bytes;
} Slab;

static void slab_unmap(void *data)
{
    Slab *slab = data;
    ASAN_UNPOISON_MEMORY_REGION(slab->memory, slab->bytes); /* For unfinished coroutines. */
    munmap(slab->memory, slab->bytes);
}

void stack_pool_init(StackPool *pool, Arena *arena, size_t block_bytes)
{
    *pool = (StackPool){
        .arena = arena,
        .block_bytes = (block_bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES + STAGGER_BYTES,
        .free = arena_new_list(arena),
    };
}

static bool add_slab(StackPool *pool)
{
    /* Slabs double, so that a kernel with one work-item reserves one stack. */
    size_t count = CLAMP(pool->block_count, 1, MAX_SLAB_BYTES / pool->block_bytes + 1);
    Slab slab = {.bytes = count * pool->block_bytes};
    slab.memory = mmap(NULL, slab.bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (slab.memory == MAP_FAILED)
        return false;
    madvise(slab.memory, slab.bytes, MADV_NOHUGEPAGE);
    arena_adopt(pool->arena, arena_copy(pool->arena, &slab, 1, sizeof slab), slab_unmap);
    pool->block_count += count;
    while (count-- > 0)
        g_ptr_array_add(pool->free, slab.memory + count * pool->block_bytes);
    return true;
}

char *stack_allocate(StackPool *pool)
{
    if (pool->free->len == 0 && !add_slab(pool))
        return NULL;
    return g_ptr_array_steal_index_fast(pool->free, pool->free->len - 1);
}

void stack_release(StackPool *pool, char *block)
{
    g_ptr_array_add(pool->free, block);
}
