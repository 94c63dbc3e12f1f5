/* The summary of `stat` on the screen. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#include "kernel/link/print.h"
#include "kernel/profile/medians.h"
#include "kernel/profile/regions.h"
#include "kernel/profile/session.h"

static const struct event events[] = {{.name = "cycles"}, {.name = "branches"}};
struct session session = {.events = events};
static char screen[1024];

void print_on_screen(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	vsnprintf(screen + strlen(screen), sizeof(screen) - strlen(screen), pattern, arguments);
	va_end(arguments);
}

const struct region *regions_at(uint32_t number)
{
	static const struct region parse = {.name = "parse"};

	return number ? NULL : &parse;
}

static void an_outlier_does_not_move_the_median(void **state)
{
	static const uint64_t cycles[] = {900, 30, 10, 20};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cycles); i++) {
		medians_add(0, &(struct note_count){.region = NOTE_ALL, .count = cycles[i]});
		medians_add(0, &(struct note_count){.count = cycles[i] / 5, .iterations = 2});
		medians_add(1, &(struct note_count){.region = NOTE_ALL, .count = 7});
	}
	medians_show();
	assert_string_equal(screen, "Medians of 4 runs:\n"
				    "                25  cycles  (10 to 900)\n"
				    "                 5    in parse, 2 iterations\n"
				    "                 7  branches\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(an_outlier_does_not_move_the_median)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
