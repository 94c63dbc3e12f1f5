/* Records and codes that no emulated model gives, by the values in Intel's and AMD's manuals. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "drivers/pmc/precise_format.h"

static void pebs_sources_depend_on_the_core(void **state)
{
	static const struct {
		enum core core;
		uint16_t code, field;
		uint8_t source, flags;
		uint32_t latency;
	} cases[] = {
		{CORE_HASWELL, 0x01cd, 0x0c, SOURCE_DRAM, ACCESS_LOAD, 7},
		{CORE_SKYLAKE, 0x01cd, 0x0c, SOURCE_PEER, ACCESS_LOAD | ACCESS_REMOTE, 7},
		{CORE_ICE_LAKE, 0x01cd, 0x27, SOURCE_PEER,
		 ACCESS_LOAD | ACCESS_MODIFIED | ACCESS_LOCKED, 7},
		{CORE_ICE_LAKE, 0x82d0, 0x00, SOURCE_L1_MISS, ACCESS_STORE, 0},
		{CORE_SKYLAKE, 0x20d1, 0x0a, SOURCE_UNKNOWN, ACCESS_LOAD, 0},
		{CORE_SKYLAKE, 0x04c4, 0x0a, SOURCE_UNKNOWN, 0, 0},
		{CORE_GOLDEN_COVE, 0x02cd, 0x13, SOURCE_L2, ACCESS_STORE | ACCESS_TLB_MISS, 90},
		{CORE_GRACEMONT, 0x05d0, 0x16, SOURCE_PEER,
		 ACCESS_LOAD | ACCESS_MODIFIED | ACCESS_LOCKED, 90},
		{CORE_CRESTMONT, 0x05d0, 0x47, SOURCE_PEER, ACCESS_LOAD | ACCESS_TLB_MISS, 90},
		{CORE_LION_COVE, 0x01cd, 0x411, SOURCE_DRAM, ACCESS_LOAD | ACCESS_TLB_MISS, 90},
		{CORE_LION_COVE, 0x01cd, 0xff, SOURCE_UNKNOWN, ACCESS_LOAD, 90},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct pebs_fields fields = {.source = cases[i].field,
					     .latency = UINT64_C(90) << 32 | 7};
		struct pebs_decoder decoder =
			pebs_decoder(&(struct pmu_caps){.core = cases[i].core}, cases[i].code);
		struct access access;

		pebs_decode_access(&decoder, &fields, &access);
		assert_int_equal(access.source, cases[i].source);
		assert_int_equal(access.flags, cases[i].flags);
		assert_int_equal(access.latency, cases[i].latency);
	}
}

static void ibs_sources_depend_on_the_core(void **state)
{
	const uint64_t missing_load = 0x100081;
	const struct {
		enum core core;
		uint64_t data2, data3;
		uint8_t source, flags;
	} cases[] = {
		{CORE_ZEN2, 0x22, missing_load, SOURCE_L3, ACCESS_LOAD},
		{CORE_ZEN2, 0x02, missing_load, SOURCE_PEER, ACCESS_LOAD | ACCESS_MODIFIED},
		{CORE_ZEN2, 0x13, missing_load, SOURCE_DRAM, ACCESS_LOAD | ACCESS_REMOTE},
		{CORE_ZEN3, 0x02, missing_load, SOURCE_L3, ACCESS_LOAD},
		{CORE_ZEN3, 0x03, 0x10081, SOURCE_FILL_BUFFER, ACCESS_LOAD},
		{CORE_ZEN4, 0x25, missing_load, SOURCE_PEER, ACCESS_LOAD | ACCESS_REMOTE},
		{CORE_ZEN4, 0x40, missing_load, SOURCE_DRAM, ACCESS_LOAD},
		{CORE_ZEN4, 0x03, 0x100082, SOURCE_L1_MISS, ACCESS_STORE},
		{CORE_ZEN4, 0x03, 0x100080, SOURCE_UNKNOWN, 0},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct ibs_data data = {cases[i].data2, cases[i].data3, 0x1234};
		struct access access =
			ibs_decode_access(&(struct pmu_caps){.core = cases[i].core}, &data);

		assert_int_equal(access.source, cases[i].source);
		assert_int_equal(access.flags, cases[i].flags);
		assert_int_equal(access.address, 0); /* its valid bit is clear */
	}
}

static void adaptive_formats_need_the_baseline(void **state)
{
	struct pmu_caps caps = {.core = CORE_ICE_LAKE};

	assert_int_equal(pebs_format(&caps, 0x44c0), 4);
	assert_int_equal(pebs_format(&caps, 0x04c0), 0);
	caps.core = CORE_IVY_BRIDGE;
	assert_int_equal(pebs_format(&caps, 0x01c0), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pebs_sources_depend_on_the_core),
		cmocka_unit_test(ibs_sources_depend_on_the_core),
		cmocka_unit_test(adaptive_formats_need_the_baseline),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
