/*
 * The step from a Go thread's system stack to the goroutine that it works for. The runtime saves
 * the goroutine's RSP and RIP in runtime.g before it switches, and the thread finds that through
 * FS.
 */
#pragma once

#include "arch/x86/instructions.h"
#include "arch/x86/msr.h"
#include "kernel/profile/walk.h"

/* Offsets in runtime.g and runtime.m that are the same from Go 1.18 to 1.26. */
#define G_STACK_LO 0
#define G_STACK_HI 8
#define G_M        48
#define G_SCHED_SP 56
#define G_SCHED_PC 64
#define M_G0       0

/* Returns 0 if the word cannot be read. It opens no window, because stacks need them all. */
static inline uint64_t go_field(const struct unwinder *unwinder, uint64_t object, int64_t offset)
{
	uint64_t address = object + (uint64_t)offset;
	const uint8_t *word = object && address % sizeof(uint64_t) == 0 && unwinder->find_code
				      ? unwinder->find_code(unwinder, address)
				      : NULL;

	return word ? *(const stack_word *)word : 0;
}

/* Moves the walk to the goroutine's stack, and for UNWIND_GO_YIELD to its instruction too. */
static inline unsigned walk_to_goroutine(struct walk *walk, const struct unwind_rule *rule)
{
	const struct unwinder *unwinder = walk->unwinder;
	uint64_t m =
		go_field(unwinder, go_field(unwinder, rdmsr(MSR_FS_BASE), rule->go.tls_g), G_M);
	uint64_t g0 = go_field(unwinder, m, M_G0), g = go_field(unwinder, m, rule->go.m_curg);

	/* During a context switch, FS may belong to another thread. */
	if (walk->at.sp < go_field(unwinder, g0, G_STACK_LO) ||
	    walk->at.sp >= go_field(unwinder, g0, G_STACK_HI))
		return CHAIN_BAD_RULE;

	/* Once the goroutine has been descheduled, the scheduler has no caller. */
	if (rule->kind == UNWIND_GO_YIELD && (!g || walk->is_dispatching))
		return CHAIN_COMPLETE;
	walk->at.sp = go_field(unwinder, g, G_SCHED_SP);
	if (rule->kind == UNWIND_GO_YIELD)
		walk->at.frame = go_field(unwinder, g, G_SCHED_PC);
	return walk->at.sp ? WALK_GOES_ON : CHAIN_BAD_RULE;
}
