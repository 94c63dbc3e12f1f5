/*
 * The fast path that every sample takes. The record is hashed without its header, and a cache maps
 * the hash to a stack and an origin, which is the thread, CPU and counter that the sample came
 * from. Only a cache miss looks at the addresses.
 */
#include <assert.h>

#include "tools/report/log/reader.h"
#include "tools/report/profile/state.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Consecutive samples of one origin. What they share is looked up and updated only once. */
struct streak {
	uint32_t origin;
	uint64_t period;
	uint64_t from_tsc, to_tsc; /* the filter keeps the samples between these times */
	uint64_t kept, dropped;
	uint64_t first_tsc, last_tsc;
};

void sample_add_note(struct profile_state *state, const struct note *note)
{
	const struct note_sample *sample = note->payload;

	state->end = sample->end < CHAIN_ENDS ? sample->end : CHAIN_BAD_FRAME;
	state->branch_count = (uint16_t)note_branches(sample, note->size, state->branches);
}

ALWAYS_INLINE struct chain chain_of(struct profile_state *state,
				    const struct pmclog_callchain *record)
{
	struct chain chain = {record, 0,
			      (record->header.length - sizeof(*record)) / sizeof(uint64_t)};

	if (record->flags & PMCLOG_CHAIN_MULTIPART && chain.depth)
		sample_take_parts(state, &chain);
	return chain;
}

ALWAYS_INLINE struct streak begin_streak(const struct profile *profile, uint32_t index)
{
	const struct profile_state *state = profile->state;
	const struct origin *origin = &profile->origins[index];
	bool is_outside = profile->options.filter.region && !state->threads[origin->thread].inside;

	return (struct streak){.origin = index,
			       .period = state->counters[origin->counter].period,
			       .from_tsc = is_outside ? 1 : state->from_tsc,
			       .to_tsc = is_outside ? 0 : state->to_tsc,
			       .first_tsc = UINT64_MAX};
}

ALWAYS_INLINE void end_streak(struct profile *profile, const struct streak *streak)
{
	if (streak->origin == NO_INDEX || profile->state->visit)
		return;
	struct origin *origin = &profile->origins[streak->origin];

	tally_add(&origin->tally, (struct tally){streak->kept, streak->kept * streak->period});
	profile->events[origin->event].unfiltered += streak->kept + streak->dropped;
	profile->run.first_sample_tsc = min_u64(profile->run.first_sample_tsc, streak->first_tsc);
	profile->run.last_sample_tsc = max_u64(profile->run.last_sample_tsc, streak->last_tsc);
}

ALWAYS_INLINE void visit_sample(struct profile *profile, struct cached_chain cached,
				struct chain chain, uint64_t period)
{
	static const unaligned_u64 nowhere;
	const struct profile_state *state = profile->state;
	struct visit visit = {
		.nanoseconds = profile_nanoseconds(profile, chain.record->header.tsc),
		.period = period,
		.origin = &profile->origins[cached.origin],
		.stack = &profile->stacks[cached.stack],
		.addresses = chain.depth ? (const unaligned_u64 *)(chain.record + 1) + chain.first
					 : &nowhere,
		.branches = state->branches,
		.branch_count = state->branch_count,
		.access = state->access.flags ? &state->access : NULL,
	};

	assert(profile->stacks && profile->origins);
	/* If the file has grown since it was loaded, the rest has no names. */
	if (stack_counts(profile, visit.stack, visit.stack->event) && visit.origin->tally.samples)
		state->visit(state->visit_context, &visit);
}

static void add_branches(struct profile *profile, uint32_t origin,
			 const struct pmclog_callchain *record)
{
	chain_of(profile->state, record);
	profile->run.has_branches |= profile->state->branch_count > 0;
	if (profile->state->branch_count && profile->options.branches)
		branches_add(profile, origin);
}

ALWAYS_INLINE void add_sample(struct profile *profile, struct streak *streak,
			      const struct pmclog_callchain *record, uint64_t hash)
{
	struct profile_state *state = profile->state;
	uint64_t key = chain_key(hash, profile->generation, state->end), tsc = record->header.tsc;
	struct cached_chain cached = *chain_cache_find(&state->chains, key);

	if (unlikely(cached.key != key))
		cached = stack_learn(profile, chain_of(state, record), key);
	if (unlikely(cached.origin != streak->origin)) {
		end_streak(profile, streak);
		*streak = begin_streak(profile, cached.origin);
	}
	if (unlikely(cached.stack == NO_INDEX || tsc < streak->from_tsc || tsc > streak->to_tsc)) {
		streak->dropped++;
	} else if (state->visit) {
		visit_sample(profile, cached, chain_of(state, record), streak->period);
	} else {
		tally_add(&profile->stacks[cached.stack].tally, (struct tally){1, streak->period});
		order_add(&state->order, cached, tsc, streak->period);
		streak->kept++;
		streak->first_tsc = min_u64(streak->first_tsc, tsc);
		streak->last_tsc = max_u64(streak->last_tsc, tsc);
		if (unlikely(state->branch_count || record->flags & PMCLOG_CHAIN_MULTIPART))
			add_branches(profile, cached.origin, record);
	}
	state->end = state->branch_count = state->access.flags = 0;
}

/* An access lies between every two samples of `record -d`, so it must not end their streak. */
ALWAYS_INLINE bool take_access(struct profile *profile, const struct pmclog_header *record)
{
	if (!record_is_access(record))
		return false;
	memcpy(&profile->state->access, (const struct note_header *)record + 1,
	       sizeof(struct access));
	profile->run.has_accesses = true;
	return true;
}

size_t samples_add(struct profile *profile, const struct pmclog_header *const *records,
		   const uint64_t *hashes, size_t count)
{
	struct streak streak = {.origin = NO_INDEX};
	size_t done = 0;

	for (; done < count; done++)
		if (likely(records[done]->type == PMCLOG_CALLCHAIN))
			add_sample(profile, &streak, (const void *)records[done], hashes[done]);
		else if (!take_access(profile, records[done]))
			break;
	end_streak(profile, &streak);
	return done;
}

ALWAYS_INLINE uint64_t hash_of(const struct pmclog_header *record, bool leaves_only)
{
	const struct pmclog_callchain *chain = (const void *)record;
	const size_t up_to_leaf = sizeof(*chain) + sizeof(uint64_t);

	if (leaves_only && record->length >= up_to_leaf && !(chain->flags & PMCLOG_CHAIN_MULTIPART))
		return XXH3_64bits(record + 1, up_to_leaf - sizeof(*record));
	return XXH3_64bits(record + 1, record->length - sizeof(*record));
}

/* Prefetches for a whole batch, because cache misses would otherwise dominate a report's time. */
void samples_prepare(const struct profile *profile, const struct pmclog_header *const *records,
		     size_t count, uint64_t *restrict hashes)
{
	const struct chain_cache cache = profile->state->chains;
	uint32_t generation = profile->generation;
	bool leaves_only = profile->options.leaves_only;

	for (size_t i = 0; i < count; i++) {
		if (records[i]->type != PMCLOG_CALLCHAIN)
			continue;
		hashes[i] = hash_of(records[i], leaves_only);
		__builtin_prefetch(chain_cache_home(&cache, chain_key(hashes[i], generation, 0)));
	}
}
