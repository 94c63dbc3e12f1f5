#include "kernel/core/counters.h"
#include "arch/x86/instructions.h"
#include "kernel/core/cpu.h"

_Atomic bool counters_are_suspended;

void counters_pause(void)
{
	bool were_on = interrupts_save();
	struct cpu *cpu = this_cpu();

	if (cpu->counters.pauses++ == 0 && cpu->counters.are_running) {
		pmc_stop(&cpu->pmc);
		compiler_barrier();
		cpu->counters.are_running = false;
	}
	interrupts_restore(were_on);
}

void counters_resume_after(enum overhead overhead)
{
	bool were_on = interrupts_save();
	struct cpu *cpu = this_cpu();
	struct counters *counters = &cpu->counters;

	DEBUG_ASSERT(counters->pauses);
	if (--counters->pauses == 0 && counters->have_thread &&
	    (!counters_are_suspended || counters->are_calibrating)) {
		counters->overheads[overhead]++;
		counters->are_running = true;
		compiler_barrier();
		pmc_start(&cpu->pmc);
	}
	interrupts_restore(were_on);
}

void counters_resume(void)
{
	counters_resume_after(OVERHEAD_START);
}
