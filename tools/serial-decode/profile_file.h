/* Writes pmclog records to a file, which gets its final name only when it is complete. */
#pragma once

#include "common/pmclog.h"

struct profile_file;

/* Ends the process, having said why, if the file cannot be created. */
struct profile_file *profile_file_open(const char *path);

/* Returns false from the first failure on, which it reports. */
bool profile_file_put(struct profile_file *file, const struct pmclog_header *record);

/*
 * Finishes the file as output_close does, at `other_path` unless that is NULL, and returns its
 * path. After a write error, it keeps the whole records as PATH.partial and returns NULL.
 */
const char *profile_file_close(struct profile_file *file, const char *other_path);

void profile_file_discard(struct profile_file *file);
