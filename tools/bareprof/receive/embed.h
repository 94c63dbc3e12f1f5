/* Follows a profile while it is written, to add the names that it needs at its end. */
#pragma once

#include "common/note.h"

struct embed;
struct guest_files;

struct embed *embed_open(void);

/* Takes each record in file order. Prints a NOTE_BACKTRACE, with names, on standard error. */
void embed_record(struct embed *embed, const struct pmclog_header *record);

/*
 * Passes the NOTE_SYMBOLS records to `sink`, unless that is NULL, and frees `embed`. Generated code
 * is named by any perf maps among `files`, which may be NULL.
 */
void embed_finish(struct embed *embed, const struct guest_files *files, record_sink *sink,
		  void *context);
