/* The part of process.c that only the profiler calls. The rest is in profile.h. */
#pragma once

#include "common/plan.h"

struct thread_profile;

/* Boot only. */
void process_log_start(const struct plan *plan);

/* Logs what the thread has counted since its last switch. The meter must be paused. */
void process_log_switch(struct thread_profile *thread);
