/* Branch records, newest first: runs of right guesses, and between them the branches in full. */
#include "common/wire/model.h"

#define HISTORY_SHIFT 22 /* a guess goes by the last three addresses */
#define OTHER_FLAGS   3U

static size_t slot_of(uint64_t key)
{
	return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - MODEL_GUESS_BITS);
}

static uint64_t remember(uint64_t history, uint64_t address)
{
	return history << HISTORY_SHIFT ^ address;
}

/* Takes up to `limit` guesses: all when decoding, else while they are right. */
ALWAYS_INLINE size_t follow_guesses(const struct branch_model *state, uint64_t *history,
				    struct branch *branches, size_t limit, bool decoding)
{
	size_t run = 0;

	for (; run < limit; run++) {
		const struct guess *guess = &state->guesses[slot_of(*history)];

		if (decoding) {
			branches[run].from = guess->from;
			branches[run].to = guess->to;
		} else if (branches[run].from != guess->from || branches[run].to != guess->to) {
			break;
		}
		*history = remember(*history, guess->from);
	}
	return run;
}

/* A run that reaches the last branch is the symbol 0; any other is its length plus 1. */
ALWAYS_INLINE size_t code_run(struct model *model, struct table *table, uint64_t *history,
			      struct branch *branches, size_t left)
{
	const struct branch_model *state = &model->state.branches;

	if (is_decoding(&model->coder)) {
		size_t symbol = code_symbol(&model->coder, table, 0);

		return follow_guesses(state, history, branches, min_u64(symbol - 1, left), true);
	}
	size_t run = follow_guesses(state, history, branches, left, false);

	code_symbol(&model->coder, table, run == left ? 0 : (unsigned)run + 1);
	return run;
}

/* `after` is where the code left off that this branch led to. */
static struct guess code_branch(struct model *model, uint64_t after, const struct branch *branch)
{
	struct branch_model *state = &model->state.branches;
	struct tree *tree = &model->tree;
	struct node *to =
		code_child(&model->coder, &state->to, tree, tree_site(tree, after), branch->to);
	struct node *from = code_child(&model->coder, &state->from, tree, to, branch->from);

	return (struct guess){.from = from->value, .to = to->value};
}

/* One symbol holds the usual flags and small cycle counts, given the branch's last count. */
static void code_detail(struct coder *coder, struct branch_model *state, struct branch *branch)
{
	uint8_t *last = &state->last_cycles[slot_of(branch->from)];
	uint64_t both =
		min_u64(branch->cycles, MODEL_MAX_CYCLES) * 4 + min_u64(branch->flags, OTHER_FLAGS);
	size_t symbol = code_symbol(coder, &state->detail[*last], (unsigned)both);
	uint64_t flags = symbol % 4, cycles = symbol / 4;

	*last = (uint8_t)cycles;
	if (flags == OTHER_FLAGS)
		flags = code_number(coder, &state->flags, branch->flags);
	if (cycles == MODEL_MAX_CYCLES)
		cycles = code_number(coder, &state->cycles, branch->cycles);
	if (is_decoding(coder)) {
		branch->flags = (uint16_t)flags;
		branch->cycles = (uint16_t)cycles;
	}
}

void code_branches(struct model *model, struct sample *sample, bool detailed)
{
	struct branch_model *state = &model->state.branches;
	struct branch *branches = sample_branches(sample);
	size_t count = sample->branch_count;
	uint64_t history = sample->frames[0];

	for (size_t i = 0; i < count; i++) {
		i += code_run(model, &state->run[i != 0], &history, &branches[i], count - i);
		if (i == count)
			break;
		struct guess right = code_branch(
			model, i ? branches[i - 1].from : sample->frames[0], &branches[i]);

		if (is_decoding(&model->coder)) {
			branches[i].from = right.from;
			branches[i].to = right.to;
		}
		state->guesses[slot_of(history)] = right;
		history = remember(history, right.from);
	}
	for (size_t i = 0; detailed && i < count; i++)
		code_detail(&model->coder, state, &branches[i]);
}
