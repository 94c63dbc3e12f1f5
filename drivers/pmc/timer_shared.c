/*
 * The timer of a machine with several CPUs. It runs freely, with the period that was last asked
 * for, and each time that it fires it samples the CPUs that are started.
 *
 * Where it can, the device interrupts all CPUs, so that it does not depend on any one of them being
 * run by a hypervisor. Otherwise it interrupts one, which passes the NMI on. The first to see that
 * a sample is due moves `due` on and arms the device again; the others see that `due` has moved.
 */
#include "arch/x86/acpi.h"
#include "arch/x86/tsc.h"
#include "drivers/pmc/timer.h"

#define FORWARDING_NS 2000 /* for each CPU */
#define EVERY_CPU     UINT32_MAX

static struct {
	/* Written by add and clear. The first member connects and disconnects the device. */
	struct pmc *members[ACPI_MAX_CPUS];
	unsigned member_count;
	bool broadcasts;

	/* Any CPU. */
	_Atomic uint64_t due; /* TIMER_NEVER until the first start */
	_Atomic uint64_t period;
} shared;

/*
 * Adds a CPU to those that the timer samples. The device broadcasts only once all CPUs have joined,
 * because an NMI could crash one that the firmware still holds. It never does in x2APIC mode, where
 * the I/O APIC has no broadcast ID.
 */
static void join(struct pmc *pmc)
{
	if (!shared.member_count) {
		shared.due = TIMER_NEVER;
		shared.period = pmc->timer.period;
		timer_connect(pmc);
	}
	shared.members[shared.member_count++] = pmc;
	shared.broadcasts =
		apic_registers && shared.member_count == acpi_machine()->cpu_count &&
		ioapic_route(ioapic_isa_input(timer_source.device.irq), EVERY_CPU, APIC_NMI);
}

static enum pmc_result add(struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			   struct pmc_slot_info *info, const char **why)
{
	info->min_period = FORWARDING_NS * (uint64_t)acpi_machine()->cpu_count;

	enum pmc_result result = timer_add(pmc, slot, event, info, why);

	if (result == PMC_ADDED)
		join(pmc);
	return result;
}

static void clear(struct pmc *pmc)
{
	pmc_expect_spurious_nmi(pmc);
	if (!shared.member_count || shared.members[0] != pmc)
		return;
	shared.due = TIMER_NEVER;
	timer_disconnect(pmc);
	shared.member_count = 0;
}

/* While stopped, `period` is only the rest of one thread's period, so it is ignored. */
static void arm(struct pmc *pmc, const struct pmc_slot *slot, uint64_t period)
{
	(void)slot;
	if (pmc->timer.started)
		atomic_store_explicit(&shared.period, timer_ticks(period), memory_order_relaxed);
}

static int64_t remaining(struct pmc *pmc, struct pmc_slot *slot)
{
	(void)slot;
	return (int64_t)max_u64(tsc_to_ns(pmc->timer.period), 1);
}

/* Arms the device, unless another CPU has moved `due` on while this one was delayed. */
static void arm_device(struct pmc *pmc, uint64_t due, uint64_t ticks)
{
	uint64_t device_ticks = timer_device_ticks(ticks);

	pmc->timer.fires_at = due;
	for (unsigned i = 0; i < TIMER_RETRIES && shared.due == due; i++)
		if (timer_source.device.arm(((device_ticks + 1) << i) - 1))
			break;
	timer_shift_phase(ticks);
}

/* Starts the next period. Returns false if another CPU has already done so. */
static bool advance(struct pmc *pmc, uint64_t from, uint64_t now)
{
	uint64_t ticks = timer_vary(&pmc->timer, shared.period);

	if (!atomic_compare_exchange_strong(&shared.due, &from, now + ticks))
		return false;
	arm_device(pmc, now + ticks, ticks);
	return true;
}

static void start(struct pmc *pmc)
{
	if (unlikely(shared.due == TIMER_NEVER))
		advance(pmc, TIMER_NEVER, rdtsc());
	pmc->timer.seen = shared.due;
	atomic_store_explicit(&pmc->timer.started, true, memory_order_release);
}

static void stop(struct pmc *pmc)
{
	atomic_store_explicit(&pmc->timer.started, false, memory_order_relaxed);
}

static void forward(const struct pmc *pmc)
{
	for (unsigned i = 0; i < shared.member_count; i++)
		if (shared.members[i] != pmc && shared.members[i]->timer.started)
			apic_send(shared.members[i]->timer.apic_id, APIC_NMI);
}

/* A device that cannot wait a whole period fires early, and one CPU arms it for the rest. */
static void continue_period(struct pmc *pmc, uint64_t due, uint64_t now)
{
	bool in_charge = shared.broadcasts ? pmc->timer.fires_at == due : shared.members[0] == pmc;

	if (in_charge && timer_source.device.fired())
		arm_device(pmc, due, due - now);
}

/* A CPU cannot always tell the device's NMIs from stray ones, so it claims them all. */
static uint32_t claim(struct pmc *pmc, const struct trap_frame *frame)
{
	struct pmc_timer *timer = &pmc->timer;
	uint32_t slots = timer->started && !timer->was_late ? timer->claims[frame->cs & 3] : 0;
	uint64_t due = shared.due, now = rdtsc();

	if (due == TIMER_NEVER)
		return PMC_EXPECTED;
	if (now + timer_source.lead < due) {
		if (due == timer->seen) {
			continue_period(pmc, due, now);
			return PMC_EXPECTED;
		}
	} else if (advance(pmc, due, now) && !shared.broadcasts) {
		forward(pmc);
	}
	return slots ? slots : PMC_EXPECTED;
}

/* A period that ended while this CPU was in the handler gives no sample of the program. */
static void release(struct pmc *pmc)
{
	pmc->timer.seen = shared.due;
	pmc->timer.was_late = rdtsc() >= pmc->timer.seen;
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
