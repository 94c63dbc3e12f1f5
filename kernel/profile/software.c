#include "kernel/profile/software.h"
#include "arch/x86/instructions.h"
#include "kernel/profile/chain.h"
#include "kernel/profile/sampler.h"
#include "kernel/profile/session.h"

static void sample(uint32_t events, const struct trap_frame *frame)
{
	bool were_on = interrupts_save();

	counters_pause();
	FOR_EACH_BIT(index, events)
		if (session.events[index].flags &
		    (trap_from_user(frame) ? EVENT_USER : EVENT_KERNEL))
			sampler_count((unsigned)index, frame);
	counters_resume();
	interrupts_restore(were_on);
}

/* Counting always takes the same instructions, so that the meter can subtract their cost. */
void software_deliver(enum software_event event, const struct trap_frame *frame)
{
	static const struct trap_frame in_kernel = {.cs = SELECTOR_KERNEL_CODE};
	struct cpu *cpu = this_cpu();
	uint32_t sampled = software_listeners[event] & session.sampled_events;

	if (!cpu->counters.are_running)
		return;
	cpu->counters.overheads[OVERHEAD_SOFTWARE]++;
	meter_of(cpu)->fired[event][trap_from_user(frame ? frame : &in_kernel)]++;
	if (unlikely(sampled))
		sample(sampled, frame ? frame : &CHAIN_CALLER());
}
