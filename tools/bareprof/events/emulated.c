/*
 * Lists the events that the emulated PMU counts. The kernel cannot tell the others from rare ones.
 */
#include <string.h>

#include "common/cores.h"
#include "tools/bareprof/events/events.h"

static const uint64_t intel_codes[] = {0x00c0, 0x003c, 0x013c, 0x00c4, 0x0100, 0x0200, 0x0300};
static const uint64_t amd_codes[] = {0x00c0, 0x0076, 0x00c2, 0x00c4};

uint64_t events_unmodelled_generics(void)
{
	return ~(BIT(GENERIC_CYCLES) | BIT(GENERIC_INSTRUCTIONS) | BIT(GENERIC_REFERENCE_CYCLES) |
		 BIT(GENERIC_BUS_CYCLES) | BIT(GENERIC_BRANCHES));
}

static bool counted(bool amd, uint64_t config)
{
	const uint64_t *codes = amd ? amd_codes : intel_codes;

	for (size_t i = 0; i < (amd ? COUNT_OF(amd_codes) : COUNT_OF(intel_codes)); i++)
		if (codes[i] == config)
			return true;
	return false;
}

static bool for_amd(uint32_t cpu)
{
	return (cpu & ~CORE_SERVER) >= CORE_K8 && (cpu & ~CORE_SERVER) < CORES;
}

/* A name that is only the other vendor's is left for the kernel to refuse. */
static bool raw_modelled(const struct event *event, bool amd)
{
	bool ours = false;

	if (!event->codes[0].cpu)
		return counted(amd, event->config);
	for (size_t i = 0; i < EVENT_MAX_CODES && event->codes[i].cpu; i++) {
		if (for_amd(event->codes[i].cpu) != amd)
			continue;
		if (counted(amd, event->codes[i].config))
			return true;
		ours = true;
	}
	return !ours;
}

const char *events_unmodelled(const struct event *event, const char *model)
{
	bool amd = !strncmp(model, "k10", 3) || !strncmp(model, "zen", 3) ||
		   !strncmp(model, "kvm-amd", 7);
	bool modelled = true;

	if (event->source == EVENT_GENERIC)
		modelled = !(events_unmodelled_generics() & BIT(event->config));
	else if (event->source == EVENT_RAW)
		modelled = raw_modelled(event, amd);
	else if (event->source == EVENT_UNCORE)
		modelled = (event->codes[0].cpu ? event->codes[0].config : event->config) ==
			   UNCORE_CYCLES;
	return modelled ? NULL
			: "the emulated PMU counts only instructions, cycles and branches; try "
			  "--machine kvm, or --image on real hardware";
}
