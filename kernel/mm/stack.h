/* Kernel stacks. Unmapped guard pages lie below each, so an overflow ends in a panic. */
#pragma once

#include "arch/x86/cpu.h"

/* Returns the lowest of `count` stacks for the life of the kernel, GUARDED_STACK_SIZE apart. */
char *boot_alloc_stacks(unsigned count);

/* A task's stack. These need the kernel lock. The first returns NULL if memory is exhausted. */
char *stack_alloc(void);
void stack_free(const char *stack);

bool stack_guard_holds(uint64_t address);

/* For memory_rewind, which frees the page tables of the tasks' stacks. RAM ends at `ram_end`. */
void stack_rewind(uint64_t ram_end);
