/* The names that mean the same on every CPU: perf's, and hwpmc's. */
#include <strings.h>

#include "common/access.h"
#include "tools/bareprof/events/parts.h"
#include "tools/report/profile/timer_names.h"

#define SOFTWARE_PLACE(symbol, name, meaning) PLACE_##symbol,
enum {
	SOFTWARE_EVENTS(SOFTWARE_PLACE)
};

#define TIMER_NAME(name)                     {name, EVENT_TIMER, 0},
#define GENERIC_NAME(symbol, name)           {name, EVENT_GENERIC, GENERIC_##symbol},
#define SOFTWARE_NAME(symbol, name, meaning) {name, EVENT_SOFTWARE, PLACE_##symbol},

static const struct {
	const char *name;
	enum event_source source;
	uint32_t config;
} names[] = {{"tsc", EVENT_TSC, 0},
	     {"mem-loads", EVENT_MEMORY, ACCESS_LOAD},
	     {"mem-stores", EVENT_MEMORY, ACCESS_STORE},
	     {"uncore-cycles", EVENT_UNCORE, UNCORE_CYCLES},

	     /* perf's other spellings */
	     {"cpu-cycles", EVENT_GENERIC, GENERIC_CYCLES},
	     {"branch-instructions", EVENT_GENERIC, GENERIC_BRANCHES},
	     {"idle-cycles-frontend", EVENT_GENERIC, GENERIC_FRONT_END_STALLS},
	     {"idle-cycles-backend", EVENT_GENERIC, GENERIC_BACK_END_STALLS},
	     {"topdown-total-slots", EVENT_GENERIC, GENERIC_SLOTS},
	     {"branch-loads", EVENT_GENERIC, GENERIC_BRANCHES},
	     {"branch-load-misses", EVENT_GENERIC, GENERIC_BRANCH_MISSES},
	     {"dTLB-stores", EVENT_GENERIC, GENERIC_L1D_STORES},
	     {"msr/tsc/", EVENT_TSC, 0},
	     {"page-faults", EVENT_SOFTWARE, PLACE_PAGE_FAULT_ALL},
	     {"faults", EVENT_SOFTWARE, PLACE_PAGE_FAULT_ALL},
	     {"minor-faults", EVENT_SOFTWARE, PLACE_PAGE_FAULT_ALL},
	     {"cs", EVENT_SOFTWARE, PLACE_CONTEXT_SWITCH},
	     {"raw_syscalls:sys_enter", EVENT_SOFTWARE, PLACE_SYSTEM_CALL},

	     /* hwpmc's */
	     {"unhalted-cycles", EVENT_GENERIC, GENERIC_CYCLES},
	     {"unhalted-core-cycles", EVENT_GENERIC, GENERIC_CYCLES},
	     {"unhalted-reference-cycles", EVENT_GENERIC, GENERIC_REFERENCE_CYCLES},
	     {"instruction-retired", EVENT_GENERIC, GENERIC_INSTRUCTIONS},
	     {"branch-instruction-retired", EVENT_GENERIC, GENERIC_BRANCHES},
	     {"branch-mispredicts", EVENT_GENERIC, GENERIC_BRANCH_MISSES},
	     {"branch-misses-retired", EVENT_GENERIC, GENERIC_BRANCH_MISSES},
	     {"llc-reference", EVENT_GENERIC, GENERIC_CACHE_REFERENCES},
	     {"llc-misses", EVENT_GENERIC, GENERIC_CACHE_MISSES},
	     {"dc-misses", EVENT_GENERIC, GENERIC_L1D_MISSES},

	     TIMER_NAMES(TIMER_NAME) GENERIC_EVENT_LIST(GENERIC_NAME)
		     SOFTWARE_EVENTS(SOFTWARE_NAME)};

bool events_find_portable(const char *name, struct event *event)
{
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (!strcasecmp(name, names[i].name)) {
			event->source = names[i].source;
			event->config = names[i].config;
			return true;
		}
	}
	return false;
}
