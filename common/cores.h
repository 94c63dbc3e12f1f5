/* The kinds of core that have their own events. Each family is in order of age. */
#pragma once

#include "common/base.h"

enum core {
	CORE_UNKNOWN,
	CORE_NETBURST,

	CORE_CORE2,
	CORE_NEHALEM,
	CORE_WESTMERE,
	CORE_SANDY_BRIDGE,
	CORE_IVY_BRIDGE,
	CORE_HASWELL,
	CORE_BROADWELL,
	CORE_SKYLAKE,
	CORE_ICE_LAKE,
	CORE_GOLDEN_COVE,
	CORE_REDWOOD_COVE,
	CORE_LION_COVE,

	CORE_KNIGHTS,
	CORE_BONNELL,
	CORE_SILVERMONT,
	CORE_GOLDMONT,
	CORE_GOLDMONT_PLUS,
	CORE_TREMONT,
	CORE_GRACEMONT,
	CORE_CRESTMONT,
	CORE_SKYMONT,

	CORE_K8,
	CORE_K10,
	CORE_BULLDOZER,
	CORE_JAGUAR,
	CORE_ZEN,
	CORE_ZEN2,
	CORE_ZEN3,
	CORE_ZEN4,
	CORE_ZEN5,
	CORES
};

/* An event code names its CPU by an enum core, with this bit added for the server version. */
#define CORE_SERVER 0x80U

/* In place of an enum core, this stands for any Intel core with an architectural PMU. */
#define CORE_ANY_INTEL 0x7fU

#define CORE_AMD_FAMILY 0x80U /* added to the family of an AMD model */

/* The top byte of a core ID. */
#define CORE_ID_ATOM 0x20U
#define CORE_ID_CORE 0x40U

/*
 * Names a CPU by its model. `core_id` is EAX of CPUID leaf 1Ah on a hybrid, and else 0. Its low
 * byte is the core's generation, where 0 stands for any.
 */
static inline uint32_t core_of_model(uint32_t family, uint32_t model, uint32_t core_id)
{
	return family << 24 | model << 16 | (core_id >> 24) << 8 | (core_id & 0xff);
}

static inline bool core_is_amd(uint32_t cpu)
{
	return cpu >> 24 & CORE_AMD_FAMILY ||
	       ((cpu & ~CORE_SERVER) >= CORE_K8 && (cpu & ~CORE_SERVER) < CORES);
}

/* A list of events, by its name in libpfm4, and the CPUs that it is for. */
struct event_list {
	const char *name;
	uint32_t cpu;
	bool uncore;
};

/* Ends with a NULL name. */
extern const struct event_list event_lists[];
