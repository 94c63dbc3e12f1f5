/* A made-up run for wire_test.c: its stream, and all that a decoder should get from it. */
#pragma once

#include <string.h>

#include "common/note.h"
#include "common/wire/wire.h"
#include "tools/lib/array.h"

#define CPUS      4
#define PROCESSES 3

/* What a sample's meaning depends on. */
struct settings {
	uint64_t mapping[PROCESSES], period[CPUS];
};

struct sent {
	uint64_t tsc; /* rises, and so tells which record this is */
	size_t offset;
	uint64_t mapping, period;
};

struct wire_run {
	uint64_t random, tsc, samples;
	bool has_accesses; /* which the first release lacks */
	struct wire_encoder *encoder;
	struct settings settings;
	uint32_t pids[PROCESSES], dithers[CPUS];
	struct sent *sent;
	uint8_t *log, *output, *wire;
};

void wire_run_start(struct wire_run *run, struct wire_options options, uint64_t seed);
record_sink wire_run_put;

/* One step in `rarity` is something other than a sample, and one in `tameness` is a wild one. */
void wire_run_finish(struct wire_run *run, size_t steps, size_t rarity, size_t tameness);

/* Starts and finishes one. */
struct wire_run wire_run_make(struct wire_options options, size_t steps, size_t rarity,
			      size_t tameness);
void wire_run_free(struct wire_run *run);

static inline uint64_t below(uint64_t *random, uint64_t limit)
{
	return (random_next(random) >> 8) % limit;
}

static inline void append(uint8_t **array, const void *bytes, size_t size)
{
	if (size)
		memcpy(arraddnptr(*array, size), bytes, size);
}

static inline void apply(struct settings *settings, const struct pmclog_header *record)
{
	const struct pmclog_map_in *map = (const void *)record;
	const struct note_header *note = note_of(record);
	const struct note_period *period = (const void *)((const struct note_header *)record + 1);

	if (record->type == PMCLOG_MAP_IN)
		settings->mapping[map->pid % PROCESSES] = map->start;
	if (note && note->tag == (NOTE_TAG | NOTE_PERIOD))
		settings->period[period->cpu] = period->period;
}

static inline struct sent describe(const struct settings *settings,
				   const struct pmclog_header *record)
{
	const struct pmclog_callchain *chain = (const void *)record;
	struct sent sent = {.tsc = record->tsc};

	if (record->type == PMCLOG_CALLCHAIN) {
		sent.mapping = settings->mapping[chain->pid % PROCESSES];
		sent.period = settings->period[chain->flags >> PMCLOG_CHAIN_CPU_SHIFT];
	}
	return sent;
}
