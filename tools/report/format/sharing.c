/* Writes the cache lines that CPUs fight over, each with the threads and fields that use it. */
#include <inttypes.h>

#include "tools/lib/grouped.h"
#include "tools/report/format/memory.h"

#define SHOWN_USERS     16 /* of each line, unless --percent-limit is 0 */
#define SCREEN_LINES    4
#define MAX_FIELD_WIDTH 48

static const char *const advice[VERDICTS] = {
	[SHARING_UNKNOWN] = "too few samples to tell false sharing from true",
	[SHARING_FALSE] = "false sharing; give each thread's bytes a line of their own",
	[SHARING_TRUE] = "true sharing; the threads use the same bytes",
	[SHARING_MIXED] = "both true and false sharing",
};

static bool is_shown(const struct report *report, const struct shared_line *line,
		     const struct line_user *user)
{
	size_t costlier = 0;

	if (report->percent_limit <= 0)
		return true;
	ARRAY_FOREACH(other, line->users) {
		int order = access_tally_compare(&other->tally, &user->tally);

		costlier += order < 0 || (order == 0 && other < user);
	}
	return costlier < SHOWN_USERS;
}

static void print_user(FILE *out, struct sharing_table *table, const struct line_user *user,
		       int width)
{
	const struct origin *origin = user->origin;

	print_access_columns(out, &user->tally, &table->total);
	fprintf(out, " %7s %6u %3u  %-20s  %-*s  %s\n", grouped(user->tally.contended).text,
		user->offset, origin->cpu, intern_format("%u %s", origin->tid, origin->thread_name),
		width, sharing_field(table, user), user->function->name);
}

static void print_line(const struct report *report, struct sharing_table *table,
		       const struct shared_line *line)
{
	size_t width = strlen("Field");
	const struct line_user **shown = NULL;

	ARRAY_FOREACH(user, line->users)
		if (is_shown(report, line, user))
			arrput(shown, user);
	ARRAY_FOREACH(user, shown)
		width = max_u64(width,
				min_u64(strlen(sharing_field(table, *user)), MAX_FIELD_WIDTH));
	fprintf(report->out, "\n%6.2f%% %s, line %#" PRIx64 ": %s\n",
		access_share(&line->tally, &table->total), line->name, line->address,
		advice[line->verdict]);
	print_access_heading(report->out);
	fprintf(report->out, " %7s %6s %3s  %-20s  %-*s  Function\n", "Missed", "Offset", "CPU",
		"Thread", (int)width, "Field");
	ARRAY_FOREACH(user, shown)
		print_user(report->out, table, *user, (int)width);
	print_omitted(report->out, arrlenu(line->users) - arrlenu(shown));
	arrfree(shown);
}

void write_sharing(const struct report *report)
{
	size_t shown = 0, most = report->row_limit ? SCREEN_LINES : SIZE_MAX;

	print_memory_summary(report);
	struct sharing_table table = profile_sharing(report->profile, memory_event(report));

	if (table.lines)
		fprintf(report->out,
			"Sharing: %s contended line%s, with %.2f%% of the cycles lost\n",
			grouped(arrlenu(table.lines)).text, arrlenu(table.lines) > 1 ? "s" : "",
			access_share(&table.contended, &table.total));
	else
		fputs("Sharing: no sample found a line that CPUs fight over\n", report->out);
	for (; shown < min_u64(arrlenu(table.lines), most) &&
	       (!shown ||
		access_share(&table.lines[shown].tally, &table.contended) >= report->percent_limit);
	     shown++)
		print_line(report, &table, &table.lines[shown]);
	print_omitted(report->out, arrlenu(table.lines) - shown);
	sharing_table_free(&table);
}
