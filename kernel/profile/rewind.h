/*
 * Call chains for precise samples. The NMI comes some instructions after the sampled one, and by
 * then the program may have made calls and returned. The stack is walked as the NMI finds it, and
 * the calls and returns that the LBR shows since the sampled instruction are then undone. All of
 * this is safe in NMI.
 */
#pragma once

#include "kernel/profile/thread.h"

/* How to get from the chain at the NMI to that of the sampled instruction. */
struct rewind {
	uint64_t ip;
	uint32_t is_known;
	uint16_t calls;                        /* callers to drop, for the calls made since */
	uint16_t count;                        /* of `returns` */
	uint64_t returns[SAMPLE_MAX_BRANCHES]; /* callers to add, outermost first */
};

/* False if the program, now at `rip`, has run only the sampled instruction, and kept its callers.
 */
bool rewind_is_needed(const struct thread_profile *thread, const struct precise_record *record,
		      uint64_t rip);

/* `sample` has the chain at the NMI, which may stop at the program's first frame. */
void rewind_find(struct rewind *rewind, struct cpu *cpu, const struct precise_record *record,
		 const struct sample *sample);

/* Changes the sample's chain, which must not be followed by parts yet. */
void rewind_apply(const struct rewind *rewind, struct sample *sample);

static inline size_t rewind_size(const struct rewind *rewind)
{
	return offsetof(struct rewind, returns) + rewind->count * sizeof(uint64_t);
}
