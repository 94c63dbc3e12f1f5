/* The plan's events, placed on the counters for one pass. Only the boot CPU places them. */
#pragma once

#include "common/plan.h"
#include "kernel/profile/meter.h"

/* Sets of events have a bit for each index into `events`. Written only between runs. */
struct session {
	const struct plan *plan;
	const struct event *events;
	uint32_t ids[PLAN_MAX_EVENTS];
	uint32_t placed_events;                  /* in this run */
	uint32_t sampled_events, counted_events; /* the placed events, by kind */
	uint32_t software_events;                /* the counted ones that the kernel fires */
	uint32_t user_events;                    /* those that the program fires */
	bool is_system_wide, takes_chains, logs_switches;
};

extern struct session session;

/*
 * Sets up as many of the `*pending` events as fit together, logs them, and takes them out of the
 * set. Returns false, after a notice, if one cannot be measured here.
 */
bool session_place(const struct plan *plan, uint32_t *pending);

/* Whether this CPU is measured in a system-wide run. */
bool session_covers(const struct cpu *cpu);
