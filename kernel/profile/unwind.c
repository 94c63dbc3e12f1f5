/* The stack walk's caches, and its slow path for frames that the loops of walk.h cannot pass. */
#include <string.h>

#include "kernel/profile/walk.h"

#define NO_FRAME UINT64_C(0xb5ad4eceda1ce2a9) /* no address, and unlikely as data */

/*
 * Another CPU may be walking, so an emptied slot must match no frame that maps to it. Address 0
 * maps to slot 0, which therefore holds 1.
 */
void unwind_forget(struct unwinder *unwinder)
{
	unwinder->plain[0].frame = unwinder->framed[0] = 1;
	for (size_t i = 1; i < UNWIND_CACHE_SIZE; i++)
		unwinder->plain[i].frame = 0;
	memset(unwinder->framed + 1, 0, sizeof(unwinder->framed) - sizeof(uint64_t));
	unwinder->outermost = NO_FRAME;
	unwinder->recent.size = 0;
}

static void make_recent(struct unwinder *unwinder, const struct unwind_code *code)
{
	const struct unwind_table *table = code->table;
	uint64_t base = table->base + code->bias, start = max_u64(base, code->start);

	unwinder->recent.first = start + 1;
	unwinder->recent.skipped = (uint32_t)(start - base);
	unwinder->recent.size =
		(uint32_t)(max_u64(min_u64(base + table->size, code->end), start) - start);
	unwinder->recent.blocks = unwind_blocks(table);
	unwinder->recent.rows = unwind_rows(table);
	unwinder->recent.rules = table->rules;
}

static const struct unwind_code *search_array(const struct unwind_map *map, uint64_t address)
{
	if (!map || !map->count)
		return NULL;

	const struct unwind_code *code = map->codes;

	for (size_t count = map->count; count > 1; count -= count / 2)
		if (code[count / 2].start <= address)
			code += count / 2;
	return address >= code->start && address < code->end ? code : NULL;
}

/* Returns NULL if the frame is not in code. */
static const struct unwind_rule *find_rule(struct unwinder *unwinder, uint64_t frame)
{
	static const struct unwind_rule unknown = {.kind = UNWIND_UNKNOWN};
	uint64_t address = frame - 1;
	const struct unwind_code *code = unwinder->search_map
						 ? unwinder->search_map(unwinder, address)
						 : search_array(unwinder->map, address);

	if (!code)
		return NULL;
	if (!code->table)
		return &unknown;
	make_recent(unwinder, code);
	return unwind_rule_at(code->table, address - code->bias);
}

static void learn_plain(struct unwinder *unwinder, uint64_t frame, const struct unwind_rule *rule)
{
	unwinder->plain[walk_slot(frame)].size = (uint64_t)rule->offset;
	unwinder->rbp[walk_slot(frame)] = rule->rbp;
	unwinder->plain[walk_slot(frame)].frame = frame;
}

bool walk_learn(struct unwinder *unwinder, uint64_t frame, bool is_return_address)
{
	const struct unwind_rule *rule = find_rule(unwinder, frame);

	if (!rule)
		return false;
	if (rule->is_plain)
		learn_plain(unwinder, frame, rule);
	else if (rule->kind == UNWIND_UNKNOWN ? is_return_address : walk_rule_is_framed(rule))
		unwinder->framed[walk_slot(frame)] = frame;
	else if (rule->kind == UNWIND_OUTERMOST)
		unwinder->outermost = frame;
	else
		return false;
	return true;
}

/* The first frame is kept even if it is not in known code, because the CPU really was there. */
static unsigned end_outside_code(struct walk *walk, const uint64_t *start)
{
	walk->unwinder->stray_frame = walk->at.frame;
	walk->unwinder->stray_sp = walk->at.sp;
	if (walk->at.out == start)
		*walk->at.out++ = walk->at.frame;
	else if (!walk->at.frame)
		return CHAIN_COMPLETE;
	return CHAIN_NOT_CODE;
}

static bool try_fast_path(struct walk *walk, const uint64_t *limit)
{
	struct walk_cursor at = walk->at;
	uint64_t top = walk_window_end(walk->unwinder, at.sp, 0);
	bool is_complete = top && at.out < limit &&
			   walk_quickly(walk->unwinder, &at, top, walk->saved_known, limit);

	walk->at = at;
	return is_complete;
}

static unsigned walk_by_rules(struct walk *walk, const uint64_t *start, const uint64_t *limit,
			      bool may_use_fast_path)
{
	for (;;) {
		if (walk->at.out > limit)
			return CHAIN_CUT;

		const struct unwind_rule *rule = find_rule(walk->unwinder, walk->at.frame);

		if (!rule)
			return end_outside_code(walk, start);
		if (!walk_recover_rbp(walk->unwinder, &walk->at))
			return WALK_RESTART;

		unsigned status = walk_step(walk, rule);

		if (status != WALK_GOES_ON)
			return status;
		if (may_use_fast_path && try_fast_path(walk, limit))
			return CHAIN_COMPLETE;
	}
}

static struct walk begin(struct unwinder *unwinder, const struct trap_frame *registers,
			 const uint64_t *start, struct walk_cursor at)
{
	return (struct walk){at,
			     unwinder,
			     registers->rbx,
			     start,
			     (const stack_word *)registers,
			     walk_trap_layout,
			     start,
			     false};
}

struct unwind_result walk_finish(struct unwinder *unwinder, const struct trap_frame *registers,
				 uint64_t *start, const struct walk_cursor *at, uint64_t *limit)
{
	struct walk walk = begin(unwinder, registers, start, *at);
	unsigned status = walk_by_rules(&walk, start, limit, true);

	if (status == WALK_RESTART) {
		walk = begin(
			unwinder, registers, start,
			(struct walk_cursor){*start, registers->rsp, start, registers->rbp, start});
		status = walk_by_rules(&walk, start, limit, false);
	}
	if (walk.at.out > limit)
		return (struct unwind_result){limit, CHAIN_CUT};
	return (struct unwind_result){walk.at.out, (enum chain_end)status};
}

struct unwind_result unwind(struct unwinder *unwinder, const struct trap_frame *registers,
			    uint64_t first, uint64_t *out, uint64_t *limit)
{
	return unwind_inline(unwinder, registers, first, out, limit);
}
