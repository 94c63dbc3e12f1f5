/* Adds the records that a damaged stream lacks, and holds back notes until they are whole. */
#include "tools/serial-decode/log_builder.h"

#include <string.h>

#include "tools/lib/array.h"

static void pass_record(void *context, const struct pmclog_header *record)
{
	struct log_builder *log = context;

	log->tsc = record->tsc;
	log->record(log->context, record);
}

static void pass_drop(struct log_builder *log)
{
	struct pmclog_header drop = pmclog_header(PMCLOG_DROPNOTIFY, sizeof(drop), log->tsc);

	pass_record(log, &drop);
}

/*
 * A log starts with INITIALIZE, so one is made up if it was lost. True if `first` is the real one.
 */
static bool pass_start(struct log_builder *log, const struct pmclog_header *first)
{
	struct pmclog_initialize blank = {
		.header = pmclog_header(PMCLOG_INITIALIZE, sizeof(blank), first->tsc),
		.version = PMCLOG_VERSION,
		.cpu_type = PMCLOG_CPU_GENERIC};

	log->initialized = true;
	pass_record(log, first->type == PMCLOG_INITIALIZE ? first : &blank.header);
	if (log->has_gap)
		pass_drop(log);
	return first->type == PMCLOG_INITIALIZE;
}

void log_builder_drop_note(struct log_builder *log)
{
	arrfree(log->parts);
	note_joiner_free(&log->joiner);
}

static void pass_parts(struct log_builder *log, const struct pmclog_header *last)
{
	for (size_t at = 0; at < arrlenu(log->parts);) {
		const struct pmclog_header *part = (const void *)&log->parts[at];

		pass_record(log, part);
		at += part->length;
	}
	pass_record(log, last);
}

/* A note in several records is held until its last, so that a gap leaves no part of one. */
static void take_note_record(struct log_builder *log, const struct pmclog_header *record)
{
	struct note note;
	bool whole = note_join(&log->joiner, record, &note);

	if (log->joiner.tag) {
		memcpy(arraddnptr(log->parts, record->length), record, record->length);
		return;
	}
	if (whole && note.kind == NOTE_ABOUT) /* note_join has taken out the variables' values */
		note_write(pass_record, log, note.kind, note.tsc, note.payload, note.size);
	else
		pass_parts(log, record);
	arrfree(log->parts);
	if (whole)
		log->note(log->context, &note);
}

void log_builder_put(struct log_builder *log, const struct pmclog_header *record)
{
	const struct note_header *note = note_of(record);

	if (!log->initialized && pass_start(log, record))
		return;
	if (log->parts && (!note || note->tag != log->joiner.tag))
		log_builder_drop_note(log);
	if (note)
		take_note_record(log, record);
	else
		pass_record(log, record);
}

void log_builder_gap(struct log_builder *log)
{
	log_builder_drop_note(log);
	if (log->initialized)
		pass_drop(log);
	log->has_gap = true;
}
