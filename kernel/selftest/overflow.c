/* Overflow, and the NMI that follows it. The limits on skid are wide: they catch what is broken. */
#include "arch/x86/tsc.h"
#include "kernel/selftest/harness.h"

#define PERIOD          1000
#define LONG_PERIOD     200000
#define REPEATS         20
#define SKID            10000
#define HYPERVISOR_SKID 50000
#define SKID_TRIALS     16
#define TIMER_PERIOD_NS 200000

static void wrap(struct pmc *pmc)
{
	const struct pmc_counter *counter = pmc->counters.list;

	wrmsr(counter->count_msr, (uint64_t)-PERIOD & caps_count_mask(&pmc->caps, counter->number));
	pmc_start(pmc);
	plain_loop(ROUNDS);
	pmc_stop(pmc);
}

void check_overflow_wrap(struct pmc *pmc)
{
	FOR_EACH_BIT(number, pmc->counters.responding) {
		if (!add_any_on(pmc, number, BOTH_RINGS))
			continue;
		wrap(pmc);
		expect_between(counter_label(number, "value after it"), 1, INT32_MAX,
			       (int64_t)rdmsr(pmc->counters.list->count_msr));
		pmc_clear(pmc);
	}
}

void check_overflow_status(struct pmc *pmc)
{
	const struct pmu_registers *registers = &pmc->caps.registers;
	uint64_t ours = counters_to_test(pmc);

	if (ours && !registers->status)
		skip(NULL, "this PMU has no status register");
	FOR_EACH_BIT(number, registers->status ? pmc->counters.responding : 0) {
		if (!add_any_on(pmc, number, BOTH_RINGS))
			continue;
		wrap(pmc);
		expect_bits(counter_label(number, "set"), BIT(number),
			    rdmsr(registers->status) & ours);
		wrmsr(registers->clear, BIT(number));
		expect_bits(counter_label(number, "cleared"), 0, rdmsr(registers->status) & ours);
		pmc_clear(pmc);
	}
}

static bool add_sampled(struct pmc *pmc)
{
	return add_on(pmc, UINT64_MAX, GENERIC_INSTRUCTIONS, BOTH_RINGS | EVENT_SAMPLED);
}

static void sample(struct pmc *pmc, struct nmi_log *log, uint64_t rounds)
{
	nmis_catch(pmc, log);
	plain_loop(rounds);
	nmis_release(pmc);
}

void check_pmi_nmi(struct pmc *pmc)
{
	FOR_EACH_BIT(number, pmc->counters.responding) {
		struct nmi_log log = {.period = PERIOD};

		if (add_any_on(pmc, number, BOTH_RINGS | EVENT_SAMPLED)) {
			sample(pmc, &log, ROUNDS);
			expect(counter_label(number, NULL), 1, (int64_t)log.overflows);
		}
	}
}

static int64_t skid_limit(const struct pmc *pmc)
{
	return pmc->caps.hypervisor ? HYPERVISOR_SKID : SKID;
}

/* Each period starts in the handler, after the skid, so skid lowers the number of PMIs. */
void check_pmi_repeated(struct pmc *pmc)
{
	const int64_t instructions = REPEATS * LONG_PERIOD + LONG_PERIOD / 2;
	struct nmi_log log = {.period = LONG_PERIOD, .limit = 2 * REPEATS};

	if (!add_sampled(pmc))
		return;
	sample(pmc, &log, (uint64_t)instructions / LOOP_INSTRUCTIONS);
	expect_between("overflows", instructions / (LONG_PERIOD + skid_limit(pmc)), REPEATS,
		       (int64_t)log.overflows);
	expect_between("NMIs without one", 0, 1, (int64_t)log.others);
}

void check_pmi_masked(struct pmc *pmc)
{
	struct nmi_log log = {.period = PERIOD};

	if (!add_sampled(pmc))
		return;
	apic_write(APIC_LVTPC, APIC_NMI | APIC_MASKED);
	sample(pmc, &log, ROUNDS);
	expect("NMIs with LVTPC masked", 0, (int64_t)(log.overflows + log.others));
}

void check_pmi_auto_mask(struct pmc *pmc)
{
	struct nmi_log log = {.period = PERIOD};

	if (caps_amd(&pmc->caps)) {
		skip(NULL, "AMD's CPUs do not mask LVTPC");
	} else if (add_sampled(pmc)) {
		sample(pmc, &log, ROUNDS);
		expect_bits("LVTPC in the handler", APIC_NMI | APIC_MASKED,
			    log.first_lvtpc & (APIC_NMI | APIC_MASKED));
	}
}

static uint64_t worst_skid;

static void read_skid(struct pmc *pmc, uint64_t nmi)
{
	worst_skid = max_u64(pmc_skid(pmc, 0), nmi ? worst_skid : 0);
}

/* The measured skid includes the handler's instructions until it stops the counter. */
void check_pmi_skid(struct pmc *pmc)
{
	struct nmi_log log = {.period = PERIOD, .limit = SKID_TRIALS - 1, .inspect = read_skid};

	if (!add_sampled(pmc))
		return;
	sample(pmc, &log, 4 * ROUNDS);
	if (log.overflows)
		expect_between("instructions", 0, skid_limit(pmc), (int64_t)worst_skid);
	else
		skip(NULL, "no PMI came");
}

/* A hypervisor can delay the timer's NMIs, so under one they only must not be early. */
void check_timer_nmi(struct pmc *pmc)
{
	struct event event = {.source = EVENT_TIMER,
			      .flags = BOTH_RINGS | EVENT_SAMPLED,
			      .period = TIMER_PERIOD_NS};
	struct nmi_log log = {.limit = REPEATS - 1};
	struct pmc_slot_info info;
	const char *why;

	if (pmc_add(pmc, &event, &info, &why) != PMC_ADDED) {
		skip(NULL, why);
		return;
	}
	log.period = max_u64(TIMER_PERIOD_NS, info.min_period);

	int64_t expected_ns = REPEATS * (int64_t)log.period;
	uint64_t start = rdtsc(), deadline = tsc_deadline(NS_PER_SECOND);

	nmis_catch(pmc, &log);
	while (log.overflows < REPEATS && rdtsc() < deadline)
		plain_loop(PERIOD);

	int64_t elapsed_ns = (int64_t)tsc_to_ns(rdtsc() - start);

	nmis_release(pmc);
	expect("NMIs", REPEATS, (int64_t)log.overflows);
	expect_between("nanoseconds for them", expected_ns / 2,
		       pmc->caps.hypervisor ? (int64_t)NS_PER_SECOND : 2 * expected_ns, elapsed_ns);
}
