#include "kernel/core/tracepoint.h"

uint32_t software_listeners[SOFTWARE_EVENT_COUNT];
void (*software_handler)(enum software_event event, const struct trap_frame *frame);
