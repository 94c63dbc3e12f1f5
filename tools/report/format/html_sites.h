/* Numbers the functions and the sites of a page. A site is one source line of one function. */
#pragma once

#include "tools/report/format/json.h"

struct sites {
	const struct profile *profile;
	const char *const *names; /* as for page_profile_json */

	/* The rest is private, and starts as zeros. */
	struct intern function_keys, file_keys, site_keys;
	json_t *functions, *list;
	struct site_file *files;
	uint32_t **of_locations;
};

void sites_start(struct sites *sites);

/* Returns an array (array.h) with the site of each frame of a location, innermost first. */
const uint32_t *sites_of_location(struct sites *sites, uint32_t location);

/* Adds "functions", "files" and "sites" to the object, and frees the rest. */
void sites_finish(struct sites *sites, json_t *object);
