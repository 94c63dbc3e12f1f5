#include "tools/bareprof/counts/functions.h"

#include <math.h>

#include "tools/bareprof/counts/series.h"
#include "tools/report/profile/rows.h"

#define LEAST_SHARE  0.0005
#define MAX_GROWN    5
#define LEAST_GROWTH 0.2 /* of that of the function that grew most */

struct functions {
	struct profile *profile;
	uint8_t *held; /* records that are not yet in the profile, from the first sample on */
	uint64_t last_tsc;
};

struct functions *functions_open(void)
{
	struct functions *functions = allocate(1, sizeof(*functions));

	functions->profile = profile_new(&(struct profile_options){.leaves_only = true});
	return functions;
}

void functions_record(struct functions *functions, const struct pmclog_header *record)
{
	if (record->type == PMCLOG_CALLCHAIN)
		functions->last_tsc = record->tsc;
	if (functions->last_tsc)
		memcpy(arraddnptr(functions->held, record->length), record, record->length);
	else
		profile_add(functions->profile, record);
}

/* Adds the held records to the profile, up to the first sample after `tsc`. */
static void release(struct functions *functions, uint64_t tsc)
{
	size_t done = 0;

	while (done < arrlenu(functions->held)) {
		const struct pmclog_header *record = (const void *)(functions->held + done);

		if (record->type == PMCLOG_CALLCHAIN && record->tsc > tsc)
			break;
		profile_add(functions->profile, record);
		done += record->length;
	}
	if (done)
		arrdeln(functions->held, 0, done);
}

static void add_weight(json_t *weights, const char *name, double weight)
{
	json_object_set_new(weights, name, json_real(field_number(weights, name) + weight));
}

static const struct sampled_event *sampled_event(const struct profile *profile)
{
	ARRAY_FOREACH(event, profile->events)
		if (event->total.samples)
			return event;
	return NULL;
}

/* Functions go by their stems, because each build may split and clone them differently. */
static json_t *weights_until(struct functions *functions, uint64_t tsc)
{
	struct profile *profile = functions->profile;
	json_t *weights = json_object();

	release(functions, tsc);
	if (functions->last_tsc)
		profile_resolve(profile);
	if (!sampled_event(profile))
		return weights;
	struct row *rows = profile_rows(profile, profile_event(profile, NULL));

	ARRAY_FOREACH(row, rows)
		add_weight(weights, row->function->naming.spellings[SPELLING_SHORT_STEM],
			   (double)row->self.weight);
	arrfree(rows);
	return weights;
}

void functions_take(struct functions *functions, double nanoseconds, json_t *weights)
{
	double ticks = nanoseconds * (double)functions->profile->run.tsc_hz / (double)NS_PER_SECOND;
	double end = (double)functions->last_tsc;
	json_t *before = weights_until(functions, (uint64_t)fmax(end - ticks, 0));
	json_t *after = weights_until(functions, (uint64_t)fmax(end - ticks / 2, 0)), *weight;
	const char *name;

	json_object_foreach(after, name, weight)
		if (json_number_value(weight) > field_number(before, name))
			add_weight(weights, name,
				   json_number_value(weight) - field_number(before, name));
	json_decref(before);
	json_decref(after);
	release(functions, UINT64_MAX);
}

void functions_scale(json_t *weights, double total)
{
	double sum = 0;
	const char *name;
	json_t *weight;
	void *next;

	json_object_foreach(weights, name, weight)
		sum += json_number_value(weight);
	json_object_foreach_safe(weights, next, name, weight)
	{
		double share = json_number_value(weight) / sum;

		if (share >= LEAST_SHARE)
			json_real_set(weight, share * total);
		else
			json_object_del(weights, name);
	}
}

void functions_close(struct functions *functions, json_t *document)
{
	json_t *weights = weights_until(functions, UINT64_MAX);
	const struct sampled_event *event = sampled_event(functions->profile);

	if (event) {
		functions_scale(weights, (double)event->total.weight);
		json_object_set_new(document, "sampled_event", json_string(event->name));
		json_object_set(document, "functions", weights);
	}
	json_decref(weights);
	arrfree(functions->held);
	profile_free(functions->profile);
	free(functions);
}

struct growth {
	const char *name;
	double before, after;
};

static int by_growth(const void *left, const void *right)
{
	const struct growth *a = left, *b = right;
	double more = (b->after - b->before) - (a->after - a->before);

	return (more > 0) - (more < 0) ?: strcmp(a->name, b->name);
}

json_t *functions_grown(json_t *before, json_t *after)
{
	json_t *grown = json_array(), *weight;
	struct growth *all = NULL;
	const char *name;

	json_object_foreach(after, name, weight)
		if (before && json_number_value(weight) > field_number(before, name))
			arrput(all, ((struct growth){name, field_number(before, name),
						     json_number_value(weight)}));
	ARRAY_SORT(all, by_growth);
	ARRAY_FOREACH(one, all)
		if (one < all + MAX_GROWN &&
		    one->after - one->before >= LEAST_GROWTH * (all->after - all->before))
			json_array_append_new(grown, json_pack("{s:s, s:f, s:f}", "name", one->name,
							       "before", one->before, "after",
							       one->after));
	arrfree(all);
	return grown;
}
