/* NOTE_MAPPING: what lies at the data addresses of a process. Only `record -d` logs these. */
#pragma once

#include "common/pmclog.h"

#define MAPPING_MAX_CALLERS 16

/* The values are stored in profiles. */
enum mapping_kind {
	MAPPING_ANONYMOUS,
	MAPPING_HEAP,         /* made by brk */
	MAPPING_STACK,        /* all that the first thread's stack may grow into */
	MAPPING_THREAD_STACK, /* made with MAP_STACK */
	MAPPING_RESERVED,     /* anonymous and made without access, to be opened piece by piece */
	MAPPING_FILE,
	MAPPING_KINDS
};

/* It replaces whatever was at [start, end) before, so unmapping is not logged. */
struct note_mapping {
	uint64_t start, end;
	uint64_t offset; /* of `start` in the file */
	uint64_t inode;  /* of the file if the mapping is shared, else 0 */
	uint32_t pid;
	uint16_t kind;  /* enum mapping_kind */
	uint16_t depth; /* of `callers` */
	/* The call chain that asked for anonymous memory, as in struct sample. */
	uint64_t callers[MAPPING_MAX_CALLERS];
	char path[]; /* of the file, in the guest */
} PMCLOG_PACKED;
