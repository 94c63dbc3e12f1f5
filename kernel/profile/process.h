/* The part of process.c that only the profiler calls. The rest is in profile.h. */
#pragma once

struct thread_profile;

/* While paused: logs what the thread has counted since its last switch. */
void process_log_switch(struct thread_profile *thread);
