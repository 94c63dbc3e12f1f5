/*
 * Tallies a profile for the page, which sums the tallies again for each selection. A slice holds
 * the samples of one event and one thread in one step of time. A cell holds those of one chain in
 * one slice. The long lists are packed into text.
 */
#include "tools/report/format/html.h"
#include "tools/report/format/html_sites.h"
#include "tools/report/format/summary.h"
#include "tools/report/profile/timeline.h"

#define MOST_STEPS 200

/* A packed number has its lowest digit first. No digit needs an escape in JSON or in HTML. */
#define BASE       31
#define DIGIT_MORE '='
#define DIGIT_LAST ']'

struct cell {
	uint32_t chain;
	struct tally tally;
};

struct page_slice {
	uint32_t event, thread, step;
	struct cell *cells;
	size_t merged; /* how many cells it had when they were last merged */
};

struct tallies {
	const struct report *report;
	struct timeline steps;
	struct sites sites;
	struct intern thread_keys, chain_keys, slice_keys;
	uint32_t *origin_threads, *stack_chains;
	json_t *threads;
	char *chains;
	uint32_t chain_count;
	struct page_slice *slices;
	uint32_t last_slice;
	uint32_t *cell_of_chain; /* a guess, for merge_cells */
};

static void pack(char **text, uint64_t number)
{
	for (; number >= BASE; number /= BASE)
		arrput(*text, (char)(DIGIT_MORE + number % BASE));
	arrput(*text, (char)(DIGIT_LAST + number));
}

static json_t *packed_json(char *text)
{
	json_t *string = json_stringn_nocheck(text ?: "", arrlenu(text));

	arrfree(text);
	return string;
}

static uint32_t find_thread(struct tallies *tallies, const struct origin *origin)
{
	uintptr_t key[] = {origin->pid, origin->tid, (uintptr_t)origin->process_name,
			   (uintptr_t)origin->thread_name};
	uint32_t index = intern(&tallies->thread_keys, key, sizeof(key));

	if (index == json_array_size(tallies->threads))
		json_array_append_new(tallies->threads,
				      json_pack("{si si ss ss}", "pid", (int)origin->pid, "tid",
						(int)origin->tid, "process", origin->process_name,
						"name", origin->thread_name));
	return index;
}

/* A chain is packed as its length, whether it is cut, and its sites from the innermost on. */
static uint32_t find_chain(struct tallies *tallies, const struct stack *stack)
{
	const uint32_t *locations = stack_locations(tallies->report->profile, stack);
	uint32_t *key = NULL;

	arrput(key, stack->end == CHAIN_CUT);
	for (size_t i = 0; i < stack->depth; i++) {
		const uint32_t *sites = sites_of_location(&tallies->sites, locations[i]);

		ARRAY_FOREACH(site, sites)
			arrput(key, *site);
	}
	uint32_t index = intern(&tallies->chain_keys, key, arrlenu(key) * sizeof(*key));
	if (index == tallies->chain_count) {
		tallies->chain_count++;
		pack(&tallies->chains, arrlenu(key) - 1);
		ARRAY_FOREACH(number, key)
			pack(&tallies->chains, *number);
	}
	arrfree(key);
	return index;
}

static struct page_slice *find_slice(struct tallies *tallies, const struct visit *visit)
{
	size_t origin = (size_t)(visit->origin - tallies->report->profile->origins);
	struct page_slice *last = tallies->slices ? &tallies->slices[tallies->last_slice] : NULL;
	uint64_t step = timeline_index(&tallies->steps, last ? last->step : 0, visit->nanoseconds);
	uint32_t key[] = {visit->stack->event, tallies->origin_threads[origin],
			  (uint32_t)min_u64(step, tallies->steps.count - 1)};

	if (last && last->event == key[0] && last->thread == key[1] && last->step == key[2])
		return last;
	tallies->last_slice = intern(&tallies->slice_keys, key, sizeof(key));
	if (tallies->last_slice == arrlenu(tallies->slices))
		arrput(tallies->slices,
		       ((struct page_slice){.event = key[0], .thread = key[1], .step = key[2]}));
	return &tallies->slices[tallies->last_slice];
}

/* Leaves one cell for each chain, in the order in which the chains first came. */
static void merge_cells(uint32_t *cell_of_chain, struct page_slice *slice)
{
	uint32_t count = 0;

	ARRAY_FOREACH(cell, slice->cells) {
		uint32_t *index = &cell_of_chain[cell->chain];

		if (*index < count && slice->cells[*index].chain == cell->chain)
			tally_add(&slice->cells[*index].tally, cell->tally);
		else
			slice->cells[ *index = count++] = *cell;
	}
	arrsetlen(slice->cells, count);
	slice->merged = count;
}

static void add_sample(void *context, const struct visit *visit)
{
	struct tallies *tallies = context;
	uint32_t chain = tallies->stack_chains[visit->stack - tallies->report->profile->stacks];

	if (chain == NO_INDEX)
		return;
	struct page_slice *slice = find_slice(tallies, visit);

	arrput(slice->cells, ((struct cell){chain, {1, visit->period}}));
	if (arrlenu(slice->cells) > 2 * slice->merged)
		merge_cells(tallies->cell_of_chain, slice);
}

/* A cell's weight is packed as its excess over the slice's least period, which is mostly 0. */
static void pack_slice(char **text, struct page_slice *slice)
{
	uint64_t period = UINT64_MAX;

	ARRAY_FOREACH(cell, slice->cells)
		period = min_u64(period, cell->tally.weight / cell->tally.samples);
	uint64_t head[] = {slice->event, slice->thread, slice->step, period, arrlenu(slice->cells)};
	for (size_t i = 0; i < COUNT_OF(head); i++)
		pack(text, head[i]);
	ARRAY_FOREACH(cell, slice->cells) {
		pack(text, cell->chain);
		pack(text, cell->tally.samples);
		pack(text, cell->tally.weight - cell->tally.samples * period);
	}
	arrfree(slice->cells);
}

static json_t *slices_json(struct tallies *tallies)
{
	struct profile *profile = tallies->report->profile;
	char *text = NULL;

	ARRAY_FOREACH(origin, profile->origins)
		arrput(tallies->origin_threads,
		       origin->tally.samples ? find_thread(tallies, origin) : NO_INDEX);
	ARRAY_FOREACH(stack, profile->stacks) {
		bool is_shown = stack_counts(profile, stack, stack->event) &&
				report_shows(tallies->report, stack->event);

		arrput(tallies->stack_chains, is_shown ? find_chain(tallies, stack) : NO_INDEX);
	}
	tallies->cell_of_chain = allocate(tallies->chain_count, sizeof(uint32_t));
	profile_replay(profile, add_sample, tallies);
	ARRAY_FOREACH(slice, tallies->slices) {
		merge_cells(tallies->cell_of_chain, slice);
		pack_slice(&text, slice);
	}
	free(tallies->cell_of_chain);
	arrfree(tallies->slices);
	arrfree(tallies->origin_threads);
	arrfree(tallies->stack_chains);
	intern_free(&tallies->thread_keys);
	intern_free(&tallies->chain_keys);
	intern_free(&tallies->slice_keys);
	return packed_json(text);
}

static json_t *events_json(const struct report *report)
{
	json_t *events = json_array();

	for (uint32_t event = 0; event < arrlenu(report->profile->events); event++)
		if (report_shows(report, event))
			json_array_append_new(
				events,
				json_pack("{si ss so}", "id", (int)event, "name",
					  report->profile->events[event].name, "summary",
					  summary_json(summary_of_event(report->profile, event))));
	return events;
}

json_t *page_profile_json(const struct report *report, const char *const *names)
{
	json_t *object = run_json(report);
	struct tallies tallies = {
		.report = report,
		.steps = timeline_steps(report->profile, report->event, MOST_STEPS),
		.sites = {.profile = report->profile, .names = names},
		.threads = json_array(),
	};

	sites_start(&tallies.sites);
	json_object_set_new(object, "slices", slices_json(&tallies));
	sites_finish(&tallies.sites, object);
	json_object_update_new(object, json_pack("{so so so s{sf sf sI}}", "events",
						 events_json(report), "threads", tallies.threads,
						 "chains", packed_json(tallies.chains), "steps",
						 "start", (double)tallies.steps.start, "length",
						 (double)tallies.steps.step, "count",
						 (json_int_t)tallies.steps.count));
	return object;
}
