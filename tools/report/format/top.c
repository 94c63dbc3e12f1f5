/* Functions by self and total share; processes and threads if there are several. */
#include "tools/report/format/top.h"

#include <string.h>

#include "tools/lib/grouped.h"
#include "tools/report/format/format.h"
#include "tools/report/format/summary.h"

#define MAX_IMAGE_WIDTH 24 /* a longer name pushes its own row out of line, not every row */
#define MAX_THREADS     20

static bool is_listed(const struct row *row, uint64_t whole, struct table_limits limits)
{
	return percent(row->total.weight, whole) >= limits.percent;
}

size_t print_function_table(FILE *out, const struct row *rows, uint64_t whole,
			    struct table_limits limits)
{
	size_t width = strlen("Image"), shown = 0;

	ARRAY_FOREACH(row, rows)
		if (is_listed(row, whole, limits))
			width = max_u64(width, min_u64(strlen(row->function->image->name),
						       MAX_IMAGE_WIDTH));
	fprintf(out, "%7s %7s %9s  %-*s  %s\n", "Self", "Total", "Samples", (int)width, "Image",
		"Function");
	ARRAY_FOREACH(row, rows) {
		const struct function *function = row->function;

		if (!is_listed(row, whole, limits) || shown == limits.rows)
			continue;
		fprintf(out, "%6.2f%% %6.2f%% %9s  %-*s  %s%s\n", percent(row->self.weight, whole),
			percent(row->total.weight, whole), grouped(row->self.samples).text,
			(int)width, function->image->name, function->name,
			function->inlined ? " (inlined)" : "");
		shown++;
	}
	return arrlenu(rows) - shown;
}

static void print_neighbours(const struct report *report, uint32_t event, bool callers)
{
	const char *name = report->options.filter.function;
	struct row *rows = profile_neighbours(report->profile, event, name, callers);
	uint64_t whole = report->profile->events[event].total.weight;

	fprintf(report->out, "%7s %9s  %s %s\n", "Total", "Samples",
		callers ? "Callers of" : "Called by", intern_safe(name));
	ARRAY_FOREACH(row, rows)
		fprintf(report->out, "%6.2f%% %9s  %s\n", percent(row->total.weight, whole),
			grouped(row->total.samples).text, row->function->name);
	fputs(rows ? "\n" : "                   (none)\n\n", report->out);
	arrfree(rows);
}

static int by_weight(const void *left, const void *right)
{
	const struct origin *a = left, *b = right;

	return compare_u64(b->tally.weight, a->tally.weight) ?: compare_u64(a->tid, b->tid);
}

/* Returns the samples of one event for each thread, summed over CPUs. */
static struct origin *sum_threads(const struct profile *profile, uint32_t event)
{
	struct origin *threads = NULL;
	struct intern keys = {0};

	ARRAY_FOREACH(origin, profile->origins) {
		uintptr_t key[] = {origin->pid, origin->tid, (uintptr_t)origin->process_name,
				   (uintptr_t)origin->thread_name};

		if (origin->event != event || !origin->tally.samples)
			continue;
		uint32_t index = intern(&keys, key, sizeof(key));
		if (index < arrlenu(threads))
			tally_add(&threads[index].tally, origin->tally);
		else
			arrput(threads, *origin);
	}
	intern_free(&keys);
	ARRAY_SORT(threads, by_weight);
	return threads;
}

/* Returns NULL if the process went on to execute a program of another name. */
static const char *arguments_of(struct profile *profile, const struct origin *thread)
{
	const struct logged_process *process = profile_process(profile, thread->pid);

	return process->name == thread->process_name ? process->arguments : NULL;
}

/* Arguments are shown only where they tell processes of one name apart. */
static void print_arguments(const struct report *report, const struct origin *thread,
			    const struct origin *threads)
{
	const char *arguments = arguments_of(report->profile, thread);

	ARRAY_FOREACH(other, threads) {
		if (arguments && other->process_name == thread->process_name &&
		    arguments_of(report->profile, other) != arguments) {
			fprintf(report->out, "  [%s]", arguments);
			return;
		}
	}
}

static void print_threads(const struct report *report, uint32_t event)
{
	struct origin *threads = sum_threads(report->profile, event);
	uint64_t whole = report->profile->events[event].total.weight;
	size_t count = arrlenu(threads) > 1 ? arrlenu(threads) : 0;

	if (count)
		fprintf(report->out, "\n%7s %9s %7s %7s  %s\n", "Share", "Samples", "PID", "TID",
			"Command");
	for (const struct origin *thread = threads; thread < threads + min_u64(count, MAX_THREADS);
	     thread++) {
		fprintf(report->out, "%6.2f%% %9s %7d %7d  %s",
			percent(thread->tally.weight, whole), grouped(thread->tally.samples).text,
			(int)thread->pid, (int)thread->tid, thread->process_name);
		if (thread->thread_name != thread->process_name)
			fprintf(report->out, " (%s)", thread->thread_name);
		print_arguments(report, thread, threads);
		fputc('\n', report->out);
	}
	if (count > MAX_THREADS)
		fprintf(report->out, "and %zu more threads\n", count - MAX_THREADS);
	arrfree(threads);
}

static void print_event(const struct report *report, uint32_t event)
{
	struct table_limits limits = {.percent = report->percent_limit,
				      .rows = report->row_limit ?: SIZE_MAX};
	struct row *rows = profile_rows(report->profile, event);

	fputc('\n', report->out);
	if (report->options.filter.function) {
		print_neighbours(report, event, true);
		print_neighbours(report, event, false);
	}
	print_omitted(report->out,
		      print_function_table(report->out, rows,
					   report->profile->events[event].total.weight, limits));
	if (!report->options.filter.function)
		print_threads(report, event);
	arrfree(rows);
}

static void print_exit_counts(const struct report *report)
{
	bool first = true;

	ARRAY_FOREACH(count, report->profile->counts) {
		if (count->pid == NOTE_ALL)
			continue;
		if (first)
			fprintf(report->out, "\n%17s %7s  %-16s  Event\n", "Count at exit", "PID",
				"Command");
		first = false;
		fprintf(report->out, "%17s %7u  %-16s  %s\n", grouped(count->value).text,
			count->pid, count->process_name, count->event);
	}
}

void write_top(const struct report *report)
{
	const struct profile *profile = report->profile;
	bool first = true;

	summary_print(report->out, "", summary_of_run(profile));
	for (uint32_t event = 0; event < arrlenu(profile->events); event++) {
		if (!report_shows(report, event))
			continue;
		fputs(first ? "" : "\n", report->out);
		first = false;
		summary_print(report->out, "", summary_of_event(profile, event));
		if (profile->events[event].total.samples)
			print_event(report, event);
	}
	print_exit_counts(report);
}
