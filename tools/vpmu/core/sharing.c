/*
 * Coherence. The value of an entry of L3 has a bit for each CPU that holds the line, and flags.
 *
 * Emulated CPUs run one after another, in time slices, so a line that they fight over would move
 * only once in a slice. Such a line is therefore followed closely. Each write that one CPU made in
 * its slice takes the line once from the next CPU, as it would have if both had run at the same
 * time.
 */
#include "tools/vpmu/core/sharing.h"

#define HOLDER_BITS 62 /* further CPUs share these bits */
#define HOLDERS     (BIT(HOLDER_BITS) - 1)
#define MODIFIED    BIT(62)
#define MOVED       BIT(63) /* it has gone from a writer to another CPU before */

/* How long a CPU keeps a contended line after it has arrived. */
#define HOLD_CYCLES 20
/* A line is no longer contended when one CPU has had it to itself for this many accesses. */
#define QUIET_ACCESSES 200000

static void take_from_l1(struct first_level *level, uint64_t line, bool leave_copy)
{
	size_t place = cache_find(&level->cache, line);

	if (place == NO_PLACE)
		return;
	shortcut_drop(level, place);
	if (!leave_copy)
		cache_empty(&level->cache, place);
}

static void take_from(struct package *package, uint64_t holders, uint64_t line, bool leave_copy)
{
	FOR_EACH_BIT(bit, holders & HOLDERS) {
		for (uint64_t i = bit; i < package->cpu_count; i += HOLDER_BITS) {
			take_from_l1(&package->cpus[i]->data, line, leave_copy);
			if (!leave_copy)
				cache_remove(&package->cpus[i]->l2, line);
		}
	}
}

void sharing_evict(struct package *package, uint64_t line, uint64_t holders)
{
	take_from(package, holders, line, false);
}

/* Returns true if the line has been taken away since this CPU's last access. */
static bool contend(struct contended_line *contended, const struct hierarchy *cpu, bool writes,
		    uint64_t cycle)
{
	if (contended->user != cpu->index)
		*contended = (struct contended_line){.line = contended->line,
						     .user = cpu->index,
						     .transfers_left = contended->writes};
	contended->writes += writes;
	if (++contended->accesses == QUIET_ACCESSES)
		contended->line = 0;
	if (!contended->transfers_left || cycle < contended->held_until)
		return false;
	contended->transfers_left--;
	contended->held_until =
		cycle + cpu->package->uarch->latency[SOURCE_OTHER_CPU] + HOLD_CYCLES;
	return true;
}

struct claim sharing_claim(struct hierarchy *cpu, size_t place, bool writes, uint64_t cycle)
{
	struct package *package = cpu->package;
	uint64_t *state = &package->l3.values[place];
	uint64_t line = cache_key(&package->l3, place), self = BIT(cpu->index % HOLDER_BITS);
	uint64_t others = *state & HOLDERS & ~self;
	struct contended_line *contended =
		&package->contended[(line * GOLDEN_RATIO >> 32) % CONTENDED_LINES];
	struct claim claim = {.transferred = others && (writes || *state & MODIFIED)};

	if (claim.transferred) {
		take_from(package, others, line, !writes);
		if (*state & MOVED && contended->line != line)
			*contended = (struct contended_line){.line = line, .user = cpu->index};
		*state = MOVED | (writes ? 0 : others);
	}
	*state |= self | (writes ? MODIFIED : 0);
	claim.exclusive = *state & MODIFIED;
	claim.contended = *state & MOVED && contended->line == line;
	if (claim.contended)
		claim.transferred |= contend(contended, cpu, writes, cycle);
	return claim;
}
