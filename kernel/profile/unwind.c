/*
 * Nearly every frame is of one of two sorts: plain, with its CFA a constant above RSP, or framed,
 * with the usual frame pointer. Each sort has a cache by address and a tight loop. All else takes
 * the general step.
 */
#include <string.h>

#include "kernel/profile/walk.h"

void unwind_forget(struct unwinder *unwinder)
{
	memset(unwinder->plain, 0, sizeof(unwinder->plain));
	memset(unwinder->framed, 0, sizeof(unwinder->framed));
	unwinder->outermost = 0;
	unwinder->plain[0] = unwinder->framed[0] = 1; /* a frame of 0 must not match */
}

/* [sp, top) is readable. */
ALWAYS_INLINE void run_plain(struct walk *walk, uint64_t top, const uint64_t *limit)
{
	const struct unwinder *unwinder = walk->unwinder;

	do {
#pragma GCC unroll 8
		for (unsigned i = 0; i < UNWIND_SLACK; i++) {
			size_t slot = walk_slot(walk->frame);

			if (unwinder->plain[slot] != walk->frame)
				return;
			walk->sp += unwinder->size[slot];
			if (unlikely(walk->sp > top)) {
				__asm__(""
					: "+r"(walk->sp)); /* or the compiler keeps a copy at every
							      step */
				walk->sp -= ((const volatile uint64_t *)unwinder->size)[slot];
				return;
			}
			*walk->out++ = walk->frame;
			walk->frame = ((const stack_word *)walk->sp)[-1];
		}
	} while (walk->out < limit);
}

ALWAYS_INLINE void run_framed(struct walk *walk, uint64_t top, const uint64_t *limit)
{
	const struct unwinder *unwinder = walk->unwinder;
	uint64_t frame = walk->frame, rbp = walk->rbp, below = walk->sp - 1, *out = walk->out;
	uint64_t highest = max_u64(top, 16) - 16;

	do {
#pragma GCC unroll 8
		for (unsigned i = 0; i < UNWIND_SLACK; i++) {
			if (unwinder->framed[walk_slot(frame)] != frame || rbp <= below ||
			    rbp > highest)
				goto done;
			*out++ = frame;
			below = rbp;
			frame = ((const stack_word *)below)[1];
			rbp = ((const stack_word *)below)[0];
		}
	} while (out < limit);
done:
	if (out != walk->out)
		walk->sp = below + 16;
	walk->frame = frame;
	walk->rbp = rbp;
	walk->rbp_known = walk->out = out;
}

static bool is_plain(const struct unwind_rule *rule)
{
	return rule->kind == UNWIND_REGISTER && rule->base == UNWIND_RSP &&
	       rule->return_in == UNWIND_RETURN_ON_STACK && rule->offset > 0 &&
	       rule->offset % 8 == 0 && rule->rbp != UNWIND_AT_RBP;
}

static bool is_framed(const struct walk *walk, const struct unwind_rule *rule)
{
	if (rule->kind == UNWIND_UNKNOWN)
		return walk->saved_known != walk->out;
	return rule->kind == UNWIND_REGISTER && rule->base == UNWIND_RBP &&
	       rule->return_in == UNWIND_RETURN_ON_STACK && rule->offset == 16 && rule->rbp == -16;
}

/* Returns true if the frame is new to a cache, so that a fast loop may now get past it. */
static bool remember(const struct walk *walk, const struct unwind_rule *rule)
{
	struct unwinder *unwinder = walk->unwinder;
	size_t slot = walk_slot(walk->frame);
	uint64_t *key;

	if (is_plain(rule)) {
		key = &unwinder->plain[slot];
		unwinder->size[slot] = (uint64_t)rule->offset;
		unwinder->rbp[slot] = rule->rbp;
	} else if (is_framed(walk, rule)) {
		key = &unwinder->framed[slot];
	} else if (rule->kind == UNWIND_OUTERMOST) {
		key = &unwinder->outermost;
	} else {
		return false;
	}
	bool is_new = *key != walk->frame;

	*key = walk->frame;
	return is_new;
}

/* A first frame is kept whatever it is: the CPU really was there. */
static unsigned end_outside_code(struct walk *walk, const uint64_t *start)
{
	walk->unwinder->stray_frame = walk->frame;
	walk->unwinder->stray_sp = walk->sp;
	if (walk->out == start)
		*walk->out++ = walk->frame;
	else if (!walk->frame)
		return CHAIN_COMPLETE;
	return CHAIN_NOT_CODE;
}

static void run_fast(struct walk *walk, const uint64_t *limit)
{
	uint64_t top = walk_window_end(walk->unwinder, walk->sp, 0);

	for (const uint64_t *before = NULL; before != walk->out && walk->out < limit;) {
		before = walk->out;
		if (walk->unwinder->framed[walk_slot(walk->frame)] == walk->frame) {
			walk_recover_rbp(walk);
			run_framed(walk, top, limit);
		} else {
			run_plain(walk, top, limit);
		}
	}
}

static unsigned run(struct walk *walk, const uint64_t *start, const uint64_t *limit, bool fast)
{
	unsigned status = WALK_GOES_ON;

	while (status == WALK_GOES_ON) {
		if (fast)
			run_fast(walk, limit);
		if (walk->out > limit)
			return CHAIN_CUT;
		if (walk->frame && walk->frame == walk->unwinder->outermost) {
			*walk->out++ = walk->frame;
			return CHAIN_COMPLETE;
		}
		const struct unwind_rule *rule = walk_rule(walk->unwinder, walk->frame);

		if (!rule)
			return end_outside_code(walk, start);
		if (!fast || !remember(walk, rule))
			status = walk_step(walk, rule);
	}
	return status;
}

static struct walk begin(struct unwinder *unwinder, const struct trap_frame *registers,
			 uint64_t first, uint64_t *out)
{
	return (struct walk){
		.unwinder = unwinder,
		.frame = first,
		.sp = registers->rsp,
		.out = out,
		.rbp = registers->rbp,
		.rbx = registers->rbx,
		.rbp_known = out,
		.rbx_known = out,
		.saved = (const stack_word *)registers,
		.layout = walk_trap_layout,
		.saved_known = out,
	};
}

struct unwind_result unwind(struct unwinder *unwinder, const struct trap_frame *registers,
			    uint64_t first, uint64_t *out, uint64_t *limit)
{
	struct walk walk = begin(unwinder, registers, first, out);
	unsigned status = run(&walk, out, limit, true);

	if (status == WALK_RESTART) {
		walk = begin(unwinder, registers, first, out);
		status = run(&walk, out, limit, false);
	}
	if (walk.out > limit)
		return (struct unwind_result){limit, CHAIN_CUT};
	return (struct unwind_result){walk.out, (enum chain_end)status};
}
