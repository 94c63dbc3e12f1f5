/*
 * The memory hierarchy: each CPU's TLBs, L1I, L1D and L2, and the L3 that they share. It tells
 * where a line was found, and leaves time to the pipeline. Lines are physical.
 *
 * If CPUs run on threads of their own, they change what they share without locks. A race can cost a
 * miss more or less, and nothing else.
 */
#pragma once

#include "tools/vpmu/core/events.h"
#include "tools/vpmu/core/prefetch.h"
#include "tools/vpmu/core/tlb.h"

#define SHORTCUT_BITS   12
#define HIERARCHIES_MAX 256
#define CONTENDED_LINES 256

enum access_kind {
	ACCESS_FETCH,
	ACCESS_LOAD,
	ACCESS_STORE,
	ACCESS_UPDATE, /* the load of an instruction that then stores to the same place */
};

struct access {
	enum access_kind kind;
	uint64_t address, instruction; /* both virtual */
	uint64_t cycle;                /* when it happens */
	/* The rest is the result. */
	uint64_t physical;
	enum source source;
	bool tlb_missed, walked;
	bool foreseen;               /* by the prefetcher, in good time */
	unsigned lead;               /* see prefetch.h */
	unsigned translation_cycles; /* spent on the TLB miss */
	unsigned latency;            /* in cycles, with those; the pipeline fills it in */
	unsigned place;              /* the index of the line in L1 */
};

/* Almost every access hits L1. A shortcut finds its line there from the virtual address. */
struct shortcut {
	uint64_t line;
	uint32_t place;
	bool writable;
};

struct first_level {
	struct cache cache; /* an entry's value is the index of its shortcut */
	struct shortcut shortcuts[BIT(SHORTCUT_BITS)];
};

/* What the CPUs have in common. */
struct package {
	const struct uarch *uarch;
	bool prefetches;
	paging_fn *paging;
	struct cache l3; /* holds all that the others do; sharing.c explains the values */
	struct hierarchy *cpus[HIERARCHIES_MAX];
	unsigned cpu_count;
	struct contended_line {
		uint64_t line;
		unsigned user;             /* the CPU that used it last */
		uint32_t writes, accesses; /* by that CPU, since it took over */
		uint32_t transfers_left;   /* that the CPU before it would have caused meanwhile */
		uint64_t held_until;       /* in the user's cycles */
	} contended[CONTENDED_LINES];
};

struct hierarchy {
	struct first_level code, data;
	struct cache l2;
	struct tlb tlb;
	/* For each entry of the first data TLB, the lines whose shortcuts must go when it does. */
	struct page_use {
		uint64_t page, lines;
	} page_uses[DTLB_ENTRIES_MAX];
	struct prefetcher prefetcher;
	struct package *package;
	unsigned index;
	uint64_t *events;
};

void package_init(struct package *package, const struct uarch *uarch, bool prefetches,
		  paging_fn *paging);
void package_free(struct package *package);

/* `hierarchy` must be zeroed. It will add its events to `events`. */
void hierarchy_init(struct hierarchy *hierarchy, struct package *package, uint64_t *events);
void hierarchy_free(struct hierarchy *hierarchy);

/* Accesses the one line that holds the address. */
void hierarchy_access(struct hierarchy *hierarchy, struct access *access);

/* Takes the line that holds the address from every cache of every CPU. */
void hierarchy_flush_line(struct hierarchy *hierarchy, uint64_t address);

void hierarchy_flush_tlb(struct hierarchy *hierarchy, bool keep_global);
void hierarchy_flush_page(struct hierarchy *hierarchy, uint64_t address);

static inline struct shortcut *shortcut_of(struct first_level *level, uint64_t address)
{
	return &level->shortcuts[(address >> LINE_SHIFT) % BIT(SHORTCUT_BITS)];
}

/* Uses the line that holds all bytes from `first` to `last`, if a shortcut leads to it. */
static inline const struct shortcut *shortcut_use(struct first_level *level, uint64_t first,
						  uint64_t last)
{
	struct shortcut *shortcut = shortcut_of(level, first);

	if (unlikely(shortcut->line != last >> LINE_SHIFT))
		return NULL;
	cache_touch(&level->cache, shortcut->place);
	return shortcut;
}

/* Drops the shortcut to an entry of L1, if it has one. */
void shortcut_drop(struct first_level *level, size_t place);
