/* Writes the variables and regions by the cycles lost on them, each with the code that uses it. */
#include "tools/report/format/memory.h"

#include "tools/lib/grouped.h"
#include "tools/report/format/summary.h"
#include "tools/report/profile/rows.h"

#define SHOWN_FUNCTIONS 3 /* of each row, unless --percent-limit is 0 */

void print_memory_summary(const struct report *report)
{
	if (!report->profile->run.has_accesses)
		fatal("%s has no data addresses; `bareprof record -d` takes them", report->path);
	summary_print(report->out, "", summary_of_run(report->profile));
	for (uint32_t event = 0; event < arrlenu(report->profile->events); event++)
		if (report_shows(report, event))
			summary_print(report->out, "", summary_of_event(report->profile, event));
}

double access_share(const struct access_tally *part, const struct access_tally *whole)
{
	return whole->cycles ? percent(part->cycles, whole->cycles)
			     : percent(part->samples, whole->samples);
}

void print_access_heading(FILE *out)
{
	fprintf(out, "%7s %7s %7s %7s", "Lost", "Loads", "Stores", "Latency");
}

void print_access_columns(FILE *out, const struct access_tally *tally,
			  const struct access_tally *whole)
{
	fprintf(out, "%6.2f%% %7s %7s", access_share(tally, whole), grouped(tally->loads).text,
		grouped(tally->stores).text);
	if (tally->latency)
		fprintf(out, " %7s",
			grouped((tally->latency + tally->loads / 2) / tally->loads).text);
	else
		fprintf(out, " %7s", "-");
}

static void print_part(FILE *out, uint64_t part, uint64_t whole)
{
	if (part)
		fprintf(out, " %4.0f%%", percent(part, whole));
	else
		fprintf(out, " %5s", "-");
}

/* A level that no load of the whole profile reached gets no column. */
static void print_heading(FILE *out, const struct access_tally *total)
{
	fputc('\n', out);
	print_access_heading(out);
	for (size_t level = 0; level < LEVELS; level++)
		if (total->levels[level])
			fprintf(out, " %5s", level_names[level].value);
	fprintf(out, " %5s  Data, and the code that uses it\n", "TLB");
}

static void print_columns(FILE *out, const struct access_tally *tally,
			  const struct access_tally *total)
{
	print_access_columns(out, tally, total);
	for (size_t level = 0; level < LEVELS; level++)
		if (total->levels[level])
			print_part(out, tally->levels[level], tally->loads);
	print_part(out, tally->tlb_misses, tally->samples);
}

static const char *size_text(uint64_t size)
{
	if (size >= 10 * MIB)
		return intern_format(" (%s MiB)", grouped(size / MIB).text);
	if (size >= 10 * KIB)
		return intern_format(" (%s KiB)", grouped(size / KIB).text);
	return size ? intern_format(" (%s B)", grouped(size).text) : "";
}

static void print_row(const struct report *report, const struct data_row *row,
		      const struct access_tally *total)
{
	size_t most = report->percent_limit > 0 ? SHOWN_FUNCTIONS : SIZE_MAX;

	print_columns(report->out, &row->tally, total);
	fprintf(report->out, "  %s%s\n", row->name, size_text(row->size));
	for (size_t i = 0; i < min_u64(arrlenu(row->code), most); i++) {
		const struct code_row *code = &row->code[i];

		if (i && access_share(&code->tally, total) < report->percent_limit)
			break;
		print_columns(report->out, &code->tally, total);
		fprintf(report->out, "      %s\n", code->function->name);
	}
}

void write_memory(const struct report *report)
{
	size_t shown = 0, most = report->row_limit ? report->row_limit / SHOWN_FUNCTIONS : SIZE_MAX;

	print_memory_summary(report);
	struct memory_table table = profile_memory(report->profile, memory_event(report));

	fprintf(report->out, "Waited:  about %s cycles beyond those of hits in L1\n",
		grouped(table.total.cycles).text);
	print_heading(report->out, &table.total);
	for (; shown < min_u64(arrlenu(table.rows), most) &&
	       access_share(&table.rows[shown].tally, &table.total) >= report->percent_limit;
	     shown++)
		print_row(report, &table.rows[shown], &table.total);
	print_omitted(report->out, arrlenu(table.rows) - shown);
	memory_table_free(&table);
}
