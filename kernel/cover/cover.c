/* The tracer, which switches each CPU between single-stepping and the shadow page tables. */
#include "kernel/cover/cover.h"
#include "arch/x86/copy.h"
#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "kernel/core/assert.h"
#include "kernel/core/lock.h"
#include "kernel/cover/branch.h"
#include "kernel/cover/shadow.h"
#include "kernel/cover/tally.h"
#include "kernel/cover/targets.h"
#include "kernel/mm/memory.h"
#include "kernel/profile/log.h"
#include "kernel/profile/thread.h"

#define NO_EXECUTE_FAULT (FAULT_PRESENT | FAULT_FETCH)

/* Each CPU has one tracer, which no other CPU touches. */
static struct tracer {
	bool by_branch; /* the CPU traps only at taken branches, not at every instruction */
	enum {
		UNTRACED,
		SHADOWED,
		STEPPING
	} state;
	struct shadow shadow;

	/* These are valid only while stepping. */
	struct target target;
	uint64_t block_start; /* where the current basic block began */
	uint64_t last;        /* the RIP at the previous step */
} * tracers;

static struct cover_step probed;

static void catch_probe(struct trap_frame *frame)
{
	probed = (struct cover_step){pmc_step_source(&this_cpu()->pmc, frame->rip), frame->rip};
	frame->rflags &= ~RFLAGS_TF;
}

/* Tests whether DEBUGCTL.BTF works, because KVM and QEMU accept the bit but ignore it. */
static void probe_cpu(void *tracer)
{
	struct pmc *pmc = &this_cpu()->pmc;
	uint64_t from, to;

	if (!pmc_can_step(pmc))
		return;

	bool were_on = interrupts_save();

	cpu_catch_debug(catch_probe);
	pmc_step(pmc, true);
	__asm__ volatile("lea 1f(%%rip), %0; lea 2f(%%rip), %1\n"
			 "pushf; orq %2, (%%rsp); popf; nop; nop\n"
			 "1: jmp 2f; ud2\n"
			 "2: nop"
			 : "=r"(from), "=r"(to)
			 : "i"(RFLAGS_TF)
			 : "memory", "cc");
	pmc_step(pmc, false);
	cpu_catch_debug(NULL);
	interrupts_restore(were_on);
	((struct tracer *)tracer)->by_branch = probed.from == from && probed.to == to;
}

void cover_start(const struct plan *plan)
{
	bool by_branch = true;

	ASSERT(plan->command == PLAN_COVER);
	cover_plan = plan;
	tracers = boot_alloc(cpu_count() * sizeof(*tracers));
	FOR_EACH_CPU(cpu) {
		cpu_call(cpu, probe_cpu, &tracers[cpu->index]);
		by_branch &= tracers[cpu->index].by_branch;
	}
	shadow_start();
	tally_start(by_branch ? COVER_BY_BRANCH : COVER_BY_INSTRUCTION);
	log_note(NOTE_COVERAGE, targets(), plan->details.size);
}

void cover_finish(void)
{
	tally_finish();
}

/* Counts the basic block that ends at `end`, and starts the next one at `to`. */
static void end_block(struct tracer *tracer, uint64_t end, uint64_t to, bool branched)
{
	const struct target *target = &tracer->target;

	if (target->file && (branched || end != tracer->block_start))
		tally_block(
			&(struct cover_block){.start = tracer->block_start - target->bias,
					      .end = end - target->bias,
					      .to = branched ? to - target->bias : 0,
					      .file = (uint32_t)(target->file - targets()->files),
					      .branched = branched});
	tracer->block_start = to;
}

static void step_on(struct tracer *tracer, struct trap_frame *frame)
{
	tracer->last = frame->rip;
	frame->rflags |= RFLAGS_TF;
	if (tracer->by_branch)
		pmc_step(&this_cpu()->pmc, true);
}

static void load_own_tables(const struct tracer *tracer)
{
	if (tracer->state == SHADOWED)
		write_cr3(to_physical(current_task()->space->root));
}

/* The caller has set the tracer's target to that of the frame's instruction. */
static void start_stepping(struct tracer *tracer, struct trap_frame *frame)
{
	load_own_tables(tracer);
	tracer->state = STEPPING;
	tracer->block_start = frame->rip;
	if (tracer->target.size && current_task()->profile->traced_until != frame->rip)
		tally_step(0, frame->rip);
	step_on(tracer, frame);
}

static void stop_stepping(struct tracer *tracer, struct trap_frame *frame)
{
	end_block(tracer, frame->rip, frame->rip, false);
	current_task()->profile->traced_until = frame->rip;
	frame->rflags &= ~RFLAGS_TF;
	if (frame->vector == VECTOR_SYSTEM_CALL)
		frame->r11 &= ~RFLAGS_TF;
	tracer->state = UNTRACED;
}

static void load_shadow_tables(struct tracer *tracer)
{
	write_cr3(shadow_root(&tracer->shadow));
	tracer->state = SHADOWED;
}

/* The copy is checked because another CPU may have unmapped the instruction since it ran. */
static bool has_branched(uint64_t from, uint64_t to)
{
	uint8_t code[BRANCH_BYTES] = {0};

	copy_checked(code, (const void *)from, sizeof(code));
	return branch_was_taken(code, (int64_t)(to - from));
}

static void step(struct tracer *tracer, struct trap_frame *frame)
{
	uint64_t to = frame->rip;
	uint64_t from = tracer->by_branch ? pmc_step_source(&this_cpu()->pmc, to) : tracer->last;

	if (from && has_branched(from, to)) {
		end_block(tracer, from, to, true);
		if (target_holds(&tracer->target, from) || target_at(from).size)
			tally_step(from, to);
	}
	if (!target_holds(&tracer->target, to)) {
		end_block(tracer, to, to, false);
		tracer->target = target_at(to);
	}
	if (tracer->target.size) {
		step_on(tracer, frame);
	} else {
		stop_stepping(tracer, frame);
		load_shadow_tables(tracer);
	}
}

/*
 * Returns whether the trap may have come from the shadow page tables. If the program caused it
 * after all, it happens again under the program's own tables.
 */
static bool is_shadow_trap(struct tracer *tracer, struct trap_frame *frame)
{
	if (frame->vector == VECTOR_PAGE_FAULT &&
	    (frame->error & NO_EXECUTE_FAULT) == NO_EXECUTE_FAULT) {
		tracer->target = target_at(frame->rip);
		return true;
	}
	if (frame->vector != VECTOR_BREAKPOINT)
		return false;
	tracer->target = target_at(frame->rip - 1);
	frame->rip -= tracer->target.size != 0;
	return tracer->target.size;
}

/* Returns true if the tracer caused the trap. */
static bool handle_trap(struct tracer *tracer, struct trap_frame *frame)
{
	if (frame->vector == VECTOR_DEBUG) {
		step(tracer, frame);
		return true;
	}
	if (tracer->state == SHADOWED && is_shadow_trap(tracer, frame)) {
		start_stepping(tracer, frame);
		return true;
	}
	if (tracer->state == STEPPING)
		stop_stepping(tracer, frame);
	load_own_tables(tracer);
	tracer->state = UNTRACED;
	shadow_forget(&tracer->shadow);
	return false;
}

/*
 * Takes the kernel lock. Its holder may be waiting for this CPU to answer a TLB shootdown, and with
 * interrupts off the IPI cannot arrive, so the loop polls for one.
 */
static void lock_without_interrupts(struct tracer *tracer)
{
	while (!kernel_try_lock()) {
		if (this_cpu()->must_flush) {
			shadow_forget(&tracer->shadow);
			tlb_answer_shootdown();
		}
		spin_pause();
	}
}

bool cover_trap(struct trap_frame *frame)
{
	struct tracer *tracer = &tracers[this_cpu()->index];

	DEBUG_ASSERT(!(read_rflags() & RFLAGS_IF));
	/* The program saved our trap flag with PUSHF while stepping, and has now restored it. */
	if (frame->vector == VECTOR_DEBUG && tracer->state != STEPPING) {
		frame->rflags &= ~RFLAGS_TF;
		return true;
	}
	lock_without_interrupts(tracer);

	bool is_own = handle_trap(tracer, frame);

	kernel_unlock();
	return is_own;
}

void cover_return(struct trap_frame *frame)
{
	struct tracer *tracer = &tracers[this_cpu()->index];

	DEBUG_ASSERT(!(read_rflags() & RFLAGS_IF));
	if (!meter_is_wanted())
		return;
	lock_without_interrupts(tracer);
	tracer->target = target_at(frame->rip);
	if (tracer->target.size)
		start_stepping(tracer, frame);
	else
		load_shadow_tables(tracer);
	kernel_unlock();
}
