/* An event as the host names it to the kernel, which resolves it for the core that it finds. */
#pragma once

#include "common/base.h"

enum event_source {
	EVENT_DEFAULT, /* what `record` samples when not told: cycles, or else the timer */
	EVENT_GENERIC, /* config: enum generic_event */
	EVENT_RAW,     /* config: an event-select value, without ring, interrupt and enable bits */
	EVENT_TSC,
	EVENT_TIMER,    /* counts nanoseconds */
	EVENT_SOFTWARE, /* config: its index in SOFTWARE_EVENTS, or SOFTWARE_BY_NAME */
	EVENT_UNCORE,   /* config: an uncore event-select value, or UNCORE_CYCLES */
	EVENT_MEMORY,   /* config: ACCESS_LOAD or ACCESS_STORE; config1: a load's least latency */
};

#define UNCORE_CYCLES 0xffU

/* The top-down events all count issue slots; the last four add up to the first. */
#define GENERIC_EVENT_LIST(X)                          \
	X(CYCLES, "cycles")                            \
	X(INSTRUCTIONS, "instructions")                \
	X(REFERENCE_CYCLES, "ref-cycles")              \
	X(CACHE_REFERENCES, "cache-references")        \
	X(CACHE_MISSES, "cache-misses")                \
	X(BRANCHES, "branches")                        \
	X(BRANCH_MISSES, "branch-misses")              \
	X(BUS_CYCLES, "bus-cycles")                    \
	X(FRONT_END_STALLS, "stalled-cycles-frontend") \
	X(BACK_END_STALLS, "stalled-cycles-backend")   \
	X(L1D_MISSES, "L1-dcache-load-misses")         \
	X(DTLB_MISSES, "dTLB-load-misses")             \
	X(ITLB_MISSES, "iTLB-load-misses")             \
	X(L1D_LOADS, "L1-dcache-loads")                \
	X(L1D_STORES, "L1-dcache-stores")              \
	X(L1I_LOADS, "L1-icache-loads")                \
	X(L1I_MISSES, "L1-icache-load-misses")         \
	X(LLC_LOADS, "LLC-loads")                      \
	X(LLC_LOAD_MISSES, "LLC-load-misses")          \
	X(LLC_STORES, "LLC-stores")                    \
	X(DTLB_LOADS, "dTLB-loads")                    \
	X(DTLB_STORE_MISSES, "dTLB-store-misses")      \
	X(ITLB_LOADS, "iTLB-loads")                    \
	X(SLOTS, "slots")                              \
	X(RETIRING, "topdown-retiring")                \
	X(BAD_SPECULATION, "topdown-bad-spec")         \
	X(FRONT_END_BOUND, "topdown-fe-bound")         \
	X(BACK_END_BOUND, "topdown-be-bound")

#define GENERIC_ENUMERATOR(symbol, name) GENERIC_##symbol,
enum generic_event {
	GENERIC_EVENT_LIST(GENERIC_ENUMERATOR) GENERIC_EVENTS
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
#define SOFTWARE_BY_NAME     UINT32_MAX /* the name, up to any colon, is "user.NAME" */

#define EVENT_USER            0x1U /* counts in ring 3 */
#define EVENT_KERNEL          0x2U /* counts in ring 0 */
#define EVENT_SAMPLED         0x4U
#define EVENT_OPTIONAL        0x8U  /* left out without an error where the machine lacks it */
#define EVENT_PRECISE         0x10U /* sampled by PEBS or IBS */
#define EVENT_PRECISE_IF_ABLE 0x20U
#define EVENT_DATA            0x40U /* a precise sample keeps its load or store */

#define EVENT_MAX_CODES     192
#define EVENT_LAST_STEPPING 7 /* stands for later steppings too */

/* What a vendor's name for an event means on one kind of CPU. */
struct event_code {
	uint32_t cpu;        /* see common/cores.h; 0 ends the list */
	uint16_t counters;   /* the general counters that can count it; 0 if that is not known */
	uint8_t more_models; /* if `cpu` names a model, how many after it have this code too */
	uint8_t other_steppings; /* a bit for each of their steppings that does not */
	uint64_t config;
	uint64_t config1; /* the value for its second register, or 0 */
};

struct event {
	char name[64]; /* as the user spelled it */
	uint32_t source;
	uint32_t flags;
	uint64_t config;
	uint64_t config1;   /* as in struct event_code */
	uint64_t period;    /* mean events between samples, or 0 to follow `frequency` */
	uint64_t frequency; /* samples a second */
	/* If a raw or uncore event has these, the first that fits gives the two configs. */
	struct event_code codes[EVENT_MAX_CODES];
};

/* Which branches the LBR records. With no bit set, it is off. */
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
