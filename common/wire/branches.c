/*
 * Branch records, newest first: runs of right guesses, and after each run what was wrong.
 * The details of a branch, its cycles and flags, belong to the straight code that led up to it.
 * So they are guessed along with the branch before it, which says where that code began.
 */
#include "common/wire/model.h"

#define HISTORY_SHIFT 22 /* a guess goes by the last three branches */

/* The symbol of a run is one of these plus its length, or 0 if it reaches the last branch. */
#define WRONG_BRANCH  1
#define WRONG_DETAILS 33

/* In the symbol for details, whose other values are a change in cycles. */
#define FLAGS_DIFFER 32U
#define LARGE_CHANGE 31U

struct walk {
	struct branch *newer; /* the last branch that is known */
	uint64_t history;
};

/* The spare guess is the next one. */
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

static void step(struct walk *walk, uint64_t from)
{
	walk->newer++;
	walk->history = walk->history << HISTORY_SHIFT ^ from;
}

/* Steps over right guesses, and returns the symbol for that run. */
ALWAYS_INLINE size_t check_guesses(struct branch_model *state, struct walk *walk,
				   const struct branch *last)
{
	const struct branch *start = walk->newer;

	while (walk->newer != last) {
		const struct guess *guess = guess_at(state, walk->history);

		if (!is_guessed(walk->newer + 1, guess))
			return WRONG_BRANCH + (size_t)(walk->newer - start);
		if (details_of(walk->newer) != guess->details)
			return WRONG_DETAILS + (size_t)(walk->newer - start);
		step(walk, guess->from);
	}
	return 0;
}

static void take_guesses(struct branch_model *state, struct walk *walk, const struct branch *last,
			 size_t symbol)
{
	size_t run = symbol - (symbol < WRONG_DETAILS ? WRONG_BRANCH : WRONG_DETAILS);

	for (; run && walk->newer != last; run--) {
		const struct guess *guess = guess_at(state, walk->history);

		set_details(walk->newer, guess->details);
		walk->newer[1] = (struct branch){.from = guess->from, .to = guess->to};
		step(walk, guess->from);
	}
}

/* `end` is where the straight code ends that this branch led to. */
static struct guess code_branch(struct model *model, uint64_t end, const struct branch *branch)
{
	struct branch_model *state = &model->state.branches;
	struct tree *tree = &model->tree;
	struct node *block = code_child(&model->coder, &state->to, tree,
					tree_place(tree, ROOT_BLOCK_ENDS, end), branch->to);
	struct node *from = code_child(&model->coder, &state->from, tree,
				       tree_place(tree, ROOT_TARGETS, block->value), branch->from);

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
	uint64_t change = fold((details & UINT16_MAX) - cycles);
	size_t symbol = code_symbol(&model->coder, table,
				    min_u64(change, LARGE_CHANGE) |
					    (details >> 16 != flags ? FLAGS_DIFFER : 0));

	if (symbol & FLAGS_DIFFER)
		flags = code_number(&model->coder, &state->flags, details >> 16);
	if (symbol % FLAGS_DIFFER == LARGE_CHANGE)
		cycles = code_number(&model->coder, &state->cycles, details & UINT16_MAX);
	else
		cycles += unfold(symbol % FLAGS_DIFFER);
	return (uint32_t)(flags << 16 | (cycles & UINT16_MAX));
}

ALWAYS_INLINE void correct(struct model *model, const struct walk *walk, size_t symbol)
{
	struct branch_model *state = &model->state.branches;
	struct guess *guess = guess_at(state, walk->history);

	if (symbol < WRONG_DETAILS) {
		struct guess spare = guess[1];

		guess[1] = *guess;
		if (spare.block &&
		    code_symbol(&model->coder, &state->spare, is_guessed(walk->newer + 1, &spare)))
			*guess = spare;
		else
			*guess = code_branch(model, walk->newer->from, walk->newer + 1);
	} else {
		guess->details = code_details(model, &state->details[guess->details == 0],
					      guess->details, details_of(walk->newer));
		if (guess->block != NODE_NONE)
			model->tree.nodes[guess->block].details = guess->details;
	}
}

bool code_branches(struct model *model, uint64_t ip, struct branch *first, size_t count)
{
	struct branch_model *state = &model->state.branches;
	struct branch *last = first + count - 1;
	struct guess newest = code_branch(model, ip, first);
	struct walk walk = {first, newest.from};
	bool decoding = is_decoding(&model->coder);

	if (decoding)
		*first = (struct branch){.from = newest.from, .to = newest.to};
	for (size_t runs = 0, symbol = 0; walk.newer != last; runs++) {
		struct table *table = &state->run[(symbol > 0) + (symbol >= WRONG_DETAILS)];

		symbol = code_symbol(&model->coder, table,
				     decoding ? 0 : check_guesses(state, &walk, last));
		if (decoding)
			take_guesses(state, &walk, last, symbol);
		if (runs == MODEL_MAX_RUNS)
			return false;
		if (walk.newer != last)
			correct(model, &walk, symbol);
	}
	uint32_t details = code_details(model, &state->oldest,
					guess_at(state, walk.history)->details, details_of(last));

	if (decoding)
		set_details(last, details);
	return true;
}
