/*
 * Lists the events that the emulated PMU counts. The kernel cannot tell the others from rare ones.
 */
#include <string.h>

#include "common/cores.h"
#include "common/vpmu.h"
#include "common/vpmu_events.h"
#include "tools/bareprof/events/events.h"

#define ROW(models, number, mask, event) {models, number, mask},

static const struct code {
	unsigned models, number, mask;
} ideal_codes[] = {VPMU_IDEAL_EVENTS(ROW)
		   /* These stand for Intel's fixed counters. */
		   {ON_INTEL, 0, 1},
		   {ON_INTEL, 0, 2},
		   {ON_INTEL, 0, 3}},
  modelled_codes[] = {VPMU_MODELLED_EVENTS(ROW)};

struct emulated {
	unsigned model; /* its bit in the lists of codes */
	bool has_core_model;
};

/* `text` is the model's name, and then its options. */
static struct emulated parse_model(const char *text)
{
	static const char *const names[] = {VPMU_MODEL_NAMES};
	struct emulated pmu = {.has_core_model = strstr(text, ",core=modelled")};
	size_t length = strcspn(text, ",");

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strlen(names[i]) == length && !memcmp(names[i], text, length))
			pmu.model = 1U << i;
	return pmu;
}

uint64_t events_unmodelled_generics(void)
{
	return ~(BIT(GENERIC_CYCLES) | BIT(GENERIC_INSTRUCTIONS) | BIT(GENERIC_REFERENCE_CYCLES) |
		 BIT(GENERIC_BUS_CYCLES) | BIT(GENERIC_BRANCHES));
}

static bool listed(const struct code *codes, size_t count, unsigned model, uint64_t config)
{
	for (const struct code *code = codes; code < codes + count; code++)
		if (code->models & model && !(config & ~VPMU_CODE_BITS) &&
		    VPMU_SELECTS(config, code->number, code->mask))
			return true;
	return false;
}

static bool counted(struct emulated pmu, uint64_t config)
{
	return listed(ideal_codes, COUNT_OF(ideal_codes), pmu.model, config) ||
	       (pmu.has_core_model &&
		listed(modelled_codes, COUNT_OF(modelled_codes), pmu.model, config));
}

/* A name that is only the other vendor's is left for the kernel to refuse. */
static bool raw_modelled(const struct event *event, struct emulated pmu)
{
	bool amd = pmu.model & ON_AMD, ours = false;

	if (!event->codes[0].cpu)
		return counted(pmu, event->config);
	for (size_t i = 0; i < EVENT_MAX_CODES && event->codes[i].cpu; i++) {
		if (core_is_amd(event->codes[i].cpu) != amd)
			continue;
		if (counted(pmu, event->codes[i].config))
			return true;
		ours = true;
	}
	return !ours;
}

const char *events_unmodelled(const struct event *event, const char *model)
{
	struct emulated pmu = parse_model(model);
	bool modelled = true;

	if (event->source == EVENT_GENERIC)
		modelled =
			pmu.has_core_model || !(events_unmodelled_generics() & BIT(event->config));
	else if (event->source == EVENT_RAW)
		modelled = raw_modelled(event, pmu);
	else if (event->source == EVENT_MEMORY)
		modelled = pmu.has_core_model;
	else if (event->source == EVENT_UNCORE)
		modelled = (event->codes[0].cpu ? event->codes[0].config : event->config) ==
			   UNCORE_CYCLES;
	if (modelled)
		return NULL;
	return pmu.has_core_model ? "the emulated PMU does not count this event; try --machine "
				    "kvm, or --image on real hardware"
				  : "on the ideal core, the emulated PMU counts only instructions, "
				    "cycles and branches; try "
				    "core=modelled, --machine kvm, or --image on real hardware";
}
