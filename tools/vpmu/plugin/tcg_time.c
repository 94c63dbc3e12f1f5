/* Replaces QEMU's virtual clock, and asks about its timers and idle CPUs. */
#include "tools/vpmu/plugin/tcg_time.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/vpmu/plugin/cpu.h"

#define IMPORT extern __attribute__((weak))

#define QEMU_CLOCK_VIRTUAL  1
#define QEMU_TIMER_ATTR_ALL (-1)

typedef int64_t clock_fn(void);

IMPORT void *cpus_get_accel(void);
IMPORT clock_fn icount_get;
IMPORT int64_t qemu_clock_deadline_ns_all(int clock, int attributes);
IMPORT void *qemu_get_cpu(int index);
IMPORT bool cpu_thread_is_idle(void *cpu);
IMPORT bool all_cpu_threads_idle(void);
IMPORT void cpu_exit(void *cpu);

static void check_exports(void)
{
	if (cpus_get_accel && icount_get && qemu_clock_deadline_ns_all && cpu_thread_is_idle &&
	    all_cpu_threads_idle && cpu_exit)
		return;
	fputs("vpmu: this QEMU does not export its clock; core=ideal works without\n", stderr);
	_Exit(1);
}

/* With -icount, two operations of the accelerator are icount_get: the devices' clock and the TSC.
 */
bool tcg_replace_clock(clock_fn *read)
{
	check_exports();

	clock_fn **operations = cpus_get_accel();
	bool found = false;

	for (size_t i = 0; i < malloc_usable_size((void *)operations) / sizeof(*operations); i++) {
		if (operations[i] == icount_get) {
			operations[i] = read;
			found = true;
		}
	}
	return found;
}

int64_t tcg_next_timer(int64_t now)
{
	int64_t wait = qemu_clock_deadline_ns_all(QEMU_CLOCK_VIRTUAL, QEMU_TIMER_ATTR_ALL);

	return wait < 0 || wait > TIME_NEVER - now ? TIME_NEVER : now + wait;
}

/* qemu_get_cpu searches a list, and every CPU is asked about at each switch between them. */
static void *cpu_at(unsigned index)
{
	static void *known[CPUS_MAX];

	if (!known[index])
		known[index] = qemu_get_cpu((int)index);
	return known[index];
}

bool tcg_is_idle(unsigned cpu_index)
{
	return cpu_thread_is_idle(cpu_at(cpu_index));
}

bool tcg_all_idle(void)
{
	return all_cpu_threads_idle();
}

void tcg_end_slice(unsigned cpu_index)
{
	cpu_exit(cpu_at(cpu_index));
}

/* The budget is followed by the part of it that the CPU's 16-bit counter does not hold yet. */
static size_t find_budget(const int64_t *cpu)
{
	for (size_t i = 1; i + 1 < malloc_usable_size((void *)cpu) / sizeof(*cpu); i++)
		if (cpu[i + 1] > 0 && cpu[i + 1] < INT32_MAX && cpu[i] == cpu[i + 1] + UINT16_MAX)
			return i;
	return 0;
}

void tcg_extend_budget(unsigned cpu_index)
{
	static size_t budget;
	int64_t *cpu = cpu_at(cpu_index);

	if (!budget)
		budget = find_budget(cpu);
	for (size_t i = budget; budget && i <= budget + 1; i++)
		cpu[i] += INT64_MAX / 2;
}
