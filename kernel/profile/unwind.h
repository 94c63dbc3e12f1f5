/*
 * The stack walk: by unwind tables where they cover the code, else by frame pointers.
 * It reads only inside its windows, takes no lock and is bounded, so it is safe in NMI.
 * An unwinder has one user at a time. It needs nothing else of the kernel.
 */
#pragma once

#include "arch/x86/trap.h"
#include "common/sample.h"
#include "common/unwind_table.h"

#define UNWIND_WINDOWS    8
#define UNWIND_CACHE_SIZE 2048
#define UNWIND_SLACK      8 /* words past `limit` that a walk may write */

struct unwind_code {
	uint64_t start, end;
	uint64_t bias;                    /* run-time address less link address */
	const struct unwind_table *table; /* may be NULL */
};

/* All the code of an address space, in order of address. */
struct unwind_map {
	size_t count;
	const struct unwind_code *codes;
};

/* A range of stack that is mapped and so can be read. Another CPU may close it by zeroing `end`. */
struct unwind_window {
	uint64_t start;
	_Atomic uint64_t end;
};

/* A frame whose CFA is RSP + size. The two lie together, so that a step reads one cache line. */
struct unwind_plain {
	_Alignas(2 * sizeof(uint64_t)) uint64_t frame;
	uint64_t size;
};

struct unwinder {
	/* The table last used. It covers `size` addresses from `first`, at offset `skipped`. */
	struct {
		uint64_t first;
		uint32_t skipped, size; /* another CPU may zero `size` */
		const uint32_t *blocks;
		const struct unwind_row *rows;
		const struct unwind_rule *rules;
	} recent;
	uint64_t outermost; /* the outermost frame of the last walk that found one */

	/* The likeliest is first. It ends the one cache line that most walks need of all this. */
	struct unwind_window windows[UNWIND_WINDOWS];
	const struct unwind_map *_Atomic map;

	/* Optional: finds the code that holds `address`, or NULL. It is used in place of `map`. */
	const struct unwind_code *(*search_map)(const struct unwinder *unwinder, uint64_t address);
	/* Optional: may open a window on `address`, and says whether it did. */
	bool (*open_window)(struct unwinder *unwinder, uint64_t address);
	/* Optional: where a byte of code can be read, or NULL if it is not present. */
	const uint8_t *(*find_code)(const struct unwinder *unwinder, uint64_t address);

	/* After CHAIN_NOT_CODE: the address that was not code, and its stack pointer. */
	uint64_t stray_frame, stray_sp;

	/* Caches of the frames seen before, indexed by the low bits of their addresses. */
	uint64_t framed[UNWIND_CACHE_SIZE]; /* those with a frame pointer */
	struct unwind_plain plain[UNWIND_CACHE_SIZE];
	int16_t rbp[UNWIND_CACHE_SIZE]; /* of a plain frame, as in struct unwind_rule */
};

struct unwind_result {
	uint64_t *end; /* of the frames stored */
	enum chain_end why;
};

/* Call before the first walk, and whenever code has left the map. */
void unwind_forget(struct unwinder *unwinder);

/*
 * Stores `first` and then its callers from `out` up to `limit`, which lies above it. Each is one
 * past a byte of the instruction that it stands for, so `first` is usually registers->rip + 1.
 */
struct unwind_result unwind(struct unwinder *unwinder, const struct trap_frame *registers,
			    uint64_t first, uint64_t *out, uint64_t *limit);
