/*
 * Under QEMU the kernel gets files and standard input by calling the host. The two share a piece of
 * memory, the host window. It starts with struct host_call, and the host appends what it serves.
 * Spans count from the start of the window. docs/internals/linux.md describes the design.
 */
#pragma once

#include "common/plan.h"

#define HOST_WINDOW_SIZE (16 * GIB)
#define HOST_DOORBELL    0xe9 /* an I/O port */
#define HOST_NAME_SIZE   256
#define HOST_INPUT_SIZE  (64 * KIB)
#define HOST_OUTPUT_SIZE (256 * KIB)

/* The host numbers the files that it serves. No file has the number 0. */
#define HOST_ROOT       1
#define HOST_INPUT_FILE 2 /* standard input, if the plan says PLAN_INPUT_FILE */

enum host_call_kind {
	HOST_FIND,  /* `entry` describes `entry.name` in the folder `file` */
	HOST_LIST,  /* `data` is a struct host_entry for each name in the folder `file` */
	HOST_OPEN,  /* `data` is the contents of `file`, laid out as in the plan */
	HOST_IMAGE, /* `data` is the struct plan_image of `file` */
	HOST_DRAIN, /* returns when the host has taken the first `size` bytes of `output` */
	HOST_READ,  /* `input` has up to `size` bytes of standard input, and `size` says how many */
	HOST_POLL,  /* HOST_READ would not wait; `size` bytes are ready, or none at the end */
};

enum host_result {
	HOST_DONE,
	HOST_ABSENT, /* there is no such name, or no input yet */
	HOST_DENIED,
};

/* How long the host may wait for standard input. */
enum host_wait {
	HOST_WAIT_NEVER,
	HOST_WAIT_BRIEFLY, /* for HOST_BRIEF_NS */
	HOST_WAIT_FOREVER,
};

#define HOST_BRIEF_NS (NS_PER_SECOND / 100)

struct host_entry {
	uint32_t file;
	uint32_t mode; /* st_mode: a regular file, a folder or a symbolic link */
	uint32_t name_count;
	uint32_t modified_ns;
	int64_t modified;
	struct plan_span data; /* a link's target; for a regular file, only the size is set */
	char name[HOST_NAME_SIZE];
};

struct host_call {
	uint32_t kind;   /* enum host_call_kind */
	uint32_t result; /* enum host_result */
	uint32_t file;
	uint32_t wait; /* enum host_wait */
	uint64_t size;
	uint64_t position; /* how much of standard input this run has read */
	struct plan_span data;
	struct host_entry entry;
	uint8_t input[HOST_INPUT_SIZE];
	uint8_t output[HOST_OUTPUT_SIZE];
	bool takes_output; /* the host sets this before the boot if `output` may be used */
};

/* WIRE_SHARED_OUTPUT: the next `size` bytes of the window's `output` belong to `channel`. */
struct host_output {
	uint32_t channel, size;
};
