/* What the program asked for and did not get: paths that the host has, and system calls. */
#pragma once

#include "common/note.h"

/* Arrays of interned strings. A path that ends in a slash is a folder that the program listed. */
struct missed_list {
	const char **paths;
	const char **calls; /* each as the user is to read it */
};

void missed_add(struct missed_list *list, const struct note_missed *note, size_t size);

void missed_report_paths(const struct missed_list *list);
void missed_report_calls(const struct missed_list *list);
void missed_free(struct missed_list *list);
