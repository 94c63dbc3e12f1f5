/*
 * The timer back end for a machine with one CPU. Each access to the device costs microseconds, so
 * stopping leaves it armed. If it then fires early or while stopped, no sample is taken, and it is
 * armed again for the rest of the period.
 */
#include "drivers/pmc/timer.h"

#include "arch/x86/tsc.h"

static enum pmc_result add(struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			   struct pmc_slot_info *info, const char **why)
{
	enum pmc_result result = timer_add(pmc, slot, event, info, why);

	if (result == PMC_ADDED)
		timer_connect(pmc);
	return result;
}

static void arm(struct pmc *pmc, const struct pmc_slot *slot, uint64_t period)
{
	(void)slot;
	pmc->timer.left = pmc->timer.period = timer_ticks(period);
}

static int64_t remaining(struct pmc *pmc, struct pmc_slot *slot)
{
	(void)slot;
	return (int64_t)max_u64(tsc_to_ns(pmc->timer.left), 1);
}

static void set_due(struct pmc_timer *timer, uint64_t due)
{
	compiler_barrier();
	timer->due = due;
	compiler_barrier();
}

/* Retries with longer delays. An attempt that was too late may still have raised an NMI. */
static __attribute__((noinline)) void arm_with_retries(struct pmc *pmc, uint64_t device_ticks)
{
	if (timer_source.hpet.registers)
		pmc_expect_spurious_nmi(pmc);
	for (unsigned i = 0; i < TIMER_RETRIES && !timer_source.device.arm(device_ticks); i++)
		device_ticks = 2 * device_ticks + 1;
}

ALWAYS_INLINE void arm_no_later_than(struct pmc *pmc, uint64_t due, uint64_t ticks)
{
	if (unlikely(pmc->timer.fires_at <= due))
		return;
	pmc->timer.fires_at = due;

	uint64_t device_ticks = timer_device_ticks(ticks);

	if (likely(timer_source.hpet.registers &&
		   hpet_arm(&timer_source.hpet, (uint32_t)device_ticks)))
		timer_shift_phase(ticks);
	else
		arm_with_retries(pmc, device_ticks);
}

/* The delay is random, since a fixed one could keep step with two threads' time slices. */
static uint64_t soon_after(struct pmc_timer *timer, uint64_t ticks)
{
	return ticks + random_next(&timer->random) % ticks;
}

/*
 * The NMI handler does not arm the device while `due` is TIMER_NEVER, so if the device fires before
 * `due` is set, the loop must arm it again. A short remainder is rounded up only for the device. If
 * `due` were rounded up too, a thread with short time slices would never reach it.
 */
static void start(struct pmc *pmc)
{
	struct pmc_timer *timer = &pmc->timer;
	uint64_t lead = 2 * timer_source.lead;

	timer->period = timer->kept_period;
	do {
		set_due(timer, TIMER_NEVER);

		uint64_t now = rdtsc(),
			 ticks = timer->left > lead ? timer->left : soon_after(timer, lead);

		/* Rearming a device that is about to fire could cause a spurious NMI. */
		if (timer->fires_at > now + 2 * lead)
			arm_no_later_than(pmc, now + ticks, ticks);
		set_due(timer, now + timer->left);
		lead *= 2;
	} while (unlikely(timer->fires_at == TIMER_NEVER));
}

static void stop(struct pmc *pmc)
{
	uint64_t due = __atomic_exchange_n(&pmc->timer.due, TIMER_NEVER, __ATOMIC_SEQ_CST),
		 now = rdtsc();

	if (due == TIMER_NEVER)
		return;
	pmc->timer.left = due > now ? due - now : 0;
	pmc->timer.kept_period = pmc->timer.period;
}

static __attribute__((noinline)) uint32_t claim_without_sample(struct pmc *pmc, uint64_t soon)
{
	struct pmc_timer *timer = &pmc->timer;
	uint64_t due = timer->due, now = soon - timer_source.lead;

	if (soon >= due) { /* in a ring that is not sampled */
		timer->left = timer_vary(timer, timer->period);
	} else {
		if (due != TIMER_NEVER)
			timer->left = due - now;
		if (!timer_source.device.fired())
			return pmc_claim_spurious(pmc);
	}
	timer->fires_at = TIMER_NEVER;
	return PMC_EXPECTED;
}

static uint32_t claim(struct pmc *pmc, const struct trap_frame *frame)
{
	struct pmc_timer *timer = &pmc->timer;
	uint32_t slots = timer->claims[frame->cs & 3];
	uint64_t soon = rdtsc() + timer_source.lead;

	if (unlikely(soon < timer->due || !slots))
		return claim_without_sample(pmc, soon);
	timer->fires_at = TIMER_NEVER;
	return slots;
}

static void release(struct pmc *pmc)
{
	if (unlikely(pmc->timer.due == TIMER_NEVER))
		return;

	uint64_t due = rdtsc() + pmc->timer.left;

	pmc->timer.due = due;
	arm_no_later_than(pmc, due, pmc->timer.left);
}

const struct pmc_backend timer_backend = {
	.add = add,
	.clear = timer_disconnect,
	.start = start,
	.stop = stop,
	.claim = claim,
	.release = release,
	.remaining = remaining,
	.arm = arm,
};
