/*
 * QEMU carries out `rep movs` and `rep stos` one element at a time. Only a round that reaches a new
 * line means anything to the caches, so the plugin carries out the other rounds itself.
 */
#pragma once

#include <stdint.h>

#define STRING_BYTES_PER_CYCLE 32

struct cpu;

/* The latest access of such an instruction. */
struct rep_round {
	uint32_t info; /* QEMU's description */
	uint32_t size;
};

/* The CPU is between two rounds of a `rep`. Takes it to the end of its line, but never to the end.
 */
void rep_skip_rounds(struct cpu *cpu);
