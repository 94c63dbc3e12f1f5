/* What the files of this folder share while they read records. */
#pragma once

#include "common/mapping.h"
#include "tools/report/profile/chain_cache.h"
#include "tools/report/profile/order.h"
#include "tools/report/profile/profile.h"

/* One PMC id on one CPU, or on all CPUs (NOTE_ALL). */
struct logged_counter {
	uint32_t id, event;
	uint64_t period;
};

struct logged_thread {
	const char *name;
	uint32_t inside; /* how often it has entered the filter's region and not left */
};

struct profile_state {
	struct reader *reader;
	struct intern event_keys, image_keys, function_keys, location_keys, stack_keys, path_keys;
	struct intern branch_keys, block_keys, origin_keys;
	struct intern counter_keys, process_keys, thread_keys, symbol_keys, data_keys;
	struct function *described;
	struct logged_counter *counters;
	struct logged_process *processes;
	struct logged_thread *threads;
	struct note_joiner joiner;

	uint64_t serial;       /* of the current record, not counting samples */
	uint64_t before_notes; /* the serial of the last record that was no note */
	uint32_t region;       /* that the filter names, or NO_INDEX */
	uint64_t from_tsc, to_tsc;

	/* From the NOTE_SAMPLE before the next sample. */
	uint16_t end;
	uint16_t branch_count;
	struct branch branches[SAMPLE_MAX_BRANCHES];
	struct access access; /* from its NOTE_ACCESS; without one, the flags are 0 */

	/* The origin last looked up, which is mostly the next one too. */
	struct {
		uint32_t pid, tid, id, cpu, generation;
	} last_key;
	uint32_t last_origin;

	struct order order;
	struct chain_cache chains;
	struct cached_branch *branch_cache;

	visitor *visit; /* while replaying */
	void *visit_context;
};

/* counters.c */
void counter_declare(struct profile *profile, const struct pmclog_header *record);
void counter_set_period(struct profile *profile, const struct note_period *note);
void counter_add_count(struct profile *profile, uint32_t id, uint32_t pid, uint64_t value);
uint32_t counter_find(struct profile *profile, uint32_t id, uint32_t cpu);

/* data.c */
void process_add_data(struct profile *profile, const struct note_mapping *note);

/* processes.c. A new mapping replaces what it overlaps. */
void mappings_add(struct mapping **mappings, struct mapping mapping);
const struct mapping *mappings_find(const struct mapping *mappings, uint64_t address);
uint32_t thread_find(struct profile *profile, uint32_t tid);
uint32_t image_find(struct profile *profile, const char *path, struct build_id id);
void process_map(struct profile *profile, uint32_t pid, struct mapping mapping);
void process_add_image(struct profile *profile, const struct note_image *note);
void process_set_arguments(struct profile *profile, const struct note_arguments *note);
void process_add_record(struct profile *profile, const struct pmclog_header *record);
void processes_forget(struct profile *profile);

/* freebsd.c: mappings in logs that have no NOTE_IMAGE. */
void freebsd_map_in(struct profile *profile, uint32_t pid, const char *path, uint64_t start);
void freebsd_exec(struct profile *profile, const struct pmclog_exec *record);

/* The addresses of a sample, which are aligned to 4 only. */
struct chain {
	const struct pmclog_callchain *record;
	size_t first, depth; /* within record->frames */
};

/* multipart.c: leaves only addresses in the chain, and keeps its branches in the state. */
void sample_take_parts(struct profile_state *state, struct chain *chain);

/* stacks.c: adds the sample to the cache of chains. */
struct cached_chain stack_learn(struct profile *profile, struct chain chain, uint64_t key);

/* samples.c */
void sample_add_note(struct profile_state *state, const struct note *note);

/* Adds records as long as they are samples or their accesses, and returns how many were. */
size_t samples_add(struct profile *profile, const struct pmclog_header *const *records,
		   const uint64_t *hashes, size_t count);

/* Hashes the samples among the records, and prefetches the memory that samples_add will touch. */
void samples_prepare(const struct profile *profile, const struct pmclog_header *const *records,
		     size_t count, uint64_t *hashes);

/* branches.c: tallies the branch records of the current sample. */
void branches_add(struct profile *profile, uint32_t origin);
