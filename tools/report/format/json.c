/* Writes a report as JSON. */
#include "tools/report/format/json.h"

#include "tools/report/format/memory.h"
#include "tools/report/format/summary.h"
#include "tools/report/profile/rows.h"
#include "tools/report/profile/timeline.h"

#define JSON_VERSION 1
#define MOST_SLICES  200

static json_t *number(uint64_t value)
{
	return json_integer((json_int_t)min_u64(value, INT64_MAX));
}

static json_t *tally_json(struct tally tally)
{
	return json_pack("{so so}", "samples", number(tally.samples), "weight",
			 number(tally.weight));
}

static json_t *pairs_json(const struct fact *facts)
{
	json_t *list = json_array();

	ARRAY_FOREACH(fact, facts)
		json_array_append_new(list, json_pack("[ss]", fact->key, fact->value));
	return list;
}

json_t *summary_json(struct fact *lines)
{
	json_t *list = pairs_json(lines);

	arrfree(lines);
	return list;
}

static json_t *losses_json(const struct profile *profile)
{
	struct loss_count *losses = summary_losses(profile);
	json_t *object = json_object();

	ARRAY_FOREACH(loss, losses)
		json_object_set_new(object, loss->key, number(loss->samples));
	arrfree(losses);
	return object;
}

static json_t *counts_json(const struct profile *profile)
{
	json_t *list = json_array();

	ARRAY_FOREACH(count, profile->counts)
		json_array_append_new(
			list, json_pack("{ss so so}", "event", count->event, "pid",
					count->pid == NOTE_ALL ? json_null() : number(count->pid),
					"count", number(count->value)));
	return list;
}

/* Also fills `indices` with each function's index in the list. */
static json_t *functions_json(const struct profile *profile, uint32_t event, json_t **indices)
{
	struct row *rows = profile_rows(profile, event);
	json_t *list = json_array();

	ARRAY_FOREACH(row, rows) {
		const struct function *function = row->function;

		indices[function - profile->functions] = number(json_array_size(list));
		json_array_append_new(
			list, json_pack("{ss ss sb sb so so}", "name", function->name, "image",
					function->image->label, "inlined", function->inlined,
					"kernel", (int64_t)function->start < 0, "self",
					tally_json(row->self), "total", tally_json(row->total)));
	}
	arrfree(rows);
	return list;
}

static json_t *stacks_json(const struct profile *profile, uint32_t event, json_t *const *indices)
{
	json_t *list = json_array();

	ARRAY_FOREACH(path, profile->paths) {
		if (!path_counts(path, event))
			continue;
		json_t *object = tally_json(path->tally), *functions = json_array();

		for (size_t i = arrlenu(path->functions); i-- > 0;)
			json_array_append(functions, indices[path->functions[i]]);
		json_object_set_new(object, "end", json_string(chain_end_names[path->end].key));
		json_object_set_new(object, "functions", functions);
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *timeline_json(struct profile *profile, uint32_t event, json_t *const *indices)
{
	struct timeline timeline = profile_timeline(profile, event, MOST_SLICES);
	json_t *list = json_array();

	for (size_t i = 0; i < timeline.count; i++) {
		const struct slice *slice = &timeline.slices[i];
		json_t *object = tally_json(slice->tally);

		json_object_set(object, "hottest",
				slice->hottest ? indices[slice->hottest - profile->functions]
					       : json_null());
		json_array_append_new(list, object);
	}
	free(timeline.slices);
	return json_pack("{so so so}", "start_ns", number(timeline.start), "step_ns",
			 number(timeline.step), "slices", list);
}

static json_t *event_json(struct profile *profile, uint32_t index)
{
	const struct sampled_event *event = &profile->events[index];
	json_t **indices = allocate(arrlenu(profile->functions), sizeof(void *));
	json_t *object = json_pack("{ss}", "name", event->name), *ends = json_object();

	for (size_t end = 0; end < CHAIN_ENDS; end++)
		json_object_set_new(ends, chain_end_names[end].key, number(event->ends[end]));
	json_object_update_new(object, tally_json(event->total));
	json_object_set_new(object, "summary", summary_json(summary_of_event(profile, index)));
	json_object_set_new(object, "chain_ends", ends);
	json_object_set_new(object, "functions", functions_json(profile, index, indices));
	json_object_set_new(object, "stacks", stacks_json(profile, index, indices));
	json_object_set_new(object, "timeline", timeline_json(profile, index, indices));
	for (size_t i = 0; i < arrlenu(profile->functions); i++)
		json_decref(indices[i]);
	free(indices);
	return object;
}

static int put_escaped(const char *text, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++)
		if (text[i] == '<')
			fputs("\\u003c", out);
		else
			putc_unlocked(text[i], out);
	return 0;
}

static void *allocate_bytes(size_t size)
{
	return reallocate(NULL, size, 1);
}

json_t *run_json(const struct report *report)
{
	struct profile *profile = report->profile;

	json_set_alloc_funcs(allocate_bytes, free);
	json_t *all = json_pack(
		"{si so so sb sb sb so so}", "version", JSON_VERSION, "summary",
		summary_json(summary_of_run(profile)), "about", pairs_json(profile->run.about),
		"emulated", profile_is_emulated(profile) || profile_is_modelled(profile),
		"modelled", profile_is_modelled(profile), "complete", summary_is_complete(profile),
		"lost", losses_json(profile), "counts", counts_json(profile));

	memory_add_json(report, all);
	return all;
}

void print_json(FILE *out, json_t *value)
{
	json_dump_callback(value, put_escaped, out, JSON_COMPACT);
	json_decref(value);
}

void write_json(const struct report *report)
{
	json_t *all = run_json(report), *events = json_array();

	for (uint32_t event = 0; event < arrlenu(report->profile->events); event++)
		if (report_shows(report, event))
			json_array_append_new(events, event_json(report->profile, event));
	json_object_set_new(all, "events", events);
	print_json(report->out, all);
	fputc('\n', report->out);
}
