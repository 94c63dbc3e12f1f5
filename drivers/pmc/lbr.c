/* Turns the LBR (last branch record) on and off, and single-steps by branches with BTF. */
#include "drivers/pmc/lbr.h"

#define STEP_BITS (DEBUGCTL_LBR | DEBUGCTL_BTF)

/* Two entries are read, because some CPUs also record the jump into the debug exception. */
#define STEP_ENTRIES 2

void lbr_start(struct pmc *pmc)
{
	pmc->lbr.started = true;
	wrmsr(pmc->lbr.control_msr, pmc->lbr.control);
}

void lbr_stop(struct pmc *pmc)
{
	pmc->lbr.started = false;
	wrmsr(pmc->lbr.control_msr, pmc->lbr.idle_control);
}

/* Before Intel's version 4, and so under KVM, the freeze works by turning recording off. */
void lbr_release(struct pmc *pmc)
{
	if (pmc->caps.version < 4 && pmc->lbr.started)
		wrmsr(pmc->lbr.control_msr, pmc->lbr.control);
}

/* The write is checked, because AMD's probe tries DEBUGCTL only if the LBR can freeze. */
void lbr_clear(struct pmc *pmc)
{
	wrmsr_checked(IA32_DEBUGCTL, pmc->lbr.idle_debug_control);
}

/* On AMD, stepping uses the single last-branch pair, since only it stops at a debug exception. */
bool pmc_can_step(struct pmc *pmc)
{
	const struct pmc_backend *backend = pmc->working[UNIT_LBR];
	uint64_t idle = pmc->lbr.idle_debug_control, kept = 0, value;

	if (caps_amd(&pmc->caps) ? !rdmsr_checked(AMD_LAST_BRANCH_FROM, &value) : !backend)
		return false;
	if (backend) {
		pmc->lbr.filter = BRANCHES_USER | BRANCHES_KERNEL | BRANCHES_ANY_TYPE;
		backend->set_filter(pmc);
	}
	if (wrmsr_checked(IA32_DEBUGCTL, idle | DEBUGCTL_BTF))
		rdmsr_checked(IA32_DEBUGCTL, &kept);
	wrmsr_checked(IA32_DEBUGCTL, idle);
	return kept & DEBUGCTL_BTF;
}

void pmc_step(struct pmc *pmc, bool on)
{
	uint64_t bits = STEP_BITS;

	if (pmc->caps.lbr.kind == LBR_KIND_ARCHITECTURAL) {
		wrmsr(IA32_LBR_CTL, on ? pmc->lbr.control : 0);
		bits = DEBUGCTL_BTF;
	}
	wrmsr(IA32_DEBUGCTL, pmc->lbr.idle_debug_control | (on ? bits : 0));
}

uint64_t pmc_step_source(const struct pmc *pmc, uint64_t target)
{
	struct branch branches[STEP_ENTRIES];

	if (caps_amd(&pmc->caps))
		return rdmsr(AMD_LAST_BRANCH_TO) == target ? rdmsr(AMD_LAST_BRANCH_FROM) : 0;

	unsigned count = pmc->working[UNIT_LBR]->read(pmc, branches, STEP_ENTRIES);

	for (unsigned i = 0; i < count; i++)
		if (branches[i].to == target)
			return branches[i].from;
	return 0;
}
