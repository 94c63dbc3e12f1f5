/* Keeps the CPUs' caches coherent. Only hierarchy.c uses it. */
#pragma once

#include "tools/vpmu/core/hierarchy.h"

struct claim {
	bool transferred; /* another CPU had to give the line up */
	bool exclusive;   /* this CPU may write to it without another claim */
	bool contended;   /* every access must make a claim */
};

/* Notes that `cpu` reads or writes the line of an entry of L3, at its time `cycle`. */
struct claim sharing_claim(struct hierarchy *cpu, size_t place, bool writes, uint64_t cycle);
/* Takes a line that is about to leave L3 from all CPUs. */
void sharing_evict(struct package *package, uint64_t line, uint64_t holders);
