/* Telling a change between two profiles from sampling noise, on made-up runs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "tools/report/profile/change.h"

#define EVENTS 100000
#define TRIALS 400

/* The function runs once in each of `calls` equal parts of a run, or with 0 at random moments. */
struct plan {
	uint64_t part, growth, calls;
};

/* Samples one side at periods that are dithered by half. */
static void draw(uint64_t *seed, struct plan plan, enum side side, struct change *change,
		 struct tally *all)
{
	uint64_t growth = side == SIDE_NEW ? plan.growth : 0, period = side == SIDE_NEW ? 100 : 50;
	uint64_t events = EVENTS + growth;
	bool was_inside = false;

	for (uint64_t at = period; at < events;
	     at += period / 2 + random_next(seed) % (period + 1)) {
		bool is_inside = (plan.calls ? at * plan.calls : random_next(seed)) % events <
				 plan.part + growth;

		if (is_inside)
			tally_add(&change->tally[side], (struct tally){1, period});
		change->stretches += is_inside && !was_inside;
		was_inside = is_inside;
		tally_add(all, (struct tally){1, period});
	}
}

static uint64_t count_changes(struct plan plan)
{
	uint64_t seed = 1, changes = 0;

	for (int i = 0; i < TRIALS; i++) {
		struct change change = {0};
		struct tally all[SIDES] = {0};

		draw(&seed, plan, SIDE_OLD, &change, &all[SIDE_OLD]);
		draw(&seed, plan, SIDE_NEW, &change, &all[SIDE_NEW]);
		changes += change_is_real(&change, all, 1);
	}
	return changes;
}

static void noise_is_rarely_called_a_change(void **state)
{
	assert_in_range(count_changes((struct plan){.part = 10000}), 8, 35);
	assert_in_range(count_changes((struct plan){.part = 90000}), 8, 35);
	for (uint64_t calls = 1; calls < 5000; calls = 3 * calls + 1)
		assert_in_range(count_changes((struct plan){.part = 10000, .calls = calls}), 0, 35);
}

static void a_large_change_is_found(void **state)
{
	assert_in_range(count_changes((struct plan){.part = 10000, .growth = 10000}), 395, TRIALS);
	assert_in_range(count_changes((struct plan){.part = 90000, .growth = 9000}), 395, TRIALS);
}

static void a_small_change_is_found_in_a_function_that_runs_long(void **state)
{
	assert_in_range(count_changes((struct plan){10000, 2000, .calls = 3}), 380, TRIALS);
	assert_in_range(count_changes((struct plan){10000, 2000, .calls = 0}), 0, 200);
}

static double importance(uint64_t before, uint64_t now)
{
	return change_importance(&(struct change){{{now, now}, {before, before}}, now + before},
				 (struct tally[]){{10000, 10000}, {10000, 10000}});
}

static void a_hot_functions_noise_sorts_below_a_small_functions_change(void **state)
{
	assert_true(importance(200, 250) > importance(3000, 2920));
	assert_true(importance(200, 250) > importance(0, 8));
	assert_true(importance(3000, 3600) > importance(0, 500));
	assert_true(importance(3000, 3000) == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(noise_is_rarely_called_a_change),
		cmocka_unit_test(a_large_change_is_found),
		cmocka_unit_test(a_small_change_is_found_in_a_function_that_runs_long),
		cmocka_unit_test(a_hot_functions_noise_sorts_below_a_small_functions_change),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
