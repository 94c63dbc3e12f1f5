/*
 * AMD's instruction-based sampling of ops. It has one counter, of cycles or of ops, and no filter.
 * So the driver marks the ops that a slot did not ask for, and loads and stores share the counter.
 */
#include "arch/x86/tsc.h"
#include "drivers/pmc/backend.h"
#include "drivers/pmc/registers.h"

#define IBS_OP_CTL        0xc0011033
#define IBS_OP_RIP        0xc0011034
#define IBS_OP_DATA       0xc0011035
#define IBS_OP_DATA2      0xc0011036
#define IBS_OP_DATA3      0xc0011037
#define IBS_DC_LINADDR    0xc0011038
#define IBS_CTL           0xc001103a
#define IBS_BRANCH_TARGET 0xc001103b

#define CPUID_ECX_IBS BIT(10)
#define LEAF_IBS      0x8000001b
#define FEATURES      0xfdU /* valid flags, and all that op sampling has had since Bulldozer */

#define CTL_OFFSET_VALID          BIT(8)
#define APIC_EXTENDED_LVT(offset) ((enum apic_register)(0x500 + 0x10 * (offset)))

#define OP_ENABLE     BIT(17)
#define OP_VALID      BIT(18)
#define OP_COUNTS_OPS BIT(19)
#define OP_COUNT_AT   32
#define COUNT_MASK    (BIT(27) - 1)
#define COUNT_STEP    16 /* of the maximum count */

#define DATA_TAKEN_BRANCH BIT(35)
#define DATA_RIP_INVALID  BIT(38)

#define MIN_OPS    500 /* a period starts inside the handler, and must outlast it */
#define MIN_CYCLES 2000

/* The firmware of a Zen chooses the LVT entry. On older CPUs that can be left to the system. */
static bool probe(struct pmc *pmc)
{
	uint64_t control;

	if (pmc->caps.core < CORE_ZEN || !(cpuid(0x80000001, 0).ecx & CPUID_ECX_IBS) ||
	    cpuid(0x80000000, 0).eax < LEAF_IBS || ~cpuid(LEAF_IBS, 0).eax & FEATURES ||
	    !rdmsr_checked(IBS_CTL, &control) || !(control & CTL_OFFSET_VALID) ||
	    !wrmsr_checked(IBS_OP_CTL, 0))
		return false;
	apic_write(APIC_EXTENDED_LVT(control & 0xf), APIC_NMI);
	return true;
}

/* These are the events that perf gives to IBS too. */
static bool find_mode(const struct pmc *pmc, const struct event *event, uint64_t *mode)
{
	struct derived_event derived;

	*mode = OP_COUNTS_OPS;
	if (event->source == EVENT_MEMORY)
		return true;
	if (derived_find(&pmc->caps, event, &derived) || derived_terms(&derived) != 1)
		return false;
	if (derived.terms[0].code == CODE(0x76, 0))
		*mode = 0;
	return !*mode || derived.terms[0].code == CODE(0xc1, 0);
}

static enum pmc_result add(struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			   struct pmc_slot_info *info, const char **why)
{
	struct pmc_ibs *ibs = &pmc->ibs;
	uint64_t mode;

	if (!find_mode(pmc, event, &mode))
		return pmc_refuse(why,
				  "AMD's CPUs are precise only for cycles, for ops (r0c1), and "
				  "for mem-loads and mem-stores");
	if (ibs->slots && (mode != ibs->mode || event->period != ibs->asked_period)) {
		*why = "IBS has one counter, so its events must all count ops and have one period";
		return PMC_FULL;
	}
	slot->min_period = mode ? MIN_OPS : MIN_CYCLES;
	ibs->wants_data |= event->flags & EVENT_DATA;
	ibs->accesses[slot - pmc->slots] =
		event->source == EVENT_MEMORY ? (uint8_t)event->config : 0;
	ibs->slots |= pmc_slot_bit(pmc, slot);
	ibs->mode = mode;
	ibs->asked_period = event->period;
	ibs->left = align_down(COUNT_MASK, COUNT_STEP);
	*info = (struct pmc_slot_info){.class = PMCLOG_CLASS_AMD,
				       .min_period = slot->min_period,
				       .max_period = ibs->left,
				       .events_per_second = tsc_hz()};
	return PMC_ADDED;
}

static void clear(struct pmc *pmc)
{
	pmc->ibs.slots = 0;
	pmc->ibs.wants_data = false;
}

/* The maximum is a multiple of 16, so the current count makes up the difference. */
static void run(struct pmc *pmc)
{
	uint64_t maximum = align_up(pmc->ibs.left, COUNT_STEP), high = align_down(maximum, BIT(20));

	wrmsr(IBS_OP_CTL, (maximum - high) / COUNT_STEP | high | pmc->ibs.mode | OP_ENABLE |
				  (maximum - pmc->ibs.left) << OP_COUNT_AT);
}

static void start(struct pmc *pmc)
{
	pmc->ibs.started = true;
	run(pmc);
}

/* If the period has just ended, it ends again soon after the next start. */
static void stop(struct pmc *pmc)
{
	struct pmc_ibs *ibs = &pmc->ibs;

	if (!ibs->started)
		return;
	ibs->started = false;

	uint64_t control = rdmsr(IBS_OP_CTL), count = control >> OP_COUNT_AT & COUNT_MASK;
	uint64_t maximum = align_up(ibs->left, COUNT_STEP);

	wrmsr(IBS_OP_CTL, 0);
	pmc_expect_spurious_nmi(pmc);
	ibs->left = max_u64(control & OP_VALID ? 0 : maximum - min_u64(count, maximum), MIN_OPS);
}

static void arm(struct pmc *pmc, const struct pmc_slot *slot, uint64_t period)
{
	(void)slot;
	pmc->ibs.left = min_u64(period, align_down(COUNT_MASK, COUNT_STEP));
}

static int64_t remaining(struct pmc *pmc, struct pmc_slot *slot)
{
	(void)slot;
	return (int64_t)pmc->ibs.left;
}

static struct access read_access(const struct pmc *pmc)
{
	struct ibs_data data = {.data3 = rdmsr(IBS_OP_DATA3)};

	if (data.data3 & (IBS_DATA3_LOAD | IBS_DATA3_STORE)) {
		data.data2 = rdmsr(IBS_OP_DATA2);
		data.address = rdmsr(IBS_DC_LINADDR);
	}
	return ibs_decode_access(&pmc->caps, &data);
}

/* An op that loads and stores is a sample of each kind. Its latency is that of the load. */
static bool give_access(struct pmc_slot *slot, uint8_t wanted, struct access access)
{
	if (wanted && !(access.flags & wanted))
		return false;
	if (wanted)
		access.flags &= (uint8_t) ~((ACCESS_LOAD | ACCESS_STORE) ^ wanted);
	if (wanted == ACCESS_STORE)
		access.latency = 0;
	slot->record.access = access;
	return true;
}

static uint32_t claim(struct pmc *pmc, const struct trap_frame *frame)
{
	struct pmc_ibs *ibs = &pmc->ibs;

	(void)frame;
	if (!ibs->started || !(rdmsr(IBS_OP_CTL) & OP_VALID))
		return pmc_claim_spurious(pmc);
	ibs->has_ended = true;
	pmc_expect_spurious_nmi(pmc);

	uint64_t data = rdmsr(IBS_OP_DATA), ip = data & DATA_RIP_INVALID ? 0 : rdmsr(IBS_OP_RIP);
	uint64_t next = data & DATA_TAKEN_BRANCH ? rdmsr(IBS_BRANCH_TARGET) : 0;
	struct access access = ibs->wants_data ? read_access(pmc) : (struct access){0};

	FOR_EACH_BIT(number, ibs->slots) {
		struct pmc_slot *slot = &pmc->slots[number];

		slot->record.ip = ip;
		slot->record.next = next;
		slot->record.is_unwanted =
			ip && !(slot->flags & ((int64_t)ip < 0 ? EVENT_KERNEL : EVENT_USER));
		if (slot->flags & EVENT_DATA && !give_access(slot, ibs->accesses[number], access))
			slot->record.is_unwanted = true;
	}
	return ibs->slots;
}

static void release(struct pmc *pmc)
{
	if (pmc->ibs.has_ended)
		run(pmc);
	pmc->ibs.has_ended = false;
}

const struct pmc_backend ibs_backend = {
	.probe = probe,
	.add = add,
	.clear = clear,
	.start = start,
	.stop = stop,
	.claim = claim,
	.release = release,
	.remaining = remaining,
	.arm = arm,
};
