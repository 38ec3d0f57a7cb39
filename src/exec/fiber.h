/* Coroutines with stacks of their own. swapcontext would make a system call for each switch. */
#pragma once
#include "base/arena.h"

/* A suspended coroutine: its stack pointer. */
typedef void *Fiber;

/* Suspends the caller in `from`, and resumes `to`. */
void fiber_switch(Fiber *from, Fiber to);

/* A coroutine that will call `entry(argument)`, which must end by switching away. */
Fiber fiber_new(char *stack_top, void (*entry)(void *), void *argument);

/* Equal blocks of zeroed memory for stacks. Only the pages that are touched cost anything. */
typedef struct {
    Arena *arena; /* Unmaps them. */
    size_t block_bytes, block_count;
    GPtrArray *free;
} StackPool;

void stack_pool_init(StackPool *pool, Arena *arena, size_t block_bytes);
/* Returns NULL if the system is out of memory. */
char *stack_allocate(StackPool *pool);
void stack_release(StackPool *pool, char *block);
