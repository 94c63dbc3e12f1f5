/* A sample's call chain, through the kernel's trap frames into the program's. Safe in NMI. */
#pragma once

#include "kernel/profile/thread.h"

/* Declares `name`, pointing to room for any sample. */
#define SAMPLE_BUFFER(name)                                       \
	uint64_t name##_room[SAMPLE_MAX_SIZE / sizeof(uint64_t)]; \
	struct sample *(name) = (struct sample *)name##_room

/* Boot only, once on each CPU. */
void chain_start(struct cpu *cpu);

/* Stores the chain that starts at `frame`, with the program's part if `thread` has an unwinder. */
struct unwind_result chain_walk(struct cpu *cpu, const struct thread_profile *thread,
				const struct trap_frame *frame, uint64_t *frames);

static inline void chain_finish(struct sample *sample, struct unwind_result result)
{
	sample->depth = (uint16_t)(result.end - sample->frames);
	sample->end = (uint8_t)result.why;
}

/* Registers from which a walk starts at the caller of the function that uses this. */
#define CHAIN_CALLER()                                                             \
	((struct trap_frame){.rip = (uint64_t)__builtin_return_address(0) - 1,     \
			     .rsp = (uint64_t)__builtin_frame_address(0) + 16,     \
			     .rbp = *(const uint64_t *)__builtin_frame_address(0), \
			     .cs = SELECTOR_KERNEL_CODE})
