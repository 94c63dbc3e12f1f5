/* Reads the LBR for a sample, and leaves out the profiler's own branches. */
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
 * The LBR may reach back to the last NMI or pause. Returns how many of its newest branches came
 * after the program regained control, which also leaves out the kernel's way back to it.
 */
static unsigned count_since_profiler(const struct branch *branches, unsigned count)
{
	unsigned kept = 0;

	while (kept < count && !is_profiler(branches[kept].from))
		kept++;
	if (kept < count)
		while (kept && branches[kept - 1].from >= KERNEL_BASE)
			kept--;
	return kept;
}

void branches_add(struct pmc *pmc, struct sample *sample)
{
	struct sample_part *part = sample_next_part(sample);
	struct branch *branches = (struct branch *)part->payload;
	unsigned count = pmc_branches(pmc, branches);

	if (unlikely(!lbr_all_user(branches, count, false)))
		count = count_since_profiler(branches, count);
	if (count)
		sample_add_part(sample, part, PART_BRANCHES, count * sizeof(*branches));
}
