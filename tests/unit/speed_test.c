/* The kernel sets the clock of each emulated model, and puts it back. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "kernel/run/speed.h"
#include "tests/unit/emulated_cpu.h"

#define APERF         0xe8
#define PERF_CTL      0x199
#define HWP_INTERRUPT 0x773
#define HWCR          0xc0010015
#define AT_BOOT       80

static bool hides_turbo, hides_boost;

bool rdmsr_checked(uint32_t msr, uint64_t *value)
{
	return emulated_msr(msr, false, value);
}

bool wrmsr_checked(uint32_t msr, uint64_t value)
{
	if (hides_turbo && msr == PERF_CTL && value & BIT(32))
		return false;
	return emulated_msr(msr, true, &value);
}

static struct cpuid ask(uint32_t leaf, uint32_t subleaf)
{
	uint32_t words[4];

	emulated_cpuid(leaf, subleaf, words);
	if (leaf == 6 && hides_turbo)
		words[0] &= ~2U;
	if (leaf == 0x80000007 && hides_boost)
		words[3] &= ~0x200U;
	return (struct cpuid){words[0], words[1], words[2], words[3]};
}

/* In hundredths of the base clock. */
static uint64_t speed_now(void)
{
	uint64_t before = rdmsr_or_zero(APERF);

	emulated_run(100);
	return rdmsr_or_zero(APERF) - before;
}

/* Returns the mechanism, or "none". */
static const char *try_clock(enum plan_clock clock, uint64_t expected)
{
	struct pmu_caps caps = caps_decode(ask);
	struct msr_changes changes = {0};
	uint64_t found = speed_now();
	const char *mechanism = speed_set(clock, &caps, ask, &changes);

	assert_int_equal(speed_now(), expected);
	msr_undo(&changes);
	assert_int_equal(speed_now(), found);
	return mechanism ?: "none";
}

static void each_model_reaches_each_speed_and_returns(void **state)
{
	static const struct {
		const char *model, *mechanism;
		unsigned cpu, fastest;
	} cases[] = {
		{"skylake", "EIST", 0, 150},  {"alderlake", "HWP", 0, 150},
		{"alderlake", "HWP", 1, 120}, {"lunarlake", "HWP", 0, 130},
		{"k10", "P-state", 0, 150},   {"zen2", "P-state", 0, 150},
		{"zen4", "P-state", 0, 150},  {"zen5", "CPPC", 0, 150},
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		emulated_start(cases[i].model, cases[i].cpu);
		assert_string_equal(try_clock(PLAN_CLOCK_MAX, cases[i].fastest),
				    cases[i].mechanism);
		assert_string_equal(try_clock(PLAN_CLOCK_BASE, 100), cases[i].mechanism);
		assert_string_equal(try_clock(PLAN_CLOCK_FIRMWARE, AT_BOOT), "none");
	}
}

static void turbo_that_the_firmware_turned_off_stays_off(void **state)
{
	static const char *const models[] = {"skylake", "alderlake", "zen2", "zen5"};

	(void)state;
	hides_turbo = true;
	for (size_t i = 0; i < COUNT_OF(models); i++) {
		emulated_start(models[i], 0);
		wrmsr_checked(HWCR, BIT(25));
		try_clock(PLAN_CLOCK_MAX, 100);
	}
	hides_turbo = false;
}

static void a_cpu_without_boost_is_asked_for_none(void **state)
{
	(void)state;
	hides_boost = true;
	emulated_start("zen5", 0);
	assert_string_equal(try_clock(PLAN_CLOCK_MAX, 100), "CPPC");
	hides_boost = false;
}

static void the_base_clock_follows_the_configured_tdp(void **state)
{
	(void)state;
	emulated_start("haswell", 0);
	assert_string_equal(try_clock(PLAN_CLOCK_MAX, 150), "EIST");
	assert_string_equal(try_clock(PLAN_CLOCK_BASE, 89), "EIST");
}

static void hwp_raises_no_interrupts_meanwhile(void **state)
{
	struct msr_changes changes = {0};

	(void)state;
	emulated_start("alderlake", 0);
	struct pmu_caps caps = caps_decode(ask);

	speed_set(PLAN_CLOCK_MAX, &caps, ask, &changes);
	assert_int_equal(rdmsr_or_zero(HWP_INTERRUPT), 0);
	msr_undo(&changes);
	assert_int_equal(rdmsr_or_zero(HWP_INTERRUPT), 1);
}

static void old_cores_and_guests_are_left_alone(void **state)
{
	static const char *const models[] = {"p4", "core2", "nehalem", "kvm-intel", "kvm-amd"};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(models); i++) {
		emulated_start(models[i], 0);
		assert_string_equal(try_clock(PLAN_CLOCK_MAX, 0), "none");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_model_reaches_each_speed_and_returns),
		cmocka_unit_test(turbo_that_the_firmware_turned_off_stays_off),
		cmocka_unit_test(a_cpu_without_boost_is_asked_for_none),
		cmocka_unit_test(the_base_clock_follows_the_configured_tdp),
		cmocka_unit_test(hwp_raises_no_interrupts_meanwhile),
		cmocka_unit_test(old_cores_and_guests_are_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
