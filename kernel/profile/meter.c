/* Collects counts at each switch of threads, and subtracts the calibrated overheads. */
#include <string.h>

#include "arch/x86/apic.h"
#include "arch/x86/instructions.h"
#include "kernel/core/cpu.h"
#include "kernel/link/print.h"
#include "kernel/profile/batch.h"
#include "kernel/profile/chain.h"
#include "kernel/profile/process.h"
#include "kernel/profile/sampler.h"
#include "kernel/profile/session.h"
#include "kernel/profile/thread.h"
#include "kernel/sched/run.h"

#define CALIBRATIONS 5

static _Atomic bool was_resumed;

/* Stands for the idle loop, as pid 0. Nothing in it is read back, so all CPUs share it. */
static struct thread_profile idle_thread;

static void set_thread(struct cpu *cpu, struct thread_profile *thread)
{
	DEBUG_ASSERT(!cpu->counters.are_running);
	meter_of(cpu)->thread = thread;
	cpu->counters.have_thread = thread;
}

bool meter_is_wanted(void)
{
	return meter_of(this_cpu())->thread && !counters_are_suspended;
}

void meter_add(unsigned event, uint64_t count)
{
	struct meter *meter = meter_of(this_cpu());

	meter->counts[event] += count;
	if (meter->thread)
		meter->thread->counts[event] += count;
}

static void collect_software(struct meter *meter)
{
	FOR_EACH_BIT(index, session.software_events) {
		const struct event *event = &session.events[index];
		const uint64_t *fired = meter->fired[event->config];

		meter_add((unsigned)index, (event->flags & EVENT_KERNEL ? fired[0] : 0) +
						   (event->flags & EVENT_USER ? fired[1] : 0));
	}
	FOR_EACH_BIT(index, session.software_events) {
		uint64_t *fired = meter->fired[session.events[index].config];

		fired[0] = fired[1] = 0;
	}
}

void meter_collect(void)
{
	struct cpu *cpu = this_cpu();
	struct meter *meter = meter_of(cpu);

	DEBUG_ASSERT(!cpu->counters.are_running);
	FOR_EACH_BIT(slot, meter->counting_slots) {
		uint64_t count = pmc_take(&cpu->pmc, (unsigned)slot), overhead = 0;

		for (unsigned i = 0; i < OVERHEADS; i++)
			overhead += cpu->counters.overheads[i] * meter->costs[i][slot];
		meter_add(meter->slot_events[slot], count - min_u64(count, overhead));
	}
	collect_software(meter);
	for (unsigned i = 0; i < OVERHEADS; i++)
		cpu->counters.overheads[i] = 0;
	meter->collections++;
}

/* Each thread has its own unfinished sampling periods, unless the run is system-wide. */
static void load_periods(struct cpu *cpu, struct thread_profile *thread)
{
	struct meter *meter = meter_of(cpu);

	FOR_EACH_BIT(slot, meter->sampling_slots) {
		struct period *period = &meter->slot_samplers[slot]->period;
		uint32_t remaining = thread->remaining[meter->slot_events[slot]];

		pmc_arm(&cpu->pmc, (unsigned)slot, remaining ? remaining : period_first(period));
	}
}

/*
 * Returns what is left of a slot's period. If the period has ended but its NMI has not arrived, the
 * sample is taken now, while the thread is still on this CPU. An event of ring 3 is placed where
 * the program entered the kernel, and any other at `in_kernel`. If the program has since turned
 * measuring off, neither place is near the event, so the sample is counted as lost.
 */
static uint32_t save_period(struct cpu *cpu, unsigned slot, const struct trap_frame *in_kernel)
{
	const struct thread_profile *thread = meter_of(cpu)->thread;
	int64_t remaining = pmc_remaining(&cpu->pmc, slot);

	if (remaining > 0)
		return (uint32_t)remaining;
	if (counters_are_suspended) {
		meter_of(cpu)->totals.fired++;
		meter_of(cpu)->totals.lost[LOSS_OUTSIDE]++;
		return (uint32_t)meter_of(cpu)->slot_samplers[slot]->period.mean;
	}

	bool covers_kernel = session.events[meter_of(cpu)->slot_events[slot]].flags & EVENT_KERNEL;

	return sampler_take_late(slot, -remaining,
				 covers_kernel || thread->is_loading ? in_kernel
								     : thread->task->frame);
}

static void report_throttling(struct meter *meter)
{
	static _Atomic uint32_t reported_events;

	FOR_EACH_BIT(slot, meter->sampling_slots) {
		uint32_t event = meter->slot_events[slot];

		if (meter->samplers[event].was_throttled &&
		    !(atomic_fetch_or(&reported_events, 1U << event) & 1U << event))
			notice("the period of %s was raised, since no instruction retired between "
			       "samples; "
			       "if the program was not spinning, give a longer one with -c",
			       session.events[event].name);
	}
}

void meter_attach(struct thread_profile *thread)
{
	struct cpu *cpu = this_cpu();
	struct meter *meter = meter_of(cpu);

	if (session.is_system_wide) {
		if (session_covers(cpu) && !run_has_ended())
			set_thread(cpu, thread && !thread->has_exited ? thread : &idle_thread);
	} else if (thread && thread->is_measured && !thread->has_exited) {
		set_thread(cpu, thread);
		load_periods(cpu, thread);
	}
	if (meter->has_branches || meter->has_history)
		pmc_forget_branches(&cpu->pmc);
	cpu->counters.pauses = 1;
	counters_resume();
}

void meter_detach(void)
{
	struct cpu *cpu = this_cpu();
	struct meter *meter = meter_of(cpu);
	struct thread_profile *thread = meter->thread;

	counters_pause();
	if (!thread)
		return;
	batch_flush(cpu);
	meter_collect();
	if (!session.is_system_wide)
		FOR_EACH_BIT(slot, meter->sampling_slots)
			thread->remaining[meter->slot_events[slot]] =
				save_period(cpu, (unsigned)slot, &CHAIN_CALLER());
	report_throttling(meter);
	if (thread->deferred_size)
		thread_capture();
	if (session.logs_switches && thread != &idle_thread)
		process_log_switch(thread);
	set_thread(cpu, NULL);
	cpu->counters.are_calibrating = false;
}

/* Caches and predictors make a cost vary. Only the lowest is certain, so that one is kept. */
static void measure_cost(struct cpu *cpu, enum overhead overhead, bool is_first)
{
	FOR_EACH_BIT(slot, meter_of(cpu)->counting_slots) {
		uint64_t count = pmc_take(&cpu->pmc, (unsigned)slot),
			 *cost = &meter_of(cpu)->costs[overhead][slot];

		if (overhead == OVERHEAD_SOFTWARE)
			count -= min_u64(count, meter_of(cpu)->costs[OVERHEAD_START][slot]);
		*cost = is_first ? count : min_u64(*cost, count);
	}
}

static void calibrate(struct cpu *cpu)
{
	for (unsigned round = 0; round < CALIBRATIONS; round++) {
		counters_resume();
		counters_pause();
		measure_cost(cpu, OVERHEAD_START, round < 2);
	}
	for (unsigned round = 0; round < CALIBRATIONS; round++) {
		counters_resume();
		software_handler(SOFTWARE_SYSTEM_CALL, NULL);
		counters_pause();
		measure_cost(cpu, OVERHEAD_SOFTWARE, round == 0);
	}
}

/* Calibrating would take samples, so when any event is sampled the counts include the overheads. */
void meter_reset(void)
{
	struct cpu *cpu = this_cpu();
	struct meter *meter = meter_of(cpu);

	cpu->counters.are_calibrating = true;
	cpu->counters.pauses = 1;
	set_thread(cpu, &idle_thread);
	meter->is_usual = meter->sampling_slots & 1 && meter->slot_events[0] == 0 &&
			  session.events[0].flags & EVENT_USER && session.takes_chains &&
			  !pmc_is_precise(&cpu->pmc, 0);
	meter->call_calibrations = 0;
	memset(meter->costs, 0, sizeof(meter->costs));
	if (meter->counting_slots && !session.sampled_events)
		calibrate(cpu);
	pmc_shorten_handler(&cpu->pmc);
	pmc_measure_handler(&cpu->pmc);
	meter_collect();
	memset(meter->fired, 0, sizeof(meter->fired));
	memset(meter->counts, 0, sizeof(meter->counts));
	set_thread(cpu, NULL);
	cpu->counters.pauses = 0;
	cpu->counters.are_calibrating = false;
	FOR_EACH_BIT(slot, meter->sampling_slots) {
		pmc_skid(&cpu->pmc, (unsigned)slot); /* drops what the last run has left */
		pmc_arm(&cpu->pmc, (unsigned)slot,
			period_first(&meter->slot_samplers[slot]->period));
	}
	batch_start(cpu);
	counters_are_suspended = session.plan->flags & PLAN_START_PAUSED;
}

/* A round of calibration is valid only if nothing else has stopped the counters since the last. */
bool meter_calibrate_call(void)
{
	struct cpu *cpu = this_cpu();
	struct meter *meter = meter_of(cpu);

	if (meter->call_calibrations == CALIBRATIONS || !meter->counting_slots ||
	    session.sampled_events || !meter->thread)
		return false;
	if (meter->calibrated_at == meter->collections &&
	    cpu->counters.overheads[OVERHEAD_CALL] == 1 &&
	    !cpu->counters.overheads[OVERHEAD_START]) {
		measure_cost(cpu, OVERHEAD_CALL, meter->call_calibrations++ == 0);
		cpu->counters.overheads[OVERHEAD_CALL] = 0;
	}
	meter_collect();
	meter->calibrated_at = meter->collections;
	cpu->counters.are_calibrating = meter->call_calibrations < CALIBRATIONS;
	return cpu->counters.are_calibrating;
}

/*
 * The interrupt makes each other CPU run the worker. It pauses its counters to do that, and
 * counters_resume then starts them only if measuring is not suspended.
 */
void meter_suspend(bool suspended)
{
	if (!suspended)
		was_resumed = true;
	if (atomic_exchange(&counters_are_suspended, suspended) == suspended)
		return;
	FOR_EACH_CPU(cpu)
		if (cpu != this_cpu() && (cpu->task || session.is_system_wide))
			apic_send(cpu->apic_id, VECTOR_WORKER);
}

bool meter_was_resumed(void)
{
	return was_resumed;
}
