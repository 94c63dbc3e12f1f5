#include "kernel/sched/run.h"
#include "arch/x86/instructions.h"
#include "kernel/core/format.h"
#include "kernel/core/lock.h"
#include "kernel/sched/schedule.h"

#define NO_REQUEST UINT32_MAX

struct run current_run = {.is_shown = true};

static _Atomic uint32_t requested_end = NO_REQUEST;

void run_mark_ended(enum run_end end, uint32_t status)
{
	ASSERT(kernel_lock_is_held());
	if (current_run.has_ended)
		return;
	current_run.end = end;
	current_run.status = status;
	current_run.ticks = max_u64(rdtsc(), current_run.start_tsc) - current_run.start_tsc;
	current_run.has_ended = true;
	FOR_EACH_CPU(cpu)
		schedule_wake(cpu);
}

void run_end(enum run_end end, uint32_t status)
{
	counters_pause();
	run_mark_ended(end, status);
	schedule_abandon();
}

void run_fail(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	if (!current_run.has_ended)
		format_list(current_run.failure, sizeof(current_run.failure), pattern, arguments);
	va_end(arguments);
	run_end(RUN_FAILED, 0);
}

void run_request_end(enum run_end end)
{
	uint32_t none = NO_REQUEST;

	atomic_compare_exchange_strong(&requested_end, &none, end);
	schedule_wake(this_cpu());
}

bool run_end_is_requested(void)
{
	return requested_end != NO_REQUEST;
}

void run_poll(void)
{
	if (unlikely(run_end_is_requested()))
		run_mark_ended(requested_end, 0);
}
