/* Logs the totals of a pass, and keeps them for the screen. */
#include "kernel/profile/counts.h"
#include "kernel/core/cpu.h"
#include "kernel/profile/log.h"
#include "kernel/profile/medians.h"
#include "kernel/profile/regions.h"
#include "kernel/profile/session.h"

static void log_by_cpu(struct note_count note, uint64_t event)
{
	uint64_t total = 0;

	FOR_EACH_CPU(cpu) {
		if (session.is_system_wide ? !session_covers(cpu) : !cpu->takes_tasks)
			continue;
		note.cpu = cpu->index;
		note.count = meter_of(cpu)->counts[event];
		total += note.count;
		if (cpu_count() > 1)
			log_note(NOTE_COUNT, &note, sizeof(note));
	}
	note.cpu = NOTE_ALL;
	note.count = total;
	medians_add(event, &note);
	log_note(NOTE_COUNT, &note, sizeof(note));
}

static void log_by_region(struct note_count note, uint64_t event)
{
	const struct region *region;

	for (note.region = 0; (region = regions_at(note.region)); note.region++) {
		note.count = region->counts[event];
		note.iterations = region->iterations;
		if (!region->entries)
			continue;
		medians_add(event, &note);
		log_note(NOTE_COUNT, &note, sizeof(note));
	}
}

void counts_log(struct note_count common)
{
	common.cpu = common.region = NOTE_ALL;
	FOR_EACH_BIT(event, session.counted_events) {
		common.id = session.ids[event];
		log_by_cpu(common, event);
		log_by_region(common, event);
	}
}
