/*
 * The kernel lock guards tasks, memory and all of kernel/linux. Interrupts stay on while it is held
 * or waited for, except in the tracer's traps: no interrupt handler takes it. A task that sleeps or
 * yields holds it again after.
 */
#pragma once

#include <stdatomic.h>

#include "common/base.h"

extern _Atomic bool kernel_locked;

void kernel_lock_contended(void);

static inline void kernel_lock(void)
{
	if (unlikely(atomic_exchange_explicit(&kernel_locked, true, memory_order_acquire)))
		kernel_lock_contended();
}

static inline void kernel_unlock(void)
{
	atomic_store_explicit(&kernel_locked, false, memory_order_release);
}

/* For assertions. The lock does not record its holder, so this is true if any CPU holds it. */
static inline bool kernel_lock_is_held(void)
{
	return atomic_load_explicit(&kernel_locked, memory_order_relaxed);
}
