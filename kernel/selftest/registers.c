/*
 * The counters as registers: their widths, and RDPMC. These checks show that a value gets in and
 * out whole, not that anything counts. Every access survives a fault.
 */
#include "kernel/selftest/harness.h"

#define FAULTED    UINT64_C(0xfa017ed) /* stands for the value of an access that faulted */
#define PATTERN    UINT64_C(0xffffffff92345678)
#define RDPMC_FAST BIT(31)
#define NO_COUNTER 64

static uint64_t write_and_read(uint32_t msr, uint64_t value)
{
	uint64_t seen;
	bool worked = wrmsr_checked(msr, value) && rdmsr_checked(msr, &seen);

	wrmsr_checked(msr, 0);
	return worked ? seen : FAULTED;
}

void check_counters_present(struct pmc *pmc)
{
	int64_t advertised = count_bits(counters_to_test(pmc));

	expect("counters that work", advertised ? advertised : 1, count_bits(pmc->counters.usable));
	FOR_EACH_BIT(number, pmc->counters.firmware)
		skip(counter_label(number, NULL), "the firmware holds it");
	FOR_EACH_BIT(number, pmc->caps.unsafe)
		skip(counter_label(number, NULL), "the microcode uses it for TSX");
}

void check_width_bits(struct pmc *pmc)
{
	FOR_EACH_BIT(number, counters_to_test(pmc)) {
		uint64_t ones = caps_count_mask(&pmc->caps, number);

		expect_bits(counter_label(number, "all ones"), ones,
			    write_and_read(caps_count_msr(&pmc->caps, number), ones));
	}
}

/* Intel's first counter MSRs take 32 bits and extend their sign. */
void check_width_sign_extension(struct pmc *pmc)
{
	if (pmc->caps.kind != PMU_INTEL) {
		skip(NULL, "only Intel's architectural counters extend the sign");
		return;
	}
	FOR_EACH_BIT(number, counters_to_test(pmc) & 0xff) {
		uint32_t msr = IA32_PMC0 + (uint32_t)number;

		expect_bits(counter_label(number, "negative"),
			    PATTERN & caps_count_mask(&pmc->caps, number),
			    write_and_read(msr, (uint32_t)PATTERN));
		expect_bits(counter_label(number, "high half ignored"), PATTERN & INT32_MAX,
			    write_and_read(msr, BIT(33) | (PATTERN & INT32_MAX)));
	}
}

void check_width_reserved(struct pmc *pmc)
{
	if (pmc->caps.kind != PMU_INTEL || !pmc->caps.full_width_writes) {
		skip(NULL, "the CPU has no full-width aliases of its counters");
		return;
	}
	FOR_EACH_BIT(number, counters_to_test(pmc) & GENERAL_COUNTERS)
		expect(counter_label(number, "faults on a bit too many"), true,
		       write_and_read(caps_count_msr(&pmc->caps, number),
				      BIT(pmc->caps.general_width)) == FAULTED);
}

static uint64_t read_in_ring_3(uint64_t number, bool allowed)
{
	uint64_t cr4 = read_cr4(), value;

	write_cr4(allowed ? cr4 | CR4_PCE : cr4 & ~CR4_PCE);

	bool worked = user_rdpmc(counters_rdpmc_index(number), &value);

	write_cr4(cr4);
	return worked ? value : FAULTED;
}

void check_rdpmc_value(struct pmc *pmc)
{
	FOR_EACH_BIT(number, pmc->counters.responding) {
		uint64_t expected = (PATTERN + number) & caps_count_mask(&pmc->caps, number), value;

		wrmsr(caps_count_msr(&pmc->caps, number), expected);
		expect_bits(counter_label(number, "ring 0"), expected,
			    rdpmc_checked(counters_rdpmc_index(number), &value) ? value : FAULTED);
		expect_bits(counter_label(number, "ring 3"), expected,
			    read_in_ring_3(number, true));

		/* Few CPUs have the fast form, which gives the low half. */
		if (!caps_amd(&pmc->caps) &&
		    rdpmc_checked(counters_rdpmc_index(number) | RDPMC_FAST, &value))
			expect_bits(counter_label(number, "fast"), (uint32_t)expected,
				    (uint32_t)value);
		wrmsr(caps_count_msr(&pmc->caps, number), 0);
	}
}

void check_rdpmc_faults(struct pmc *pmc)
{
	uint64_t value, responding = pmc->counters.responding;

	if (!responding)
		return;
	expect("for a counter that is not there", true, !rdpmc_checked(NO_COUNTER, &value));
	expect("in ring 3 without CR4.PCE", true,
	       read_in_ring_3((uint64_t)__builtin_ctzll(responding), false) == FAULTED);
}
