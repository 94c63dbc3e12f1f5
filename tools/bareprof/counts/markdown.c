#include "tools/bareprof/counts/markdown.h"

#include <string.h>

#include "tools/bareprof/counts/series.h"
#include "tools/lib/intern.h"

/* Inside a code span, a name can be no link, mention or HTML. Only a bar still ends a cell. */
static void print_code(FILE *stream, const char *text)
{
	fputs("` ", stream);
	for (text = intern_safe(text); *text; text++)
		if (*text == '`' || (*text == '\\' && text[1] == '|'))
			fprintf(stream, "\\x%02x", (unsigned)*text);
		else
			fprintf(stream, "%s%c", *text == '|' ? "\\" : "", *text);
	fputs(" `", stream);
}

static void start_row(FILE *stream, const char *name, const char *event)
{
	fputs("| ", stream);
	print_code(stream, name);
	if (event) {
		fputs(" | ", stream);
		print_code(stream, event);
	}
}

static void print_figure(FILE *stream, const json_t *row, const char *key)
{
	fprintf(stream, " | %s",
		json_object_get(row, key) ? figure_of(field_number(row, key)).text : "");
}

static void print_change(FILE *stream, const json_t *row)
{
	const char *verdict = field_text(row, "verdict");

	start_row(stream, row_part(row) ?: "total", field_text(row, "event"));
	print_figure(stream, row, "before");
	print_figure(stream, row, "after");
	fputs(" |", stream);
	if (json_is_number(json_object_get(row, "change_percent")))
		fprintf(stream, " %+.2f%%", field_number(row, "change_percent"));
	if (field_number(row, "margin_percent") > 0)
		fprintf(stream, " ± %.2f%%", field_number(row, "margin_percent"));
	fprintf(stream, " | %s |\n", strcmp(verdict, "fail") ? verdict : "**fail**");
}

static void print_grown(FILE *stream, const json_t *owner, const char *name, const char *unit)
{
	if (!json_object_get(owner, "grown"))
		return;
	fputs("\nThe functions that grew most in ", stream);
	print_code(stream, name);
	fprintf(stream, ", in sampled %s:\n\n| Function | Before | After |\n|---|--:|--:|\n", unit);
	JSON_FOREACH(function, i, json_object_get(owner, "grown")) {
		start_row(stream, field_text(function, "name"), NULL);
		print_figure(stream, function, "before");
		print_figure(stream, function, "after");
		fputs(" |\n", stream);
	}
}

static void print_comparison(FILE *stream, const json_t *document, const char *program)
{
	json_t *rows = json_object_get(document, "comparison");

	fputs("| Part | Event | Before | After | Change | Verdict |\n|---|---|--:|--:|--:|---|\n",
	      stream);
	for (int failures = 1; failures >= 0; failures--)
		JSON_FOREACH(row, i, rows)
			if ((strcmp(field_text(row, "verdict"), "fail") == 0) == failures)
				print_change(stream, row);
	print_grown(stream, document, program, field_text(document, "sampled_event"));
	JSON_FOREACH(row, i, rows)
		print_grown(stream, row, row_part(row), field_text(row, "event"));
}

static void print_series(FILE *stream, const json_t *series, const char *name, const char *event)
{
	start_row(stream, name, event);
	print_figure(stream, series,
		     json_object_get(series, "per_iteration") ? "per_iteration" : "median");
	fprintf(stream, " | %.2f%% |\n", field_number(series, "spread_percent"));
}

static void print_counts(FILE *stream, const json_t *document)
{
	fputs("| Part | Event | Median | Spread |\n|---|---|--:|--:|\n", stream);
	JSON_FOREACH(event, i, json_object_get(document, "events")) {
		print_series(stream, event, "total", field_text(event, "name"));
		JSON_FOREACH(region, j, json_object_get(event, "regions"))
			print_series(stream, region, field_text(region, "name"),
				     field_text(event, "name"));
	}
	JSON_FOREACH(series, i, json_object_get(document, "benchmarks"))
		print_series(stream, series, field_text(series, "name"), "nanoseconds");
}

void markdown_print(FILE *stream, const json_t *document)
{
	const char *program =
		json_string_value(json_array_get(json_object_get(document, "command"), 0)) ?: "";

	fputs("### ", stream);
	print_code(stream, program);
	fputs(" on ", stream);
	print_code(stream, field_text(document, "machine"));
	fprintf(stream, "\n\nRegions and benchmarks are per iteration.%s\n\n",
		is_modelled(document) ? " Cycles and times are modelled, at 1 GHz." : "");
	if (json_object_get(document, "comparison"))
		print_comparison(stream, document, program);
	else
		print_counts(stream, document);
}
