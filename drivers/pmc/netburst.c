/*
 * The 64-bit Pentium 4. An ESCR picks the event and the rings; a CCCR, which takes the place of
 * the select, picks the ESCR. Two threads share both, so each keeps to its own.
 * Rewriting a CCCR clears its overflow flag, as must be done before LVTPC is unmasked.
 */
#include "drivers/pmc/counters.h"

#define ESCR_EVENT(code)    ((code) >> 25)
#define ESCR_T0_OS          BIT(3)
#define ESCR_T0_USR         BIT(2)
#define ESCR_T1_SHIFT       2
#define CCCR_ESCR_SELECT(n) ((uint64_t)(n) << 13)
#define CCCR_ANY_THREAD     (UINT64_C(3) << 16)
#define CCCR_OVF_PMI_T0     BIT(26)

/* Each event's registers. The second SMT thread uses the next ESCR, and the counter plus 2. */
static const struct wiring {
	uint8_t event, escr_select, counter;
	uint32_t escr;
} wirings[] = {
	{.event = 0x13, .escr_select = 6, .counter = 0, .escr = 0x3a2},  /* global_power_events */
	{.event = 0x02, .escr_select = 4, .counter = 12, .escr = 0x3b8}, /* instr_retired */
	{.event = 0x06, .escr_select = 5, .counter = 13, .escr = 0x3cc}, /* branch_retired */
};

static const struct wiring *wiring_of(uint64_t code)
{
	const struct wiring *wiring = wirings;

	while (wiring < &wirings[COUNT_OF(wirings) - 1] && wiring->event != ESCR_EVENT(code))
		wiring++;
	return wiring;
}

static uint64_t counter_of(const struct pmc *pmc, const struct wiring *wiring)
{
	return BIT(wiring->counter + 2 * pmc->caps.second_thread);
}

static bool probe(struct pmc *pmc)
{
	uint64_t wired = 0;

	for (const struct wiring *wiring = wirings; wiring < wirings + COUNT_OF(wirings);
	     wiring++) {
		uint64_t escr;

		if (!rdmsr_checked(wiring->escr + pmc->caps.second_thread, &escr))
			return false;
		wired |= counter_of(pmc, wiring);
	}
	pmc->caps.counters &= wired;
	return counters_probe(pmc);
}

static const char *encode(const struct pmc *pmc, struct pmc_counter *counter, uint32_t flags)
{
	const struct wiring *wiring = wiring_of(counter->code);
	uint64_t rings =
		(flags & EVENT_USER ? ESCR_T0_USR : 0) | (flags & EVENT_KERNEL ? ESCR_T0_OS : 0);

	counter->code |= rings >> ESCR_T1_SHIFT * pmc->caps.second_thread;
	counter->allowed = counter_of(pmc, wiring);
	counter->select = CCCR_ANY_THREAD | CCCR_ESCR_SELECT(wiring->escr_select) |
			  (flags & EVENT_SAMPLED ? CCCR_OVF_PMI_T0 << pmc->caps.second_thread : 0);
	return NULL;
}

static void prepare(struct pmc *pmc)
{
	FOR_EACH_COUNTER(counter, pmc)
		wrmsr(wiring_of(counter->code)->escr + pmc->caps.second_thread, counter->code);
}

/* The counter is written twice, because one write may be lost (erratum N15). */
static void arm(struct pmc *pmc, const struct pmc_slot *slot, uint64_t period)
{
	counters_arm(pmc, slot, period);
	counters_arm(pmc, slot, period);
}

const struct pmc_backend netburst_backend = {
	COUNTERS_OPERATIONS, .probe = probe,        .start = polled_start,
	.stop = polled_stop, .claim = polled_claim, .release = polled_release,
	.arm = arm,          .encode = encode,      .prepare = prepare,
};
