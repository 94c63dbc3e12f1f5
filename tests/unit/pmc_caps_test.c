/* CPUID decoding, on the dumps of real machines in $SHARED/data/cpuid and on made-up leaves. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "drivers/pmc/caps.h"
#include "drivers/pmc/registers.h"

#define INTEL                                                    \
	{                                                        \
		0, 0,                                            \
		{                                                \
			0x0a, 0x756e6547, 0x6c65746e, 0x49656e69 \
		}                                                \
	}

static struct leaf {
	uint32_t leaf, subleaf;
	struct cpuid value;
} leaves[512];
static size_t leaf_count;

static struct cpuid find(uint32_t leaf, uint32_t subleaf)
{
	for (size_t i = 0; i < leaf_count; i++)
		if (leaves[i].leaf == leaf && leaves[i].subleaf == subleaf)
			return leaves[i].value;
	return (struct cpuid){0};
}

/* Past the highest leaf a CPU's answer means nothing; all ones shows if it is believed. */
static struct cpuid replay(uint32_t leaf, uint32_t subleaf)
{
	if (leaf > find(leaf & 0x80000000, 0).eax && leaf & 0xffff)
		return (struct cpuid){~0U, ~0U, ~0U, ~0U};
	return find(leaf, subleaf);
}

static void load_dump(const char *name, uint32_t cpu)
{
	char path[4096], line[128];

	snprintf(path, sizeof(path), "%s/data/cpuid/%s.txt",
		 getenv("SHARED") ? getenv("SHARED") : "../shared", name);

	FILE *file = fopen(path, "re");

	if (!file) {
		print_message("%s is not there\n", path);
		skip();
	}
	for (leaf_count = 0; fgets(line, sizeof(line), file);) {
		uint32_t words[7];
		char *at = line;

		for (size_t i = 0; i < COUNT_OF(words); i++)
			words[i] = (uint32_t)strtoul(at, &at, 16);
		if (words[0] == cpu)
			leaves[leaf_count++] = (struct leaf){
				words[1], words[2], {words[3], words[4], words[5], words[6]}};
	}
	fclose(file);
}

/* Counters are those that the core has, which for Conroe and Alder Lake is more than it says. */
static const struct {
	const char *name;
	uint32_t cpu;
	const char *decoded;
} dumps[] = {
	{"intel-p4-prescott", 0, "f/04 Pentium 4, netburst 0, 3ffff/0 x 40, netburst 16"},
	{"intel-core2-conroe", 0, "6/0f Core 2, intel 2, 3/7 x 40, legacy 4 freeze"},
	{"intel-nehalem", 0, "6/1a Nehalem, intel 3, f/7 x 48, legacy 16 freeze"},
	{"intel-sandybridge", 0, "6/2a Sandy Bridge, intel 3, ff/7 x 48, legacy 16 freeze"},
	{"intel-haswell", 0, "6/3c Haswell, intel 3, f/7 x 48, legacy 16 freeze"},
	{"intel-skylake", 0, "6/5e Skylake, intel 4, f/7 x 48, legacy 32 freeze"},
	{"intel-icelake", 0, "6/7e Ice Lake, intel 5, ff/f x 48, legacy 32 freeze"},
	{"intel-alderlake", 0, "6/97 Golden Cove, intel 5, ff/f x 48, arch 32 freeze"},
	{"intel-alderlake", 0x10, "6/97 Gracemont, intel 5, 3f/7 x 48, arch 32 freeze"},
	{"intel-alderlake-ecores-off", 0, "6/97 Golden Cove, intel 5, ff/f x 48, arch 32 freeze"},
	{"intel-sapphirerapids", 0, "6/8f Golden Cove, intel 5, ff/f x 48, arch 32 freeze"},
	{"intel-meteorlake", 0, "6/aa Redwood Cove, intel 5, ff/f x 48, arch 32 freeze"},
	{"intel-meteorlake", 2, "6/aa Crestmont, intel 5, ff/7 x 48, arch 32 freeze"},
	{"intel-lunarlake", 0, "6/bd Lion Cove, intel 6, 3ff/f x 48, arch 32 freeze"},
	{"intel-lunarlake", 4, "6/bd Skymont, intel 6, ff/77 x 48, arch 32 freeze"},
	{"intel-arrowlake-h", 0, "6/c5 Lion Cove, intel 5, 3ff/f x 48, arch 32 freeze"},
	{"intel-arrowlake-h", 2, "6/c5 Skymont, intel 5, ff/77 x 48, arch 32 freeze"},
	{"intel-arrowlake-h", 0xe, "6/c5 Crestmont, intel 5, ff/7 x 48, arch 32 freeze"},
	{"intel-goldmont", 0, "6/5c Goldmont, intel 4, f/7 x 48, legacy 32 freeze"},
	{"amd-k8", 0, "f/43 K8, legacy 0, f/0 x 48, pair 1"},
	{"amd-k10", 0, "10/0a K10, legacy 0, f/0 x 48, pair 1"},
	{"amd-zen2", 0, "17/71 Zen 2, extended 0, 3f/0 x 48, pair 1"},
	{"amd-zen3-milan", 0, "19/01 Zen 3, extended 0, 3f/0 x 48, brs 16"},
	{"amd-zen3-vermeer", 0, "19/21 Zen 3, extended 0, 3f/0 x 48, pair 1"},
	{"amd-zen4", 0, "19/61 Zen 4, v2 0, 3f/0 x 48, v2 16"},
	{"amd-zen5", 0, "1a/44 Zen 5, v2 0, 3f/0 x 48, v2 16 freeze"},
	{"kvm-intel-pmu", 0, "6/8e Skylake, intel 2, f/7 x 48, legacy 32 freeze guest"},
	{"kvm-intel-nopmu", 0, "6/8f Golden Cove, none 0, 0/0 x 0, none 0 guest"},
	{"kvm-amd", 0, "19/11 Zen 4, v2 0, 3f/0 x 48, pair 1 guest"},
};

static void real_machines_decode(void **state)
{
	static const char *const pmus[] = {"none", "intel", "netburst", "legacy", "extended", "v2"};
	static const char *const records[] = {"none",     "legacy", "arch", "v2",
					      "netburst", "brs",    "pair"};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(dumps); i++) {
		char decoded[128];

		load_dump(dumps[i].name, dumps[i].cpu);

		struct pmu_caps caps = caps_decode(replay);

		snprintf(decoded, sizeof(decoded), "%x/%02x %s, %s %u, %lx/%lx x %u, %s %u%s%s",
			 caps.family, caps.model, core_traits(caps.core)->name, pmus[caps.kind],
			 caps.version, caps.counters & GENERAL_COUNTERS,
			 caps.counters >> FIRST_FIXED, caps.general_width, records[caps.lbr.kind],
			 caps.lbr.depth, caps.lbr.freezes ? " freeze" : "",
			 caps.hypervisor ? " guest" : "");
		assert_string_equal(decoded, dumps[i].decoded);
		assert_int_equal(caps.has_capabilities, caps.kind == PMU_INTEL);
		if (caps.counters >> FIRST_FIXED)
			assert_int_equal(caps.fixed_width, caps.general_width);
	}
}

static void real_machines_name_missing_events_and_core_types(void **state)
{
	(void)state;
	load_dump("intel-nehalem", 0);
	assert_int_equal(caps_decode(replay).missing_events & 0x7f, 0x40);
	load_dump("intel-arrowlake-h", 0xe);
	assert_int_equal(caps_decode(replay).core_id, 0x20000002);
	load_dump("intel-lunarlake", 0);
	assert_int_equal(caps_decode(replay).missing_events & 0x7f, 0);
	assert_true(caps_decode(replay).select_bits & SELECT_UMASK2);
}

static struct pmu_caps decode_intel(uint32_t signature, uint32_t features, struct cpuid pmu)
{
	const struct leaf made_up[] = {INTEL, {1, 0, {signature, 0, features, 0}}, {0x0a, 0, pmu}};

	memcpy(leaves, made_up, sizeof(made_up));
	leaf_count = COUNT_OF(made_up);
	return caps_decode(replay);
}

static void version_1_has_no_global_registers(void **state)
{
	struct pmu_caps caps = decode_intel(0x6e8, 0, (struct cpuid){0x07280201, 0, 0, 0x603});

	(void)state;
	assert_int_equal(caps.counters, 0x3);
	assert_int_equal(caps.registers.control, 0);
	assert_int_equal(caps.missing_events, ~0x7fU);
}

static void a_hypervisor_is_believed_about_fixed_counters(void **state)
{
	(void)state;
	assert_int_equal(decode_intel(0x6f6, 0, (struct cpuid){.eax = 0x07280202}).counters,
			 0x700000003);
	assert_int_equal(decode_intel(0x6f6, 1U << 31, (struct cpuid){.eax = 0x07280202}).counters,
			 0x3);
}

static void absurd_leaves_give_no_counters_or_few(void **state)
{
	(void)state;
	assert_int_equal(decode_intel(0x506e3, 0, (struct cpuid){.eax = 0x07ff0404}).kind,
			 PMU_NONE);
	assert_int_equal(
		decode_intel(0x506e3, 0, (struct cpuid){0x0730ff04, 0, 0, 0x1fff}).counters,
		0xffffff);
}

static void capabilities_choose_aliases_and_formats(void **state)
{
	const struct cpuid pmu = {0x07300402, 0, 0, 0x603};
	struct pmu_caps with = decode_intel(0x506e3, 1U << 31, pmu), without = with;

	(void)state;
	caps_apply_capabilities(&with, &(uint64_t){0x2005});
	assert_int_equal(caps_count_msr(&with, 2), 0x4c3);
	assert_int_equal(caps_count_msr(&with, FIRST_FIXED + 1), 0x30a);
	assert_int_equal(with.lbr.format, 5);
	caps_apply_capabilities(&without, &(uint64_t){0});
	assert_int_equal(caps_count_msr(&without, 2), 0xc3);
	assert_int_equal(without.lbr.kind, LBR_KIND_NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(real_machines_decode),
		cmocka_unit_test(real_machines_name_missing_events_and_core_types),
		cmocka_unit_test(version_1_has_no_global_registers),
		cmocka_unit_test(a_hypervisor_is_believed_about_fixed_counters),
		cmocka_unit_test(absurd_leaves_give_no_counters_or_few),
		cmocka_unit_test(capabilities_choose_aliases_and_formats),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
