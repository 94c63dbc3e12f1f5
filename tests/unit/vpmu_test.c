/* The emulated PMU's registers. Numbers are spelled out from the manuals, not taken from it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "common/vpmu.h"
#include "tools/vpmu/plugin/options.h"

#define USER_INSTRUCTIONS 0x4100c0
#define WITH_INTERRUPT    0x100000
#define LVT_NMI           0x400
#define LVT_MASKED        0x10000
#define KERNEL_ADDRESS    UINT64_C(0xffffffff80001000)

static struct options options;
static struct pmu pmu;

static void power_on(const char *model, const char *option, unsigned cpu)
{
	char first[32], second[32];
	char *arguments[] = {first, second};

	snprintf(first, sizeof(first), "model=%s", model);
	snprintf(second, sizeof(second), "%s", option ? option : first);
	assert_true(options_parse(&options, 2, arguments));
	options.processor.cpus = 2;
	pmu_reset(&pmu, &options.processor, cpu);
}

static enum outcome try_write(uint32_t msr, uint64_t value)
{
	return pmu_access(&pmu, &(struct msr_access){msr, true, value});
}

static void write_msr(uint32_t msr, uint64_t value)
{
	assert_int_equal(try_write(msr, value), ACCESS_DONE);
}

static uint64_t read_msr(uint32_t msr)
{
	struct msr_access access = {.msr = msr};

	assert_int_equal(pmu_access(&pmu, &access), ACCESS_DONE);
	return access.value;
}

static struct cpuid cpuid(uint32_t leaf, uint32_t subleaf)
{
	struct cpuid answer = {0};

	pmu_cpuid(&pmu, pmu_cpuid_leaf(&pmu, leaf), subleaf, &answer);
	return answer;
}

static void run(enum ring ring, uint64_t instructions)
{
	pmu_count(&pmu, ring,
		  (uint64_t[EVENT_NONE]){instructions, instructions / 2, instructions / 4});
}

static void take(enum branch_kind kind, uint64_t from, uint64_t to)
{
	pmu_branch_taken(&pmu, &(struct branch){.from = from,
						.to = to,
						.next = from + 5,
						.kind = kind,
						.time = pmu.lbr.time + 9,
						.from_ring = from >> 63 ? RING_KERNEL : RING_USER,
						.to_ring = to >> 63 ? RING_KERNEL : RING_USER});
}

/* Overflows Intel's counter 0 and returns LVTPC afterwards. */
static uint32_t overflow_intel(void)
{
	uint32_t lvt = LVT_NMI;

	write_msr(0x186, USER_INSTRUCTIONS | WITH_INTERRUPT);
	write_msr(0xc1, (uint32_t)-10);
	run(RING_USER, 10);
	if (pmu_pmi_due(&pmu))
		assert_true(pmu_take_pmi(&pmu, &lvt));
	return lvt;
}

static void every_name_has_a_model(void **state)
{
	(void)state;
	static const char *const names[] = {VPMU_MODEL_NAMES};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_non_null(model_find(names[i]));
}

static void faults_where_the_original_does(void **state)
{
	(void)state;
	static const struct {
		const char *model;
		uint64_t msr, value;
		enum outcome outcome;
	} cases[] = {
		{"skylake", 0x10, 0, ACCESS_UNCLAIMED},
		{"skylake", 0x189, UINT32_MAX, ACCESS_DONE},
		{"skylake", 0x189, BIT(32), ACCESS_FAULT},
		{"skylake", 0x18a, 0, ACCESS_FAULT},
		{"skylake", 0x4c1, BIT(47), ACCESS_DONE},
		{"skylake", 0x4c1, BIT(48), ACCESS_FAULT},
		{"skylake", 0x309, BIT(48), ACCESS_FAULT},
		{"skylake", 0x38d, 0x1000, ACCESS_FAULT},
		{"skylake", 0x38e, 0, ACCESS_FAULT},
		{"skylake", 0x38f, BIT(35), ACCESS_FAULT},
		{"skylake", 0x390, BIT(58), ACCESS_DONE},
		{"skylake", 0x390, UINT64_MAX, ACCESS_FAULT},
		{"skylake", 0x1db, 0, ACCESS_FAULT},
		{"skylake", 0xc0010000, 0, ACCESS_FAULT},
		{"haswell", 0x390, BIT(58), ACCESS_FAULT},
		{"haswell", 0x690, 0, ACCESS_FAULT},
		{"haswell", 0xdc0, 0, ACCESS_FAULT},
		{"haswell", 0x680, KERNEL_ADDRESS, ACCESS_DONE},
		{"haswell", 0x680, KERNEL_ADDRESS >> 3, ACCESS_FAULT},
		{"nehalem", 0x4c1, 0, ACCESS_FAULT},
		{"nehalem", 0x1c8, BIT(9), ACCESS_FAULT},
		{"core2", 0x1c8, 0, ACCESS_FAULT},
		{"core2", 0x186, BIT(21), ACCESS_FAULT},
		{"core2", 0x30b, 0, ACCESS_DONE},
		{"alderlake", 0x38f, BIT(48), ACCESS_DONE},
		{"skylake", 0x38f, BIT(48), ACCESS_FAULT},
		{"alderlake", 0x1c9, 0, ACCESS_FAULT},
		{"alderlake", 0x14cf, 24, ACCESS_FAULT},
		{"alderlake", 0x1900, 0, ACCESS_FAULT},
		{"lunarlake", 0x1925, BIT(36), ACCESS_DONE},
		{"lunarlake", 0x1929, 0, ACCESS_FAULT},
		{"kvm-intel", 0x309, BIT(48), ACCESS_DONE},
		{"kvm-intel", 0x38d, 4, ACCESS_FAULT},
		{"kvm-intel", 0x390, BIT(61), ACCESS_FAULT},
		{"kvm-intel", 0x1d9, BIT(12), ACCESS_FAULT},
		{"p4", 0x186, 0, ACCESS_FAULT},
		{"p4", 0x3ba, 0, ACCESS_FAULT},
		{"k10", 0xc0010003, UINT64_MAX, ACCESS_DONE},
		{"k10", 0xc0010200, 0, ACCESS_FAULT},
		{"zen2", 0xc0000301, 0, ACCESS_FAULT},
		{"zen4", 0x1d9, BIT(11), ACCESS_FAULT},
		{"zen5", 0x1d9, BIT(11), ACCESS_DONE},
		{"kvm-amd", 0xc000010f, 0, ACCESS_FAULT},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		power_on(cases[i].model, NULL, 0);
		if (try_write((uint32_t)cases[i].msr, cases[i].value) != cases[i].outcome)
			fail_msg("%s, MSR %x", cases[i].model, (uint32_t)cases[i].msr);
	}
}

static void counts_by_ring_and_extends_the_sign(void **state)
{
	(void)state;
	int64_t room[EVENT_NONE];

	power_on("skylake", NULL, 0);
	write_msr(0x186, USER_INSTRUCTIONS | WITH_INTERRUPT);
	write_msr(0xc1, 0x12345fffffff0);
	assert_int_equal(read_msr(0xc1), 0xfffffffffff0);
	run(RING_KERNEL, 100);
	run(RING_USER, 6);
	pmu_room(&pmu, RING_USER, room);
	assert_int_equal(room[EVENT_INSTRUCTIONS], 10);
	pmu_room(&pmu, RING_KERNEL, room);
	assert_int_equal(room[EVENT_INSTRUCTIONS], ROOM_UNLIMITED);
	assert_false(pmu_pmi_due(&pmu));
	run(RING_USER, 10);
	assert_true(pmu_pmi_due(&pmu));
	assert_int_equal(read_msr(0x38e), 1);
}

static void freezes_in_the_way_of_its_version(void **state)
{
	(void)state;
	power_on("haswell", NULL, 0);
	write_msr(0x1d9, 0x1801);
	assert_int_equal(overflow_intel(), LVT_NMI | LVT_MASKED);
	assert_int_equal(read_msr(0x1d9), 0x1800);
	assert_int_equal(read_msr(0x38f), 0);

	power_on("skylake", NULL, 0);
	write_msr(0x1d9, 0x1801);
	overflow_intel();
	assert_int_equal(read_msr(0x1d9), 0x1801);
	assert_int_equal(read_msr(0x38e), BIT(59) | BIT(58) | 1);
	run(RING_USER, 5);
	write_msr(0x390, BIT(59));
	run(RING_USER, 7);
	assert_int_equal(read_msr(0xc1), 7);
}

static void amd_aliases_counters_and_leaves_lvtpc_open(void **state)
{
	(void)state;
	uint32_t lvt = LVT_NMI;

	power_on("zen4", NULL, 0);
	write_msr(0xc0010001, 0x5100c4);
	write_msr(0xc0010203, (uint64_t)-2);
	run(RING_USER, 20);
	assert_int_equal(read_msr(0xc0010005), 3);
	assert_int_equal(read_msr(0xc0000300), 2);
	assert_true(pmu_take_pmi(&pmu, &lvt));
	assert_int_equal(lvt, LVT_NMI);
	write_msr(0xc0000301, 0);
	run(RING_USER, 20);
	assert_int_equal(read_msr(0xc0010005), 3);
}

static void amd_tells_guest_from_host(void **state)
{
	(void)state;
	power_on("zen2", "svm=on", 0);
	write_msr(0xc0010200, USER_INSTRUCTIONS | BIT(40));
	write_msr(0xc0010202, USER_INSTRUCTIONS | BIT(41));
	write_msr(0xc0010204, USER_INSTRUCTIONS | BIT(40) | BIT(41));
	run(RING_USER, 100);
	pmu_set_in_guest(&pmu, true);
	run(RING_USER, 20);
	assert_int_equal(read_msr(0xc0010201), 20);
	assert_int_equal(read_msr(0xc0010203), 100);
	assert_int_equal(read_msr(0xc0010205), 120);

	power_on("zen2", "core=modelled", 0);
	write_msr(0xc0010200, 0x41ff60 | BIT(41)); /* requests to L2, an event with a unit mask */
	pmu_count(&pmu, RING_USER, (uint64_t[EVENT_NONE]){[EVENT_L2_REQUESTS] = 7});
	assert_int_equal(read_msr(0xc0010201), 7);

	power_on("kvm-amd", NULL, 0);
	write_msr(0xc0010200, USER_INSTRUCTIONS | BIT(40));
	assert_int_equal(read_msr(0xc0010200), USER_INSTRUCTIONS);
}

static void netburst_counts_only_through_the_right_escr(void **state)
{
	(void)state;
	power_on("p4", NULL, 0);
	write_msr(0x3b8, 0x04000204); /* CRU_ESCR0: instr_retired in ring 3 */
	write_msr(0x36c, 0x39000);
	write_msr(0x36e, 0x39000); /* counter 14 is wired to CRU_ESCR1 */
	write_msr(0x30c, BIT(40) - 1);
	run(RING_USER, 5);
	assert_int_equal(read_msr(0x30c), 4);
	assert_int_equal(read_msr(0x36c), 0x80039000);
	assert_int_equal(read_msr(0x30e), 0);
}

static void uncore_clock_needs_both_enables(void **state)
{
	(void)state;
	power_on("nehalem", NULL, 0);
	write_msr(0x395, 1);
	run(RING_USER, 5);
	write_msr(0x391, BIT(32));
	run(RING_KERNEL, 7);
	assert_int_equal(read_msr(0x394), 7);
}

static void writes_each_legacy_format(void **state)
{
	(void)state;
	static const struct {
		const char *option;
		uint64_t from, to;
	} formats[] = {
		{"lbr-format=0", 0x8000104080001000, 0},
		{"lbr-format=1", 0xffffffff80001000, 0xffffffff80001040},
		{"lbr-format=3", 0x7fffffff80001000, 0xffffffff80001040},
		{"lbr-format=4", 0x1fffffff80001000, 0xffffffff80001040},
		{"lbr-format=6", 0x7fffffff80001000, 0x0009ffff80001040},
	};

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		power_on("skylake", formats[i].option, 0);
		write_msr(0x1d9, 1);
		take(BRANCH_JUMP, KERNEL_ADDRESS, KERNEL_ADDRESS + 0x40);
		assert_int_equal(read_msr(0x681), formats[i].from);
		assert_int_equal(read_msr(0x6c1), formats[i].to);
	}
	power_on("skylake", "mispredict=on", 0);
	write_msr(0x1d9, 1);
	take(BRANCH_CONDITIONAL, 0x1000, 0x1040);
	assert_int_equal(read_msr(0xdc1), BIT(63) | 9);
}

static void call_stack_pops_on_return(void **state)
{
	(void)state;
	power_on("haswell", NULL, 0);
	write_msr(0x1c8, 0x3c5);
	write_msr(0x1d9, 1);
	take(BRANCH_CALL, 0x1000, 0x2000);
	take(BRANCH_JUMP, 0x2000, 0x2100);
	take(BRANCH_CALL, 0x2100, 0x2105);
	take(BRANCH_INDIRECT_CALL, 0x2200, 0x3000);
	take(BRANCH_RETURN, 0x3000, 0x2205);
	assert_int_equal(read_msr(0x1c9), 1);
	assert_int_equal(read_msr(0x681), 0x1000);
}

static void newer_stacks_keep_the_newest_first(void **state)
{
	(void)state;
	power_on("alderlake", NULL, 0);
	write_msr(0x14ce, 0x480005); /* ring 3: direct calls and far branches */
	take(BRANCH_FAR, KERNEL_ADDRESS, 0x1000);
	take(BRANCH_CALL, 0x1000, 0x2000);
	take(BRANCH_JUMP, 0x2000, 0x2100);
	assert_int_equal(read_msr(0x1500), 0x1000);
	assert_int_equal(read_msr(0x1200), 0x1400000000000009);
	assert_int_equal(read_msr(0x1501), UINT64_MAX);
	write_msr(0x14cf, 16);
	assert_int_equal(read_msr(0x1500), 0);

	power_on("zen4", NULL, 0);
	write_msr(0xc000010f, BIT(6));
	take(BRANCH_CALL, 0x1000, 0x2000);
	take(BRANCH_JUMP, 0x2000, 0x2100);
	assert_int_equal(read_msr(0xc0010301), 0xc000000000002100);
	assert_int_equal(read_msr(0xc0010302), 0x1000);
}

static void amd_pair_outlives_an_interrupt(void **state)
{
	(void)state;
	power_on("k10", NULL, 0);
	write_msr(0x1d9, 3);
	take(BRANCH_CALL, 0x1000, 0x2000);
	pmu_branch_taken(&pmu,
			 &(struct branch){.from = 0x2004, .to = 0x9000, .is_interrupt = true});
	pmu_debug_exception(&pmu);
	take(BRANCH_CALL, 0x9000, 0xa000);
	assert_int_equal(read_msr(0x1d9), 0);
	assert_int_equal(read_msr(0x1db), 0x2004);
	assert_int_equal(read_msr(0x1de), 0x2000);
}

static void planted_faults_show(void **state)
{
	(void)state;
	power_on("skylake", "fault=dead-counters", 0);
	overflow_intel();
	assert_int_equal(read_msr(0xc1), BIT(48) - 10);

	power_on("skylake", "fault=lost-pmi", 0);
	assert_int_equal(overflow_intel(), LVT_NMI);
	assert_int_equal(read_msr(0x38e), 1);

	power_on("skylake", "fault=late-pmi", 0);
	overflow_intel();
	run(RING_KERNEL, 99999);
	assert_false(pmu_pmi_due(&pmu));
	run(RING_KERNEL, 1);
	assert_true(pmu_pmi_due(&pmu));

	power_on("skylake", "fault=wrong-width", 0);
	write_msr(0x4c1, BIT(48) - 1);
	assert_int_equal(read_msr(0x4c1), BIT(40) - 1);

	power_on("skylake", "fault=no-auto-mask", 0);
	assert_int_equal(overflow_intel(), LVT_NMI);

	power_on("skylake", "fault=reversed-lbr", 0);
	write_msr(0x1d9, 1);
	for (uint64_t i = 1; i <= 32; i++)
		take(BRANCH_JUMP, i, i);
	assert_int_equal(read_msr(0x680 + (uint32_t)read_msr(0x1c9)), 1);
}

static void cpuid_tells_the_cores_apart(void **state)
{
	(void)state;
	power_on("skylake", NULL, 1);
	assert_int_equal(cpuid(0xa, 0).eax, 0x07300404);
	assert_int_equal(cpuid(0xa, 0).edx, 0x603);
	assert_int_equal(pmu_cpuid_leaf(&pmu, 0x23), cpuid(0, 0).eax);
	power_on("lunarlake", NULL, 0);
	assert_int_equal(cpuid(0x23, 1).eax, 0x3ff);
	power_on("lunarlake", NULL, 1);
	assert_int_equal(cpuid(0x1a, 0).eax, 0x20000003);
	assert_int_equal(cpuid(0x23, 1).ebx, 0x77);
	assert_int_equal(try_write(0x30c, 0), ACCESS_FAULT);
	power_on("zen4", NULL, 0);
	assert_int_equal(cpuid(0x80000022, 0).eax, 3);
	assert_int_equal(cpuid(0x80000022, 0).ebx, 0x106);
	power_on("core2", NULL, 0);
	assert_int_equal(cpuid(1, 0).eax, 0x10676);
	assert_int_equal(cpuid(0xa, 0).eax, 0x07280202);
	assert_int_equal(cpuid(0xa, 0).edx, 0x503);
}

static void cpuid_hides_x2apic_and_the_hypervisor(void **state)
{
	struct cpuid answer = {.ecx = UINT32_MAX};

	(void)state;
	power_on("skylake", NULL, 0);
	pmu_cpuid(&pmu, 1, 0, &answer);
	assert_int_equal(answer.ecx, 0x7fdfffff);
}

static void metrics_hold_the_top_down_shares(void **state)
{
	power_on("alderlake", "core=modelled", 0);
	write_msr(0x38d, 0x2000);
	write_msr(0x38f, BIT(35) | BIT(48));
	pmu_count(&pmu, RING_USER,
		  (uint64_t[EVENT_NONE]){[EVENT_RETIRING_SLOTS] = 10, 20, 30, 195});
	assert_int_equal(read_msr(0x329), 10 | 20 << 8 | 30 << 16 | 195U << 24);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_name_has_a_model),
		cmocka_unit_test(faults_where_the_original_does),
		cmocka_unit_test(counts_by_ring_and_extends_the_sign),
		cmocka_unit_test(freezes_in_the_way_of_its_version),
		cmocka_unit_test(amd_aliases_counters_and_leaves_lvtpc_open),
		cmocka_unit_test(amd_tells_guest_from_host),
		cmocka_unit_test(netburst_counts_only_through_the_right_escr),
		cmocka_unit_test(uncore_clock_needs_both_enables),
		cmocka_unit_test(writes_each_legacy_format),
		cmocka_unit_test(call_stack_pops_on_return),
		cmocka_unit_test(newer_stacks_keep_the_newest_first),
		cmocka_unit_test(amd_pair_outlives_an_interrupt),
		cmocka_unit_test(planted_faults_show),
		cmocka_unit_test(cpuid_tells_the_cores_apart),
		cmocka_unit_test(cpuid_hides_x2apic_and_the_hypervisor),
		cmocka_unit_test(metrics_hold_the_top_down_shares),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
