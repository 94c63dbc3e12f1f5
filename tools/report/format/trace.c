/* Writes the taken branches: as sums, in order as text, or in the layout of KolibriOS's umka. */
#include <inttypes.h>

#include "tools/report/format/coverage.h"
#include "tools/report/log/reader.h"

struct replay {
	FILE *out;
	void (*print)(FILE *out, const struct cover_trace *trace, struct cover_step step);
	struct note_joiner joiner;
};

void write_edges(const struct report *report)
{
	struct coverage *coverage = coverage_require(report->path, report->options.root);

	ARRAY_FOREACH(file, coverage->files)
		ARRAY_FOREACH(edge, file->edges)
			fprintf(report->out, "%" PRIx64 " %" PRIx64 " %" PRIu64 " %s\n", edge->from,
				edge->to, edge->count, file->image->name);
	coverage_free(coverage);
}

static void replay_record(void *context, const struct pmclog_header *record)
{
	struct replay *replay = context;
	struct note note;

	if (!note_join(&replay->joiner, record, &note) || note.kind != NOTE_TRACE)
		return;
	const struct cover_trace *trace = note.payload;
	for (size_t i = 0; sizeof(*trace) + (i + 1) * sizeof(struct cover_step) <= note.size; i++)
		replay->print(replay->out, trace, trace->steps[i]);
}

static struct coverage *require_trace(const struct report *report)
{
	struct coverage *coverage = coverage_require(report->path, report->options.root);

	if (!coverage->keeps_trace)
		fatal("%s holds only sums; 'bareprof cover --trace' keeps the order", report->path);
	return coverage;
}

static void replay_file(const char *path, struct replay replay)
{
	struct reader *reader = reader_open(path);

	reader_read(reader, replay_record, &replay);
	note_joiner_free(&replay.joiner);
	reader_close(reader);
}

static void print_text(FILE *out, const struct cover_trace *trace, struct cover_step step)
{
	fprintf(out, "%u %u %" PRIx64 " %" PRIx64 "\n", trace->pid, trace->tid, step.from, step.to);
}

void write_trace(const struct report *report)
{
	coverage_free(require_trace(report));
	replay_file(report->path, (struct replay){.out = report->out, .print = print_text});
}

/* A branch out of the range may go to a library, above 4 GiB. Any address outside will do. */
static void print_pair(FILE *out, const struct cover_trace *trace, struct cover_step step)
{
	uint32_t pair[] = {(uint32_t)step.from, (uint32_t)min_u64(step.to, UINT32_MAX)};

	(void)trace;
	if (step.from > UINT32_MAX || (!step.from && step.to > UINT32_MAX))
		fatal("umka's layout has 32-bit addresses, and the traced code ran at %#" PRIx64
		      "; link it with -no-pie, or use '--format trace'",
		      step.from ?: step.to);
	fwrite(pair, sizeof(pair), 1, out);
}

void write_umka(const struct report *report)
{
	struct coverage *coverage = require_trace(report);
	const struct cover_range *ranges = coverage->files->ranges;

	if (arrlen(coverage->files) > 1 || !ranges)
		fatal("umka's layout is for the code of one file");
	print_pair(report->out, NULL, (struct cover_step){ranges->start, arrlast(ranges).end});
	coverage_free(coverage);
	replay_file(report->path, (struct replay){.out = report->out, .print = print_pair});
}
