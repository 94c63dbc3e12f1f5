#include "kernel/profile/branches.h"
#include "arch/x86/entry.h"
#include "arch/x86/paging.h"
#include "drivers/pmc/lbr_format.h"

/* The code of kernel/profile and drivers/pmc, gathered by linker.ld. */
extern const char profiler_text_start[], profiler_text_end[];

static bool is_profiler(uint64_t address)
{
	if (likely(address < KERNEL_BASE))
		return false;
	return (address >= (uint64_t)profiler_text_start &&
		address < (uint64_t)profiler_text_end) ||
	       (address >= (uint64_t)nmi_entry && address < (uint64_t)context_begin);
}

/*
 * The records may reach back to the last NMI or pause. They end where the program had control
 * again after it, which leaves out the kernel's way back too.
 */
uint8_t branches_take(struct pmc *pmc, struct branch *branches)
{
	unsigned count = pmc_branches(pmc, branches), kept = 0;

	if (likely(records_are_user(branches, count, false)))
		return (uint8_t)count;
	while (kept < count && !is_profiler(branches[kept].from))
		kept++;
	if (kept < count)
		while (kept && branches[kept - 1].from >= KERNEL_BASE)
			kept--;
	return (uint8_t)kept;
}
