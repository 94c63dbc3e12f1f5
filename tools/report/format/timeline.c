/* Counts over time, as text. */
#include "tools/report/profile/timeline.h"

#include "tools/lib/grouped.h"
#include "tools/report/format/format.h"
#include "tools/report/format/summary.h"
#include "tools/report/profile/rows.h"

#define MOST_ROWS 50
#define FULL_BAR  "########################"

void write_timeline(const struct report *report)
{
	struct timeline timeline = profile_timeline(report->profile, report->event, MOST_ROWS);
	const int width = sizeof(FULL_BAR) - 1;
	uint64_t highest = 1;
	int decimals = 9;

	for (uint64_t step = timeline.step; step % 10 == 0 && decimals; step /= 10)
		decimals--;
	for (size_t i = 0; i < timeline.count; i++)
		highest = max_u64(highest, timeline.slices[i].tally.weight);
	summary_print(report->out, "", summary_of(report->profile, report->event));
	fprintf(report->out, "\n%11s %9s %14s  %*s  Hottest function in each %s\n", "Seconds",
		"Samples", "Count", width, "", duration_text(timeline.step));
	for (size_t i = 0; i < timeline.count; i++) {
		const struct slice *slice = &timeline.slices[i];
		double start = (double)(timeline.start + i * timeline.step) / NS_PER_SECOND;

		fprintf(report->out, "%11.*f %9s %14s", decimals, start,
			grouped(slice->tally.samples).text, grouped(slice->tally.weight).text);
		if (slice->hottest)
			fprintf(report->out, "  %-*.*s  %3.0f%% %s", width,
				(int)(percent(slice->tally.weight, highest) * width / 100 + 0.99),
				FULL_BAR, percent(slice->hottest_weight, slice->tally.weight),
				slice->hottest->name);
		fputc('\n', report->out);
	}
	free(timeline.slices);
}
