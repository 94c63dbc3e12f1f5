/* The places where kernel code fires a software event. They must not be reached in NMI. */
#pragma once

#include "arch/x86/trap.h"
#include "common/event.h"

/* Each line of SOFTWARE_EVENTS defines an event, here named SOFTWARE_PAGE_FAULT_ALL and so on. */
#define SOFTWARE_ENUMERATOR(symbol, name, meaning) SOFTWARE_##symbol,
enum software_event {
	SOFTWARE_EVENTS(SOFTWARE_ENUMERATOR) SOFTWARE_EVENT_COUNT
};

/*
 * The profiler sets these between runs. Each word of `software_listeners` has a bit for every
 * event of the plan that counts or samples that software event.
 */
extern uint32_t software_listeners[SOFTWARE_EVENT_COUNT];
extern void (*software_handler)(enum software_event event, const struct trap_frame *frame);

/* A sample's call chain starts at `frame`, or at the caller if `frame` is NULL. */
ALWAYS_INLINE void software_fire(enum software_event event, const struct trap_frame *frame)
{
	if (unlikely(software_listeners[event]))
		software_handler(event, frame);
}
