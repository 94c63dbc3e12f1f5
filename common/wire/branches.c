/*
 * Codes a sample's branches, newest first, as streaks of right guesses, each followed by a
 * correction. A branch's details, its cycles and flags, depend on the basic block that led up to
 * it. So they are guessed together with the branch before it, whose target starts that block.
 */
#include "common/wire/model.h"

#define HISTORY_SHIFT 22 /* a guess goes by the last three branches */

/* The symbol of a streak is one of these plus its length, or 0 if it reaches the last branch. */
#define WRONG_BRANCH  1
#define WRONG_DETAILS 33

/* In the symbol for details, whose other values are a change in cycles. */
#define FLAGS_DIFFER 32U
#define LARGE_CHANGE 31U

struct branch_cursor {
	struct branch *newer; /* the last branch that is known */
	uint64_t history;
};

/* Returns a pair: the guess for this history, and a spare, which is the guess that it replaced. */
static struct guess *guess_at(struct branch_model *state, uint64_t history)
{
	return state->guesses[history * GOLDEN_RATIO >> (64 - MODEL_GUESS_BITS)];
}

static bool is_guessed(const struct branch *branch, const struct guess *guess)
{
	return branch->from == guess->from && branch->to == guess->to;
}

static uint32_t details_of(const struct branch *branch)
{
	uint32_t details;

	__builtin_memcpy(&details, &branch->cycles, sizeof(details));
	return details;
}

static void set_details(struct branch *branch, uint32_t details)
{
	branch->cycles = (uint16_t)details;
	branch->flags = (uint16_t)(details >> 16);
}

static void step(struct branch_cursor *cursor, uint64_t from)
{
	cursor->newer++;
	cursor->history = cursor->history << HISTORY_SHIFT ^ from;
}

/* Steps over right guesses, and returns the symbol for that streak. */
ALWAYS_INLINE size_t check_guesses(struct branch_model *state, struct branch_cursor *cursor,
				   const struct branch *last)
{
	const struct branch *start = cursor->newer;

	while (cursor->newer != last) {
		const struct guess *guess = guess_at(state, cursor->history);

		if (!is_guessed(cursor->newer + 1, guess))
			return WRONG_BRANCH + (size_t)(cursor->newer - start);
		if (details_of(cursor->newer) != guess->details)
			return WRONG_DETAILS + (size_t)(cursor->newer - start);
		step(cursor, guess->from);
	}
	return 0;
}

static void take_guesses(struct branch_model *state, struct branch_cursor *cursor,
			 const struct branch *last, size_t symbol)
{
	size_t streak = symbol - (symbol < WRONG_DETAILS ? WRONG_BRANCH : WRONG_DETAILS);

	for (; streak && cursor->newer != last; streak--) {
		const struct guess *guess = guess_at(state, cursor->history);

		set_details(cursor->newer, guess->details);
		cursor->newer[1] = (struct branch){.from = guess->from, .to = guess->to};
		step(cursor, guess->from);
	}
}

/* Codes a branch that was not guessed. `end` is the end of the basic block that it jumped to. */
static struct guess code_branch(struct model *model, uint64_t end, const struct branch *branch)
{
	struct branch_model *state = &model->state.branches;
	struct tree *tree = &model->tree;
	struct tree_node *block = code_child(&model->coder, &state->to, tree,
					     tree_intern(tree, ROOT_BLOCK_ENDS, end), branch->to);
	struct tree_node *from =
		code_child(&model->coder, &state->from, tree,
			   tree_intern(tree, ROOT_TARGETS, block->value), branch->from);

	return (struct guess){.from = from->value,
			      .to = block->value,
			      .details = block->details,
			      .block = block->index};
}

static uint32_t code_details(struct model *model, struct table *table, uint32_t expected,
			     uint32_t details)
{
	struct branch_model *state = &model->state.branches;
	uint64_t flags = expected >> 16, cycles = expected & UINT16_MAX;
	uint64_t change = zigzag_encode((details & UINT16_MAX) - cycles);
	size_t symbol = code_symbol(&model->coder, table,
				    min_u64(change, LARGE_CHANGE) |
					    (details >> 16 != flags ? FLAGS_DIFFER : 0));

	if (symbol & FLAGS_DIFFER)
		flags = code_number(&model->coder, &state->flags, details >> 16);
	if (symbol % FLAGS_DIFFER == LARGE_CHANGE)
		cycles = code_number(&model->coder, &state->cycles, details & UINT16_MAX);
	else
		cycles += zigzag_decode(symbol % FLAGS_DIFFER);
	return (uint32_t)(flags << 16 | (cycles & UINT16_MAX));
}

ALWAYS_INLINE void correct(struct model *model, const struct branch_cursor *cursor, size_t symbol)
{
	struct branch_model *state = &model->state.branches;
	struct guess *guess = guess_at(state, cursor->history);

	if (symbol < WRONG_DETAILS) {
		struct guess spare = guess[1];

		guess[1] = *guess;
		if (spare.block && code_symbol(&model->coder, &state->spare,
					       is_guessed(cursor->newer + 1, &spare)))
			*guess = spare;
		else
			*guess = code_branch(model, cursor->newer->from, cursor->newer + 1);
	} else {
		guess->details = code_details(model, &state->details[guess->details == 0],
					      guess->details, details_of(cursor->newer));
		if (guess->block != NODE_NONE)
			model->tree.nodes[guess->block].details = guess->details;
	}
}

bool code_branches(struct model *model, uint64_t ip, struct branch *first, size_t count)
{
	struct branch_model *state = &model->state.branches;
	struct branch *last = first + count - 1;
	struct guess newest = code_branch(model, ip, first);
	struct branch_cursor cursor = {first, newest.from};
	bool decoding = is_decoding(&model->coder);

	if (decoding)
		*first = (struct branch){.from = newest.from, .to = newest.to};
	for (size_t streaks = 0, symbol = 0; cursor.newer != last; streaks++) {
		struct table *table = &state->streak[(symbol > 0) + (symbol >= WRONG_DETAILS)];

		symbol = code_symbol(&model->coder, table,
				     decoding ? 0 : check_guesses(state, &cursor, last));
		if (decoding)
			take_guesses(state, &cursor, last, symbol);
		if (streaks == MODEL_MAX_STREAKS)
			return false;
		if (cursor.newer != last)
			correct(model, &cursor, symbol);
	}
	uint32_t details = code_details(model, &state->oldest,
					guess_at(state, cursor.history)->details, details_of(last));

	if (decoding)
		set_details(last, details);
	return true;
}
