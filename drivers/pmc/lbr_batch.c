/* Reads the LBR in batches that leave no branch out. */
#include "drivers/pmc/lbr_batch.h"

#include "arch/x86/instructions.h"
#include "drivers/pmc/lbr.h"

#define BRANCHES_RETIRED 0xc4 /* all of them on Intel, and the taken ones on AMD */
#define MIN_DEPTH        16

/* One entry is for the return to the program, one for an NMI, and one tells full from empty. */
#define SPARE_ENTRIES 3

#define TRIALS       16
#define TRIAL_ROUNDS 8
#define TRIAL_LIMIT  1000

static uint64_t period(const struct pmc *pmc)
{
	return pmc->caps.lbr.depth - SPARE_ENTRIES;
}

static bool is_legacy(const struct pmc *pmc)
{
	return pmc->caps.lbr.kind == LBR_KIND_LEGACY;
}

static bool is_amd(const struct pmc *pmc)
{
	return pmc->caps.lbr.kind == LBR_KIND_AMD_V2;
}

static void arm(const struct pmc *pmc, const struct lbr_batch *batch, uint64_t branches)
{
	wrmsr(batch->count_msr, -branches & batch->count_mask);
	wrmsr(pmc->caps.registers.clear, BIT(batch->number));
	apic_write(APIC_LVTPC, VECTOR_BRANCHES);
}

static void select_ring(const struct pmc *pmc, const struct lbr_batch *batch, uint64_t ring)
{
	wrmsr(caps_select_msr(&pmc->caps, batch->number),
	      BRANCHES_RETIRED | ring | SELECT_INT | pmc->caps.registers.enable);
}

/* Starts the counter, and returns the rounds that a loop ran undisturbed. A round has two branches,
 * and one is taken. */
static uint64_t rounds_until_interrupt(const struct pmc *pmc, uint64_t control,
				       const uint64_t *interrupts)
{
	uint64_t left = TRIAL_LIMIT;

	__asm__ volatile(
		"sti; wrmsr\n"
		"1: cmp %[before], %[now]; jne 2f; dec %[left]; jnz 1b\n"
		"2: cli"
		: [left] "+&r"(left)
		: "c"(pmc->caps.registers.control), "a"((uint32_t)control),
		  "d"((uint32_t)(control >> 32)), [before] "r"(*interrupts), [now] "m"(*interrupts)
		: "memory", "cc");
	return TRIAL_LIMIT - left;
}

static bool has_no_skid(struct pmc *pmc, const struct lbr_batch *batch, const uint64_t *interrupts)
{
	uint64_t idle = pmc->counters.idle_control;
	bool on_time = true;

	select_ring(pmc, batch, SELECT_OS);
	for (unsigned trial = 0; on_time && trial < TRIALS; trial++) {
		arm(pmc, batch, is_amd(pmc) ? TRIAL_ROUNDS : 2 * TRIAL_ROUNDS);
		on_time = rounds_until_interrupt(pmc, idle | BIT(batch->number), interrupts) ==
			  TRIAL_ROUNDS;
		wrmsr(pmc->caps.registers.control, idle);
	}
	return on_time;
}

bool lbr_batch_probe(struct pmc *pmc, struct lbr_batch *batch, const uint64_t *interrupts)
{
	const struct pmu_caps *caps = &pmc->caps;
	uint64_t usable = pmc->counters.usable & GENERAL_COUNTERS;

	if (!caps->registers.control || !usable || !pmc->working[UNIT_LBR] ||
	    !caps->lbr.filters_rings || caps->lbr.depth < MIN_DEPTH)
		return false;
	batch->number = (uint32_t)__builtin_ctzll(usable);
	batch->count_msr = caps_count_msr(caps, batch->number);
	batch->count_mask = caps_count_mask(caps, batch->number);

	bool works = has_no_skid(pmc, batch, interrupts);

	select_ring(pmc, batch, works ? SELECT_USR : 0);
	return works;
}

void lbr_batch_renew(struct pmc *pmc, struct lbr_batch *batch)
{
	if (is_legacy(pmc))
		batch->top = (uint32_t)rdmsr(MSR_LBR_TOS);
	else if (is_amd(pmc))
		wrmsr(AMD_LBR_TO0, 0);
	else
		pmc->working[UNIT_LBR]->forget(pmc);
	arm(pmc, batch, period(pmc));
}

/* The LBR must not freeze, because the program could branch between the freeze and the handler. */
void lbr_batch_start(struct pmc *pmc, struct lbr_batch *batch)
{
	uint32_t filter = BRANCHES_USER | BRANCHES_ANY_TYPE;

	if (pmc->lbr.filter != filter) {
		pmc->lbr.filter = filter;
		pmc->working[UNIT_LBR]->set_filter(pmc);
		lbr_clear(pmc);
	}
	lbr_batch_renew(pmc, batch);
	wrmsr(pmc->lbr.control_msr,
	      is_legacy(pmc) ? pmc->lbr.idle_control | DEBUGCTL_LBR : pmc->lbr.control);
	wrmsr(pmc->caps.registers.control, pmc->counters.idle_control | BIT(batch->number));
}

void lbr_batch_stop(struct pmc *pmc)
{
	wrmsr(pmc->caps.registers.control, pmc->counters.idle_control);
	lbr_stop(pmc);
}

/* The batch ends at the entry that lbr_batch_renew emptied, which newer ones have pushed down. */
static int read_amd(const struct pmc *pmc, struct branch *branches)
{
	int count = 0;

	for (uint32_t i = 0; i < pmc->caps.lbr.depth; i++) {
		struct lbr_entry raw = {.to = rdmsr(AMD_LBR_TO0 + 2 * i)};

		if (!raw.to)
			break;
		raw.from = rdmsr(AMD_LBR_FROM0 + 2 * i);
		branches[count] = lbr_decode_amd(raw);
		count += branches[count].from != 0;
	}
	return count;
}

int lbr_batch_read(struct pmc *pmc, const struct lbr_batch *batch, struct branch *branches)
{
	uint32_t last = pmc->caps.lbr.depth - 1U;

	if (((rdmsr(batch->count_msr) + period(pmc)) & batch->count_mask) >= last)
		return -1;
	if (is_amd(pmc))
		return read_amd(pmc, branches);
	if (!is_legacy(pmc))
		return (int)pmc->working[UNIT_LBR]->read(pmc, branches, pmc->caps.lbr.depth);

	uint32_t top = (uint32_t)rdmsr(MSR_LBR_TOS), count = (top - batch->top) & last;

	if (!lbr_has_info(pmc->caps.lbr.format))
		return (int)pmc->working[UNIT_LBR]->read(pmc, branches, count);
	/* These formats hold plain addresses, so a third of the registers can be left unread. */
	for (uint32_t age = 0; age < count; age++) {
		branches[age].from = rdmsr(MSR_LBR_FROM0 + ((top - age) & last));
		branches[age].to = rdmsr(MSR_LBR_TO0 + ((top - age) & last));
	}
	return (int)count;
}
