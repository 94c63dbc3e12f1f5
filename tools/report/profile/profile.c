/* Loads a profile, and passes each record to the code that handles its type. */
#include <string.h>

#include "tools/report/log/reader.h"
#include "tools/report/profile/state.h"
#include "tools/report/symbols/saved.h"

struct profile *profile_new(const struct profile_options *options)
{
	struct profile *profile = allocate(1, sizeof(*profile));

	profile->options = *options;
	profile->options.leaves_only &= !options->filter.function;
	profile->run.tsc_hz = NS_PER_SECOND;
	profile->run.first_sample_tsc = UINT64_MAX;
	profile->state = allocate(1, sizeof(*profile->state));
	profile->state->region = NO_INDEX;
	profile->state->to_tsc = UINT64_MAX;
	profile->generation = 1;
	chain_cache_start(&profile->state->chains);
	image_find(profile, NULL, (struct build_id){0});
	return profile;
}

static uint64_t tsc_after(const struct run_facts *run, double seconds)
{
	double tsc = (double)run->start_tsc + seconds * (double)run->tsc_hz;

	return tsc < (double)INT64_MAX ? run->start_tsc + (uint64_t)(seconds * (double)run->tsc_hz)
				       : UINT64_MAX;
}

static void initialize(struct profile *profile, const struct pmclog_initialize *record)
{
	const struct filter *filter = &profile->options.filter;
	struct run_facts *run = &profile->run;

	if (run->cpu_id)
		return;
	run->version = record->version;
	run->tsc_hz = record->tsc_hz ?: NS_PER_SECOND;
	run->start_tsc = record->header.tsc;
	run->cpu_id = intern_field(record->cpu_id, sizeof(record->cpu_id));
	if (filter->from > 0)
		profile->state->from_tsc = tsc_after(run, filter->from);
	if (filter->to > 0)
		profile->state->to_tsc = tsc_after(run, filter->to);
}

static void add_facts(struct run_facts *run, const char *text, size_t size)
{
	for (const char *end = text + size; text < end; text += strlen(text) + 1) {
		const char *equals = strchr(text, '=');

		if (!equals)
			continue;
		struct fact fact = {intern_field(text, (size_t)(equals - text)),
				    intern_safe(equals + 1)};
		arrput(run->about, fact);
	}
}

/* Handles the notes whose effect remains when the file is read again. */
static void add_persistent_note(struct profile *profile, const struct note *note)
{
	const struct note_backtrace *backtrace = note->payload;
	const struct note_count *count = note->payload;
	struct run_facts *run = &profile->run;

	switch (note->kind) {
	case NOTE_ABOUT:
		add_facts(run, note->payload, note->size);
		break;
	case NOTE_TRAILER:
		run->has_trailer = true;
		memcpy(&run->trailer, note->payload, sizeof(run->trailer));
		break;
	case NOTE_LINK_LOSS:
		link_loss_add(&run->link, note->payload);
		break;
	case NOTE_BACKTRACE:
		run->fault = intern_field(backtrace->message, sizeof(backtrace->message));
		break;
	case NOTE_COUNT:
		if (count->cpu == NOTE_ALL && count->region == NOTE_ALL)
			counter_add_count(profile, count->id, NOTE_ALL, count->count);
		break;
	case NOTE_SYMBOLS:
		ARRAY_FOREACH(image, profile->images)
			saved_read(*image, note->payload, note->size);
		break;
	case NOTE_VARIABLES:
		ARRAY_FOREACH(image, profile->images)
			saved_read_variables(*image, note->payload, note->size);
		break;
	default:
		break;
	}
	if (profile->options.on_note)
		profile->options.on_note(profile, note);
}

static void name_region(struct profile *profile, const struct note_region *note)
{
	const char *wanted = profile->options.filter.region;

	if (wanted && strcmp(note->name, wanted) == 0)
		profile->state->region = note->region;
}

static void change_scope(struct profile *profile, const struct note_scope *note)
{
	if (note->region != profile->state->region)
		return;
	uint32_t index = thread_find(profile, note->tid);
	struct logged_thread *thread = &profile->state->threads[index];

	if (note->entered)
		thread->inside++;
	else if (thread->inside)
		thread->inside--;
}

static void add_note(struct profile *profile, const struct note *note)
{
	profile->run.is_ours = true;
	if (note->kind == NOTE_SAMPLE)
		sample_add_note(profile->state, note);
	else if (note->kind == NOTE_MAPPING)
		process_add_data(profile, note->payload);
	else if (note->kind == NOTE_IMAGE)
		process_add_image(profile, note->payload);
	else if (note->kind == NOTE_ARGUMENTS)
		process_set_arguments(profile, note->payload);
	else if (note->kind == NOTE_PERIOD)
		counter_set_period(profile, note->payload);
	else if (note->kind == NOTE_REGION)
		name_region(profile, note->payload);
	else if (note->kind == NOTE_SCOPE)
		change_scope(profile, note->payload);
	if (!profile->state->visit)
		add_persistent_note(profile, note);
}

/* The dropped records may include a note that a thread left a region. */
static void note_drop(struct profile *profile)
{
	profile->run.drop_notices += !profile->state->visit;
	ARRAY_FOREACH(thread, profile->state->threads)
		thread->inside = 0;
}

static void add_other(struct profile *profile, const struct pmclog_header *record)
{
	struct profile_state *state = profile->state;
	const struct pmclog_exit *ended = (const void *)record;
	struct note note;

	state->serial++;
	if (record_is_note(record)) {
		if (note_join(&state->joiner, record, &note))
			add_note(profile, &note);
		return;
	}
	if (record->type == PMCLOG_INITIALIZE)
		initialize(profile, (const void *)record);
	else if (record->type == PMCLOG_PMCALLOCATE || record->type == PMCLOG_PMCALLOCATEDYN)
		counter_declare(profile, record);
	else if (record->type == PMCLOG_PROCEXIT)
		counter_add_count(profile, ended->id, ended->pid, ended->count);
	else if (record->type == PMCLOG_DROPNOTIFY)
		note_drop(profile);
	else
		process_add_record(profile, record);
	state->before_notes = state->serial;
}

static void add_batch(void *profile, const struct pmclog_header *const *records, size_t count)
{
	uint64_t hashes[READER_BATCH];

	samples_prepare(profile, records, count, hashes);
	for (size_t i = 0; i < count; i++) {
		i += samples_add(profile, records + i, hashes + i, count - i);
		if (i < count)
			add_other(profile, records[i]);
	}
}

void profile_add(struct profile *profile, const struct pmclog_header *record)
{
	if (record_is_sound(record))
		add_batch(profile, &record, 1);
}

struct profile *profile_load(const char *path, const struct profile_options *options)
{
	struct profile *profile = profile_new(options);
	struct reader *reader = profile->state->reader = reader_open(path);

	if (options->times_only)
		order_start(&profile->state->order);
	reader_read_batches(reader, add_batch, profile);
	if (profile->run.has_accesses) /* which the order does not hold */
		order_free(&profile->state->order);
	if (reader_damage(reader)) {
		profile->run.damage = intern_text(reader_damage(reader));
		say("%s: %s", path, profile->run.damage);
	}
	if (options->filter.region && profile->state->region == NO_INDEX)
		fatal("%s has no region '%s'", path, options->filter.region);
	profile_resolve(profile);
	return profile;
}

/* Replaying starts from the same state as loading, so it finds the same stacks and origins. */
void profile_replay(struct profile *profile, visitor *visit, void *context)
{
	struct profile_state *state = profile->state;

	if (state->order.samples) {
		order_replay(&state->order, profile, visit, context);
		return;
	}
	processes_forget(profile);
	arrfree(state->counters);
	intern_free(&state->counter_keys);
	state->region = NO_INDEX;
	profile->run.is_ours = false;
	state->visit = visit;
	state->visit_context = context;
	reader_read_batches(state->reader, add_batch, profile);
	state->visit = NULL;
}

const char *profile_fact(const struct profile *profile, const char *key)
{
	ARRAY_FOREACH(fact, profile->run.about)
		if (strcmp(fact->key, key) == 0)
			return fact->value;
	return NULL;
}

bool profile_is_coverage(const struct profile *profile)
{
	const char *command = profile_fact(profile, "command");

	return command && strcmp(command, "cover") == 0;
}

static bool has_clock(const struct profile *profile, const char *unit)
{
	return strcmp(profile_fact(profile, "clock") ?: "", unit) == 0;
}

bool profile_is_emulated(const struct profile *profile)
{
	return has_clock(profile, "instructions");
}

bool profile_is_modelled(const struct profile *profile)
{
	return has_clock(profile, "cycles");
}

uint64_t profile_nanoseconds(const struct profile *profile, uint64_t tsc)
{
	unsigned __int128 ticks = tsc - min_u64(tsc, profile->run.start_tsc);

	if (profile->run.tsc_hz == NS_PER_SECOND) /* as on emulated machines; dividing is slow */
		return (uint64_t)ticks;
	return (uint64_t)(ticks * NS_PER_SECOND / profile->run.tsc_hz);
}

static void free_state(struct profile_state *state)
{
	struct intern *tables[] = {
		&state->event_keys,    &state->image_keys,  &state->function_keys,
		&state->location_keys, &state->stack_keys,  &state->branch_keys,
		&state->block_keys,    &state->origin_keys, &state->counter_keys,
		&state->process_keys,  &state->thread_keys, &state->symbol_keys,
		&state->path_keys,     &state->data_keys,
	};

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		intern_free(tables[i]);
	if (state->reader)
		reader_close(state->reader);
	arrfree(state->described);
	arrfree(state->counters);
	arrfree(state->processes);
	arrfree(state->threads);
	order_free(&state->order);
	free(state->chains.entries);
	free(state->branch_cache);
	free(state);
}

void profile_free(struct profile *profile)
{
	processes_forget(profile);
	free_state(profile->state);
	ARRAY_FOREACH(image, profile->images)
		image_free(*image);
	ARRAY_FOREACH(location, profile->locations)
		arrfree(location->frames);
	ARRAY_FOREACH(path, profile->paths)
		arrfree(path->functions);
	arrfree(profile->run.about);
	arrfree(profile->events);
	arrfree(profile->images);
	arrfree(profile->functions);
	arrfree(profile->locations);
	arrfree(profile->stacks);
	arrfree(profile->paths);
	arrfree(profile->branches);
	arrfree(profile->blocks);
	arrfree(profile->origins);
	arrfree(profile->counts);
	free(profile);
}
