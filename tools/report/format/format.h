/* The formats of `bareprof report`. Each is a function that writes one report. */
#pragma once

#include "tools/report/profile/profile.h"

struct report {
	const char *path;
	struct profile_options options;
	struct profile *profile; /* NULL for a format that reads `path` itself */
	uint32_t event;
	bool all_events;      /* no event was chosen, so a format may show several */
	double percent_limit; /* smaller entries are left out */
	size_t row_limit;     /* of a table; 0 for none */
	bool invert;
	FILE *out;
};

#define SCREEN_ROWS 25 /* of a table on a terminal, so that its first rows stay in view */

#define FORMAT_READS_ITSELF 0x1U
#define FORMAT_BRANCHES     0x2U
#define FORMAT_SOURCES      0x4U
#define FORMAT_BINARY       0x8U  /* not for a terminal */
#define FORMAT_BARE         0x10U /* has no place for the summary */
#define FORMAT_FULL_NAMES   0x20U /* its readers merge functions of one name */
#define FORMAT_LEAVES_ONLY  0x40U /* shows no callers */
#define FORMAT_ACCESSES     0x80U /* needs a profile of `record -d` */

/* These tell which options a format has a use for. */
#define FORMAT_TREE         0x100U /* shows chains from either end, and can leave out small ones */
#define FORMAT_NO_FUNCTIONS 0x200U /* has no names, or names that its readers dictate */
#define FORMAT_NO_FILES     0x400U /* opens no binary */

#define FORMAT_TIMES 0x800U /* needs the time of each sample, but not its addresses */

struct format {
	const char *name;
	void (*write)(const struct report *report);
	uint32_t flags;
	double percent_limit; /* unless the user gives one; 0 if it is no table */
	const char *description;
};

/* Ends with a NULL name. */
extern const struct format formats[];

void write_top(const struct report *report);
void write_callgraph(const struct report *report);
void write_folded(const struct report *report);
void write_svg(const struct report *report);
void write_html(const struct report *report);
void write_timeline(const struct report *report);
void write_branches(const struct report *report);
void write_blocks(const struct report *report);
void write_memory(const struct report *report);
void write_sharing(const struct report *report);
void write_raw(const struct report *report);
void write_json(const struct report *report);
void write_pprof(const struct report *report);
void write_callgrind(const struct report *report);
void write_perf_script(const struct report *report);
void write_perf_data(const struct report *report);

/* Whether a format that can show several events shows this one. */
bool report_shows(const struct report *report, uint32_t event);

/* Ends a table from which `count` rows were left out. */
void print_omitted(FILE *out, size_t count);
