#include "kernel/core/lock.h"
#include "arch/x86/instructions.h"
#include "kernel/core/tracepoint.h"

struct cpu *_Atomic kernel_lock_holder;

static bool holder_is_paused(void)
{
	const volatile struct cpu *holder = kernel_lock_holder;

	return holder && holder->counters.pauses;
}

/* Waiting for the profiler's work on another CPU is not the program's time either. */
static void wait_for_profiler(void)
{
	counters_pause();
	while (holder_is_paused())
		spin_pause();
	counters_resume();
}

void kernel_lock_contended(void)
{
	ASSERT(!kernel_lock_is_held());
	software_fire(SOFTWARE_LOCK_FAILED, NULL);
	while (kernel_lock_holder || !kernel_try_lock()) {
		spin_pause();
		if (holder_is_paused())
			wait_for_profiler();
	}
}
