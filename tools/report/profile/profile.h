/*
 * A profile in memory. Its size depends on the number of distinct call chains, not of samples: each
 * record adds to a tally, and profile_resolve then names each distinct address once. Lists are
 * arrays (array.h) that refer to each other by index. All names are interned and safe to show.
 */
#pragma once

#include <string.h>

#include "tools/lib/array.h"
#include "tools/lib/intern.h"
#include "tools/report/symbols/function_name.h"
#include "tools/serial-decode/record.h"

#define RECENT_BITS 14

struct profile;

/* Samples are kept if they match every part that is set. */
struct filter {
	uint32_t *pids, *tids, *cpus;
	const char *command; /* the name of a process or a thread */
	const char *region;
	const char *function; /* anywhere in the chain */
	double from, to;      /* seconds into the log; `to` is 0 for its end */
};

struct profile_options {
	const char *root;
	struct filter filter;
	bool leaves_only;  /* callers are of no use, so they may be left out */
	bool times_only;   /* a replay may leave out addresses and branches */
	bool branches;     /* tally the branch records */
	bool sources;      /* give each frame its file and line */
	bool inlines;      /* give inlined calls frames of their own */
	bool full_names;   /* with all of C++'s template arguments and parameters */
	bool name_by_line; /* count each line as a function of its own */

	/* Sees each note while the mappings of that moment hold. May be NULL. */
	void (*on_note)(struct profile *profile, const struct note *note);
};

struct tally {
	uint64_t samples;
	uint64_t weight; /* the events that they stand for */
};

/* Counters of one event on several CPUs are one event. */
struct sampled_event {
	const char *name;
	struct tally total;
	uint64_t ends[CHAIN_ENDS];
	uint64_t unfiltered; /* samples in the log */
	bool has_callers, has_period;
};

struct function {
	const char *name; /* differs from that of every other function */
	struct function_name naming;
	struct image *image;
	uint64_t start, end; /* link addresses; 0 if inlined */
	bool inlined;
};

struct frame {
	uint32_t function;
	uint32_t line;
	const char *file; /* NULL if unknown or not asked for */
};

struct location {
	uint32_t image;
	uint64_t address;     /* a link address; in a caller, of a byte of its call */
	struct frame *frames; /* innermost first */
};

/* A call chain, as addresses. */
struct stack {
	uint32_t event;
	uint16_t end; /* enum chain_end */
	uint16_t depth;
	struct tally tally;
	uint32_t path; /* NO_INDEX until it is resolved */
};

/* A call chain, as functions. Several stacks share one. */
struct path {
	uint32_t event;
	uint16_t end;
	bool is_kept; /* by the filter */
	struct tally tally;
	uint32_t *functions; /* innermost first */
};

/* A taken branch, or the block of straight-line code between two taken branches. */
struct span {
	uint32_t event, from, to; /* `from` and `to` are locations */
	uint64_t count;
	uint64_t judged, mispredicted; /* branch records with a prediction, and those that missed */
	uint64_t timed, cycles;        /* of a block: records that have cycles, and their sum */
};

/* The samples of one event that one thread took on one CPU. */
struct origin {
	uint32_t event, pid, tid, cpu;
	const char *process_name, *thread_name;
	struct tally tally;
	uint32_t counter, thread;
};

/* What a counter read when one process exited or, with a pid of NOTE_ALL, when the run ended. */
struct count {
	const char *event, *process_name;
	uint32_t pid;
	uint64_t value;
};

struct mapping {
	uint64_t start, end, bias;
	uint32_t image;  /* in a mapping of data, the number of its struct mapped_data */
	uint64_t serial; /* of the record that made it */
};

struct logged_process {
	const char *name;
	const char *arguments;    /* the last that were logged, or NULL */
	struct mapping *mappings; /* sorted and disjoint */
	uint64_t serial;          /* of the record that last changed them */
	struct mapping *data;     /* the same for data, in a profile of `record -d` */
};

struct fact {
	const char *key, *value;
};

/* What the log says about the run as a whole. */
struct run_facts {
	uint32_t version;
	uint64_t tsc_hz, start_tsc, first_sample_tsc, last_sample_tsc;
	const char *cpu_id;
	bool is_ours; /* not FreeBSD's own */
	bool has_branches, has_accesses;
	uint32_t program; /* the first image of a process */
	struct fact *about;
	bool has_trailer;
	struct note_trailer trailer;
	const char *fault;  /* the message of the last backtrace, or NULL */
	const char *damage; /* why the file could not be read to its end, or NULL */
	uint64_t drop_notices;
	struct note_link_loss link; /* summed */
};

struct profile {
	struct profile_options options;
	struct run_facts run;
	struct sampled_event *events;
	struct image **images; /* the first stands for addresses with no file or name */
	struct function *functions;
	struct location *locations;
	struct stack *stacks;
	struct path *paths;
	struct span *branches, *blocks;
	struct origin *origins;
	struct count *counts;

	/* The rest is private. A cache entry is valid only while its generation equals this one. */
	struct profile_state *state;
	uint32_t generation;
	uint32_t data_generation; /* grows with each mapping of data */
	struct recent_address {
		uint64_t address;
		uint32_t pid, generation, location;
	} recent[BIT(RECENT_BITS)];
};

typedef uint64_t unaligned_u64 __attribute__((aligned(4)));

/* One sample, as profile_replay hands it over. */
struct visit {
	uint64_t nanoseconds; /* into the log */
	uint64_t period;
	const struct origin *origin;
	const struct stack *stack;
	const unaligned_u64 *addresses; /* stack->depth of them, as logged */
	const struct branch *branches;
	size_t branch_count;
	const struct access *access; /* NULL if it has none */
};

typedef void visitor(void *context, const struct visit *visit);

/* Reads and resolves a whole file. Says on standard error if it is cut short or damaged. */
struct profile *profile_load(const char *path, const struct profile_options *options);

/* These build a profile record by record. profile_resolve may be called again after additions. */
struct profile *profile_new(const struct profile_options *options);
void profile_add(struct profile *profile, const struct pmclog_header *record);
void profile_resolve(struct profile *profile);

void profile_free(struct profile *profile);

/* Reads a loaded file again, and visits in file order each sample that the filter keeps. */
void profile_replay(struct profile *profile, visitor *visit, void *context);

/* Returns the process as of the current record. The pointer is valid until a process is added. */
struct logged_process *profile_process(struct profile *profile, uint32_t pid);

uint32_t profile_locate_anew(struct profile *profile, uint32_t pid, uint64_t address);

/* The location of an address of that process, or of the kernel, at the current record. */
static inline uint32_t profile_locate(struct profile *profile, uint32_t pid, uint64_t address)
{
	struct recent_address *recent =
		&profile->recent[(address + pid) * GOLDEN_RATIO >> (64 - RECENT_BITS)];

	if (unlikely(recent->address != address || recent->pid != pid ||
		     recent->generation != profile->generation))
		*recent = (struct recent_address){address, pid, profile->generation,
						  profile_locate_anew(profile, pid, address)};
	return recent->location;
}

/* Fills in the frames of one location, as profile_resolve does for all. */
void location_resolve(struct profile *profile, struct location *location);

/* The stack's `depth` locations, innermost first. */
const uint32_t *stack_locations(const struct profile *profile, const struct stack *stack);

/* The event of this name or, given NULL, the first with samples. An unknown name is fatal. */
uint32_t profile_event(const struct profile *profile, const char *name);

/* The value that a NOTE_ABOUT gave `key`, or NULL. */
const char *profile_fact(const struct profile *profile, const char *key);

/* Whether `bareprof cover` made the profile, which then has counts and no samples. */
bool profile_is_coverage(const struct profile *profile);

/* Whether time in the profile is a count of instructions. */
bool profile_is_emulated(const struct profile *profile);

/* Whether its times, cycles and misses come from the emulated PMU's core model. */
bool profile_is_modelled(const struct profile *profile);

/* How far into the log a time stamp lies. */
uint64_t profile_nanoseconds(const struct profile *profile, uint64_t tsc);

static inline void tally_add(struct tally *sum, struct tally more)
{
	sum->samples += more.samples;
	sum->weight += more.weight;
}

/* The function that a location lies in, or with inlining the innermost one. */
static inline const struct function *location_function(const struct profile *profile,
						       uint32_t index)
{
	return &profile->functions[profile->locations[index].frames[0].function];
}

static inline bool function_is_named(const struct function *function, const char *name)
{
	return function_name_matches(&function->naming, name);
}

static inline bool path_counts(const struct path *path, uint32_t event)
{
	return path->event == event && path->is_kept;
}

static inline bool stack_counts(const struct profile *profile, const struct stack *stack,
				uint32_t event)
{
	return stack->path != NO_INDEX && path_counts(&profile->paths[stack->path], event);
}

/* How the run ended; NULL if that is unknown, or the program exited with status 0. */
const char *run_end_text(const struct run_facts *run);
