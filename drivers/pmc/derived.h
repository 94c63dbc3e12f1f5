/* Derived events, and the counters that may count them. Nothing here touches hardware. */
#pragma once

#include "common/event.h"
#include "drivers/pmc/caps.h"

#define DERIVED_MAX_TERMS 6

/* The bit for one core, and the bits for a range of them. */
#define ONLY(core)        BIT(CORE_##core)
#define FROM(first, last) (BIT(CORE_##last + 1) - BIT(CORE_##first))

struct term {
	uint64_t code;
	int32_t factor;
};

/* The event's count is the sum of its terms' counts, each times its factor. */
struct derived_event {
	struct term terms[DERIVED_MAX_TERMS]; /* a factor of 0 ends them */
	uint32_t counters;                    /* as in struct event_code */
	uint64_t config1;                     /* the same; an event that has it has one term */
	const char *meaning;                  /* of a generic event */
};

/* Define a generic or raw event. They return NULL, or why the core has no such event. */
const char *derived_find(const struct pmu_caps *caps, const struct event *event,
			 struct derived_event *derived);
const char *derived_generic(const struct pmu_caps *caps, enum generic_event event,
			    struct derived_event *derived);

unsigned derived_terms(const struct derived_event *derived);

/* The code of a raw or uncore event on this CPU. False if its name belongs to other CPUs. */
bool derived_code(const struct pmu_caps *caps, const struct event *event, struct event_code *code);

/* The counters that can count an Intel or AMD code, or 0 and `why`. */
uint64_t constraint_counters(const struct pmu_caps *caps, uint64_t code, const char **why);

/* The shortest period that the core's errata allow; `step` is what periods are multiples of. */
uint64_t constraint_period(const struct pmu_caps *caps, uint64_t code, uint64_t *step);

/*
 * Gives each of `count` terms a counter of its own from its `allowed` mask, if that can be done at
 * all. Fixed counters are preferred.
 */
bool constraint_place(const uint64_t *allowed, unsigned count, uint8_t *places);
