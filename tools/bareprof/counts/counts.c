/* Builds the JSON document from the records and notes of a stream. */
#include "tools/bareprof/counts/counts.h"

#include <string.h>

#include "tools/bareprof/counts/benchmarks.h"
#include "tools/bareprof/counts/metrics.h"
#include "tools/bareprof/counts/self_timed.h"
#include "tools/bareprof/counts/series.h"
#include "tools/lib/array.h"
#include "tools/lib/intern.h"

/* A counted event. Its parts are objects by number until the document is made. */
struct counted {
	uint32_t id, number; /* numbers follow the order in which the events were asked for */
	json_t *series;
	json_t *cpus, *regions, *processes;
};

struct counts {
	json_t *document;
	json_t *region_names, *process_names; /* by number */
	struct counted *events;
	struct note_count *passes; /* the totals of the program, one for each time that it ran */
	struct functions *functions;
	struct benchmarks *benchmarks;
	uint64_t tsc_hz;
	bool is_stat;
};

struct counts *counts_open(void)
{
	struct counts *counts = allocate(1, sizeof(*counts));

	counts->document = json_pack("{s:i}", "version", COUNTS_VERSION);
	counts->region_names = json_object();
	counts->process_names = json_object();
	counts->functions = functions_open();
	counts->benchmarks = benchmarks_open(counts->functions);
	return counts;
}

/* From up to `size` bytes of the stream. */
static json_t *json_text(const char *text, size_t size)
{
	return json_string(intern_field(text, size));
}

struct key {
	char text[16];
};

static struct key key_of(uint32_t number)
{
	struct key key;

	snprintf(key.text, sizeof(key.text), "%u", number);
	return key;
}

static void append(json_t *series, const char *key, uint64_t value)
{
	json_array_append_new(field_made(series, key, json_array),
			      json_integer((json_int_t)min_u64(value, INT64_MAX)));
}

static struct counted *find_event(const struct counts *counts, uint32_t id)
{
	ARRAY_FOREACH(event, counts->events)
		if (event->id == id)
			return event;
	return NULL;
}

static void add_event(struct counts *counts, const struct pmclog_allocate_named *record)
{
	if (find_event(counts, record->id))
		return;
	json_t *series = json_pack("{s:o}", "name", json_text(record->name, sizeof(record->name)));
	arrput(counts->events, ((struct counted){record->id, record->event, series, json_object(),
						 json_object(), json_object()}));
}

static void add_exit(struct counts *counts, const struct pmclog_exit *record)
{
	struct counted *event = find_event(counts, record->id);

	if (event)
		append(field_made(event->processes, key_of(record->pid).text, json_object), "runs",
		       record->count);
}

static void inherit_name(json_t *names, const struct pmclog_fork *record)
{
	json_object_set(names, key_of(record->child).text,
			json_object_get(names, key_of(record->parent).text));
}

void counts_record(void *context, const struct pmclog_header *record)
{
	struct counts *counts = context;
	const struct pmclog_exec *exec = (const void *)record;
	size_t size = record->length;

	if (counts->is_stat || record->type == PMCLOG_INITIALIZE)
		functions_record(counts->functions, record);
	if (record->type == PMCLOG_INITIALIZE && size >= sizeof(struct pmclog_initialize))
		counts->tsc_hz = ((const struct pmclog_initialize *)record)->tsc_hz;
	if (!counts->is_stat && record->type != PMCLOG_PMCALLOCATEDYN)
		return;
	if (record->type == PMCLOG_PMCALLOCATEDYN && size >= sizeof(struct pmclog_allocate_named))
		add_event(counts, (const void *)record);
	else if (record->type == PMCLOG_PROCEXIT && size >= sizeof(struct pmclog_exit))
		add_exit(counts, (const void *)record);
	else if (record->type == PMCLOG_PROCFORK && size >= sizeof(struct pmclog_fork))
		inherit_name(counts->process_names, (const void *)record);
	else if (record->type == PMCLOG_PROCEXEC && size > sizeof(*exec))
		json_object_set_new(counts->process_names, key_of(exec->pid).text,
				    json_text(exec->path, size - sizeof(*exec)));
}

static void add_about(struct counts *counts, const char *text)
{
	static const char *const kept[] = {"machine",  "clock",      "cpu",
					   "pmu",      "cpus",       "seed",
					   "features", "conditions", "core_version"};
	size_t length = strcspn(text, "=");
	const char *value = text + length + !!text[length];

	counts->is_stat |= strcmp(text, "command=stat") == 0;
	if (strncmp(text, "pmu=", strlen("pmu=")) == 0) /* "CORE TYPE: what it has" */
		json_object_set_new(counts->document, "core",
				    json_text(value, strcspn(value, ":")));
	if (strncmp(text, "arg=", strlen("arg=")) == 0)
		json_array_append_new(field_made(counts->document, "command", json_array),
				      json_text(value, strlen(value)));
	for (size_t i = 0; i < COUNT_OF(kept); i++)
		if (strlen(kept[i]) == length && strncmp(text, kept[i], length) == 0)
			json_object_set_new(counts->document, kept[i],
					    json_text(value, strlen(value)));
}

/* The events of one pass follow each other, and all carry its figures. */
static void add_pass(struct counts *counts, const struct note_count *note)
{
	if (!counts->passes || arrlast(counts->passes).run != note->run ||
	    arrlast(counts->passes).ticks != note->ticks)
		arrput(counts->passes, *note);
}

/* A CPU or region that a run did not use has no note for that run. */
static void put_run(json_t *series, const char *key, uint32_t run, uint64_t value)
{
	while (json_array_size(field_made(series, key, json_array)) < run)
		append(series, key, 0);
	append(series, key, value);
}

static void add_fast_count(const struct counted *event, const struct note_count *note)
{
	json_t *series = note->region == NOTE_ALL
				 ? event->series
				 : json_object_get(event->regions, key_of(note->region).text);

	json_object_set_new(series, "fast_clock",
			    json_real((double)note->count / (double)max_u64(note->iterations, 1)));
}

static void add_count(struct counts *counts, const struct note_count *note)
{
	struct counted *event = find_event(counts, note->id);

	if (event && note->run == NOTE_RUN_FAST_CLOCK && note->cpu == NOTE_ALL)
		add_fast_count(event, note);
	if (!event || note->run > json_array_size(json_object_get(event->series, "runs")))
		return;
	if (note->cpu == NOTE_ALL && note->region == NOTE_ALL) {
		append(event->series, "runs", note->count);
		add_pass(counts, note);
	} else if (note->region == NOTE_ALL) {
		put_run(field_made(event->cpus, key_of(note->cpu).text, json_object), "runs",
			note->run, note->count);
	} else if (note->cpu == NOTE_ALL) {
		json_t *region = field_made(event->regions, key_of(note->region).text, json_object);

		put_run(region, "runs", note->run, note->count);
		put_run(region, "iterations", note->run, note->iterations);
	}
}

static void add_output(struct counts *counts, const struct note_output *note, size_t size)
{
	json_object_set_new(counts->document, "varied", json_true());
	benchmarks_note(counts->benchmarks, note, size);
}

void counts_note(void *context, enum note_kind kind, const void *payload, size_t size)
{
	struct counts *counts = context;
	const struct note_region *region = payload;
	const char *text = payload;

	if (kind == NOTE_COUNT)
		add_count(counts, payload);
	else if (kind == NOTE_OUTPUT)
		add_output(counts, payload, size);
	else if (kind == NOTE_REGION)
		json_object_set_new(counts->region_names, key_of(region->region).text,
				    json_text(region->name, size - sizeof(*region)));
	for (size_t length; kind == NOTE_ABOUT && (length = strnlen(text, size)) < size;
	     text += length + 1, size -= length + 1)
		add_about(counts, text);
}

/* Makes the array `list` of the event from parts by number, each with its number as `label`. */
static void list_parts(json_t *event, const char *list, json_t *parts, const char *label,
		       const json_t *names)
{
	const char *key;
	json_t *part;

	json_object_foreach(parts, key, part) {
		json_t *series = json_pack("{s:I, s:O*}", label, strtoll(key, NULL, 10), "name",
					   json_object_get(names, key));

		json_object_update(series, part);
		series_summarize(series);
		json_array_append_new(field_made(event, list, json_array), series);
	}
	json_decref(parts);
}

static int compare_numbers(const void *a, const void *b)
{
	return compare_u64(((const struct counted *)a)->number,
			   ((const struct counted *)b)->number);
}

json_t *counts_close(struct counts *counts)
{
	json_t *document = counts->document;
	json_t *events = field_made(document, "events", json_array);

	ARRAY_SORT(counts->events, compare_numbers);
	ARRAY_FOREACH(event, counts->events) {
		series_summarize(event->series);
		list_parts(event->series, "regions", event->regions, "region",
			   counts->region_names);
		list_parts(event->series, "cpus", event->cpus, "cpu", NULL);
		list_parts(event->series, "processes", event->processes, "pid",
			   counts->process_names);
		if (json_object_get(event->series, "runs"))
			json_array_append(events, event->series);
		json_decref(event->series);
	}
	benchmarks_close(counts->benchmarks, document);
	functions_close(counts->functions, document);
	if (counts->is_stat && json_array_size(events)) {
		self_timed_mark(document);
		metrics_add(document, counts->passes, counts->tsc_hz);
	} else {
		json_decref(document);
		document = NULL;
	}
	json_decref(counts->region_names);
	json_decref(counts->process_names);
	arrfree(counts->events);
	arrfree(counts->passes);
	free(counts);
	return document;
}
