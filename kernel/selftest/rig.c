/* Puts an event on a chosen counter, measures a loop, and catches NMIs. */
#include "kernel/selftest/harness.h"

#define SHORT_ROUNDS 100
#define ATTEMPTS     4

uint64_t counters_to_test(const struct pmc *pmc)
{
	return pmc->counters.usable | pmc->counters.dead;
}

bool add_event_on(struct pmc *pmc, uint64_t counters, const struct event *event)
{
	struct pmc_counters *state = &pmc->counters;
	uint64_t usable = state->usable;
	bool interrupts_work = state->interrupts_work;
	struct pmc_slot_info info;
	const char *why;

	if (!state->responding)
		return false;
	pmc->working[UNIT_COUNTERS] = pmc_counters_backend(&pmc->caps);
	state->usable = counters & state->responding;
	state->interrupts_work = event->flags & EVENT_SAMPLED;

	enum pmc_result result = pmc_add(pmc, event, &info, &why);

	state->usable = usable;
	state->interrupts_work = interrupts_work;
	return result == PMC_ADDED;
}

bool add_on(struct pmc *pmc, uint64_t counters, enum generic_event generic, uint32_t flags)
{
	struct event event = {.source = EVENT_GENERIC, .config = generic, .flags = flags};

	return add_event_on(pmc, counters, &event);
}

bool add_any_on(struct pmc *pmc, uint64_t number, uint32_t flags)
{
	for (size_t i = 0; i < COUNT_OF(counters_common_events); i++)
		if (add_on(pmc, BIT(number), counters_common_events[i], flags))
			return true;
	return false;
}

/* Each VM exit can add an instruction or a branch, and a Pentium 4 counts some twice. */
int64_t count_slack(const struct pmc *pmc, int64_t events)
{
	return pmc->caps.hypervisor || pmc->caps.kind == PMU_NETBURST ? 8 + events / 1000 : 0;
}

static void least_counts(struct pmc *pmc, void (*loop)(uint64_t), uint64_t rounds, uint64_t *least)
{
	for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
		pmc_start(pmc);
		loop(rounds);
		pmc_stop(pmc);
		for (unsigned slot = 0; slot < pmc->slot_count; slot++)
			least[slot] =
				min_u64(pmc_take(pmc, slot), attempt ? least[slot] : UINT64_MAX);
	}
}

void measure(struct pmc *pmc, void (*loop)(uint64_t rounds), int64_t *counts)
{
	uint64_t few[PMC_MAX_SLOTS] = {0}, many[PMC_MAX_SLOTS] = {0};

	least_counts(pmc, loop, SHORT_ROUNDS, few);
	least_counts(pmc, loop, SHORT_ROUNDS + ROUNDS, many);
	for (unsigned slot = 0; slot < pmc->slot_count; slot++)
		counts[slot] = (int64_t)(many[slot] - few[slot]);
}

static struct {
	struct pmc *pmc;
	struct nmi_log *log;
} catching;

static void on_nmi(const struct trap_frame *frame)
{
	struct pmc *pmc = catching.pmc;
	struct nmi_log *log = catching.log;
	uint32_t lvtpc = apic_read(APIC_LVTPC);

	if (pmc_claim(pmc, frame) & 1) {
		if (!log->overflows)
			log->first_lvtpc = lvtpc;
		if (log->inspect)
			log->inspect(pmc, log->overflows);
		pmc_arm(pmc, 0, log->overflows++ < log->limit ? log->period : INT32_MAX);
	} else {
		log->others++;
	}
	pmc_release(pmc);
}

void nmis_catch(struct pmc *pmc, struct nmi_log *log)
{
	ASSERT(pmc == &this_cpu()->pmc && pmc->slot_count > 0);
	catching.pmc = pmc;
	catching.log = log;
	cpu_catch_nmi(on_nmi);
	pmc_arm(pmc, 0, log->period);
	pmc_start(pmc);
}

/* The loop lets an NMI that is very late arrive. */
void nmis_release(struct pmc *pmc)
{
	pmc_stop(pmc);
	plain_loop(ROUNDS);
	cpu_catch_nmi(NULL);
	pmc_clear(pmc);
}
