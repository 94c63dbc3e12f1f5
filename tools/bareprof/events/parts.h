/* What the files behind events.h share. */
#pragma once

#include "tools/bareprof/events/events.h"

/* Always returns false. */
bool events_fail(struct events_error *error, const char *pattern, ...) PRINTF(2, 3);

/* Fills in `source` and `config` for a name that means the same on every CPU. */
bool events_find_portable(const char *name, struct event *event);

/* Between the path of a perfmon file, less its extension, and a name in it. */
#define EVENTS_IN_FILE ".json::"

/* These fill in `source` and `codes`: from all known lists, and from FILE.json::NAME. */
bool events_find_vendor(const char *name, struct event *event, struct events_error *error);
bool events_find_in_file(const char *spelling, struct event *event, struct events_error *error);

/*
 * Adds the codes that the lists in BAREPROF_EVENTS have for `name`. Returns false only if a list
 * cannot be read. It also fills in `error` if a list has the name but no usable code.
 */
bool events_find_in_folder(const char *name, struct event *event, struct events_error *error);

/* The lines of `bareprof list`: a name if it contains `pattern`, and without a pattern the total.
 */
void events_print_name(const char *name, const char *meaning, const char *pattern);
void events_print_total(unsigned names, const char *pattern);

/*
 * Corrects the code that libpfm4 gave for an Intel core, or returns false if it cannot be trusted.
 * `canonical` is libpfm4's own spelling of the name, with its default unit masks.
 */
bool events_correct(uint32_t cpu, const char *typed, const char *canonical, uint64_t *code);

/* Sets a field of `config` that has this name in perf. */
bool events_set_field(const char *name, uint64_t value, uint64_t *config,
		      struct events_error *error);

/* It is fatal if `codes` is full. */
void events_add_code(struct event *event, struct event_code code);
