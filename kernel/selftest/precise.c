/* Precise sampling, by PEBS or IBS: whether its records name the right instruction and data. */
#include "drivers/pmc/derived.h"
#include "kernel/selftest/harness.h"

#define PERIOD  1009 /* a prime, so that the samples do not follow the loop */
#define SAMPLES 40
#define BATCHES 100 /* real CPUs measure the latency of few loads */

/* From precise_loop.asm. */
void precise_loop(uint64_t rounds);
extern const char precise_loop_end[], precise_load[], precise_store[];
extern const char precise_loaded[], precise_stored[];

static struct tally {
	const char *instruction, *data;
	int64_t records, at_instruction, with_data, from_memory;
} tally;

static void inspect(struct pmc *pmc, uint64_t nmi)
{
	const struct precise_record *record = pmc_record(pmc, 0);

	(void)nmi;
	if (record->is_unwanted || record->ip < (uint64_t)precise_loop ||
	    record->ip >= (uint64_t)precise_loop_end)
		return;
	tally.records++;
	tally.at_instruction += record->ip == (uint64_t)tally.instruction;
	tally.with_data += record->access.address == (uint64_t)tally.data;
	tally.from_memory += record->access.source == SOURCE_DRAM && record->access.latency > 50;
}

/* Returns false, after a skip, if the event cannot be sampled here. */
static bool sample(struct pmc *pmc, uint8_t access, const char *what)
{
	struct event event = {.source = EVENT_MEMORY,
			      .flags = BOTH_RINGS | EVENT_SAMPLED | EVENT_PRECISE | EVENT_DATA,
			      .config = access,
			      .config1 = access == ACCESS_LOAD ? 30 : 0};
	struct nmi_log log = {.period = caps_amd(&pmc->caps) ? PERIOD : PERIOD / 10,
			      .limit = UINT64_MAX,
			      .inspect = inspect};
	struct pmc_slot_info info;
	struct derived_event misses;
	const char *why = "this machine counts no cache events";

	if (selftest_details.unmodelled & BIT(GENERIC_CACHE_MISSES) ||
	    derived_generic(&pmc->caps, GENERIC_CACHE_MISSES, &misses) ||
	    pmc_add(pmc, &event, &info, &why) != PMC_ADDED) {
		skip(what, why);
		return false;
	}
	tally = access == ACCESS_LOAD
			? (struct tally){.instruction = precise_load, .data = precise_loaded}
			: (struct tally){.instruction = precise_store, .data = precise_stored};
	nmis_catch(pmc, &log);
	for (unsigned i = 0; i < BATCHES && tally.records < SAMPLES; i++)
		precise_loop(ROUNDS / 10);
	nmis_release(pmc);
	return true;
}

/* CLFLUSH and MFENCE count as loads or stores on some CPUs, so a share of the records is enough. */
static void expect_many(const char *what, int64_t observed)
{
	expect_between(what, tally.records / 4 + 1, tally.records, observed);
}

void check_precise_instruction(struct pmc *pmc)
{
	if (sample(pmc, ACCESS_LOAD, "loads"))
		expect_many("records at the load", tally.at_instruction);
	if (sample(pmc, ACCESS_STORE, "stores"))
		expect_many("records at the store", tally.at_instruction);
}

void check_precise_data(struct pmc *pmc)
{
	if (sample(pmc, ACCESS_LOAD, "loads")) {
		expect_many("loads with their address", tally.with_data);
		expect_many("loads from DRAM, over 50 cycles", tally.from_memory);
	}
	if (sample(pmc, ACCESS_STORE, "stores"))
		expect_many("stores with their address", tally.with_data);
}
