/* The timer device in use, and the code that the two timer back ends share. */
#include "arch/x86/tsc.h"
#include "drivers/pmc/timer.h"

#define MAX_PERIOD_NS  (10 * NS_PER_SECOND)
#define HANDLER_END_NS 150 /* from arming to IRET, without the device's own delay */

struct timer_source timer_source;

static uint64_t cost_of_arming(const struct timer_device *device, uint64_t hz)
{
	uint64_t least = UINT64_MAX;

	for (unsigned i = 0; i < 3; i++) {
		uint64_t before = rdtsc();

		device->arm(hz / 100);
		least = min_u64(least, rdtsc() - before);
	}
	return least;
}

bool timer_open(const struct timer_device *device)
{
	uint64_t lead_ns, hz = device->open(&lead_ns);

	if (!hz)
		return false;

	uint64_t cost = cost_of_arming(device, hz);

	device->enable(false);
	timer_source = (struct timer_source){
		.device = *device,
		.hpet = device->hpet ? *device->hpet : (struct hpet){0},
		.to_device = (hz << 32) / tsc_hz(),
		.from_ns = (tsc_hz() << TIMER_NS_SHIFT) / NS_PER_SECOND,
		.lead = tsc_from_ns(lead_ns) + cost,
		.min_period_ns = HANDLER_END_NS + 2 * lead_ns + 4 * tsc_to_ns(cost),
	};
	return true;
}

static uint64_t wanted_period(const struct event *event)
{
	return event->period ? min_u64(event->period, MAX_PERIOD_NS)
			     : NS_PER_SECOND / max_u64(event->frequency, 1);
}

enum pmc_result timer_add(struct pmc *pmc, struct pmc_slot *slot, const struct event *event,
			  struct pmc_slot_info *info, const char **why)
{
	struct pmc_timer *timer = &pmc->timer;

	if (pmc->active[UNIT_TIMER]) {
		*why = "there is only one timer to sample by";
		return PMC_FULL;
	}
	timer->due = timer->fires_at = TIMER_NEVER;
	timer->was_late = false;
	timer->claims[0] = event->flags & EVENT_KERNEL ? pmc_slot_bit(pmc, slot) : 0;
	timer->claims[3] = event->flags & EVENT_USER ? pmc_slot_bit(pmc, slot) : 0;
	timer->random = GOLDEN_RATIO;
	timer->apic_id = apic_id();
	info->class = PMCLOG_CLASS_SOFT;
	info->min_period += timer_source.min_period_ns;
	info->max_period = MAX_PERIOD_NS;
	info->events_per_second = NS_PER_SECOND;
	timer->left = timer->period = timer->kept_period =
		timer_ticks(max_u64(wanted_period(event), info->min_period));
	return PMC_ADDED;
}

void timer_connect(struct pmc *pmc)
{
	pmc_expect_spurious_nmi(pmc);
	timer_source.device.enable(true);
	ioapic_route(ioapic_isa_input(timer_source.device.irq), pmc->timer.apic_id, APIC_NMI);
}

void timer_disconnect(struct pmc *pmc)
{
	pmc_expect_spurious_nmi(pmc);
	ioapic_route(ioapic_isa_input(timer_source.device.irq), pmc->timer.apic_id, APIC_MASKED);
	timer_source.device.enable(false);
}

uint64_t timer_vary(struct pmc_timer *timer, uint64_t period)
{
	return period - period / 16 + random_next(&timer->random) % (period / 8 + 1);
}
