#include "kernel/profile/medians.h"
#include "kernel/link/print.h"
#include "kernel/profile/regions.h"
#include "kernel/profile/session.h"

#define MAX_RUNS        101
#define MAX_REGION_ROWS 32 /* the screen holds no more */

static struct series {
	uint32_t event, region;
	uint32_t runs; /* may be more than are kept */
	uint64_t iterations;
	uint64_t sorted[MAX_RUNS];
} totals[PLAN_MAX_EVENTS], in_regions[MAX_REGION_ROWS];

static bool rows_left_out;

static struct series *find_series(uint64_t event, uint32_t region)
{
	if (region == NOTE_ALL)
		return &totals[event];
	for (struct series *each = in_regions; each < in_regions + COUNT_OF(in_regions); each++)
		if (!each->runs || (each->event == event && each->region == region))
			return each;
	rows_left_out = true;
	return NULL;
}

void medians_add(uint64_t event, const struct note_count *note)
{
	struct series *series = find_series(event, note->region);

	if (!series || note->run == NOTE_RUN_FAST_CLOCK || series->runs++ >= MAX_RUNS)
		return;
	uint32_t at = series->runs - 1;

	for (; at && series->sorted[at - 1] > note->count; at--)
		series->sorted[at] = series->sorted[at - 1];
	series->sorted[at] = note->count;
	series->event = (uint32_t)event;
	series->region = note->region;
	series->iterations = note->iterations;
}

static uint64_t median(const struct series *series)
{
	uint64_t count = min_u64(series->runs, MAX_RUNS), low = series->sorted[(count - 1) / 2];

	return low + (series->sorted[count / 2] - low) / 2;
}

static void show_event(const struct series *total)
{
	uint64_t count = min_u64(total->runs, MAX_RUNS);

	print_on_screen("%'18lu  %s", median(total), session.events[total->event].name);
	if (total->sorted[0] != total->sorted[count - 1])
		print_on_screen("  (%'lu to %'lu)", total->sorted[0], total->sorted[count - 1]);
	print_on_screen("\n");
	for (const struct series *each = in_regions; each < in_regions + COUNT_OF(in_regions);
	     each++)
		if (each->runs && each->event == total->event)
			print_on_screen("%'18lu    in %s, %lu iterations\n", median(each),
					regions_at(each->region)->name, each->iterations);
}

void medians_show(void)
{
	uint32_t runs = 0;

	for (size_t i = 0; i < COUNT_OF(totals); i++)
		runs = (uint32_t)max_u64(runs, totals[i].runs);
	if (runs > 1)
		print_on_screen("Medians of %s%lu runs:\n", runs > MAX_RUNS ? "the first " : "",
				min_u64(runs, MAX_RUNS));
	for (size_t i = 0; i < COUNT_OF(totals); i++)
		if (totals[i].runs)
			show_event(&totals[i]);
	if (rows_left_out)
		print_on_screen("The full results have more regions.\n");
}
