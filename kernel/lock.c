#include "kernel/lock.h"
#include "arch/x86/instructions.h"
#include "kernel/profile/software.h"

_Atomic bool kernel_locked;

void kernel_lock_contended(void)
{
	software_fire(SOFTWARE_LOCK_FAILED, NULL);
	while (kernel_locked || atomic_exchange(&kernel_locked, true))
		spin_pause();
}
