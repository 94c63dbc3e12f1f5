/* Guests get whole cores, and two instances of bareprof get different ones. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include <cmocka.h>

#include "tools/bareprof/run/pin.h"
#include "tools/lib/array.h"

/*
 * Three cores, whose second threads are CPUs 3 to 5. Claims are shared by the whole computer, so
 * these cores get numbers that no real core and no other process has.
 */
static struct pinning choose(unsigned count, unsigned allowed_mask)
{
	int core_of[CPU_SETSIZE] = {0};
	cpu_set_t allowed = {0};

	FOR_EACH_BIT(cpu, allowed_mask) {
		CPU_SET(cpu, &allowed);
		core_of[cpu] = CPU_SETSIZE + 3 * getpid() + (int)(cpu % 3);
	}
	return pin_choose_cores(count, &allowed, core_of);
}

static uint64_t release(struct pinning *pinning)
{
	uint64_t cpus = 0;

	ARRAY_FOREACH(core, pinning->cores)
		cpus |= BIT(core->cpu);
	sched_getaffinity(0, sizeof(pinning->allowed), &pinning->allowed);
	pin_release(pinning);
	return cpus;
}

static uint64_t chosen(unsigned count, unsigned allowed_mask)
{
	struct pinning pinning = choose(count, allowed_mask);

	return release(&pinning);
}

static void never_takes_two_threads_of_a_core(void **state)
{
	(void)state;
	assert_int_equal(chosen(3, 0x3f), 0x07);
	assert_int_equal(chosen(2, 0x32), 0x22);
	assert_int_equal(chosen(4, 0x3f), 0);
	assert_int_equal(chosen(2, 0x12), 0);
}

static void leaves_claimed_cores_alone(void **state)
{
	struct pinning first = choose(2, 0x3f);

	(void)state;
	assert_int_equal(chosen(2, 0x3f), 0);
	assert_int_equal(chosen(1, 0x3f), 0x04);
	assert_int_equal(release(&first), 0x03);
	assert_int_equal(chosen(2, 0x3f), 0x03);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(never_takes_two_threads_of_a_core),
					   cmocka_unit_test(leaves_claimed_cores_alone)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
