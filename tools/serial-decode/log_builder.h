/* Makes a valid pmclog out of the decoder's records, even if parts of the stream are missing. */
#pragma once

#include "tools/serial-decode/record.h"

/* The caller sets the first three fields and zeroes the rest. */
struct log_builder {
	void *context;
	record_sink *record; /* gets each record of the log, in order */
	void (*note)(void *context, const struct note *note); /* gets each whole note as well */
	bool initialized, has_gap;
	uint64_t tsc;   /* the time of the last record */
	uint8_t *parts; /* the records of an unfinished note */
	struct note_joiner joiner;
};

void log_builder_put(struct log_builder *log, const struct pmclog_header *record);

/* Marks a gap in the stream with a DROPNOTIFY record. */
void log_builder_gap(struct log_builder *log);

/* Discards any unfinished note. This frees all the memory that the builder holds. */
void log_builder_drop_note(struct log_builder *log);
