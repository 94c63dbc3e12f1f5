/* A line starts with a regular expression for VENDOR-FAMILY-MODEL, with or without -STEPPING. */
#include "tools/bareprof/events/map.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "common/cores.h"
#include "tools/bareprof/events/parts.h"
#include "tools/lib/claims.h"
#include "tools/lib/host.h"

#define MAX_LINE 1024

enum column {
	COLUMN_CPU,
	COLUMN_VERSION,
	COLUMN_LIST,
	COLUMN_KIND,
	COLUMN_CORE_TYPE,
	COLUMN_CORE_GENERATION,
	COLUMNS
};

static bool matches(const regex_t *pattern, unsigned model, const char *stepping)
{
	char plain[16], padded[16];

	snprintf(plain, sizeof(plain), "%X%s", model, stepping);
	snprintf(padded, sizeof(padded), "%02X%s", model, stepping);
	return !regexec(pattern, plain, 0, NULL, 0) || !regexec(pattern, padded, 0, NULL, 0);
}

/* Returns a bit for each stepping of `model` that the pattern takes. */
static uint8_t steppings_of(const regex_t *pattern, unsigned model, bool has_stepping)
{
	uint8_t steppings = 0;

	if (!has_stepping)
		return matches(pattern, model, "") ? UINT8_MAX : 0;
	for (unsigned i = 0; i <= EVENT_LAST_STEPPING; i++)
		if (matches(pattern, model, (char[]){'-', (char)('0' + i), '\0'}))
			steppings |= (uint8_t)BIT(i);
	return steppings;
}

static bool parse_models(const char *text, struct map_row *row)
{
	char *whole = format_text("^(%s)$", text);
	regex_t pattern;
	bool valid = !regcomp(&pattern, whole, REG_EXTENDED | REG_NOSUB | REG_ICASE);

	free(whole);
	if (!valid)
		return false;
	for (unsigned model = 0; model < MAP_MODELS; model++) {
		uint8_t steppings = steppings_of(&pattern, model, false)
					    ?: steppings_of(&pattern, model, strchr(text, '-'));

		row->models[model] = steppings;
		if (steppings)
			row->other_steppings = (uint8_t)~steppings;
	}
	regfree(&pattern);
	return true;
}

static bool parse_cpu(char *text, struct map_row *row)
{
	const char *vendor = strsep(&text, "-"), *family = strsep(&text, "-");

	row->amd = !strcmp(vendor, "AuthenticAMD");
	if (!text || (!row->amd && strcmp(vendor, "GenuineIntel") != 0))
		return false;
	row->family = (uint32_t)strtoul(family, NULL, 10);
	return row->family && row->family < CORE_AMD_FAMILY && parse_models(text, row);
}

static bool parse_row(char *line, struct map_row *row)
{
	static char none[] = "";
	char *columns[COLUMNS];

	line[strcspn(line, "\r\n")] = '\0';
	for (size_t i = 0; i < COLUMNS; i++)
		columns[i] = strsep(&line, ",") ?: none;
	if ((strcmp(columns[COLUMN_KIND], "core") != 0 &&
	     strcmp(columns[COLUMN_KIND], "hybridcore") != 0) ||
	    !parse_cpu(columns[COLUMN_CPU], row))
		return false;
	row->core_id = (uint32_t)(strtoul(columns[COLUMN_CORE_TYPE], NULL, 0) << 24 |
				  strtoul(columns[COLUMN_CORE_GENERATION], NULL, 0));
	row->list = format_text("%s", columns[COLUMN_LIST] + strspn(columns[COLUMN_LIST], "/"));
	return true;
}

/* The first row that fits a CPU is the one for it. */
static void yield_to(struct map_row *row, const struct map_row *earlier)
{
	if (row->amd != earlier->amd || row->family != earlier->family ||
	    row->core_id != earlier->core_id || earlier->other_steppings)
		return;
	for (unsigned model = 0; model < MAP_MODELS; model++)
		row->models[model] &= !earlier->models[model];
}

bool map_read(const char *path, struct map *map)
{
	FILE *file = fopen(path, "re");
	char line[MAX_LINE];

	*map = (struct map){0};
	if (!file)
		return false;
	claim_input(path);
	while (fgets(line, sizeof(line), file)) {
		struct map_row row = {0};

		if (!parse_row(line, &row))
			continue;
		for (size_t i = 0; i < map->count; i++)
			yield_to(&row, &map->rows[i]);
		map->rows = reallocate(map->rows, map->count + 1, sizeof(row));
		map->rows[map->count++] = row;
	}
	fclose(file);
	return true;
}

void map_free(struct map *map)
{
	for (size_t i = 0; i < map->count; i++)
		free(map->rows[i].list);
	free(map->rows);
}

void map_add_codes(const struct map_row *row, uint32_t core_id, struct event_code code,
		   struct event *event)
{
	code.other_steppings = row->other_steppings;
	for (unsigned model = 0; model < MAP_MODELS; model++) {
		if (!row->models[model])
			continue;
		code.cpu = core_of_model(row->family | (row->amd ? CORE_AMD_FAMILY : 0), model,
					 core_id);
		for (code.more_models = 0; model + 1 < MAP_MODELS && row->models[model + 1];
		     model++)
			code.more_models++;
		events_add_code(event, code);
	}
}
