/* An event as the host names it to the kernel, which resolves it for the core that it finds. */
#pragma once

#include "common/base.h"

enum event_source {
	EVENT_DEFAULT, /* what `record` samples when not told: cycles, or else the timer */
	EVENT_GENERIC, /* config: enum generic_event */
	EVENT_RAW,     /* config: an event-select value, without ring, interrupt and enable bits */
	EVENT_TSC,
	EVENT_TIMER,    /* counts nanoseconds */
	EVENT_SOFTWARE, /* the name, up to any colon, says which */
	EVENT_UNCORE,
};

enum generic_event {
	GENERIC_CYCLES,
	GENERIC_INSTRUCTIONS,
	GENERIC_REFERENCE_CYCLES,
	GENERIC_CACHE_REFERENCES,
	GENERIC_CACHE_MISSES,
	GENERIC_BRANCHES,
	GENERIC_BRANCH_MISSES,
	GENERIC_EVENTS
};

/* Software events of the kernel. The program's own are "user.NAME". */
#define SOFTWARE_EVENTS(X)                                                              \
	X(PAGE_FAULT_ALL, "PAGE_FAULT.ALL", "page faults that were resolved")           \
	X(PAGE_FAULT_READ, "PAGE_FAULT.READ", "resolved faults on reading or fetching") \
	X(PAGE_FAULT_WRITE, "PAGE_FAULT.WRITE", "resolved faults on writing")           \
	X(LOCK_FAILED, "LOCK.FAILED", "the kernel lock was held by another CPU")        \
	X(CLOCK_HARD, "CLOCK.HARD", "clock ticks, 1,000 a second")                      \
	X(CLOCK_STAT, "CLOCK.STAT", "clock ticks, 127 a second")                        \
	X(CLOCK_PROF, "CLOCK.PROF", "clock ticks, 8,128 a second")                      \
	X(CONTEXT_SWITCH, "context-switches", "a thread gave up its CPU")               \
	X(SYSTEM_CALL, "syscalls", "system calls")

#define SOFTWARE_USER_PREFIX "user."

#define EVENT_USER     0x1U /* counts in ring 3 */
#define EVENT_KERNEL   0x2U /* counts in ring 0 */
#define EVENT_SAMPLED  0x4U
#define EVENT_OPTIONAL 0x8U /* left out without an error where the machine lacks it */

struct event {
	char name[64]; /* as reports show it */
	uint32_t source;
	uint32_t flags;
	uint64_t config;
	uint64_t period;    /* mean events between samples, or 0 to follow `frequency` */
	uint64_t frequency; /* samples a second */
};

/* Which branches the branch records keep; 0 turns them off. */
#define BRANCHES_USER          0x001U
#define BRANCHES_KERNEL        0x002U
#define BRANCHES_CONDITIONAL   0x004U
#define BRANCHES_CALL          0x008U
#define BRANCHES_INDIRECT_CALL 0x010U
#define BRANCHES_RETURN        0x020U
#define BRANCHES_INDIRECT_JUMP 0x040U
#define BRANCHES_JUMP          0x080U
#define BRANCHES_FAR           0x100U
#define BRANCHES_ANY_TYPE      0x1fcU
