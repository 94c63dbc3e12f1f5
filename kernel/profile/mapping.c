/* Writes NOTE_MAPPING. */
#include "kernel/profile/mapping.h"

#include <string.h>

#include "kernel/core/assert.h"
#include "kernel/core/format.h"
#include "kernel/core/lock.h"
#include "kernel/profile/log.h"
#include "kernel/profile/session.h"
#include "kernel/profile/thread.h"
#include "kernel/sched/run.h"

bool profile_wants_mappings(void)
{
	FOR_EACH_BIT(index, session.sampled_events)
		if (session.events[index].flags & EVENT_DATA)
			return run_is_shown();
	return false;
}

static void add_callers(struct note_mapping *mapping)
{
	union backtrace chain;

	mapping->depth = (uint16_t)min_u64(thread_backtrace(chain.frames), MAPPING_MAX_CALLERS);
	memcpy(mapping->callers, chain.frames, mapping->depth * sizeof(uint64_t));
}

void profile_map_data(const struct note_mapping *mapping, const char *path)
{
	const struct task *task = current_task();
	union {
		struct note_mapping mapping;
		char room[sizeof(struct note_mapping) + PMCLOG_MAX_PATH];
	} note = {.mapping = *mapping};

	DEBUG_ASSERT(kernel_lock_is_held());
	size_t length = format(note.mapping.path, PMCLOG_MAX_PATH, "%s", path ?: "");

	note.mapping.pid = task->pid;
	if (mapping->kind == MAPPING_ANONYMOUS && !task->profile->is_loading)
		add_callers(&note.mapping);
	thread_capture(); /* its deferred samples belong to what was mapped before */
	log_note(NOTE_MAPPING, &note, sizeof(note.mapping) + length + 1);
}
