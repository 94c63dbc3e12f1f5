/* Reads mapfile.csv, with which Intel's perfmon and Linux's perf say which list is for which CPUs.
 */
#pragma once

#include "common/event.h"

#define MAP_MODELS 256

/* A line about the events of a core. */
struct map_row {
	char *list; /* a file in perfmon, and a folder of files in Linux; relative to the map */
	bool amd;
	uint32_t family;
	uint32_t core_id;        /* as in core_of_model */
	uint8_t other_steppings; /* as in struct event_code */
	bool models[MAP_MODELS]; /* without those that an earlier row took */
};

struct map {
	struct map_row *rows;
	size_t count;
};

/* Returns false, with errno set, if the file cannot be opened. Other lines are skipped. */
bool map_read(const char *path, struct map *map);
void map_free(struct map *map);

/* Adds `code` to the event for the row's models, as a code of the core type `core_id`. */
void map_add_codes(const struct map_row *row, uint32_t core_id, struct event_code code,
		   struct event *event);
