/* Reads pmclog files of every version, in constant memory. */
#pragma once

#include "common/access.h"
#include "common/note.h"

struct reader;

/* "-" is standard input. A file that cannot be read, or is no pmclog, is fatal. */
struct reader *reader_open(const char *path);

/*
 * Passes each record from the start of the file to `sink`, in today's layout and sound (see
 * record.h). Stops after CLOSELOG, or where the file is cut or damaged. May be called again.
 * A second profile in the same file is fatal.
 */
void reader_read(struct reader *reader, record_sink *sink, void *context);

/* The same, up to READER_BATCH records at a time, for a caller that looks ahead. */
#define READER_BATCH 64
typedef void batch_sink(void *context, const struct pmclog_header *const *records, size_t count);
void reader_read_batches(struct reader *reader, batch_sink *sink, void *context);

/* Why the last reading stopped early, as a phrase; NULL if it did not. */
const char *reader_damage(const struct reader *reader);

/* Whether the record is a whole NOTE_ACCESS, as precedes each sample of `record -d`. */
static inline bool record_is_access(const struct pmclog_header *record)
{
	const struct note_header *note = (const void *)record;

	return record->type == PMCLOG_USERDATA &&
	       record->length >= sizeof(*note) + sizeof(struct access) &&
	       note->tag == (NOTE_TAG | NOTE_ACCESS) && note->version == NOTE_VERSION;
}

/* Whether a profile of any version begins with these bytes. */
bool starts_profile(const void *bytes, size_t size);

void reader_close(struct reader *reader);
