/* A document of counts.h as a table, as CSV or as JSON. */
#include <stdlib.h>
#include <string.h>

#include "tools/bareprof/counts/counts.h"
#include "tools/bareprof/counts/markdown.h"
#include "tools/bareprof/counts/series.h"
#include "tools/lib/host.h"
#include "tools/lib/intern.h"

#define NAME_WIDTH 32

static const struct part {
	const char *list, *label;
} parts[] = {{"regions", "region"}, {"cpus", "cpu"}, {"processes", "pid"}},
  benchmark_part = {"benchmarks", "benchmark"};

/* A baseline is a file that anyone may have edited, so its words are made safe for a terminal. */
static void print_command(FILE *stream, const char *label, const json_t *words)
{
	fputs(label, stream);
	JSON_FOREACH(word, i, words)
		fprintf(stream, " %s", intern_safe(json_string_value(word) ?: ""));
	fputc('\n', stream);
}

static void print_heading(FILE *stream, const json_t *document, size_t runs)
{
	static const char *const details[] = {"cpu", "core"};

	print_command(stream, "\nCounts of", json_object_get(document, "command"));
	fprintf(stream, "on %s", field_text(document, "machine"));
	for (size_t i = 0; i < COUNT_OF(details); i++)
		if (*field_text(document, details[i]) && (i || !is_emulated(document)))
			fprintf(stream, ", %s", field_text(document, details[i]));
	fprintf(stream, ", %zu %srun%s\n", runs,
		json_object_get(document, "varied") ? "varied " : "", runs == 1 ? "" : "s");
	if (*field_text(document, "conditions"))
		fprintf(stream, "Clock: %s\n", field_text(document, "conditions"));
	if (is_modelled(document))
		fputs("Emulated: cycles, misses and times are modelled, at 1 GHz.\n", stream);
	else if (*field_text(document, "clock"))
		fputs("Emulated: a cycle, a TSC tick and a nanosecond are each one instruction.\n",
		      stream);
	fprintf(stream, "\n%-*s %20s%s\n", NAME_WIDTH, "event", runs > 1 ? "median" : "count",
		runs > 1 ? "   spread" : "");
}

/* A count is whole, and a benchmark's time is not. */
static const char *run_text(const json_t *run)
{
	return json_is_integer(run) ? intern_format("%lld", json_integer_value(run))
				    : intern_format("%.9g", json_number_value(run));
}

static void print_series(FILE *stream, const char *name, const json_t *series)
{
	json_t *runs = json_object_get(series, "runs");
	double spread = field_number(series, "spread_percent");

	fprintf(stream, "%-*s %20s", NAME_WIDTH, name,
		figure_of(field_number(series, "median")).text);
	if (json_array_size(runs) > 1)
		fprintf(stream, spread > 0 ? " %7.2f%%" : " %7.0f%%", spread);
	if (json_object_get(series, "per_iteration"))
		fprintf(stream, "   %s per iteration",
			figure_of(field_number(series, "per_iteration")).text);
	if (spread > 0)
		JSON_FOREACH(run, i, runs)
			fprintf(stream, "%s %s", i ? "" : "\n      runs:", run_text(run));
	fputc('\n', stream);
}

static const char *part_name(const struct part *part, const json_t *series)
{
	if (part == parts || part == &benchmark_part)
		return field_text(series, "name");
	return intern_format("%.0f%s%s", field_number(series, part->label),
			     json_object_get(series, "name") ? " " : "",
			     basename(field_text(series, "name")));
}

static void print_event(FILE *stream, const json_t *event)
{
	print_series(stream, field_text(event, "name"), event);
	for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++) {
		JSON_FOREACH(series, i, json_object_get(event, part->list)) {
			char *label = format_text("  %s %s", part->label, part_name(part, series));

			print_series(stream, label, series);
			free(label);
		}
	}
}

static void print_grown(FILE *stream, const json_t *owner)
{
	JSON_FOREACH(function, i, json_object_get(owner, "grown"))
		fprintf(stream, "    in %-*s %20s -> %s\n", NAME_WIDTH - (int)strlen("    in "),
			field_text(function, "name"),
			figure_of(field_number(function, "before")).text,
			figure_of(field_number(function, "after")).text);
}

static void print_change(FILE *stream, const json_t *row)
{
	const char *verdict = field_text(row, "verdict");
	bool red = wants_color(stream) && !strcmp(verdict, "fail");
	const char *name = intern_safe(row_part(row) ?: field_text(row, "event"));

	fprintf(stream, "%-*s", NAME_WIDTH,
		json_object_get(row, "region") ? intern_format("  region %s", name) : name);
	if (json_object_get(row, "before"))
		fprintf(stream, " %20s -> %s", figure_of(field_number(row, "before")).text,
			figure_of(field_number(row, "after")).text);
	if (json_is_number(json_object_get(row, "change_percent")))
		fprintf(stream, "  %+.3f%%", field_number(row, "change_percent"));
	if (field_number(row, "margin_percent") > 0)
		fprintf(stream, " +/- %.3f%%", field_number(row, "margin_percent"));
	if (*verdict)
		fprintf(stream, red ? "  \033[1;31m%s\033[m" : "  %s", verdict);
	fputc('\n', stream);
	print_grown(stream, row);
}

static void print_comparison(FILE *stream, const json_t *document)
{
	fputs("\nAgainst the baseline (means, parts per iteration, 95% intervals)\n", stream);
	print_command(stream, "  before:", json_object_get(document, "baseline_command"));
	print_command(stream, "  after: ", json_object_get(document, "command"));
	fputc('\n', stream);
	JSON_FOREACH(row, i, json_object_get(document, "comparison"))
		print_change(stream, row);
	if (json_object_get(document, "grown"))
		fprintf(stream, "\nThe sampled %s grew most\n",
			field_text(document, "sampled_event"));
	print_grown(stream, document);
}

static void print_table(FILE *stream, const json_t *document)
{
	json_t *events = json_object_get(document, "events");

	print_heading(stream, document,
		      json_array_size(json_object_get(json_array_get(events, 0), "runs")));
	JSON_FOREACH(item, i, events)
		print_event(stream, item);
	JSON_FOREACH(item, i, json_object_get(document, "benchmarks")) {
		fputs(i ? "" : "\nbenchmark, in nanoseconds per iteration\n", stream);
		print_series(stream, field_text(item, "name"), item);
	}
	JSON_FOREACH(item, i, json_object_get(document, "metrics"))
		fprintf(stream, "%s%-*s %20s%s%s\n", i ? "" : "\n", NAME_WIDTH,
			field_text(item, "name"), figure_of(field_number(item, "value")).text,
			*field_text(item, "unit") ? " " : "", field_text(item, "unit"));
	if (json_object_get(document, "comparison"))
		print_comparison(stream, document);
}

/* A leading apostrophe keeps a spreadsheet from taking the text for a formula. */
static void print_cell(FILE *stream, const char *text)
{
	fputs(*text && strchr("=+-@", *text) ? "\"'" : "\"", stream);
	for (; *text; text++)
		fputs(*text == '"' ? "\"\"" : (char[]){*text, '\0'}, stream);
	fputs("\",", stream);
}

static void print_rows(FILE *stream, const json_t *document, const char *event,
		       const struct part *part, const json_t *series)
{
	const char *name = part ? part_name(part, series) : "";

	JSON_FOREACH(run, i, json_object_get(series, "runs")) {
		json_t *iterations = json_array_get(json_object_get(series, "iterations"), i);

		print_cell(stream, field_text(document, "machine"));
		print_cell(stream, event);
		fprintf(stream, "%s,", part ? part->label : "total");
		print_cell(stream, name);
		fprintf(stream, "%zu,%s,", i + 1, run_text(run));
		if (iterations)
			fprintf(stream, "%lld", json_integer_value(iterations));
		fputc('\n', stream);
	}
}

static void print_csv(FILE *stream, const json_t *document)
{
	fputs("machine,event,scope,name,run,count,iterations\n", stream);
	JSON_FOREACH(event, i, json_object_get(document, "events")) {
		print_rows(stream, document, field_text(event, "name"), NULL, event);
		for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++)
			JSON_FOREACH(series, j, json_object_get(event, part->list))
				print_rows(stream, document, field_text(event, "name"), part,
					   series);
	}
	JSON_FOREACH(series, i, json_object_get(document, benchmark_part.list))
		print_rows(stream, document, "nanoseconds", &benchmark_part, series);
}

void counts_print(FILE *stream, const json_t *document, enum counts_format format)
{
	if (format == COUNTS_TABLE) {
		print_table(stream, document);
	} else if (format == COUNTS_CSV) {
		print_csv(stream, document);
	} else if (format == COUNTS_MARKDOWN) {
		markdown_print(stream, document);
	} else {
		json_dumpf(document, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
		fputc('\n', stream);
	}
}
