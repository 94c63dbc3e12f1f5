/* Gives each CPU its own time, and decides how long QEMU runs it. clock.h explains the method. */
#include "tools/vpmu/plugin/clock.h"

#include "tools/vpmu/plugin/cpu.h"
#include "tools/vpmu/plugin/tcg_time.h"

/* A shorter slice wakes CPUs sooner and overlaps them more finely, but emulates more slowly. */
#define SLICE_CYCLES 4000

struct cpu_clock {
	int64_t halted; /* for how long, in all */
	bool is_awake;
};

uint64_t clock_slice_end = UINT64_MAX;

static struct cpu_clock clocks[CPUS_MAX];
static unsigned clock_count;
static int64_t others_time; /* the earliest time of the other CPUs that are awake */

/* The CPUs' thread writes these. While all CPUs are idle, QEMU's main thread advances the time. */
static _Atomic int64_t machine_time;
static _Atomic bool is_stale; /* a CPU runs, or has halted and is not yet charged */

static _Thread_local struct cpu *running;
static _Thread_local bool is_cpu_thread, is_skipping;

static int64_t earlier(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static int64_t time_of(const struct cpu *cpu)
{
	return (int64_t)cpu_cycles(cpu) + clocks[cpu - cpus].halted;
}

/*
 * When every CPU is idle, QEMU's main thread reads the clock to see how far off the next timer is.
 * It finds the timer due, and has the CPUs' thread run it.
 */
static void skip_to_next_timer(void)
{
	is_skipping = true; /* the search reads the clock too */
	int64_t due = tcg_next_timer(machine_time);
	is_skipping = false;
	if (due != TIME_NEVER)
		machine_time = due;
}

static int64_t read_clock(void)
{
	if (running)
		return time_of(running);
	if (!is_cpu_thread && !is_skipping && tcg_all_idle() && !is_stale)
		skip_to_next_timer();
	return machine_time;
}

/* Finds the CPUs that have halted or woken. One that wakes has slept until the machine's time. */
static void update_cpus(void)
{
	for (unsigned i = 0; i < clock_count; i++) {
		clocks[i].is_awake = !tcg_is_idle(i);
		if (clocks[i].is_awake && time_of(&cpus[i]) < machine_time)
			clocks[i].halted += machine_time - time_of(&cpus[i]);
	}
}

static int64_t earliest_except(const struct cpu *cpu)
{
	int64_t earliest = TIME_NEVER;

	for (unsigned i = 0; i < clock_count; i++)
		if (clocks[i].is_awake && &cpus[i] != cpu)
			earliest = earlier(earliest, time_of(&cpus[i]));
	return earliest;
}

void clock_end_slice(void)
{
	clock_slice_end = UINT64_MAX;
	tcg_end_slice((unsigned)(running - cpus));
}

/* A device that sets an earlier timer makes QEMU leave the CPU, so the limit is never too late. */
void clock_enter(struct cpu *cpu)
{
	if (!clock_count)
		return;
	is_cpu_thread = true;
	is_stale = true;
	update_cpus();
	others_time = earliest_except(cpu);

	int64_t limit = tcg_next_timer(machine_time);

	if (clock_count > 1)
		limit = earlier(limit, machine_time + SLICE_CYCLES);
	running = cpu;
	tcg_extend_budget((unsigned)(cpu - cpus));
	cpu->timing.attention = 0; /* so that its next block learns of the new limit */
	if (limit > time_of(cpu))
		clock_slice_end = (uint64_t)(limit - clocks[cpu - cpus].halted);
	else
		clock_end_slice();
}

void clock_leave(void)
{
	if (!running)
		return;
	cpu_finish_block(running);
	machine_time = earlier(time_of(running), others_time);
	running = NULL;
	update_cpus();
	is_stale = false;
}

/*
 * A block is charged only when it is over. So RDTSC abandons its block unless it stands first, and
 * then begins a new one, for which the CPU's time is exact.
 */
static void before_rdtsc(unsigned cpu_index, void *index)
{
	bool is_ahead = time_of(running) > others_time;

	(void)cpu_index;
	if (is_ahead)
		clock_end_slice();
	if (is_ahead || index)
		tcg_raise(running->state, VECTOR_PLUGIN, __builtin_return_address(0));
}

void clock_instrument(struct qemu_plugin_insn *insn, const uint8_t *bytes, size_t size,
		      size_t index)
{
	static const uint8_t rdtsc[] = {0x0f, 0x31}, rdtscp[] = {0x0f, 0x01, 0xf9};

	if (clock_count && ((size == sizeof(rdtsc) && !memcmp(bytes, rdtsc, size)) ||
			    (size == sizeof(rdtscp) && !memcmp(bytes, rdtscp, size))))
		qemu_plugin_register_vcpu_insn_exec_cb(insn, before_rdtsc, QEMU_PLUGIN_CB_R_REGS,
						       (void *)index);
}

void clock_attach(unsigned cpu_count)
{
	if (!tcg_replace_clock(read_clock))
		return;
	clock_count = cpu_count;
	clock_enter(&cpus[0]);
}
