/* The calibration of the TSC, against a reference clock that breaks. */
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

#include "arch/x86/tsc.c" /* NOLINT(bugprone-suspicious-include): measure is static */

#define HANG_SECONDS 20

const struct acpi_machine *acpi_machine(void)
{
	return NULL;
}

volatile uint32_t *hpet_start(uint64_t address)
{
	return NULL;
}

static uint32_t count, last_count;

static uint32_t count_until_stuck(void)
{
	return count += count < last_count;
}

static uint64_t measure_until(uint32_t last)
{
	count = 0;
	last_count = last;
	return measure((struct reference){count_until_stuck, UINT32_MAX, 100000});
}

static void test_a_reference_that_stops_is_given_up(void **state)
{
	alarm(HANG_SECONDS);
	assert_int_equal(measure_until(0), 0);
	assert_int_equal(measure_until(100), 0);
	assert_int_equal(count, 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_reference_that_stops_is_given_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
