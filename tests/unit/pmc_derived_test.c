/* Generic events, counter constraints, placement, and the formats of branch records. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "drivers/pmc/derived.h"
#include "drivers/pmc/lbr_format.h"
#include "drivers/pmc/registers.h"

#define KERNEL_CODE UINT64_C(0xffffffff81234560)
#define USER_CODE   UINT64_C(0x00007fff12345678)

static struct pmu_caps caps_of(enum core core)
{
	return (struct pmu_caps){
		.core = core,
		.kind = core >= CORE_K8 ? PMU_AMD_EXTENDED : PMU_INTEL,
		.counters = core >= CORE_K8 ? 0x3f : 0xf000000ff,
		.select_bits = 0xfff84ffff,
		.lbr = {.filters_rings = core != CORE_CORE2, .filters_types = core != CORE_CORE2},
	};
}

static uint64_t only_code(enum core core, enum generic_event event)
{
	struct pmu_caps caps = caps_of(core);
	struct derived_event recipe;

	if (derived_generic(&caps, event, &recipe))
		return 0;
	assert_int_equal(derived_terms(&recipe), 1);
	return recipe.terms[0].code;
}

static void generic_events_depend_on_the_core(void **state)
{
	struct pmu_caps nehalem = caps_of(CORE_NEHALEM);
	struct derived_event recipe;

	(void)state;
	assert_int_equal(only_code(CORE_SKYLAKE, GENERIC_CACHE_MISSES), 0x412e);
	assert_int_equal(only_code(CORE_ZEN2, GENERIC_CACHE_MISSES), 0x0964);
	assert_int_equal(only_code(CORE_GOLDEN_COVE, GENERIC_LLC_LOAD_MISSES), 0x20d1);
	assert_int_equal(only_code(CORE_ZEN5, GENERIC_L1I_MISSES), 0x10000188e);
	assert_int_equal(only_code(CORE_K10, GENERIC_CACHE_MISSES), 0x077e);
	assert_int_equal(only_code(CORE_ZEN4, GENERIC_REFERENCE_CYCLES), 0x100000120);
	assert_int_equal(only_code(CORE_ZEN2, GENERIC_REFERENCE_CYCLES), 0);
	assert_int_equal(only_code(CORE_UNKNOWN, GENERIC_BRANCHES), 0xc4);
	assert_int_equal(only_code(CORE_UNKNOWN, GENERIC_RETIRING), 0);
	nehalem.missing_events = 0x40;
	assert_non_null(derived_generic(&nehalem, GENERIC_BRANCH_MISSES, &recipe));
}

/* As if each code had counted some arbitrary number. */
static int64_t evaluate(const struct derived_event *recipe)
{
	int64_t total = 0;

	for (unsigned i = 0; i < derived_terms(recipe); i++)
		total += recipe->terms[i].factor *
			 (int64_t)(recipe->terms[i].code * 2654435761U % 1000003);
	return total;
}

static void a_share_that_is_the_rest_completes_the_slots(void **state)
{
	(void)state;
	for (enum core core = CORE_SANDY_BRIDGE; core <= CORE_GRACEMONT; core++) {
		struct pmu_caps caps = caps_of(core);
		int64_t balance = 0;

		if (core > CORE_LION_COVE && core < CORE_GRACEMONT)
			continue;
		for (enum generic_event event = GENERIC_SLOTS; event < GENERIC_EVENTS; event++) {
			struct derived_event recipe;

			assert_null(derived_generic(&caps, event, &recipe));
			balance += event == GENERIC_SLOTS ? evaluate(&recipe) : -evaluate(&recipe);
		}
		assert_int_equal(balance, 0);
	}
}

static void every_generic_event_fits_its_core(void **state)
{
	(void)state;
	for (enum core core = CORE_CORE2; core < CORES; core++) {
		struct pmu_caps caps = caps_of(core);

		caps.counters &= core < CORE_ICE_LAKE ? 0x70000000f : UINT64_MAX;
		for (enum generic_event event = 0; event < GENERIC_EVENTS; event++) {
			uint64_t allowed[DERIVED_MAX_TERMS];
			uint8_t places[DERIVED_MAX_TERMS];
			struct derived_event recipe;
			const char *why;

			if (derived_generic(&caps, event, &recipe))
				continue;
			assert_non_null(recipe.meaning);
			for (unsigned i = 0; i < derived_terms(&recipe); i++)
				allowed[i] = constraint_counters(&caps, recipe.terms[i].code, &why);
			assert_true(constraint_place(allowed, derived_terms(&recipe), places));
		}
	}
}

static uint64_t counters_for(enum core core, uint64_t code)
{
	struct pmu_caps caps = caps_of(core);
	const char *why;
	uint64_t counters = constraint_counters(&caps, code, &why);

	assert_int_equal(counters == 0, why != NULL);
	return counters;
}

static void codes_keep_to_their_counters(void **state)
{
	(void)state;
	assert_int_equal(counters_for(CORE_SKYLAKE, 0x00c0), FIXED(0) | 0xff);
	assert_int_equal(counters_for(CORE_SKYLAKE, 0x010000c0), 0xff);
	assert_int_equal(counters_for(CORE_SKYLAKE, 0x01c0), 0x2);
	assert_int_equal(counters_for(CORE_SKYLAKE, 0x0300), FIXED(2));
	assert_int_equal(counters_for(CORE_SKYLAKE, 0x0700), 0);
	assert_int_equal(counters_for(CORE_SKYLAKE, 0x5300c0), 0);
	assert_int_equal(counters_for(CORE_SKYLAKE, 0x2000c0), 0);
	assert_int_equal(counters_for(CORE_HASWELL, 0x019c), 0xf);
	assert_int_equal(counters_for(CORE_GOLDEN_COVE, 0x0151), 0xf);
	assert_int_equal(counters_for(CORE_GOLDEN_COVE, 0x412e), 0xff);
	assert_int_equal(counters_for(CORE_BULLDOZER, 0x0076), 0x7);
	assert_int_equal(counters_for(CORE_BULLDOZER, 0x0044), 0x3f);
	assert_int_equal(counters_for(CORE_BULLDOZER, 0x000c), 0x38);
	assert_int_equal(counters_for(CORE_BULLDOZER, 0x00a0), 0);
	assert_int_equal(counters_for(CORE_BULLDOZER, 0x0231), 0x7);
	assert_int_equal(counters_for(CORE_BULLDOZER, 0x0331), 0);
	assert_int_equal(counters_for(CORE_BULLDOZER, 0x100000010), 0x38);
	assert_int_equal(counters_for(CORE_BULLDOZER, 0x1000000d6), 0x3f);
	assert_int_equal(counters_for(CORE_CORE2, 0x0010), 0x1);
	assert_int_equal(counters_for(CORE_CORE2, 0x0012), 0x2);
	assert_int_equal(counters_for(CORE_K10, 0x07e0), 0);
	assert_int_equal(counters_for(CORE_ZEN2, 0xff03), 0);
	assert_int_equal(counters_for(CORE_ZEN2, 0x0300), 0x3f);
}

static void errata_lengthen_periods(void **state)
{
	struct pmu_caps broadwell = caps_of(CORE_BROADWELL), nehalem = caps_of(CORE_NEHALEM);
	uint64_t step;

	(void)state;
	assert_int_equal(constraint_period(&broadwell, 0x01c0, &step), 128);
	assert_int_equal(step, 64);
	assert_int_equal(constraint_period(&broadwell, 0x00c0, &step), 2);
	assert_int_equal(step, 1);
	assert_int_equal(constraint_period(&nehalem, 0x003c, &step), 32);
}

/* Hall's theorem: terms fit unless some of them have fewer counters between them than they are. */
static bool can_be_placed(const uint64_t *allowed, unsigned count)
{
	for (uint64_t subset = 1; subset < BIT(count); subset++) {
		uint64_t counters = 0;

		FOR_EACH_BIT(term, subset)
			counters |= allowed[term];
		if (count_bits(counters) < count_bits(subset))
			return false;
	}
	return true;
}

static void placement_is_found_whenever_there_is_one(void **state)
{
	uint64_t seed = 1;
	unsigned placed = 0;

	(void)state;
	for (unsigned round = 0; round < 5000; round++) {
		unsigned count = 1 + random_next(&seed) % 7;
		uint64_t allowed[7], used = 0;
		uint8_t places[7];

		for (unsigned i = 0; i < count; i++) {
			allowed[i] = random_next(&seed) & 0x30000001f;
			allowed[i] &= random_next(&seed);
		}

		bool fits = constraint_place(allowed, count, places);

		assert_int_equal(fits, can_be_placed(allowed, count));
		for (unsigned i = 0; fits && i < count; used |= BIT(places[i++]))
			assert_true(allowed[i] & ~used & BIT(places[i]));
		placed += fits;
	}
	assert_in_range(placed, 1000, 4000);
}

static void vendor_names_fit_only_their_cpus(void **state)
{
	struct event event = {.source = EVENT_RAW,
			      .codes = {{.cpu = CORE_SKYLAKE, .config = 0x08d1},
					{.cpu = core_of_model(6, 0xbd, 0x20000003),
					 .counters = 0x3,
					 .config = 0x40d1}}};
	struct pmu_caps caps = caps_of(CORE_SKYLAKE);
	struct derived_event recipe;

	(void)state;
	assert_null(derived_find(&caps, &event, &recipe));
	assert_int_equal(recipe.terms[0].code, 0x08d1);
	caps.server = true;
	assert_non_null(derived_find(&caps, &event, &recipe));
	caps = (struct pmu_caps){
		.kind = PMU_INTEL, .family = 6, .model = 0xbd, .core_id = 0x40000003};
	assert_non_null(derived_find(&caps, &event, &recipe));
	caps.core_id = 0x20000003;
	assert_null(derived_find(&caps, &event, &recipe));
	assert_int_equal(recipe.counters, 0x3);
}

static void assert_branch(struct branch branch, uint64_t from, uint64_t to, unsigned flags,
			  unsigned cycles)
{
	assert_int_equal(branch.from, from);
	assert_int_equal(branch.to, to);
	assert_int_equal(branch.flags, flags);
	assert_int_equal(branch.cycles, cycles);
}

static struct branch legacy(uint8_t format, uint64_t from, uint64_t to, uint64_t info)
{
	struct branch branch = {.from = from, .to = to};

	if (!lbr_has_info(format))
		return lbr_decode_legacy(format, (struct lbr_entry){from, to, 0});
	lbr_decode_info(&branch, info);
	return branch;
}

static void every_legacy_format_decodes(void **state)
{
	(void)state;
	assert_branch(legacy(0, 0x8123456000401000, 0, 0), 0x401000, KERNEL_CODE, 0, 0);
	assert_branch(legacy(2, KERNEL_CODE, USER_CODE, 0), KERNEL_CODE, USER_CODE, 0, 0);
	assert_branch(legacy(3, KERNEL_CODE & ~BIT(63), USER_CODE, 0), KERNEL_CODE, USER_CODE,
		      BRANCH_PREDICTED, 0);
	assert_branch(legacy(4, USER_CODE | UINT64_C(7) << 61, KERNEL_CODE, 0), USER_CODE,
		      KERNEL_CODE, BRANCH_MISPREDICTED, 0);
	assert_branch(legacy(5, KERNEL_CODE, USER_CODE, 77), KERNEL_CODE, USER_CODE,
		      BRANCH_PREDICTED, 77);
	assert_branch(legacy(6, USER_CODE | BIT(63), 0x0009ffff81234560, 0), USER_CODE, KERNEL_CODE,
		      BRANCH_MISPREDICTED, 9);
	assert_branch(legacy(7, USER_CODE, USER_CODE, BIT(63) | 5), USER_CODE, USER_CODE,
		      BRANCH_MISPREDICTED, 5);
}

static void newer_formats_decode(void **state)
{
	const struct lbr_caps caps = {.tells_mispredicts = true, .tells_cycles = true};
	struct lbr_entry raw = {USER_CODE, KERNEL_CODE, BIT(63) | 12};

	(void)state;
	assert_branch(lbr_decode_architectural(&caps, raw), USER_CODE, KERNEL_CODE,
		      BRANCH_MISPREDICTED, 0);
	raw.info = BIT(60) | 12;
	assert_branch(lbr_decode_architectural(&caps, raw), USER_CODE, KERNEL_CODE,
		      BRANCH_PREDICTED, 12);
	raw = (struct lbr_entry){USER_CODE | BIT(63), BIT(63) | KERNEL_CODE % BIT(58), 0};
	assert_branch(lbr_decode_amd(raw), USER_CODE, KERNEL_CODE, BRANCH_MISPREDICTED, 0);
	raw.to |= BIT(61);
	assert_int_equal(lbr_decode_amd(raw).from, 0);
	raw.to = BIT(62) | USER_CODE;
	assert_int_equal(lbr_decode_amd(raw).from, 0);
}

static void filters_fit_the_cpu(void **state)
{
	const uint32_t all = BRANCHES_USER | BRANCHES_KERNEL | BRANCHES_ANY_TYPE;
	struct pmu_caps core2 = caps_of(CORE_CORE2), nehalem = caps_of(CORE_NEHALEM),
			zen = caps_of(CORE_ZEN4);
	uint32_t calls = BRANCHES_USER | BRANCHES_CALL | BRANCHES_INDIRECT_CALL | BRANCHES_RETURN,
		 filter = all;

	(void)state;
	assert_int_equal(lbr_suppress_bits(all), 0);
	assert_int_equal(lbr_suppress_bits(calls), 0x1c5);
	assert_int_equal(lbr_admit_bits(&zen.lbr, all), 0x7f0007);
	assert_int_equal(lbr_admit_bits(&zen.lbr, calls), 0x380005);
	assert_non_null(lbr_fit_filter(&core2, true, &calls));
	assert_non_null(lbr_fit_filter(&nehalem, true, &calls));
	assert_non_null(lbr_fit_filter(&core2, false, &filter));
	assert_null(lbr_fit_filter(&zen, false, &filter));
	assert_int_equal(filter, BRANCHES_USER | BRANCHES_ANY_TYPE);
	assert_false(
		lbr_keep(&zen.lbr, filter, &(struct branch){.from = KERNEL_CODE, .to = USER_CODE}));
	assert_false(lbr_keep(&zen.lbr, BRANCHES_KERNEL,
			      &(struct branch){.from = UINT64_MAX, .to = KERNEL_CODE}));
	assert_true(
		lbr_keep(&zen.lbr, filter, &(struct branch){.from = USER_CODE, .to = USER_CODE}));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generic_events_depend_on_the_core),
		cmocka_unit_test(a_share_that_is_the_rest_completes_the_slots),
		cmocka_unit_test(every_generic_event_fits_its_core),
		cmocka_unit_test(codes_keep_to_their_counters),
		cmocka_unit_test(errata_lengthen_periods),
		cmocka_unit_test(placement_is_found_whenever_there_is_one),
		cmocka_unit_test(vendor_names_fit_only_their_cpus),
		cmocka_unit_test(every_legacy_format_decodes),
		cmocka_unit_test(newer_formats_decode),
		cmocka_unit_test(filters_fit_the_cpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
