#include "kernel/core/lock.h"
#include "arch/x86/instructions.h"
#include "kernel/link/link.h"
#include "kernel/profile/meter.h"

_Atomic bool kernel_locked;

/* The holder may be sending. That time is the profiler's on this CPU too. */
static void wait_for_link(void)
{
	meter_pause();
	while (kernel_locked && link_is_open())
		spin_pause();
	meter_resume();
}

void kernel_lock_contended(void)
{
	software_fire(SOFTWARE_LOCK_FAILED, NULL);
	while (kernel_locked || atomic_exchange(&kernel_locked, true)) {
		spin_pause();
		if (link_is_open())
			wait_for_link();
	}
}
