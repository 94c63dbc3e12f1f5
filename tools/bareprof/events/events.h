/* Event names and branch filters, as users spell them. */
#pragma once

#include "common/plan.h"

/* Filled in when a call returns false: one line that names the cause. */
struct events_error {
	char text[320];
};

/*
 * Appends the events of one -e argument to the `*count` that are in `events`. EVENT_SAMPLED,
 * EVENT_OPTIONAL and `frequency` are left to the caller, as is `period` unless the event has a
 * period= term.
 */
bool events_parse(const char *list, struct event events[PLAN_MAX_EVENTS], size_t *count,
		  struct events_error *error);

/* The emulated PMU leaves most events at zero. Returns why, or NULL if `model` counts this one. */
const char *events_unmodelled(const struct event *event, const char *model);

/* A bit for each generic event that it leaves at zero. */
uint64_t events_unmodelled_generics(void);

/* Prints the events of one of event_lists, or with an empty pattern how many there are. */
void events_print_vendor(const char *list, const char *pattern);

/* The same for the lists in BAREPROF_EVENTS that are for `cpu`, such as "GenuineIntel-6-97-2". */
void events_print_folder(const char *cpu, const char *pattern);

/* Turns the argument of -j, such as "any_call,u", into BRANCHES_ bits. -b is "any". */
bool events_parse_branches(const char *list, uint32_t *filter, struct events_error *error);
