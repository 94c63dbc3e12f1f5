/*
 * Reads the multipart samples of FreeBSD's main branch. They start with four (type, words) pairs,
 * which describe the parts that follow.
 */
#include "tools/report/profile/state.h"

#define PART_COUNT        4
#define PART_CHAIN        1
#define PART_BRANCHES     4
#define PART_ADDRESS_BITS 58
#define PART_MISPREDICTED BIT(63) /* of `from` */

static uint64_t part_address(uint64_t word)
{
	return (uint64_t)((int64_t)(word << (64 - PART_ADDRESS_BITS)) >> (64 - PART_ADDRESS_BITS));
}

static void take_branches(struct profile_state *state, struct chain *chain, size_t words)
{
	state->branch_count = (uint16_t)min_u64(words / 2, SAMPLE_MAX_BRANCHES);
	for (size_t i = 0; i < state->branch_count; i++) {
		uint64_t from = chain->record->frames[chain->first + 2 * i];

		state->branches[i] = (struct branch){
			.from = part_address(from),
			.to = part_address(chain->record->frames[chain->first + 2 * i + 1]),
			.flags = from & PART_MISPREDICTED ? BRANCH_MISPREDICTED : BRANCH_PREDICTED,
		};
	}
}

void sample_take_parts(struct profile_state *state, struct chain *chain)
{
	uint64_t pairs = chain->record->frames[0];

	chain->first++;
	chain->depth--;
	for (int i = 0; i < PART_COUNT && (uint8_t)pairs > PART_CHAIN; i++, pairs >>= 16) {
		size_t words = min_u64((uint8_t)(pairs >> 8), chain->depth);

		if ((uint8_t)pairs == PART_BRANCHES)
			take_branches(state, chain, words);
		chain->first += words;
		chain->depth -= words;
	}
}
