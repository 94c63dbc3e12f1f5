/*
 * The path that every sample takes. Its record is hashed whole, and a cache says which stack and
 * origin that hash stands for; only a miss looks at the addresses.
 */
#include <assert.h>

#include "tools/serial-decode/profile/state.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A sample of FreeBSD's main branch may start with four (type, words) pairs, and their parts. */
#define PART_COUNT        4
#define PART_CHAIN        1
#define PART_BRANCHES     4
#define PART_ADDRESS_BITS 58
#define PART_MISPREDICTED BIT(63) /* of `from` */

/* The addresses of a sample, which are aligned to 4 only. */
struct chain {
	const struct pmclog_callchain *record;
	size_t first, depth; /* within record->frames */
};

void sample_add_note(struct profile_state *state, const struct note *note)
{
	const struct note_sample *sample = note->payload;

	state->end = sample->end < CHAIN_ENDS ? sample->end : CHAIN_BAD_FRAME;
	state->branch_count = (uint16_t)note_branches(sample, note->size, state->branches);
}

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

static void take_parts(struct profile_state *state, struct chain *chain)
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

static bool allows(const uint32_t *list, uint32_t value)
{
	ARRAY_FOREACH(item, list)
		if (*item == value)
			return true;
	return !list;
}

static bool filter_keeps(const struct filter *filter, const struct origin *origin)
{
	return allows(filter->pids, origin->pid) && allows(filter->tids, origin->tid) &&
	       allows(filter->cpus, origin->cpu) &&
	       (!filter->command || strcmp(filter->command, origin->process_name) == 0 ||
		strcmp(filter->command, origin->thread_name) == 0);
}

static uint32_t find_origin(struct profile *profile, const struct pmclog_callchain *record)
{
	struct profile_state *state = profile->state;
	struct origin origin = {.pid = record->pid,
				.tid = record->tid,
				.cpu = record->flags >> PMCLOG_CHAIN_CPU_SHIFT};

	origin.counter = counter_find(profile, record->id, origin.cpu);
	origin.event = state->counters[origin.counter].event;
	origin.thread = thread_find(profile, origin.tid);
	origin.process_name = profile_process(profile, origin.pid)->name
				      ?: !origin.pid && profile->run.is_ours ? "[idle]"
									     : "[unknown]";
	origin.thread_name = state->threads[origin.thread].name ?: origin.process_name;

	uint32_t index = intern(&state->origin_keys, &origin, sizeof(origin));
	if (index == arrlenu(profile->origins))
		arrput(profile->origins, origin);
	return index;
}

/* The key of a stack is its event, its end, and its locations. */
enum {
	KEY_EVENT,
	KEY_END,
	KEY_LOCATIONS
};

const uint32_t *stack_locations(const struct profile *profile, const struct stack *stack)
{
	const uint32_t *key =
		intern_key(&profile->state->stack_keys, (uint32_t)(stack - profile->stacks));

	return key + KEY_LOCATIONS;
}

/* A sample without addresses still counts, at address 0. */
static uint32_t find_stack(struct profile *profile, uint32_t event, struct chain chain)
{
	struct stack stack = {.event = event,
			      .end = profile->state->end,
			      .depth = (uint16_t)min_u64(chain.depth ?: 1, PMCLOG_MAX_FRAMES)};
	uint32_t key[KEY_LOCATIONS + PMCLOG_MAX_FRAMES];

	key[KEY_EVENT] = event;
	key[KEY_END] = stack.end;
	for (size_t i = 0; i < stack.depth; i++)
		key[KEY_LOCATIONS + i] = profile_locate(
			profile, chain.record->pid,
			chain.depth ? chain.record->frames[chain.first + i] - (i > 0) : 0);
	uint32_t index = intern(&profile->state->stack_keys, key,
				(KEY_LOCATIONS + (size_t)stack.depth) * sizeof(*key));
	if (index == arrlenu(profile->stacks))
		arrput(profile->stacks, stack);
	return index;
}

static const struct cached_chain *find_chain(struct profile *profile, struct chain chain,
					     struct chain_hash hash)
{
	struct profile_state *state = profile->state;

	hash.high += state->end;
	const struct cached_chain *cached =
		chain_cache_find(&state->chains, hash, profile->generation);
	if (likely(cached->generation == profile->generation))
		return cached;
	struct cached_chain entry = {hash, profile->generation, NO_INDEX,
				     find_origin(profile, chain.record)};
	const struct origin *origin = &profile->origins[entry.origin];

	if (filter_keeps(&profile->options.filter, origin))
		entry.stack = find_stack(profile, origin->event, chain);
	return chain_cache_add(&state->chains, entry);
}

static void visit_sample(struct profile *profile, const struct cached_chain *cached,
			 struct chain chain, uint64_t period)
{
	static const unaligned_u64 nowhere;
	const struct profile_state *state = profile->state;
	struct visit visit = {
		.nanoseconds = profile_nanoseconds(profile, chain.record->header.tsc),
		.period = period,
		.origin = &profile->origins[cached->origin],
		.stack = &profile->stacks[cached->stack],
		.addresses = chain.depth ? (const unaligned_u64 *)(chain.record + 1) + chain.first
					 : &nowhere,
		.branches = state->branches,
		.branch_count = state->branch_count,
	};

	assert(profile->stacks && profile->origins);
	/* If the file has grown since it was loaded, the rest has no names. */
	if (visit.stack->functions && visit.origin->tally.samples)
		state->visit(state->visit_context, &visit);
}

static void take_sample(struct profile *profile, struct chain chain, struct chain_hash hash)
{
	const struct profile_state *state = profile->state;
	const struct cached_chain *cached = find_chain(profile, chain, hash);
	struct origin *origin = &profile->origins[cached->origin];
	struct tally one = {1, state->counters[origin->counter].period};
	uint64_t tsc = chain.record->header.tsc;

	profile->events[origin->event].unfiltered += !state->visit;
	if (cached->stack == NO_INDEX || tsc < state->from_tsc || tsc > state->to_tsc ||
	    (profile->options.filter.region && !state->threads[origin->thread].inside))
		return;
	if (state->visit) {
		visit_sample(profile, cached, chain, one.weight);
		return;
	}
	tally_add(&profile->stacks[cached->stack].tally, one);
	tally_add(&origin->tally, one);
	profile->run.first_sample_tsc = min_u64(profile->run.first_sample_tsc, tsc);
	profile->run.last_sample_tsc = max_u64(profile->run.last_sample_tsc, tsc);
	profile->run.has_branches |= state->branch_count > 0;
	if (state->branch_count && profile->options.branches)
		branches_add(profile, cached->origin);
}

void sample_add(struct profile *profile, const struct pmclog_callchain *record,
		struct chain_hash hash)
{
	struct chain chain = {record, 0,
			      (record->header.length - sizeof(*record)) / sizeof(uint64_t)};

	if (unlikely(record->flags & PMCLOG_CHAIN_MULTIPART) && chain.depth)
		take_parts(profile->state, &chain);
	take_sample(profile, chain, hash);
	profile->state->end = profile->state->branch_count = 0;
}

/* One sample at a time, waiting for memory would take most of a report's time. */
void samples_prepare(const struct profile *profile, const struct pmclog_header *const *records,
		     size_t count, struct chain_hash *hashes)
{
	const struct chain_cache *cache = &profile->state->chains;

	for (size_t i = 0; i < count; i++) {
		size_t size = records[i]->type == PMCLOG_CALLCHAIN
				      ? records[i]->length - sizeof(**records)
				      : 0;
		XXH128_hash_t hash = XXH3_128bits(records[i] + 1, size);

		hashes[i] = (struct chain_hash){hash.low64, hash.high64};
		__builtin_prefetch(chain_cache_home(cache, hashes[i]));
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t stack = chain_cache_home(cache, hashes[i])->stack;

		if (stack < arrlenu(profile->stacks))
			__builtin_prefetch(&profile->stacks[stack].tally, 1);
	}
}
