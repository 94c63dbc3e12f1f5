/* Checking records, and joining those that make up one note. */
#pragma once

#include "common/note.h"

/* Whether a record holds all the fields of its type, and its path ends in NUL. */
bool record_is_sound(const struct pmclog_header *record);

struct note {
	enum note_kind kind;
	uint64_t tsc;
	const void *payload; /* holds its kind's struct; aligned to 8, and followed by a NUL */
	size_t size;
};

/* A joiner starts out zeroed. */
struct note_joiner {
	uint8_t *bytes;
	uint32_t tag; /* the tag of the unfinished note, or 0 */
};

bool record_is_note(const struct pmclog_header *record);

/* Returns true if `record` completes a valid note. The note lasts until the next call. */
bool note_join(struct note_joiner *joiner, const struct pmclog_header *record, struct note *note);

void note_joiner_free(struct note_joiner *joiner);

/* Copies the branches that a NOTE_SAMPLE of `size` bytes really holds, and returns how many. */
size_t note_branches(const struct note_sample *note, size_t size,
		     struct branch branches[SAMPLE_MAX_BRANCHES]);

void link_loss_add(struct note_link_loss *sum, const struct note_link_loss *loss);

/* Returns the interned event name of a PMCALLOCATEDYN record from bareprof or from FreeBSD. */
const char *record_event_name(const struct pmclog_allocate_named *record);

/* The period in a PMCALLOCATE or PMCALLOCATEDYN record; 0 if it has none. */
uint64_t record_period(const struct pmclog_header *record);
