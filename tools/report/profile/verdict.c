/*
 * Tells false sharing from true. A miss is true sharing if padding would not have spared it:
 * another CPU writes the same bytes, or reads the bytes that this one writes.
 */
#include "tools/report/profile/memory.h"

#define LEAST_SAMPLES 8  /* of misses in a line, before absence of conflict means anything */
#define RARE          10 /* less than one in so many is chance, or a line's first setting up */

const char *const verdict_names[VERDICTS] = {"unknown", "false", "true", "mixed"};

/* An access of unknown size is taken to be of one byte. */
static bool overlap(const struct line_user *a, const struct line_user *b)
{
	return a->offset < b->offset + (b->size ?: 1) && b->offset < a->offset + (a->size ?: 1);
}

/* A thread that loads and stores the same bytes may do so from different functions. */
static bool writes_there(const struct line_user *users, const struct line_user *user)
{
	uint64_t written = 0;

	ARRAY_FOREACH(other, users)
		if (other->origin->tid == user->origin->tid && overlap(other, user))
			written += other->written;
	return written * RARE >= user->weight;
}

static enum verdict judge_user(const struct line_user *users, const struct line_user *user)
{
	uint64_t conflicts = 0, shared = 0, others = 0, written = 0;
	bool writes = writes_there(users, user);

	ARRAY_FOREACH(other, users) {
		written += other->written;
		if (other->origin->cpu == user->origin->cpu)
			continue;
		others += other->weight;
		if (overlap(other, user)) {
			shared += other->weight;
			conflicts += writes ? other->weight : other->written;
		}
	}
	if (conflicts * RARE >= (user->missed ?: user->weight))
		return SHARING_TRUE;
	/* If no store was sampled, the bytes that both read may be the ones that change. */
	return !others || (shared && !written) ? SHARING_UNKNOWN : SHARING_FALSE;
}

/* A CPU's accesses to one line, by verdict. */
struct cpu_misses {
	uint64_t missed[VERDICTS];
	uint64_t truly_shared; /* all its accesses to such bytes, whether or not they missed */
};

/*
 * The first access to a line takes the miss. If a CPU goes on to truly shared bytes, as from a
 * mutex's type to its lock, padding would only move the miss there.
 */
static void sum_misses(const struct line_user *users, uint64_t missed[VERDICTS])
{
	struct cpu_misses *cpus = NULL;
	struct intern keys = {0};

	ARRAY_FOREACH(user, users) {
		uint32_t index = intern(&keys, &user->origin->cpu, sizeof(user->origin->cpu));
		enum verdict verdict = judge_user(users, user);

		while (index >= arrlenu(cpus))
			arrput(cpus, (struct cpu_misses){0});
		cpus[index].missed[verdict] += user->missed;
		cpus[index].truly_shared += verdict == SHARING_TRUE ? user->weight : 0;
	}
	ARRAY_FOREACH(cpu, cpus) {
		uint64_t moved = min_u64(cpu->missed[SHARING_FALSE],
					 cpu->truly_shared - cpu->missed[SHARING_TRUE]);

		missed[SHARING_TRUE] += cpu->missed[SHARING_TRUE] + moved;
		missed[SHARING_FALSE] += cpu->missed[SHARING_FALSE] - moved;
		missed[SHARING_UNKNOWN] += cpu->missed[SHARING_UNKNOWN];
	}
	intern_free(&keys);
	arrfree(cpus);
}

enum verdict sharing_verdict(const struct shared_line *line)
{
	uint64_t missed[VERDICTS] = {0};

	sum_misses(line->users, missed);
	uint64_t truly = missed[SHARING_TRUE], falsely = missed[SHARING_FALSE];

	if (truly + falsely <= missed[SHARING_UNKNOWN])
		return SHARING_UNKNOWN;
	if (falsely * RARE < truly)
		return SHARING_TRUE;
	if (line->tally.contended < LEAST_SAMPLES)
		return SHARING_UNKNOWN;
	return truly * RARE < falsely ? SHARING_FALSE : SHARING_MIXED;
}
