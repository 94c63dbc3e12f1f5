/* A profile on its way to disk. */
#pragma once

#include "common/pmclog.h"

struct profile_file;

/* Ends the process, having said why, if the file cannot be created. */
struct profile_file *profile_file_open(const char *path);

/* Returns false from the first failure on, which it reports. */
bool profile_file_put(struct profile_file *file, const struct pmclog_header *record);

/*
 * Puts the file in place, and keeps the one that it replaces as PATH.old. After a failure it leaves
 * both alone, keeps the whole records that were written as PATH.partial, and returns false.
 */
bool profile_file_close(struct profile_file *file);

void profile_file_discard(struct profile_file *file);
