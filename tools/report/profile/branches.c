/* Tallies of a sample's branch records, and of the blocks between them. */
#include "tools/report/profile/state.h"

#define BRANCH_CACHE_SIZE BIT(15)

struct cached_branch {
	uint64_t from, to, entered; /* `entered`: where the branch before it led */
	uint32_t generation, origin;
	uint32_t branch, block; /* `block` is NO_INDEX if there is none */
};

static uint32_t find_span(struct profile *profile, bool is_block, const struct origin *origin,
			  uint64_t from, uint64_t to)
{
	struct span **spans = is_block ? &profile->blocks : &profile->branches;
	struct intern *keys = is_block ? &profile->state->block_keys : &profile->state->branch_keys;
	struct span span = {.event = origin->event};

	span.from = profile_locate(profile, origin->pid, from);
	span.to = profile_locate(profile, origin->pid, to);
	uint32_t key[] = {span.event, span.from, span.to}, index = intern(keys, key, sizeof(key));
	if (index == arrlenu(*spans))
		arrput(*spans, span);
	return index;
}

static const struct cached_branch *find_branch(struct profile *profile, uint32_t origin,
					       const struct branch *branch, uint64_t entered)
{
	struct profile_state *state = profile->state;
	uint64_t mixed =
		(branch->from * 31 + branch->to * 8191 + entered * 524287 + origin) * GOLDEN_RATIO;
	struct cached_branch *cached = &state->branch_cache[(mixed >> 40) % BRANCH_CACHE_SIZE];

	if (likely(cached->from == branch->from && cached->to == branch->to &&
		   cached->entered == entered && cached->origin == origin &&
		   cached->generation == profile->generation))
		return cached;
	*cached = (struct cached_branch){branch->from, branch->to, entered, profile->generation,
					 origin,       0,          NO_INDEX};
	cached->branch =
		find_span(profile, false, &profile->origins[origin], branch->from, branch->to);
	if (entered <= branch->from)
		cached->block =
			find_span(profile, true, &profile->origins[origin], entered, branch->from);
	return cached;
}

void branches_add(struct profile *profile, uint32_t origin)
{
	struct profile_state *state = profile->state;

	if (!state->branch_cache)
		state->branch_cache = allocate(BRANCH_CACHE_SIZE, sizeof(struct cached_branch));
	for (size_t i = 0; i < state->branch_count; i++) {
		const struct branch *branch = &state->branches[i];
		uint64_t entered = i + 1 < state->branch_count ? branch[1].to : UINT64_MAX;
		const struct cached_branch *cached = find_branch(profile, origin, branch, entered);
		struct span *span = &profile->branches[cached->branch];

		span->count++;
		span->judged += !!(branch->flags & (BRANCH_MISPREDICTED | BRANCH_PREDICTED));
		span->mispredicted += !!(branch->flags & BRANCH_MISPREDICTED);
		if (cached->block == NO_INDEX)
			continue;
		span = &profile->blocks[cached->block];
		span->count++;
		span->timed += branch->cycles > 0;
		span->cycles += branch->cycles;
	}
}
