/*
 * The timer of a machine with several CPUs. It runs freely, with the period that was last asked
 * for. The first CPU to add it takes its NMIs, and passes them on to the others that are started.
 * So each CPU is sampled in proportion to its running time, and none compares TSCs or takes a lock.
 */
#include "arch/x86/acpi.h"
#include "arch/x86/tsc.h"
#include "drivers/pmc/timer.h"

#define FORWARDING_NS 10000

static struct {
	/* Written by add and clear. The first member owns the device. */
	struct pmc *members[ACPI_MAX_CPUS];
	unsigned member_count;

	_Atomic bool ticking;    /* set by the first start; from then on only the owner aims */
	_Atomic uint64_t period; /* any CPU */
	bool spent;              /* from the owner's claim to its release */
} shared;

static bool owns_device(const struct pmc *pmc)
{
	return shared.member_count && shared.members[0] == pmc;
}

static enum pmc_result add(struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			   struct pmc_slot_info *info, const char **why)
{
	info->min_period = FORWARDING_NS;

	enum pmc_result result = timer_add(pmc, slot, event, info, why);

	if (result != PMC_ADDED)
		return result;
	pmc->timer.signalled = false;
	shared.members[shared.member_count] = pmc;
	compiler_barrier();
	if (!shared.member_count++) {
		shared.period = pmc->timer.period;
		timer_connect(pmc);
	}
	return PMC_ADDED;
}

static void clear(struct pmc *pmc)
{
	pmc_excuse(pmc);
	if (!owns_device(pmc))
		return;
	timer_disconnect(pmc);
	shared.member_count = 0;
	shared.ticking = false;
}

/* What is asked for while stopped is the rest of one thread's period, which is not kept here. */
static void arm(struct pmc *pmc, const struct pmc_slot *slot, uint64_t period)
{
	(void)slot;
	if (pmc->timer.started)
		atomic_store_explicit(&shared.period, timer_ticks(period), memory_order_relaxed);
}

static uint64_t remaining(struct pmc *pmc, struct pmc_slot *slot)
{
	(void)slot;
	return tsc_to_ns(pmc->timer.period);
}

static void start(struct pmc *pmc)
{
	atomic_store_explicit(&pmc->timer.started, true, memory_order_relaxed);
	if (unlikely(!shared.ticking) && !atomic_exchange(&shared.ticking, true))
		timer_aim(pmc, shared.period);
}

static void stop(struct pmc *pmc)
{
	atomic_store_explicit(&pmc->timer.started, false, memory_order_relaxed);
}

static void forward(void)
{
	for (unsigned i = 1; i < shared.member_count; i++) {
		struct pmc_timer *timer = &shared.members[i]->timer;

		if (timer->started && !atomic_exchange(&timer->signalled, true))
			apic_send(timer->apic_id, APIC_NMI);
	}
}

static uint32_t claim(struct pmc *pmc, const struct trap_frame *frame)
{
	uint32_t slots = pmc->timer.started ? pmc->timer.claims[frame->cs & 3] : 0;

	if (owns_device(pmc) && shared.ticking && timer_source.device.fired()) {
		shared.spent = true;
		forward();
	} else if (!atomic_exchange(&pmc->timer.signalled, false)) {
		return pmc_causeless(pmc);
	}
	return slots ? slots : PMC_EXPECTED;
}

static void release(struct pmc *pmc)
{
	if (owns_device(pmc) && shared.spent) {
		shared.spent = false;
		timer_aim(pmc, timer_vary(&pmc->timer, shared.period));
	}
}

const struct pmc_backend shared_timer_backend = {
	.add = add,
	.clear = clear,
	.start = start,
	.stop = stop,
	.claim = claim,
	.release = release,
	.remaining = remaining,
	.arm = arm,
};
