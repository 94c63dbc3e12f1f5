/*
 * The kernel lock guards tasks, memory and all of kernel/linux. No interrupt handler takes it, so
 * interrupts stay on while it is held or waited for, except in the branch tracer's traps. A task
 * that sleeps or yields holds the lock again when it resumes.
 */
#pragma once

#include "kernel/core/cpu.h"

/* NULL while the lock is free. */
extern struct cpu *_Atomic kernel_lock_holder;

void kernel_lock_contended(void);

static inline bool kernel_lock_is_held(void)
{
	return atomic_load_explicit(&kernel_lock_holder, memory_order_relaxed) == this_cpu();
}

static inline bool kernel_try_lock(void)
{
	struct cpu *none = NULL;

	return atomic_compare_exchange_strong(&kernel_lock_holder, &none, this_cpu());
}

static inline void kernel_lock(void)
{
	if (unlikely(!kernel_try_lock()))
		kernel_lock_contended();
}

static inline void kernel_unlock(void)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	atomic_store_explicit(&kernel_lock_holder, NULL, memory_order_release);
}
