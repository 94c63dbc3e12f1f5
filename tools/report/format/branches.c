/* Writes the hottest taken branches, and the blocks of straight-line code between them. */
#include <inttypes.h>
#include <string.h>

#include "tools/lib/grouped.h"
#include "tools/report/format/format.h"
#include "tools/report/format/summary.h"
#include "tools/report/profile/rows.h"

#define MAX_LOCATION_WIDTH 48

struct span_table {
	struct span *spans;
	struct span sum;
	int width; /* of the column that shows `from` */
};

static const struct function *outermost(const struct profile *profile, uint32_t location)
{
	return &profile->functions[arrlast(profile->locations[location].frames).function];
}

/* Returns interned text such as "main+0x1c", or with --lines "main file.c:12". */
static const char *location_text(const struct profile *profile, uint32_t index)
{
	const struct location *location = &profile->locations[index];
	const struct function *function = outermost(profile, index);
	uint64_t offset = location->address - function->start;

	if (profile->options.name_by_line && location->frames->file)
		return location_function(profile, index)->name;
	return offset ? intern_format("%s+%#" PRIx64, function->name, offset) : function->name;
}

static bool touches(const struct profile *profile, uint32_t location, const char *name)
{
	ARRAY_FOREACH(frame, profile->locations[location].frames)
		if (function_is_named(&profile->functions[frame->function], name))
			return true;
	return false;
}

/* If only some kinds of branch were recorded, other branches may lie between two records. */
static bool is_straight(const struct profile *profile, const struct span *block)
{
	const struct function *from = outermost(profile, block->from),
			      *to = outermost(profile, block->to);

	return from->image == to->image && from->start == to->start;
}

static int by_count(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return compare_u64(b->count, a->count) ?: compare_u64(a->from, b->from) ?: compare_u64(a->to, b->to);
}

static struct span_table gather(const struct report *report, const struct span *spans)
{
	const struct profile *profile = report->profile;
	const char *name = report->options.filter.function;
	struct span_table table = {.width = (int)strlen("From")};

	ARRAY_FOREACH(span, spans) {
		if (span->event != report->event ||
		    (spans == profile->blocks && !is_straight(profile, span)) ||
		    (name && !touches(profile, span->from, name) &&
		     !touches(profile, span->to, name)))
			continue;
		arrput(table.spans, *span);
		table.sum.count += span->count;
		table.sum.mispredicted += span->mispredicted;
		table.sum.timed += span->timed;
	}
	ARRAY_SORT(table.spans, by_count);
	return table;
}

static void print_row(const struct report *report, const struct span_table *table,
		      const struct span *span)
{
	FILE *out = report->out;

	fprintf(out, "%6.2f%% %10s", percent(span->count, table->sum.count),
		grouped(span->count).text);
	if (table->sum.mispredicted && span->judged)
		fprintf(out, " %9.2f%%", percent(span->mispredicted, span->judged));
	else if (table->sum.timed && span->timed)
		fprintf(out, " %10.1f", (double)span->cycles / (double)span->timed);
	else if (table->sum.mispredicted || table->sum.timed)
		fprintf(out, " %10s", "-");
	fprintf(out, "  %-*s  %s\n", table->width, location_text(report->profile, span->from),
		location_text(report->profile, span->to));
}

static void print_table(const struct report *report, const struct span *spans, const char *title)
{
	struct span_table table = gather(report, spans);
	size_t shown = 0;

	if (!report->profile->branches)
		fatal("%s has no branch records; `bareprof record -b` takes them", report->path);
	if (profile_is_emulated(report->profile)) /* which models neither predictions nor cycles */
		table.sum.mispredicted = table.sum.timed = 0;
	for (; shown < min_u64(arrlenu(table.spans), report->row_limit ?: SIZE_MAX) &&
	       percent(table.spans[shown].count, table.sum.count) >= report->percent_limit;
	     shown++) {
		size_t length = strlen(location_text(report->profile, table.spans[shown].from));

		table.width =
			(int)max_u64((size_t)table.width, min_u64(length, MAX_LOCATION_WIDTH));
	}
	summary_print(report->out, "", summary_of(report->profile, report->event));
	fprintf(report->out, "\n%7s %10s%s  %-*s  To\n", "Share", title,
		table.sum.mispredicted ? " Mispredict"
		: table.sum.timed      ? "     Cycles"
				       : "",
		table.width, "From");
	for (size_t i = 0; i < shown; i++)
		print_row(report, &table, &table.spans[i]);
	print_omitted(report->out, arrlenu(table.spans) - shown);
	arrfree(table.spans);
}

void write_branches(const struct report *report)
{
	print_table(report, report->profile->branches, "Taken");
}

void write_blocks(const struct report *report)
{
	print_table(report, report->profile->blocks, "Run");
}
