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

/* Samples are read long after they are taken, so the usual one is stored past the caches. */
enum walk_stores {
	STORES_CACHED,
	STORES_NON_TEMPORAL,
};

ALWAYS_INLINE void walk_store(uint64_t *to, uint64_t value, enum walk_stores stores)
{
	if (stores == STORES_NON_TEMPORAL)
		__asm__("movnti %1, %0" : "=m"(*to) : "r"(value));
	else
		*to = value;
}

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

/* One step of walk_plain. It finds an entry by twice its slot, as x86 scales an index by 8 at most.
 */
#define PLAIN_STEP(i, twice)                                                     \
	"	lea (%[frame], %[frame]), %k[" #twice "]\n"                      \
	"	and %[mask], %k[" #twice "]\n"                                   \
	"	cmp %c[plain](%[unwinder], %[" #twice "], 8), %[frame]\n"        \
	"	jne 2" #i "f\n"                                                  \
	"	add %c[plain] + 8(%[unwinder], %[" #twice "], 8), %[distance]\n" \
	"	jns 2" #i "f\n"                                                  \
	".if %c[is_cached]; mov %[frame], 8 * " #i "(%[out])\n"                  \
	".else; movnti %[frame], 8 * " #i "(%[out]); .endif\n"                   \
	"	mov -8(%[above], %[distance]), %[frame]\n"

#define PLAIN_STEPS(even, odd) PLAIN_STEP(even, other) PLAIN_STEP(odd, last)
#define EIGHT_PLAIN_STEPS      PLAIN_STEPS(0, 1) PLAIN_STEPS(2, 3) PLAIN_STEPS(4, 5) PLAIN_STEPS(6, 7)

/*
 * Passes plain frames, reading only [sp, top). Returns true at a frame of another kind, and false
 * at `top` or `limit`. The stack pointer is kept as a distance from the top, so that its sign is
 * the bounds check. A step has 8 instructions, where compilers give it 9 to 11. If it passes any
 * frame, `last` becomes twice the slot of the last one.
 */
ALWAYS_INLINE bool walk_plain(const struct unwinder *unwinder, struct walk_cursor *at, uint64_t top,
			      const uint64_t *limit, uint64_t *last, enum walk_stores stores)
{
	uint64_t above = top + 1, distance = at->sp - above, other;

	__asm__("1:\n" EIGHT_PLAIN_STEPS "\n"
		"	add $64, %[out]\n"
		"	cmp %[limit], %[out]\n"
		"	jb 1b\n"
		".irp i, 7, 6, 5, 4, 3, 2, 1\n"
		"	jmp 20f\n"
		"2\\i:	add $8 * \\i, %[out]\n"
		".if \\i & 1; mov %[other], %[last]; .endif\n"
		".endr\n"
		"20:"
		: [frame] "+&r"(at->frame), [distance] "+&r"(distance), [out] "+&r"(at->out),
		  [last] "+&r"(*last), [other] "=&r"(other)
		: [unwinder] "r"(unwinder), [above] "r"(above), [limit] "r"(limit),
		  [mask] "i"(2 * UNWIND_CACHE_SIZE - 1), [is_cached] "i"(stores == STORES_CACHED),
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

/* The same. It mostly ends at the last frame, so it need not read a non-temporal store back. */
ALWAYS_INLINE bool walk_recover_rbp_from(const struct unwinder *unwinder, struct walk_cursor *at,
					 size_t last_slot)
{
	if (at->out == at->rbp_known || unwinder->rbp[last_slot] == UNWIND_UNCHANGED)
		return walk_recover_rbp(unwinder, at);
	at->rbp = *(const stack_word *)(at->sp + (uint64_t)unwinder->rbp[last_slot]);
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
			       uint64_t top, const uint64_t *limit, enum walk_stores stores)
{
	uint64_t base = at->rbp, highest = top - 16;

	if (unlikely(base < at->sp || base > highest))
		return false;
	do {
#pragma GCC unroll 8
		for (unsigned i = 0; i < UNWIND_SLACK; i++) {
			walk_store(&at->out[i], at->frame, stores);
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
 * RBP must be known at the start.
 */
ALWAYS_INLINE bool walk_quickly(struct unwinder *unwinder, struct walk_cursor *at, uint64_t top,
				const uint64_t *interrupted, const uint64_t *limit,
				enum walk_stores stores)
{
	uint64_t last = 0;

	while (likely(walk_plain(unwinder, at, top, limit, &last, stores))) {
		if (likely(at->frame == unwinder->outermost)) {
			walk_store(at->out++, at->frame, stores);
			return true;
		}
		if (unwinder->framed[walk_slot(at->frame)] == at->frame) {
			if (!walk_recover_rbp_from(unwinder, at, last / 2) ||
			    !walk_framed(unwinder, at, top, limit, stores) || at->out >= limit)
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
			      const uint64_t *limit, enum walk_stores stores)
{
	uint64_t offset = at->frame - unwinder->recent.first;

	if (unlikely(offset >= unwinder->recent.size))
		return true;

	const struct unwind_rule *rule = &unwinder->recent.rules[unwind_find(
		unwinder->recent.blocks, unwinder->recent.rows, offset + unwinder->recent.skipped)];

	if (!rule->is_plain)
		return !walk_rule_is_framed(rule) ||
		       !walk_framed(unwinder, at, top, limit, stores) || at->out < limit;

	uint64_t cfa = at->sp + (uint64_t)rule->offset;

	if (unlikely(cfa > top))
		return false;
	walk_store(at->out++, at->frame, stores);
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
						 uint64_t *out, uint64_t *limit,
						 enum walk_stores stores)
{
	struct walk_cursor at = {first, registers->rsp, out, registers->rbp, out};
	uint64_t top = unwinder->windows[0].end;

	if (likely(at.sp >= unwinder->windows[0].start && at.sp < top &&
		   walk_first(unwinder, &at, top, limit, stores) &&
		   walk_quickly(unwinder, &at, top, out, limit, stores)))
		return (struct unwind_result){at.out, CHAIN_COMPLETE};

	struct walk_cursor copy = at; /* so that `at` itself can stay in registers */

	return walk_finish(unwinder, registers, out, &copy, limit);
}
