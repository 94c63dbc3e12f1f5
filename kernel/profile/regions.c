/* Numbers the regions that a program names, and adds up the events counted inside each. */
#include <string.h>

#include "kernel/core/assert.h"
#include "kernel/core/format.h"
#include "kernel/core/lock.h"
#include "kernel/mm/memory.h"
#include "kernel/profile/log.h"
#include "kernel/profile/regions.h"
#include "kernel/profile/session.h"
#include "kernel/profile/thread.h"
#include "kernel/sched/run.h"

static struct region regions[MAX_REGIONS];
static uint32_t region_count;

static uint32_t number_for(const char *name)
{
	for (uint32_t number = 0; number < region_count; number++)
		if (strcmp(regions[number].name, name) == 0)
			return number;
	if (region_count == MAX_REGIONS)
		run_fail("the program names more than %d regions", MAX_REGIONS);

	union {
		struct note_region region;
		char room[sizeof(struct note_region) + sizeof(regions->name)];
	} note = {.region = {.region = region_count}};
	size_t length = format(note.region.name, sizeof(regions->name), "%s", name);

	memcpy(regions[region_count].name, name, length);
	log_note(NOTE_REGION, &note, sizeof(note.region) + length + 1);
	return region_count++;
}

static void log_scope(const struct thread_profile *thread, uint32_t region, bool entered)
{
	struct note_scope note = {.tid = thread->tid, .region = region, .entered = entered};

	if (!session.sampled_events)
		return;
	thread_capture();
	log_note(NOTE_SCOPE, &note, sizeof(note));
}

void regions_enter(const char *name)
{
	struct thread_profile *thread = current_task()->profile;

	DEBUG_ASSERT(kernel_lock_is_held());
	if (thread->region_depth == THREAD_MAX_REGIONS)
		run_fail("region \"%s\" is nested more than %d deep; is a bareprof_end missing?",
			 name, THREAD_MAX_REGIONS);
	if (!thread->regions &&
	    !(thread->regions = heap_alloc(THREAD_MAX_REGIONS * sizeof(*thread->regions))))
		run_end(RUN_NO_MEMORY, 0);

	struct open_region *open = &thread->regions[thread->region_depth++];

	open->region = number_for(name);
	meter_collect();
	memcpy(open->counts, thread->counts, sizeof(open->counts));
	log_scope(thread, open->region, true);
}

/* A region inside itself is counted once, by its outermost entry. */
static bool is_open(const struct thread_profile *thread, uint32_t region)
{
	for (uint32_t i = 0; i < thread->region_depth; i++)
		if (thread->regions[i].region == region)
			return true;
	return false;
}

/*
 * A forked child starts outside all regions but still calls bareprof_end, which then does nothing.
 */
void regions_leave(uint64_t iterations)
{
	struct thread_profile *thread = current_task()->profile;

	DEBUG_ASSERT(kernel_lock_is_held());
	if (!thread->region_depth)
		return;

	const struct open_region *open = &thread->regions[--thread->region_depth];
	struct region *region = &regions[open->region];

	meter_collect();
	region->entries++;
	region->iterations += iterations;
	if (!is_open(thread, open->region))
		FOR_EACH_BIT(index, session.counted_events)
			region->counts[index] += thread->counts[index] - open->counts[index];
	log_scope(thread, open->region, false);
}

const struct region *regions_at(uint32_t number)
{
	return number < region_count ? &regions[number] : NULL;
}

void regions_reset(void)
{
	for (struct region *region = regions; region < regions + region_count; region++) {
		region->entries = region->iterations = 0;
		memset(region->counts, 0, sizeof(region->counts));
	}
}
