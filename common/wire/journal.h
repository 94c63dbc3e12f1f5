/*
 * Settings are the records that give later ones their meaning: events, periods, mappings and names.
 * The journal keeps those still in force, to be sent again for a receiver that missed some.
 */
#pragma once

#include "common/note.h"

#define JOURNAL_SIZE        (512 * KIB)
#define JOURNAL_SLACK       (64 * KIB) /* for retired entries, so that compacting is rare */
#define JOURNAL_BUCKET_BITS 12

struct journal_entry {
	uint64_t owner;  /* the process, thread or counter whose end retires it; then 0 */
	uint32_t older;  /* the next entry in its bucket */
	uint32_t number; /* among all settings */
	struct pmclog_header record;
} PMCLOG_PACKED;

/* All zero is an empty journal. */
struct journal {
	uint32_t settings;    /* ever added */
	uint32_t count, size; /* of the entries in force */
	uint32_t end;         /* of all entries, with the retired ones */
	bool overflowed;      /* some setting in force is missing */
	/* A hash table by owner. Each link is an entry's offset plus 1, or 0 at a chain's end. */
	uint32_t buckets[1 << JOURNAL_BUCKET_BITS];
	uint32_t entries[(JOURNAL_SIZE + JOURNAL_SLACK) / 4];
};

/* Call this for every record. Returns whether the record is a setting. */
bool journal_add(struct journal *journal, const struct pmclog_header *record);

/* Drops the retired entries, so that the first `size` bytes hold all those in force, in order. */
void journal_compact(struct journal *journal);

static inline struct journal_entry *journal_at(struct journal *journal, size_t offset)
{
	return (struct journal_entry *)&journal->entries[offset / 4];
}

static inline uint32_t journal_entry_size(const struct pmclog_header *record)
{
	return (uint32_t)offsetof(struct journal_entry, record) + record->length;
}
