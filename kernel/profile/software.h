/* Software events are counted or sampled like those of a PMU, but kernel code fires them. */
#pragma once

#include "kernel/core/tracepoint.h"

/* The profiler's software_handler. */
void software_deliver(enum software_event event, const struct trap_frame *frame);
