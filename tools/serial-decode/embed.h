/* Follows a profile while it is written, to add the names that it needs at its end. */
#pragma once

#include "common/note.h"

struct embed;

struct embed *embed_open(void);

/* Takes each record in file order. Prints a NOTE_BACKTRACE, with names, on standard error. */
void embed_record(struct embed *embed, const struct pmclog_header *record);

/* Passes the NOTE_SYMBOLS records to `sink`, unless that is NULL, and frees `embed`. */
void embed_finish(struct embed *embed, record_sink *sink, void *context);
