/*
 * Notes: what pmclog has no field for, carried in USERDATA records longer than 24 bytes, which
 * FreeBSD's reader skips. A payload over NOTE_MAX_PAYLOAD continues in the records that follow.
 * Readers skip kinds that they do not know. Strings end in NUL.
 */
#pragma once

#include "common/sample.h"

#define NOTE_TAG          0x42500000U /* "BP", with the kind in the low 16 bits */
#define NOTE_KIND_MASK    0xffffU
#define NOTE_VERSION      1
#define NOTE_CONTINUES    0x1U
#define NOTE_MAX_PAYLOAD  4104
#define NOTE_ALL          UINT32_MAX /* in place of one CPU or region */
#define NOTE_MAX_BUILD_ID 32

enum note_kind {
	NOTE_ABOUT = 1, /* "key=value" strings on the machine and the run; keys may repeat */
	NOTE_IMAGE,     /* struct note_image */
	NOTE_SAMPLE,    /* struct note_sample */
	NOTE_PERIOD,    /* struct note_period */
	NOTE_TRAILER,   /* struct note_trailer */
	NOTE_LINK_LOSS, /* struct note_link_loss */
	NOTE_SYMBOLS,   /* written by the host: names of the functions that the profile touches */
	NOTE_BACKTRACE, /* struct note_backtrace */
	NOTE_MISSED,    /* struct note_missed */
	NOTE_REGION,    /* struct note_region */
	NOTE_SCOPE,     /* struct note_scope */
	NOTE_COUNT,     /* struct note_count */
	NOTE_COVERAGE,  /* counts of taken branches */
	NOTE_TRACE,     /* taken branches in order */
	NOTE_ARGUMENTS, /* struct note_arguments */
	NOTE_ACCESS,    /* struct access, of the next CALLCHAIN */
	NOTE_MAPPING,   /* struct note_mapping */
	NOTE_VARIABLES, /* like NOTE_SYMBOLS, for the variables that the profile touches */
	NOTE_OUTPUT,    /* struct note_output */
};

struct note_header {
	struct pmclog_header header;
	uint32_t tag;
	uint8_t version;
	uint8_t flags;
	uint16_t size; /* of the payload in this record, without padding */
} PMCLOG_PACKED;

_Static_assert(sizeof(struct note_header) + NOTE_MAX_PAYLOAD == PMCLOG_MAX_RECORD, "note layout");

/*
 * Code of an ELF file lies at [start, end) of a process, `bias` above its link addresses.
 * The MAP_IN or PROCEXEC after it says the same less exactly, for FreeBSD's reader.
 */
struct note_image {
	uint64_t start, end, bias;
	uint32_t pid;
	uint32_t build_id_size; /* 0 for a file that the program itself made */
	uint8_t build_id[NOTE_MAX_BUILD_ID];
	char path[]; /* on the host */
} PMCLOG_PACKED;

/* Directly before the CALLCHAIN of a sample that has branches or an incomplete chain. */
struct note_sample {
	uint16_t end; /* enum chain_end */
	uint16_t branch_count;
	struct branch branches[];
} PMCLOG_PACKED;

/* From here on, a sample of this event on this CPU stands for `period` events. */
struct note_period {
	uint32_t id, cpu;
	uint64_t period;
} PMCLOG_PACKED;

enum run_end {
	RUN_EXITED,    /* status: the program's exit status */
	RUN_KILLED,    /* status: the signal that ended the program */
	RUN_STOPPED,   /* the host asked */
	RUN_TIMED_OUT, /* the plan's time limit passed */
	RUN_DEADLOCK,
	RUN_NO_MEMORY,
	RUN_CANNOT_EXECUTE, /* status: the errno */
	RUN_FAILED,         /* the plan cannot be carried out here; a notice has said why */
	RUN_PANIC,
};

enum loss {
	LOSS_RING_FULL,
	LOSS_THINNED, /* dropped evenly because the send queue was filling; periods allow for it */
	LOSS_OUTSIDE, /* the overflow's NMI came when nothing was being measured */
	LOSS_IMPRECISE, /* a precise record did not say which instruction or event it was for */
	LOSS_CAUSES = 8
};

/* The last record before CLOSELOG. `taken` is the samples in the log plus all of `lost`. */
struct note_trailer {
	uint32_t end; /* enum run_end */
	uint32_t status;
	uint64_t taken;
	uint64_t lost[LOSS_CAUSES];
	uint64_t deferred; /* samples finished by a deferred capture */
	uint64_t unclaimed_nmis;
	uint64_t interrupts; /* of any kind while the program ran, NMIs included */
	uint64_t ticks;      /* of the TSC while the program ran */
} PMCLOG_PACKED;

/*
 * The decoder writes a DROPNOTIFY at each gap in the serial stream, and this once it knows what
 * one or more gaps cost. Later samples have their mappings and periods, but a NOTE_SCOPE may be
 * missing. The trailer counts these samples as in the log.
 */
struct note_link_loss {
	uint64_t samples, records;
	uint64_t message_bytes; /* of the program's output and files, and the kernel's notices */
	uint32_t gaps;
	uint32_t cut; /* 1: the stream's end is missing, so these counts are only lower bounds */
} PMCLOG_PACKED;

/* A kernel panic (pid is PMCLOG_KERNEL_PID) or a fault that ends a process. */
struct note_backtrace {
	uint32_t pid;
	uint32_t signal;
	char message[160];
	uint8_t code[16];  /* the bytes at frames[0], or zeros */
	uint64_t frames[]; /* as in struct sample */
} PMCLOG_PACKED;

/* The program asked for something that is not here. Each is logged once. */
enum missed {
	MISSED_PATH,        /* name: the absolute path */
	MISSED_SYSTEM_CALL, /* number */
};

struct note_missed {
	uint32_t what; /* enum missed */
	uint32_t number;
	char name[];
} PMCLOG_PACKED;

#define NOTE_MAX_ARGUMENTS 256 /* with the NUL; longer ones are cut */

/* A process's arguments, joined by spaces. A child has its parent's until it gets its own. */
struct note_arguments {
	uint32_t pid;
	char text[];
} PMCLOG_PACKED;

/* Names a region of bareprof.h, before its first use. Regions are numbered from 0. */
struct note_region {
	uint32_t region;
	char name[];
} PMCLOG_PACKED;

/* While sampling: a thread enters or leaves a region. Regions nest. */
struct note_scope {
	uint32_t tid, region;
	uint32_t entered;
} PMCLOG_PACKED;

/*
 * The total of one event in one run, on one CPU or NOTE_ALL, in one region or NOTE_ALL.
 * Events that do not fit the counters together are counted in separate passes of the same run.
 */
struct note_count {
	uint32_t id, run, cpu, region;
	uint64_t count;
	uint64_t iterations;                      /* that the program gave for the region, summed */
	uint64_t ticks;                           /* of the TSC, from start to end of the pass */
	uint64_t actual_cycles, reference_cycles; /* APERF and MPERF over the pass; 0 if absent */
	uint64_t smis;                            /* over the pass; UINT64_MAX if unknown */
} PMCLOG_PACKED;

/* `stat --vary` adds two runs: one in which the program's clocks are fast, and one with samples. */
#define NOTE_RUN_FAST_CLOCK (UINT32_MAX - 1)
#define NOTE_RUN_SAMPLED    (UINT32_MAX - 2)

/* With `stat --vary`: the next bytes of a run's standard output. Each run starts with no bytes. */
struct note_output {
	uint32_t run;
	char bytes[];
} PMCLOG_PACKED;

/* Returns NULL if the record is not a note. Its `size` has yet to be checked. */
static inline const struct note_header *note_of(const struct pmclog_header *record)
{
	const struct note_header *note = (const struct note_header *)record;
	bool is_note = record->type == PMCLOG_USERDATA && record->length > sizeof(*note) &&
		       (note->tag & ~NOTE_KIND_MASK) == NOTE_TAG;

	return is_note ? note : NULL;
}

/* The start of a note's one record, for `size` up to NOTE_MAX_PAYLOAD. */
static inline struct note_header note_header(enum note_kind kind, uint64_t tsc, size_t size)
{
	return (struct note_header){
		.header = pmclog_header(PMCLOG_USERDATA, sizeof(struct note_header) + size, tsc),
		.tag = NOTE_TAG | kind,
		.version = NOTE_VERSION,
		.size = (uint16_t)size};
}

/* Receives whole pmclog records. */
typedef void record_sink(void *context, const struct pmclog_header *record);

/* Passes `payload` to `sink` as one note, in as many records as it takes. `size` is not 0. */
void note_write(record_sink *sink, void *context, enum note_kind kind, uint64_t tsc,
		const void *payload, size_t size);
