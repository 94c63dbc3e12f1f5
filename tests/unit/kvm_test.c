/* Each kind of host gets the explanation that fits it. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "tools/bareprof/run/kvm.h"

#define HOST(...)            (&(struct kvm_host){__VA_ARGS__})
#define SAYS(problem, words) assert_non_null(strstr((problem) ?: "", words))

static void explains_access(void **state)
{
	(void)state;
	assert_null(kvm_access_problem(HOST(.virtualization = true)));
	SAYS(kvm_access_problem(HOST(.open_error = EACCES, .virtualization = true)), "usermod");
	SAYS(kvm_access_problem(HOST(.open_error = ENOENT, .virtualization = true)), "kvm_intel");
	SAYS(kvm_access_problem(HOST(.open_error = ENOENT)), "firmware");
}

/* KVM itself turns enable_pmu off in the first two cases, so that is not the cause to name. */
static void explains_counters(void **state)
{
	(void)state;
	SAYS(kvm_counter_problem(HOST(.hybrid = true, .pmu_disabled = true)), "hybrid");
	SAYS(kvm_counter_problem(HOST(.pmu_disabled = true)), "this host has no counters");
	SAYS(kvm_counter_problem(HOST(.has_pmu = true, .pmu_disabled = true)), "enable_pmu=1");
	SAYS(kvm_counter_problem(HOST(.has_pmu = true, .watchdog = true)), "nmi_watchdog=0");
	assert_null(kvm_counter_problem(HOST(.has_pmu = true)));
}

static void explains_branch_records(void **state)
{
	(void)state;
	SAYS(kvm_branch_problem(HOST(.intel = false)), "AMD");
	SAYS(kvm_branch_problem(HOST(.intel = true, .architectural_lbr = true)), "architectural");
	assert_null(kvm_branch_problem(HOST(.intel = true)));
}

#define RUN(name, ...) (&(struct invocation){.plan.command = (name), __VA_ARGS__})
#define WITH(kind)     .events = {{.source = (kind)}}, .event_count = 1

static void default_can_count(void **state)
{
	const struct kvm_host *whole =
		HOST(.virtualization = true, .has_pmu = true, .watchdog = true);
	const struct kvm_host *lacking[] = {
		HOST(.virtualization = true),
		HOST(.virtualization = true, .has_pmu = true, .hybrid = true),
		HOST(.virtualization = true, .has_pmu = true, .pmu_disabled = true),
	};

	(void)state;
	assert_true(kvm_suits(whole, RUN(PLAN_STAT)));
	assert_true(kvm_suits(whole, RUN(PLAN_RECORD, WITH(EVENT_RAW))));
	for (size_t i = 0; i < COUNT_OF(lacking); i++) {
		assert_false(kvm_suits(lacking[i], RUN(PLAN_STAT)));
		assert_false(kvm_suits(lacking[i], RUN(PLAN_LIST)));
		assert_false(kvm_suits(lacking[i], RUN(PLAN_RECORD, WITH(EVENT_GENERIC))));
		assert_true(kvm_suits(lacking[i], RUN(PLAN_STAT, WITH(EVENT_TSC))));
		assert_true(kvm_suits(lacking[i], RUN(PLAN_RECORD)));
		assert_true(kvm_suits(lacking[i], RUN(PLAN_SELFTEST)));
	}
}

static void default_can_run_and_record_branches(void **state)
{
	const struct invocation *run = RUN(PLAN_RECORD, .plan.branches = 1);

	(void)state;
	assert_true(kvm_suits(HOST(.virtualization = true, .has_pmu = true, .intel = true), run));
	assert_false(kvm_suits(HOST(.virtualization = true, .has_pmu = true), run));
	assert_false(kvm_suits(HOST(.has_pmu = true), RUN(PLAN_RECORD)));
	assert_false(
		kvm_suits(HOST(.virtualization = true, .open_error = EACCES), RUN(PLAN_RECORD)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(explains_access), cmocka_unit_test(explains_counters),
		cmocka_unit_test(explains_branch_records), cmocka_unit_test(default_can_count),
		cmocka_unit_test(default_can_run_and_record_branches)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
