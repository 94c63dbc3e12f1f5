#include "tools/bareprof/counts/benchmarks.h"

#include <math.h>
#include <string.h>

#include "tools/bareprof/counts/harness.h"
#include "tools/bareprof/counts/series.h"
#include "tools/bareprof/counts/statistics.h"
#include "tools/lib/array.h"
#include "tools/lib/intern.h"

#define MAX_LINE 1024 /* the rest of a longer line is ignored */

struct benchmarks {
	struct functions *functions;
	json_t *series;      /* by name */
	json_t *repetitions; /* by name: the results of the current run */
	struct harness harness;
	char line[MAX_LINE + 1];
	size_t length;
};

struct benchmarks *benchmarks_open(struct functions *functions)
{
	struct benchmarks *benchmarks = allocate(1, sizeof(*benchmarks));

	benchmarks->functions = functions;
	benchmarks->series = json_object();
	benchmarks->repetitions = json_object();
	return benchmarks;
}

/* Repetitions within a run share its conditions, so together they are one measurement. */
static void end_run(struct benchmarks *benchmarks)
{
	const char *name;
	json_t *results;

	json_object_foreach(benchmarks->repetitions, name, results) {
		double *values = series_values(results);

		json_array_append_new(
			field_made(json_object_get(benchmarks->series, name), "runs", json_array),
			json_real(median_of(values)));
		arrfree(values);
	}
	json_object_clear(benchmarks->repetitions);
	benchmarks->harness = (struct harness){0};
	benchmarks->length = 0;
}

/* Google Benchmark follows repetitions with rows that summarize them, or prints only those. */
static bool is_summary(const struct benchmarks *benchmarks, const char *name)
{
	const char *suffix = strrchr(name, '_') ?: name;
	const char *stem = intern_field(name, (size_t)(suffix - name));
	json_t *results = json_object_get(benchmarks->repetitions, stem);

	if (!strcmp(suffix, "_stddev") || !strcmp(suffix, "_cv"))
		return json_array_size(json_object_get(results, "runs")) > 1 ||
		       json_object_get(benchmarks->repetitions, intern_format("%s_median", stem));
	return json_array_size(json_object_get(results, "runs")) > 1 &&
	       (!strcmp(suffix, "_mean") || !strcmp(suffix, "_median"));
}

static void add_result(struct benchmarks *benchmarks, const struct harness_result *result)
{
	json_t *series = field_made(benchmarks->series, result->name, json_object);
	json_t *results = field_made(benchmarks->repetitions, result->name, json_object);

	json_object_set_new(series, "name", json_string(result->name));
	json_object_set_new(
		series, "resolution",
		json_real(fmax(field_number(series, "resolution"), result->resolution)));
	json_array_append_new(field_made(results, "runs", json_array),
			      json_real(result->nanoseconds));
}

static void end_line(struct benchmarks *benchmarks, uint32_t run)
{
	struct harness_result result;

	benchmarks->line[benchmarks->length] = '\0';
	benchmarks->length = 0;
	if (!harness_read(&benchmarks->harness, benchmarks->line, &result))
		return;
	json_t *series = json_object_get(benchmarks->series, result.name);

	if (run == NOTE_RUN_SAMPLED && series)
		functions_take(benchmarks->functions, result.iterations * result.nanoseconds,
			       field_made(series, "functions", json_object));
	else if (run != NOTE_RUN_SAMPLED && !is_summary(benchmarks, result.name))
		add_result(benchmarks, &result);
}

void benchmarks_note(struct benchmarks *benchmarks, const struct note_output *note, size_t size)
{
	if (size == sizeof(*note))
		end_run(benchmarks);
	for (size_t i = 0; i < size - sizeof(*note); i++)
		if (note->bytes[i] == '\n')
			end_line(benchmarks, note->run);
		else if (benchmarks->length < MAX_LINE)
			benchmarks->line[benchmarks->length++] = note->bytes[i];
}

void benchmarks_close(struct benchmarks *benchmarks, json_t *document)
{
	const char *name;
	json_t *series;

	end_run(benchmarks);
	json_object_foreach(benchmarks->series, name, series) {
		series_summarize(series);
		functions_scale(json_object_get(series, "functions"),
				field_number(series, "median"));
		json_array_append(field_made(document, "benchmarks", json_array), series);
	}
	json_decref(benchmarks->series);
	json_decref(benchmarks->repetitions);
	free(benchmarks);
}
