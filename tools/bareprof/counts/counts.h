/*
 * The results of `stat`, gathered from a stream. They become one JSON document (docs/stat.md),
 * from which the table, the CSV and the comparison with a baseline are all made.
 */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "common/note.h"

#define COUNTS_VERSION 1

struct counts;

struct counts *counts_open(void);

/* Each takes what the receiver's hook of the same name gets; `context` is the struct counts. */
void counts_record(void *context, const struct pmclog_header *record);
void counts_note(void *context, enum note_kind kind, const void *payload, size_t size);

/*
 * Frees `counts`. Returns the document, or NULL if the stream was not of `stat` or had no totals.
 */
json_t *counts_close(struct counts *counts);

enum counts_format {
	COUNTS_TABLE,
	COUNTS_JSON,
	COUNTS_CSV,
	COUNTS_MARKDOWN,
};

void counts_print(FILE *stream, const json_t *document, enum counts_format format);
