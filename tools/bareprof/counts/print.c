/* A document of counts.h as a table or as CSV. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/bareprof/counts/counts.h"
#include "tools/bareprof/counts/series.h"
#include "tools/lib/host.h"
#include "tools/lib/intern.h"

#define NAME_WIDTH 32

static const struct part {
	const char *list, *label;
} parts[] = {{"regions", "region"}, {"cpus", "cpu"}, {"processes", "pid"}};

struct figure {
	char text[48];
};

/* With commas between thousands, and two decimals if it is not whole, or more if it is small. */
static struct figure figure_of(double value)
{
	struct figure figure = {0};
	char plain[32];
	char *end = figure.text;

	if (fabs(value) < 0.1)
		snprintf(plain, sizeof(plain), "%.3g", value);
	else
		snprintf(plain, sizeof(plain), "%.*f", value == floor(value) ? 0 : 2, value);
	size_t digits = strspn(plain, "0123456789");
	for (size_t i = 0; plain[i]; i++) {
		if (i && i < digits && (digits - i) % 3 == 0)
			*end++ = ',';
		*end++ = plain[i];
	}
	return figure;
}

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
	fprintf(stream, ", %zu run%s\n", runs, runs == 1 ? "" : "s");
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
			fprintf(stream, "%s %lld",
				i ? "" : "\n      runs:", json_integer_value(run));
	fputc('\n', stream);
}

static const char *part_name(const struct part *part, const json_t *series)
{
	if (part == parts)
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

static void print_change(FILE *stream, const json_t *row)
{
	const char *verdict = field_text(row, "verdict");
	bool red = wants_color(stream) && !strcmp(verdict, "fail");
	const char *region = intern_safe(field_text(row, "region"));

	if (*region)
		fprintf(stream, "  region %-*s", NAME_WIDTH - (int)strlen("  region "), region);
	else
		fprintf(stream, "%-*s", NAME_WIDTH, field_text(row, "event"));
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
}

static void print_comparison(FILE *stream, const json_t *document)
{
	fputs("\nAgainst the baseline (means, regions per iteration, 95% interval)\n", stream);
	print_command(stream, "  before:", json_object_get(document, "baseline_command"));
	print_command(stream, "  after: ", json_object_get(document, "command"));
	fputc('\n', stream);
	JSON_FOREACH(row, i, json_object_get(document, "comparison"))
		print_change(stream, row);
}

static void print_table(FILE *stream, const json_t *document)
{
	json_t *events = json_object_get(document, "events");

	print_heading(stream, document,
		      json_array_size(json_object_get(json_array_get(events, 0), "runs")));
	JSON_FOREACH(item, i, events)
		print_event(stream, item);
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

static void print_rows(FILE *stream, const json_t *document, const json_t *event,
		       const struct part *part, const json_t *series)
{
	const char *name = part ? part_name(part, series) : "";

	JSON_FOREACH(run, i, json_object_get(series, "runs")) {
		json_t *iterations = json_array_get(json_object_get(series, "iterations"), i);

		print_cell(stream, field_text(document, "machine"));
		print_cell(stream, field_text(event, "name"));
		fprintf(stream, "%s,", part ? part->label : "total");
		print_cell(stream, name);
		fprintf(stream, "%zu,%lld,", i + 1, json_integer_value(run));
		if (iterations)
			fprintf(stream, "%lld", json_integer_value(iterations));
		fputc('\n', stream);
	}
}

static void print_csv(FILE *stream, const json_t *document)
{
	fputs("machine,event,scope,name,run,count,iterations\n", stream);
	JSON_FOREACH(event, i, json_object_get(document, "events")) {
		print_rows(stream, document, event, NULL, event);
		for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++)
			JSON_FOREACH(series, j, json_object_get(event, part->list))
				print_rows(stream, document, event, part, series);
	}
}

void counts_print(FILE *stream, const json_t *document, enum counts_format format)
{
	if (format == COUNTS_TABLE) {
		print_table(stream, document);
	} else if (format == COUNTS_CSV) {
		print_csv(stream, document);
	} else {
		json_dumpf(document, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
		fputc('\n', stream);
	}
}
