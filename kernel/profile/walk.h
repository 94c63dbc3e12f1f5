/*
 * The stack walk's fast path. It is a header so that the NMI handler can have it inline. Nearly
 * every frame is either plain, with its canonical frame address (CFA) a constant above RSP, or
 * framed, with the usual frame pointer. Each kind has a cache by address and a tight loop. Any
 * other frame takes the general step of unwind_step.c.
 */
#pragma once

#include "kernel/profile/unwind.h"

#define WALK_GOES_ON CHAIN_ENDS
#define WALK_RESTART (CHAIN_ENDS + 1) /* the tight loops did not follow a needed register */

/* Hides a value from the compiler, which would otherwise move work for a loop's exits into it. */
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

typedef uint64_t stack_word __attribute__((aligned(1), may_alias));

/*
 * `frame` is the next address to be stored, at `out`. RBP and RBX are restored only when needed:
 * each is valid for the frame whose slot in the output its `_known` field points to.
 */
struct walk_cursor {
	uint64_t frame, sp;
	uint64_t *out;
	uint64_t rbp;
	const uint64_t *rbp_known;
};

struct walk {
	struct walk_cursor at;
	struct unwinder *unwinder;
	uint64_t rbx;
	const uint64_t *rbx_known;

	/* The registers that a trap or signal saved, and the index of each by its DWARF number. */
	const stack_word *saved;
	const uint8_t *layout;
	const uint64_t *saved_known;

	bool is_dispatching; /* the walk has passed a frame of the kind UNWIND_GO_DISPATCH */
};

extern const uint8_t walk_trap_layout[];

/* The end of the window that holds `size` bytes at `address`, or 0. */
uint64_t walk_window_end(struct unwinder *unwinder, uint64_t address, size_t size);

/* Stores the frame and moves to its caller. Returns WALK_GOES_ON, WALK_RESTART or a chain_end. */
unsigned walk_step(struct walk *walk, const struct unwind_rule *rule);

/* Puts a frame in the cache for its kind. Returns false if that kind has no cache. */
bool walk_learn(struct unwinder *unwinder, uint64_t frame, bool is_return_address);

/* Finishes a walk that began at `start` and that the tight loops could take no further. */
struct unwind_result walk_finish(struct unwinder *unwinder, const struct trap_frame *registers,
				 uint64_t *start, const struct walk_cursor *at, uint64_t *limit);

static inline size_t walk_slot(uint64_t frame)
{
	return frame % UNWIND_CACHE_SIZE;
}

static inline bool walk_rule_is_framed(const struct unwind_rule *rule)
{
	return rule->kind == UNWIND_REGISTER && rule->base == UNWIND_RBP &&
	       rule->return_in == UNWIND_RETURN_ON_STACK && rule->offset == 16 && rule->rbp == -16;
}

ALWAYS_INLINE void walk_advance(struct walk_cursor *at, unsigned frames)
{
	OPAQUE(at->out);
	at->out += frames;
}

/*
 * Passes plain frames, reading only [sp, top). Returns true at a frame of another kind, and false
 * at `top` or `limit`. The stack pointer is kept as a distance from the top, so that its sign is
 * the bounds check. A step has 8 instructions, where compilers give it 9 to 11. It finds an entry
 * by twice its slot, because x86 scales an index by 8 at most.
 */
ALWAYS_INLINE bool walk_plain(const struct unwinder *unwinder, struct walk_cursor *at, uint64_t top,
			      const uint64_t *limit)
{
	uint64_t above = top + 1, distance = at->sp - above, twice;

	__asm__("1:\n"
		".irp i, 0, 1, 2, 3, 4, 5, 6, 7\n"
		"	lea (%[frame], %[frame]), %k[twice]\n"
		"	and %[mask], %k[twice]\n"
		"	cmp %c[plain](%[unwinder], %[twice], 8), %[frame]\n"
		"	jne 2\\i\\()f\n"
		"	add %c[plain] + 8(%[unwinder], %[twice], 8), %[distance]\n"
		"	jns 2\\i\\()f\n"
		"	mov %[frame], 8 * \\i(%[out])\n"
		"	mov -8(%[above], %[distance]), %[frame]\n"
		".endr\n"
		"	add $64, %[out]\n"
		"	cmp %[limit], %[out]\n"
		"	jb 1b\n"
		".irp i, 7, 6, 5, 4, 3, 2, 1\n"
		"	jmp 20f\n"
		"2\\i:	add $8 * \\i, %[out]\n"
		".endr\n"
		"20:"
		: [frame] "+&r"(at->frame), [distance] "+&r"(distance), [out] "+&r"(at->out),
		  [twice] "=&r"(twice)
		: [unwinder] "r"(unwinder), [above] "r"(above), [limit] "r"(limit),
		  [mask] "i"(2 * UNWIND_CACHE_SIZE - 1),
		  [plain] "i"(offsetof(struct unwinder, plain))
		: "cc", "memory");
	at->sp = above + distance;
	if (likely((int64_t)distance < 0))
		return at->out < limit;
	at->sp -= unwinder->plain[walk_slot(at->frame)].size;
	return false;
}

_Static_assert(UNWIND_SLACK == 8, "walk_plain takes eight steps between looks at its limit");

/* Goes back over plain frames to the last that saved RBP. False if one has left the cache since. */
ALWAYS_INLINE bool walk_recover_rbp(const struct unwinder *unwinder, struct walk_cursor *at)
{
	uint64_t cfa = at->sp;

	for (const uint64_t *frame = at->out; frame != at->rbp_known;) {
		size_t slot = walk_slot(*--frame);

		if (unlikely(unwinder->plain[slot].frame != *frame))
			return false;
		if (unwinder->rbp[slot] != UNWIND_UNCHANGED) {
			at->rbp = *(const stack_word *)(cfa + (uint64_t)unwinder->rbp[slot]);
			break;
		}
		cfa -= unwinder->plain[slot].size;
	}
	at->rbp_known = at->out;
	return true;
}

ALWAYS_INLINE bool walk_is_framed(const struct unwinder *unwinder, const struct walk_cursor *at,
				  uint64_t base, uint64_t highest)
{
	if (unwinder->framed[walk_slot(at->frame)] != at->frame)
		return false;
	__asm__ volatile(""); /* three branches cost less than the flags combined */
	if (base <= at->sp)
		return false;
	__asm__ volatile("");
	return base <= highest;
}

/* Passes framed frames, starting at one. Returns false if the first RBP is out of bounds. */
ALWAYS_INLINE bool walk_framed(const struct unwinder *unwinder, struct walk_cursor *at,
			       uint64_t top, const uint64_t *limit)
{
	uint64_t base = at->rbp, highest = top - 16;

	if (unlikely(base < at->sp || base > highest))
		return false;
	do {
#pragma GCC unroll 8
		for (unsigned i = 0; i < UNWIND_SLACK; i++) {
			at->out[i] = at->frame;
			at->sp = base;
			at->frame = ((const stack_word *)base)[1];
			base = ((const stack_word *)base)[0];
			if (!walk_is_framed(unwinder, at, base, highest)) {
				walk_advance(at, i + 1);
				goto done;
			}
		}
		at->out += UNWIND_SLACK;
	} while (at->out < limit);
done:
	at->sp += 16;
	at->rbp = base;
	at->rbp_known = at->out;
	return true;
}

/*
 * Goes as far as the tight loops can, in a window that ends at `top`. Returns true at the outermost
 * frame, which it has stored. `interrupted` is the slot of the frame that is not a return address.
 */
ALWAYS_INLINE bool walk_quickly(struct unwinder *unwinder, struct walk_cursor *at, uint64_t top,
				const uint64_t *interrupted, const uint64_t *limit)
{
	while (likely(walk_plain(unwinder, at, top, limit))) {
		if (likely(at->frame == unwinder->outermost)) {
			*at->out++ = at->frame;
			return true;
		}
		if (unwinder->framed[walk_slot(at->frame)] == at->frame) {
			if (!walk_recover_rbp(unwinder, at) ||
			    !walk_framed(unwinder, at, top, limit) || at->out >= limit)
				break;
		} else if (unlikely(!walk_learn(unwinder, at->frame, at->out != interrupted))) {
			break;
		}
	}
	return false;
}

/*
 * Passes the first frame by the table last used, if it can. Samples strike at thousands of
 * addresses, which would fill the caches and so take cache lines from the program. Returns
 * false if the tight loops cannot go on.
 */
ALWAYS_INLINE bool walk_first(const struct unwinder *unwinder, struct walk_cursor *at, uint64_t top,
			      const uint64_t *limit)
{
	uint64_t offset = at->frame - unwinder->recent.first;

	if (unlikely(offset >= unwinder->recent.size))
		return true;

	const struct unwind_rule *rule = &unwinder->recent.rules[unwind_find(
		unwinder->recent.blocks, unwinder->recent.rows, offset + unwinder->recent.skipped)];

	if (!rule->is_plain)
		return !walk_rule_is_framed(rule) || !walk_framed(unwinder, at, top, limit) ||
		       at->out < limit;

	uint64_t cfa = at->sp + (uint64_t)rule->offset;

	if (unlikely(cfa > top))
		return false;
	*at->out++ = at->frame;
	at->frame = ((const stack_word *)cfa)[-1];
	at->sp = cfa;
	if (rule->rbp != UNWIND_UNCHANGED)
		at->rbp = *(const stack_word *)(cfa + (uint64_t)rule->rbp);
	at->rbp_known = at->out;
	return true;
}

/* The same as unwind in unwind.h. */
ALWAYS_INLINE struct unwind_result unwind_inline(struct unwinder *unwinder,
						 const struct trap_frame *registers, uint64_t first,
						 uint64_t *out, uint64_t *limit)
{
	struct walk_cursor at = {first, registers->rsp, out, registers->rbp, out};
	uint64_t top = unwinder->windows[0].end;

	if (likely(at.sp >= unwinder->windows[0].start && at.sp < top &&
		   walk_first(unwinder, &at, top, limit) &&
		   walk_quickly(unwinder, &at, top, out, limit)))
		return (struct unwind_result){at.out, CHAIN_COMPLETE};

	struct walk_cursor copy = at; /* so that `at` itself can stay in registers */

	return walk_finish(unwinder, registers, out, &copy, limit);
}
