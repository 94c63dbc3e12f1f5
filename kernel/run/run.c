#include <string.h>

#include "arch/x86/tsc.h"
#include "kernel/core/lock.h"
#include "kernel/cover/cover.h"
#include "kernel/link/print.h"
#include "kernel/linux/linux.h"
#include "kernel/mm/memory.h"
#include "kernel/profile/clocks.h"
#include "kernel/profile/counts.h"
#include "kernel/profile/log.h"
#include "kernel/profile/regions.h"
#include "kernel/profile/session.h"
#include "kernel/run/program.h"
#include "kernel/run/run.h"
#include "kernel/sched/schedule.h"
#include "kernel/sched/task.h"

#define NO_REQUEST UINT32_MAX

/* The zero-initialised variables of kernel/linux, gathered by linker.ld. */
extern char run_state_start[], run_state_end[];

const struct program_kind linux_program = {
	.start = linux_start,
	.system_call = linux_system_call,
	.page_fault = linux_page_fault,
	.exception = linux_exception,
	.do_pending_work = linux_do_pending_work,
	.alarm = linux_alarm,
	.finish = linux_finish,
};

const struct program_kind *program = &linux_program;

static const struct plan *plan;
static _Atomic uint32_t requested_end = NO_REQUEST;
static _Atomic uint64_t interrupts;

/* The run in progress. `has_ended` and `outcome` are written under the kernel lock. */
static struct {
	bool is_shown, is_reported;
	_Atomic bool has_ended;
	struct run_outcome outcome;
	uint64_t start_tsc;
	struct note_count conditions;
} run = {.is_shown = true};

const struct plan *run_plan(void)
{
	return plan;
}

void run_set_plan(const struct plan *checked)
{
	plan = checked;
}

uint64_t run_start_tsc(void)
{
	return run.start_tsc;
}

bool run_is_shown(void)
{
	return run.is_shown;
}

bool run_is_reported(void)
{
	return run.is_reported;
}

bool run_has_ended(void)
{
	return run.has_ended;
}

static void wake_all(void)
{
	FOR_EACH_CPU(cpu)
		cpu_wake(cpu);
}

static void mark_ended(enum run_end end, uint32_t status)
{
	if (run.has_ended)
		return;
	run.outcome.end = end;
	run.outcome.status = status;
	run.conditions.ticks = max_u64(rdtsc(), run.start_tsc) - run.start_tsc;
	run.has_ended = true;
	wake_all();
}

void run_end(enum run_end end, uint32_t status)
{
	meter_pause();
	mark_ended(end, status);
	schedule_abandon();
}

void run_fail(const char *pattern, ...)
{
	char text[256];
	va_list arguments;

	va_start(arguments, pattern);
	format_list(text, sizeof(text), pattern, arguments);
	va_end(arguments);
	notice("%s", text);
	run_end(RUN_FAILED, 0);
}

void run_request_end(enum run_end end)
{
	uint32_t none = NO_REQUEST;

	atomic_compare_exchange_strong(&requested_end, &none, end);
	cpu_wake(this_cpu());
}

bool run_end_is_requested(void)
{
	return requested_end != NO_REQUEST;
}

void run_poll(void)
{
	if (unlikely(run_end_is_requested()))
		mark_ended(requested_end, 0);
}

static void note_conditions(struct pmc_conditions before, struct pmc_conditions after)
{
	run.conditions.actual_cycles = after.actual_cycles - before.actual_cycles;
	run.conditions.reference_cycles = after.reference_cycles - before.reference_cycles;
	run.conditions.smis = after.smis == UINT64_MAX ? UINT64_MAX : after.smis - before.smis;
}

static uint64_t interrupts_so_far(const struct totals *totals)
{
	return totals->interrupts + totals->taken + totals->unclaimed_nmis + totals->other_nmis;
}

static void prepare_cpu(void *unused)
{
	(void)unused;
	meter_reset();
}

static void run_on_cpu(void *unused)
{
	struct cpu *cpu = this_cpu();
	struct pmc_conditions before = pmc_conditions(&cpu->pmc);

	(void)unused;
	interrupts -= interrupts_so_far(&cpu->meter.totals);
	clocks_start();
	schedule_run();
	clocks_stop();
	interrupts += interrupts_so_far(&cpu->meter.totals);
	if (cpu->index == plan->first_cpu)
		note_conditions(before, pmc_conditions(&cpu->pmc));
}

static void run_once(void)
{
	memset(run_state_start, 0, (uint64_t)run_state_end - (uint64_t)run_state_start);
	memory_rewind();
	schedule_reset();
	regions_reset();
	run.has_ended = false;
	cpu_call_all(prepare_cpu, NULL);
	kernel_lock();
	run.start_tsc = rdtsc();
	if (!program->start(plan))
		mark_ended(RUN_NO_MEMORY, 0);
	kernel_unlock();
	cpu_call_all(run_on_cpu, NULL);
	kernel_lock();
	program->finish();
	kernel_unlock();
	run.outcome.ticks += run.conditions.ticks;
	run.outcome.interrupts = interrupts;
}

static bool program_has_finished(void)
{
	return run.outcome.end == RUN_EXITED || run.outcome.end == RUN_KILLED;
}

static bool ended_alike(struct run_outcome first)
{
	if (run.outcome.end == first.end && run.outcome.status == first.status)
		return true;
	notice("the runs ended differently, so their counts cannot be compared: the first with %s "
	       "%u, a later one with %s %u",
	       first.end == RUN_EXITED ? "status" : "signal", first.status,
	       run.outcome.end == RUN_EXITED ? "status" : "signal", run.outcome.status);
	run.outcome.end = RUN_FAILED;
	return false;
}

/* One run of the plan takes a pass for each set of events that fit the counters together. */
static bool run_passes(uint32_t number)
{
	static struct run_outcome first;
	uint32_t pending = (uint32_t)(BIT(plan->events.size / sizeof(struct event)) - 1);

	do {
		if (!session_place(&pending)) {
			run.outcome.end = RUN_FAILED;
			return false;
		}
		log_kernel_image();
		run.is_reported = number == plan->warm_ups;
		if (run.is_shown)
			print_on_screen("Running %s\n", (const char *)plan_at(plan, plan->program));
		run_once();
		if (run.is_shown)
			first = run.outcome;
		run.conditions.run = (uint32_t)(max_u64(number, plan->warm_ups) - plan->warm_ups);
		/* Of a run that was cut short, counts are of use only if there are no others. */
		if (program_has_finished() ? number >= plan->warm_ups : run.is_shown)
			counts_log(run.conditions);
		run.is_shown = false;
	} while (program_has_finished() && ended_alike(first) && pending);
	return program_has_finished();
}

struct run_outcome run_all(void)
{
	if (plan->flags & PLAN_RING0) {
		program = &ring0_program;
		cpu_isolate_traps();
	}
	if (plan->command == PLAN_COVER)
		cover_start(plan);
	if (plan->timeout_ns)
		alarm_set(ALARM_TIME_LIMIT, tsc_deadline(plan->timeout_ns));
	for (uint32_t number = 0;
	     number < plan->warm_ups + max_u64(plan->runs, 1) && run_passes(number);)
		number++;
	alarm_set(ALARM_TIME_LIMIT, ALARM_NEVER);
	if (plan->flags & PLAN_START_PAUSED && program_has_finished() && !meter_was_resumed()) {
		notice("nothing was measured: the run started paused, and the program never called "
		       "bareprof_resume");
		run.outcome.end = RUN_FAILED;
	}
	if (covering)
		cover_finish();
	return run.outcome;
}
