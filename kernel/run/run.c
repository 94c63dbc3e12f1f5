/* The loop over warm-ups, runs and passes. */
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
#include "kernel/profile/thread.h"
#include "kernel/run/program.h"
#include "kernel/run/run.h"
#include "kernel/run/variation.h"
#include "kernel/sched/schedule.h"
#include "kernel/sched/task.h"

#define FAST_CLOCK_SHIFT 2

/* The zero-initialised variables of kernel/linux, gathered by linker.ld. */
extern char run_state_start[], run_state_end[];

static const struct plan *plan;
static _Atomic uint64_t interrupts;
static struct run_outcome outcome;
static struct note_count conditions; /* of the latest pass */

static const struct task_operations task_operations = {
	.switch_in = thread_switch_in,
	.switch_out = meter_detach,
	.enter_program = program_return,
	.discard = thread_free_profile,
	.alarm = linux_alarm,
};

const struct plan *run_plan(void)
{
	return plan;
}

void run_set_plan(const struct plan *checked)
{
	plan = checked;
}

static void note_conditions(struct pmc_conditions before, struct pmc_conditions after)
{
	conditions.actual_cycles = after.actual_cycles - before.actual_cycles;
	conditions.reference_cycles = after.reference_cycles - before.reference_cycles;
	conditions.smis = after.smis == UINT64_MAX ? UINT64_MAX : after.smis - before.smis;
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

/*
 * Returns false if the run ends before this CPU has work. Until then it keeps off the kernel lock,
 * for which all CPUs of a large machine would otherwise queue as the run starts and as it ends.
 */
static bool await_work(const struct cpu *cpu)
{
	while (!session.is_system_wide && !cpu->task_count && !run_end_is_requested() &&
	       !run_has_ended())
		cpu_sleep();
	return !run_has_ended();
}

static void run_on_cpu(void *unused)
{
	struct cpu *cpu = this_cpu();
	struct pmc_conditions before = pmc_conditions(&cpu->pmc);

	(void)unused;
	interrupts -= interrupts_so_far(&meter_of(cpu)->totals);
	clocks_start();
	if (await_work(cpu))
		schedule_run();
	clocks_stop();
	interrupts += interrupts_so_far(&meter_of(cpu)->totals);
	if (cpu->index == plan->first_cpu)
		note_conditions(before, pmc_conditions(&cpu->pmc));
}

static void run_once(void)
{
	if (current_run.logs_output)
		log_note(NOTE_OUTPUT, &current_run.number, sizeof(struct note_output));
	memset(run_state_start, 0, (uint64_t)run_state_end - (uint64_t)run_state_start);
	memory_rewind();
	schedule_reset(&task_operations, cpu_at(plan->first_cpu));
	regions_reset();
	current_run.has_ended = false;
	cpu_call_all(prepare_cpu, NULL);
	kernel_lock();
	current_run.start_tsc = rdtsc();
	if (!program.start(plan))
		run_mark_ended(RUN_NO_MEMORY, 0);
	kernel_unlock();
	cpu_call_all(run_on_cpu, NULL);
	if (current_run.end == RUN_FAILED)
		notice("%s", current_run.failure);
	kernel_lock();
	program.finish();
	kernel_unlock();
	current_run.logs_output = false;
	conditions.run = current_run.number;
	conditions.ticks = current_run.ticks;
	outcome.end = current_run.end;
	outcome.status = current_run.status;
	outcome.ticks += current_run.ticks;
	outcome.interrupts = interrupts;
}

static bool program_has_finished(void)
{
	return outcome.end == RUN_EXITED || outcome.end == RUN_KILLED;
}

static bool ended_alike(struct run_outcome first)
{
	if (outcome.end == first.end && outcome.status == first.status)
		return true;
	notice("the runs ended differently, so their counts cannot be compared: the first with %s "
	       "%u, a later one with %s %u",
	       first.end == RUN_EXITED ? "status" : "signal", first.status,
	       outcome.end == RUN_EXITED ? "status" : "signal", outcome.status);
	outcome.end = RUN_FAILED;
	return false;
}

/* With PLAN_VARIED, the events that have a period are left for the sampled run. */
static uint32_t events_for(bool is_sampled_run)
{
	const struct event *events = plan_at(plan, plan->events);
	uint32_t chosen = 0;

	for (size_t i = 0; i < plan->events.size / sizeof(*events); i++)
		if (!(plan->flags & PLAN_VARIED) ||
		    !!(events[i].flags & EVENT_SAMPLED) == is_sampled_run)
			chosen |= 1U << i;
	return chosen;
}

/* Events that do not fit on the counters together are measured in several passes. */
static bool run_passes(uint32_t number)
{
	static struct run_outcome first;
	uint32_t pending = events_for(false);
	bool is_varied = plan->flags & PLAN_VARIED;

	current_run.number = (uint32_t)(max_u64(number, plan->warm_ups) - plan->warm_ups);
	current_run.variation = variation_of(plan->seed, is_varied ? number : 0);
	/* Without a warm-up, the first run is the plain one, and the rest must show its noise. */
	current_run.variation.is_batch = is_varied && plan->warm_ups;
	current_run.logs_output = is_varied && number >= plan->warm_ups;
	do {
		if (!session_place(plan, &pending)) {
			outcome.end = RUN_FAILED;
			return false;
		}
		log_kernel_image();
		current_run.is_reported = number == plan->warm_ups;
		if (current_run.is_shown)
			print_on_screen("Running %s\n", (const char *)plan_at(plan, plan->program));
		run_once();
		if (current_run.is_shown)
			first = outcome;
		/* Counts from a run cut short are logged only if there are no others. */
		if (program_has_finished() ? number >= plan->warm_ups : current_run.is_shown)
			counts_log(conditions);
		current_run.is_shown = false;
	} while (program_has_finished() && ended_alike(first) && pending);
	return program_has_finished();
}

/* An extra run may end otherwise than the measured ones. That only makes its counts useless. */
static void run_extra(uint32_t number, uint32_t clock_shift)
{
	struct run_outcome measured = outcome;
	uint32_t pending = events_for(number == NOTE_RUN_SAMPLED);

	current_run.number = number;
	current_run.variation = variation_of(plan->seed, 0);
	current_run.variation.clock_shift = clock_shift;
	current_run.is_sampled = current_run.logs_output = number == NOTE_RUN_SAMPLED;
	current_run.is_reported = false;
	while (pending && program_has_finished() && session_place(plan, &pending)) {
		run_once();
		if (outcome.end == measured.end && outcome.status == measured.status)
			counts_log(conditions);
		else if (!run_end_is_requested())
			outcome = measured;
	}
}

static void choose_program(void)
{
	current_run.in_ring0 = plan->flags & PLAN_RING0;
	program = current_run.in_ring0 ? ring0_program : linux_program;
	if (current_run.in_ring0)
		cpu_isolate_traps();
	if (plan->command == PLAN_COVER) {
		cover_start(plan);
		program = traced_program(&program);
	}
}

struct run_outcome run_all(void)
{
	choose_program();
	if (plan->timeout_ns)
		alarm_set(ALARM_TIME_LIMIT, tsc_deadline(plan->timeout_ns));
	for (uint32_t number = 0;
	     number < plan->warm_ups + max_u64(plan->runs, 1) && run_passes(number);)
		number++;
	if (plan->flags & PLAN_VARIED && program_has_finished()) {
		run_extra(NOTE_RUN_FAST_CLOCK, FAST_CLOCK_SHIFT);
		run_extra(NOTE_RUN_SAMPLED, 0);
	}
	alarm_set(ALARM_TIME_LIMIT, ALARM_NEVER);
	if (plan->flags & PLAN_START_PAUSED && program_has_finished() && !meter_was_resumed()) {
		notice("nothing was measured: the run started paused, and the program never called "
		       "bareprof_resume");
		outcome.end = RUN_FAILED;
	}
	if (plan->command == PLAN_COVER)
		cover_finish();
	return outcome;
}
