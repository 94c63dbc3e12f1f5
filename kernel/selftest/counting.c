/*
 * Counts of loops whose length is known. Instructions and branches must be exact. Misses must be
 * near their known number. Other events depend on the core, so for them only a count that no
 * working core could give is a failure.
 */
#include "kernel/selftest/harness.h"

#define INSTRUCTIONS  ((int64_t)ROUNDS * LOOP_INSTRUCTIONS)
#define FEWEST_CYCLES (INSTRUCTIONS / 16)  /* no core is so wide */
#define MOST_CYCLES   (INSTRUCTIONS * 100) /* also the limit for top-down slots */
#define CPUID_ROUNDS  50

/* Measures the one event that has been added, and then removes it. */
static int64_t count_of(struct pmc *pmc, void (*loop)(uint64_t rounds))
{
	int64_t count;

	measure(pmc, loop, &count);
	pmc_clear(pmc);
	return count;
}

static void expect_exact(const struct pmc *pmc, const char *what, int64_t expected,
			 int64_t observed)
{
	int64_t slack = count_slack(pmc, expected);

	expect_between(what, expected - slack, expected + slack, observed);
}

static void exact_on_each(struct pmc *pmc, enum generic_event event, int64_t expected)
{
	FOR_EACH_BIT(number, pmc->counters.responding)
		if (add_on(pmc, BIT(number), event, BOTH_RINGS))
			expect_exact(pmc, counter_label(number, NULL), expected,
				     count_of(pmc, plain_loop));
}

void check_count_instructions(struct pmc *pmc)
{
	exact_on_each(pmc, GENERIC_INSTRUCTIONS, INSTRUCTIONS);
}

void check_count_branches(struct pmc *pmc)
{
	exact_on_each(pmc, GENERIC_BRANCHES, ROUNDS);
}

/* The range of counts that is plausible for an event in `loop`. */
struct bounds {
	const char *name;
	enum generic_event event;
	void (*loop)(uint64_t rounds);
	int64_t low, high;
};

/* Returns false if no counter can take the event. */
static bool bounded_on_each(struct pmc *pmc, const struct bounds *bounds)
{
	bool taken = false;

	FOR_EACH_BIT(number, pmc->counters.responding) {
		if (add_on(pmc, BIT(number), bounds->event, BOTH_RINGS)) {
			expect_between(counter_label(number, bounds->name), bounds->low,
				       bounds->high, count_of(pmc, bounds->loop));
			taken = true;
		}
	}
	return taken;
}

void check_count_cycles(struct pmc *pmc)
{
	bounded_on_each(pmc, &(struct bounds){NULL, GENERIC_CYCLES, plain_loop, FEWEST_CYCLES,
					      MOST_CYCLES});
}

static void check_bounds(struct pmc *pmc, const struct bounds *events, size_t count)
{
	for (size_t i = 0; pmc->counters.responding && i < count; i++) {
		if (selftest_details.unmodelled & BIT(events[i].event))
			skip(events[i].name, "the emulated PMU does not model it");
		else if (!bounded_on_each(pmc, &events[i]))
			skip(events[i].name, "this PMU has no such event");
	}
}

void check_count_events(struct pmc *pmc)
{
	static const struct bounds events[] = {
		{"ref-cycles", GENERIC_REFERENCE_CYCLES, plain_loop, FEWEST_CYCLES / 8,
		 MOST_CYCLES},
		{"bus-cycles", GENERIC_BUS_CYCLES, plain_loop, 1, MOST_CYCLES},
		{"slots", GENERIC_SLOTS, plain_loop, INSTRUCTIONS / 2, MOST_CYCLES},
	};

	check_bounds(pmc, events, COUNT_OF(events));
}

/* A prefetcher may fetch the flushed line's neighbours too, and some cores count the flush. */
void check_count_cache(struct pmc *pmc)
{
	static const struct bounds events[] = {
		{"cache-references, a flushed line", GENERIC_CACHE_REFERENCES, missing_loop,
		 ROUNDS * 9 / 10, ROUNDS * 4},
		{"cache-misses, a flushed line", GENERIC_CACHE_MISSES, missing_loop,
		 ROUNDS * 9 / 10, ROUNDS * 3},
		{"cache-misses, no loads", GENERIC_CACHE_MISSES, plain_loop, -ROUNDS / 100,
		 ROUNDS / 100},
	};

	check_bounds(pmc, events, COUNT_OF(events));
}

void check_count_mispredicts(struct pmc *pmc)
{
	static const struct bounds events[] = {
		{"a random branch", GENERIC_BRANCH_MISSES, guessing_loop, ROUNDS * 45 / 100,
		 ROUNDS * 55 / 100},
		{"a plain loop", GENERIC_BRANCH_MISSES, plain_loop, -ROUNDS / 100, ROUNDS / 100},
	};

	check_bounds(pmc, events, COUNT_OF(events));
}

void check_count_together(struct pmc *pmc)
{
	int64_t counts[PMC_MAX_SLOTS];

	while (add_on(pmc, UINT64_MAX, GENERIC_INSTRUCTIONS, BOTH_RINGS))
		continue;
	if (pmc->slot_count)
		measure(pmc, plain_loop, counts);
	FOR_EACH_COUNTER(counter, pmc)
		expect_exact(pmc, counter_label(counter->number, NULL), INSTRUCTIONS,
			     counts[counter->slot]);
}

/* Where there is a global control, a counter needs both it and its own enable bit. */
void check_count_stopped(struct pmc *pmc)
{
	if (!add_on(pmc, GENERAL_COUNTERS, GENERIC_INSTRUCTIONS, BOTH_RINGS))
		return;
	plain_loop(ROUNDS);
	expect("stopped", 0, (int64_t)pmc_take(pmc, 0));
	if (pmc->caps.registers.control) {
		wrmsr(pmc->counters.list->select_msr, pmc->counters.list->select);
		expect("enabled only globally", 0, count_of(pmc, plain_loop));
	}
}

/* A write to a running counter must neither stop it nor be added to what it had. */
void check_count_written(struct pmc *pmc)
{
	const int64_t written = 1000000;

	if (!add_on(pmc, GENERAL_COUNTERS, GENERIC_INSTRUCTIONS, BOTH_RINGS))
		return;
	pmc_start(pmc);
	plain_loop(ROUNDS);
	wrmsr(pmc->counters.list->count_msr, (uint64_t)written);
	plain_loop(ROUNDS);
	pmc_stop(pmc);
	expect_between(NULL, written + INSTRUCTIONS, written + INSTRUCTIONS + INSTRUCTIONS / 2,
		       (int64_t)pmc_take(pmc, 0));
}

/* With a counter mask of 2, a counter counts cycles that retire two or more instructions. */
void check_count_threshold(struct pmc *pmc)
{
	struct event event = {.source = EVENT_RAW,
			      .config = CODE(0xc0, 0) | SELECT_CMASK(2),
			      .flags = BOTH_RINGS};

	if (add_event_on(pmc, GENERAL_COUNTERS, &event))
		expect_between(NULL, -INSTRUCTIONS / 100, INSTRUCTIONS / 2 + INSTRUCTIONS / 100,
			       count_of(pmc, plain_loop));
}

/* Each round is a VM exit, so there are few. */
static void few_cpuid_rounds(uint64_t rounds)
{
	cpuid_loop(1 + (rounds > ROUNDS ? CPUID_ROUNDS : 0));
}

/* Some CPUs count the VM entry too, as one more instruction. */
void check_count_emulated(struct pmc *pmc)
{
	if (add_on(pmc, UINT64_MAX, GENERIC_INSTRUCTIONS, BOTH_RINGS))
		expect_between("CPUID", CPUID_ROUNDS * CPUID_INSTRUCTIONS,
			       CPUID_ROUNDS * (CPUID_INSTRUCTIONS + 2 * (count_slack(pmc, 0) != 0)),
			       count_of(pmc, few_cpuid_rounds));
}

static void expect_in_ring(struct pmc *pmc, uint32_t ring, const char *own, const char *other)
{
	bool user = ring == EVENT_USER;

	FOR_EACH_BIT(number, pmc->counters.responding) {
		int64_t count;

		if (!add_on(pmc, BIT(number), GENERIC_INSTRUCTIONS, ring))
			continue;
		measure(pmc, user ? user_loop : plain_loop, &count);
		expect_exact(pmc, counter_label(number, own), INSTRUCTIONS, count);
		expect_exact(pmc, counter_label(number, other), 0,
			     count_of(pmc, user ? plain_loop : user_loop));
	}
}

void check_rings_user(struct pmc *pmc)
{
	expect_in_ring(pmc, EVENT_USER, "loop in ring 3", "loop in ring 0");
}

void check_rings_kernel(struct pmc *pmc)
{
	expect_in_ring(pmc, EVENT_KERNEL, "loop in ring 0", "loop in ring 3");
}

void check_uncore_clock(struct pmc *pmc)
{
	struct event event = {.source = EVENT_UNCORE, .config = UNCORE_CYCLES, .flags = BOTH_RINGS};
	struct pmc_slot_info info;
	const char *why;

	if (pmc_add(pmc, &event, &info, &why) == PMC_ADDED)
		expect_between(NULL, FEWEST_CYCLES, MOST_CYCLES, count_of(pmc, plain_loop));
	else
		skip(NULL, why);
}
