/* A profile on its way to disk. */
#pragma once

#include "common/pmclog.h"

struct profile_file;

/* Ends the process, having said why, if the file cannot be created. */
struct profile_file *profile_file_open(const char *path);

/* Returns false from the first failure on, which it reports. */
bool profile_file_put(struct profile_file *file, const struct pmclog_header *record);

/*
 * Puts the file in place as output_close does, or at `other_path` unless that is NULL, and returns
 * where it is. If it could not be written, this keeps the whole records that fitted as PATH.partial
 * and returns NULL.
 */
const char *profile_file_close(struct profile_file *file, const char *other_path);

void profile_file_discard(struct profile_file *file);
