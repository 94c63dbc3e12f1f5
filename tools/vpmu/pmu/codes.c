/* Finds the event that an event select names. */
#include "common/vpmu_events.h"
#include "tools/vpmu/pmu/internal.h"

#define ROW(models, number, mask, event) {models, number, mask, EVENT_##event},

static const struct code {
	unsigned models, number, mask;
	enum event event;
} ideal_codes[] = {VPMU_IDEAL_EVENTS(ROW)}, modelled_codes[] = {VPMU_MODELLED_EVENTS(ROW)};

static enum event find(const struct pmu *pmu, const struct code *codes, size_t count,
		       uint64_t select)
{
	for (const struct code *code = codes; code < codes + count; code++)
		if (code->models & pmu->model_bit && VPMU_SELECTS(select, code->number, code->mask))
			return code->event;
	return EVENT_NONE;
}

enum event event_of_select(const struct pmu *pmu, uint64_t select)
{
	if (!(select & SELECT_ENABLE))
		return EVENT_NONE;

	enum event event = find(pmu, ideal_codes, COUNT_OF(ideal_codes), select);
	if (event == EVENT_NONE && pmu->processor->modelled)
		event = find(pmu, modelled_codes, COUNT_OF(modelled_codes), select);
	return event;
}
