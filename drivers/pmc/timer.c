/*
 * The timer of a machine with one CPU. Stopping leaves the device alone, because each access costs
 * microseconds: its shot then comes early or while stopped, and it is aimed again at what is left.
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

/* An arming that came too late may have fired all the same. */
static __attribute__((noinline)) void insist(struct pmc *pmc, uint64_t device_ticks)
{
	if (timer_source.hpet.registers)
		pmc_expect_spurious_nmi(pmc);
	for (unsigned i = 0; i < TIMER_RETRIES && !timer_source.device.arm(device_ticks); i++)
		device_ticks = 2 * device_ticks + 1;
}

ALWAYS_INLINE void aim_by(struct pmc *pmc, uint64_t due, uint64_t ticks)
{
	if (unlikely(pmc->timer.aimed <= due))
		return;
	pmc->timer.aimed = due;

	uint64_t device_ticks = timer_device_ticks(ticks);

	if (likely(timer_source.hpet.registers &&
		   hpet_arm(&timer_source.hpet, (uint32_t)device_ticks)))
		timer_shift_phase(ticks);
	else
		insist(pmc, device_ticks);
}

/* A fixed wait could keep step with two threads' turns, and always end in the wrong one. */
static uint64_t soon_after(struct pmc_timer *timer, uint64_t ticks)
{
	return ticks + random_next(&timer->random) % ticks;
}

/*
 * The handler leaves the device alone while `due` is TIMER_NEVER. If the shot is spent by the time
 * that changes, nothing would aim it again. Only the shot waits for the device, not `due`, or a
 * thread with short turns would never reach it.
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

		/* Replacing a shot that is about to fire would leave its NMI without a cause. */
		if (timer->aimed > now + 2 * lead)
			aim_by(pmc, now + ticks, ticks);
		set_due(timer, now + timer->left);
		lead *= 2;
	} while (unlikely(timer->aimed == TIMER_NEVER));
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
			return pmc_causeless(pmc);
	}
	timer->aimed = TIMER_NEVER;
	return PMC_EXPECTED;
}

static uint32_t claim(struct pmc *pmc, const struct trap_frame *frame)
{
	struct pmc_timer *timer = &pmc->timer;
	uint32_t slots = timer->claims[frame->cs & 3];
	uint64_t soon = rdtsc() + timer_source.lead;

	if (unlikely(soon < timer->due || !slots))
		return claim_without_sample(pmc, soon);
	timer->aimed = TIMER_NEVER;
	return slots;
}

static void release(struct pmc *pmc)
{
	if (unlikely(pmc->timer.due == TIMER_NEVER))
		return;

	uint64_t due = rdtsc() + pmc->timer.left;

	pmc->timer.due = due;
	aim_by(pmc, due, pmc->timer.left);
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
