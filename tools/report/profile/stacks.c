/* Finds the stack and origin of a sample that is not in the cache of chains. */
#include "tools/report/profile/state.h"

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
	typeof(state->last_key) key = {origin.pid, origin.tid, record->id, origin.cpu,
				       profile->generation};

	if (memcmp(&key, &state->last_key, sizeof(key)) == 0)
		return state->last_origin;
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
	state->last_key = key;
	return state->last_origin = index;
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
	size_t most = profile->options.leaves_only ? 1 : PMCLOG_MAX_FRAMES;
	struct stack stack = {.event = event,
			      .end = profile->state->end,
			      .depth = (uint16_t)min_u64(chain.depth ?: 1, most),
			      .path = NO_INDEX};
	uint32_t key[KEY_LOCATIONS + PMCLOG_MAX_FRAMES];

	profile->events[event].has_callers |= chain.depth > 1 || stack.end != CHAIN_COMPLETE;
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

struct cached_chain stack_learn(struct profile *profile, struct chain chain, uint64_t key)
{
	struct cached_chain entry = {key, NO_INDEX, find_origin(profile, chain.record)};
	const struct origin *origin = &profile->origins[entry.origin];

	if (filter_keeps(&profile->options.filter, origin))
		entry.stack = find_stack(profile, origin->event, chain);
	chain_cache_add(&profile->state->chains, entry, profile->generation);
	return entry;
}
