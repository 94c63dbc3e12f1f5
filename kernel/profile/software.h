/* Software events: counted or sampled like a PMU's, but fired by code. Not from NMI. */
#pragma once

#include "arch/x86/trap.h"
#include "common/event.h"

/* One line of SOFTWARE_EVENTS defines an event, here named SOFTWARE_PAGE_FAULT_ALL and so on. */
#define SOFTWARE_ENUMERATOR(symbol, name, meaning) SOFTWARE_##symbol,
enum software_event {
	SOFTWARE_EVENTS(SOFTWARE_ENUMERATOR) SOFTWARE_EVENT_COUNT
};

/* For each, a bit for every event of the plan that listens. Written only between runs. */
extern uint32_t software_listeners[SOFTWARE_EVENT_COUNT];

void software_deliver(enum software_event event, const struct trap_frame *frame);

/* A sample's chain starts at `frame`, or with NULL at the caller. */
ALWAYS_INLINE void software_fire(enum software_event event, const struct trap_frame *frame)
{
	if (unlikely(software_listeners[event]))
		software_deliver(event, frame);
}
