/* Sums the loads and stores of `record -d`: by variable or region, and by contended cache line. */
#pragma once

#include "tools/report/profile/data.h"
#include "tools/report/symbols/variables.h"

#define CACHE_LINE_SIZE 64
#define L1_LATENCY      5 /* cycles that even a hit takes on current cores; they are not lost */

/* The levels that reports show. */
enum level {
	LEVEL_L1,
	LEVEL_FILL_BUFFER,
	LEVEL_L2,
	LEVEL_L3,
	LEVEL_PEER,
	LEVEL_DRAM,
	LEVEL_OTHER,
	LEVELS
};

/* All but `cycles` and `latency` count samples. */
struct access_tally {
	uint64_t cycles; /* lost: each latency past L1_LATENCY, times its sample's period */
	uint64_t samples, loads, stores;
	uint64_t latency;        /* the sum over the loads */
	uint64_t levels[LEVELS]; /* where the loads found their data */
	uint64_t store_misses, tlb_misses;
	uint64_t contended; /* see access_is_contended */
};

struct code_row {
	const struct function *function;
	struct access_tally tally;
};

/* A variable, or a region of memory that has none. */
struct data_row {
	const char *name;
	const char *kind;    /* "variable", "section", "heap", "stack", "mapping" or "unknown" */
	struct image *image; /* NULL for a region */
	const char *file;    /* the source file of a static variable, or NULL */
	uint64_t start;      /* the link address of a variable, else 0 */
	uint64_t size;       /* of a variable, or the largest mapping of a region; 0 if unknown */
	struct access_tally tally;
	struct code_row *code; /* most cycles first */
};

struct memory_table {
	struct access_tally total;
	struct data_row *rows; /* most cycles first */
};

/* What one thread did at one offset of a line, from one function. */
struct line_user {
	uint32_t offset, size; /* in the line; `size` is 0 if the CPU does not say */
	uint32_t row;          /* the variable or region, in the table's `rows` */
	uint32_t location;     /* of the first instruction that was seen */
	uint64_t row_offset;   /* in the variable */
	const struct origin *origin;
	const struct function *function;
	struct access_tally tally;
	uint64_t weight, written, missed; /* estimated accesses: all, stores, and contended ones */
};

enum verdict {
	SHARING_UNKNOWN, /* too few samples */
	SHARING_FALSE,   /* the CPUs use different bytes of the line */
	SHARING_TRUE,    /* they use the same bytes */
	SHARING_MIXED,
	VERDICTS
};

struct shared_line {
	uint64_t address; /* in the first process that was seen to use it */
	const char *name; /* of the variables or the region in it */
	enum verdict verdict;
	struct access_tally tally;
	struct line_user *users; /* by offset, then by thread */
};

struct sharing_table {
	struct access_tally total, contended; /* of all lines, and of these */
	struct shared_line *lines;            /* most cycles first */
	struct data_row *rows;
	const struct profile *profile;
	struct typed_variables types;
};

extern const struct fact level_names[LEVELS]; /* a key and a heading for each */
extern const char *const verdict_names[VERDICTS];

/* These read the profile again, and take the samples of one event or, with NO_INDEX, of all. */
struct memory_table profile_memory(struct profile *profile, uint32_t event);
void memory_table_free(struct memory_table *table);
struct sharing_table profile_sharing(struct profile *profile, uint32_t event);
void sharing_table_free(struct sharing_table *table);

/* Returns text such as "stats.hits", "table+0x48" or "[heap]". It reads DWARF, so it is slow. */
const char *sharing_field(struct sharing_table *table, const struct line_user *user);

/* The rest is shared by the files that make those two. */

/* Numbers the rows, one for each variable or name of a region. */
struct data_rows {
	struct profile *profile;
	struct data_row *rows;
	struct intern place_keys, name_keys;
	uint32_t *row_of_place;
};

uint32_t data_rows_find(struct data_rows *rows, struct data_place place, uint64_t address);

/* Adds the file or image to the names that several rows share, and frees all but `rows`. */
void data_rows_finish(struct data_rows *rows);

/* Whether the sample has a load or store, and is of the event. */
static inline bool visit_has_access(const struct visit *visit, uint32_t event)
{
	return visit->access && visit->access->flags & (ACCESS_LOAD | ACCESS_STORE) &&
	       (event == NO_INDEX || visit->origin->event == event);
}

static inline bool access_is_store_miss(const struct access *access)
{
	return !(access->flags & ACCESS_LOAD) && access->source != SOURCE_L1 &&
	       access->source != SOURCE_UNKNOWN;
}

/* Whether another CPU took the line away or, for a store that says no more, may have. */
static inline bool access_is_contended(const struct access *access)
{
	return access->flags & ACCESS_MODIFIED || access->source == SOURCE_L1_MISS;
}

enum verdict sharing_verdict(const struct shared_line *line);

static inline const struct function *visit_function(const struct profile *profile,
						    const struct visit *visit)
{
	return location_function(profile, stack_locations(profile, visit->stack)[0]);
}

#define VISIT_CACHE_BITS 13

/* Remembers where the samples of one origin and stack are summed, for a range of data addresses. */
struct visit_cache {
	struct cached_visit {
		uint64_t start, maker; /* `maker` has the low halves of the origin's and the stack's
					  addresses */
		uint32_t size, generation;
		uint32_t outer, inner; /* the caller's indices */
	} entries[BIT(VISIT_CACHE_BITS)];
};

/*
 * Returns whether the entry was there. If not, the caller fills in its indices, and may widen it
 * from the one address to others that differ in the low `shift` bits.
 */
ALWAYS_INLINE bool visit_cache_find(struct visit_cache *cache, const struct profile *profile,
				    const struct visit *visit, unsigned shift,
				    struct cached_visit **found)
{
	uint64_t address = visit->access->address;
	uint64_t maker = (uintptr_t)visit->origin << 32 | (uint32_t)(uintptr_t)visit->stack;
	uint32_t generation = profile->generation + profile->data_generation;
	struct cached_visit *entry = *found =
		&cache->entries[((address >> shift) + maker * 8191) * GOLDEN_RATIO >>
				(64 - VISIT_CACHE_BITS)];

	if (address - entry->start < entry->size && entry->maker == maker &&
	    entry->generation == generation)
		return true;
	*entry = (struct cached_visit){address, maker, 1, generation, 0, 0};
	return false;
}

void access_tally_count(struct access_tally *tally, const struct visit *visit);
void access_tally_add(struct access_tally *sum, const struct access_tally *more);

/* For comparison functions: the costlier comes first. */
int access_tally_compare(const struct access_tally *a, const struct access_tally *b);
