/* The tracer, which switches each CPU between following branches and the shadow page tables. */
#include "kernel/cover/cover.h"
#include "arch/x86/apic.h"
#include "arch/x86/copy.h"
#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "drivers/pmc/lbr_batch.h"
#include "kernel/core/assert.h"
#include "kernel/core/lock.h"
#include "kernel/cover/branch.h"
#include "kernel/cover/shadow.h"
#include "kernel/cover/tally.h"
#include "kernel/cover/targets.h"
#include "kernel/mm/memory.h"
#include "kernel/profile/log.h"
#include "kernel/profile/thread.h"
#include "kernel/sched/run.h"

#define NO_EXECUTE_FAULT (FAULT_PRESENT | FAULT_FETCH)

/* Each CPU has one tracer, which no other CPU touches. */
static struct tracer {
	enum cover_method method;
	struct lbr_batch batch;
	enum {
		UNTRACED,
		SHADOWED,
		STEPPING,
		RECORDING
	} state;
	struct shadow shadow;

	/* These are valid only while stepping or recording. */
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
static bool steps_by_branch(struct pmc *pmc)
{
	uint64_t from, to;

	if (!pmc_can_step(pmc))
		return false;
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
	return probed.from == from && probed.to == to;
}

/*
 * A batch does not show where a thread ran into a range without a branch, which a trace must say.
 * And another CPU may unmap a range before the batch is read; only the range in which the batch
 * began is remembered.
 */
static bool batches_suffice(void)
{
	return !(cover_plan->flags & PLAN_RING0) && !targets()->keeps_trace &&
	       (cpu_count() == 1 || targets()->range_count == 1);
}

static void probe_cpu(void *context)
{
	struct tracer *tracer = context;
	struct cpu *cpu = this_cpu();
	bool were_on = interrupts_save();

	if (!steps_by_branch(&cpu->pmc))
		tracer->method = COVER_BY_INSTRUCTION;
	else if (batches_suffice() &&
		 lbr_batch_probe(&cpu->pmc, &tracer->batch, &meter_of(cpu)->totals.interrupts))
		tracer->method = COVER_BY_BATCH;
	else
		tracer->method = COVER_BY_BRANCH;
	interrupts_restore(were_on);
}

void cover_start(const struct plan *plan)
{
	enum cover_method slowest = COVER_BY_BATCH;

	ASSERT(plan->command == PLAN_COVER);
	cover_plan = plan;
	tracers = boot_alloc(cpu_count() * sizeof(*tracers));
	FOR_EACH_CPU(cpu) {
		cpu_call(cpu, probe_cpu, &tracers[cpu->index]);
		if (tracers[cpu->index].method < slowest)
			slowest = tracers[cpu->index].method;
	}
	shadow_start();
	tally_start(slowest);
	log_note(NOTE_COVERAGE, targets(), plan->details.size);
}

void cover_finish(void)
{
	tally_finish();
}

/* The current basic block, if it ends at `end`. The tracer's target must have a file. */
ALWAYS_INLINE struct cover_block block_until(const struct tracer *tracer, uint64_t end, uint64_t to,
					     bool branched)
{
	const struct target *target = &tracer->target;

	return (struct cover_block){.start = tracer->block_start - target->bias,
				    .end = end - target->bias,
				    .to = branched ? to - target->bias : 0,
				    .file = (uint32_t)(target->file - targets()->files),
				    .branched = branched};
}

/* Counts the basic block that ends at `end`, and starts the next one at `to`. */
static void end_block(struct tracer *tracer, uint64_t end, uint64_t to, bool branched)
{
	if (tracer->target.file && (branched || end != tracer->block_start)) {
		struct cover_block block = block_until(tracer, end, to, branched);

		tally_block(&block);
	}
	tracer->block_start = to;
}

static void step_on(struct tracer *tracer, struct trap_frame *frame)
{
	tracer->last = frame->rip;
	frame->rflags |= RFLAGS_TF;
	if (tracer->method == COVER_BY_BRANCH)
		pmc_step(&this_cpu()->pmc, true);
}

static void load_own_tables(const struct tracer *tracer)
{
	if (tracer->state == SHADOWED)
		write_cr3(to_physical(current_task()->space->root));
}

/* The caller has set the tracer's target to that of the frame's instruction. */
static void start_following(struct tracer *tracer, struct trap_frame *frame)
{
	load_own_tables(tracer);
	tracer->block_start = frame->rip;
	if (tracer->method == COVER_BY_BATCH) {
		tracer->state = RECORDING;
		lbr_batch_start(&this_cpu()->pmc, &tracer->batch);
		return;
	}
	tracer->state = STEPPING;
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
	uint64_t from = tracer->method == COVER_BY_BRANCH ? pmc_step_source(&this_cpu()->pmc, to)
							  : tracer->last;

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

/* Some CPUs record a conditional jump over nothing, so a new block's last instruction is read. */
static void count_record(struct tracer *tracer, uint64_t from, uint64_t to)
{
	if (tracer->target.file) {
		struct cover_block block = block_until(tracer, from, to, true);

		if (unlikely(!tally_again(&block))) {
			if (to - from < BRANCH_BYTES && !has_branched(from, to))
				return;
			tally_block(&block);
		}
	}
	tracer->block_start = to;
}

/* Counts all that has run since the batch began, which may have left the ranges and come back. */
static void count_batch(struct tracer *tracer, const struct trap_frame *frame)
{
	struct branch branches[SAMPLE_MAX_BRANCHES];
	struct target first = tracer->target;
	int count = lbr_batch_read(&this_cpu()->pmc, &tracer->batch, branches);

	if (count < 0)
		run_fail("a counter's interrupt came late, so branch records were lost; "
			 "'cover --trace' does not depend on it");
	while (count--) {
		const struct branch *branch = &branches[count];

		if ((int64_t)(branch->from | branch->to) < 0) /* into the kernel, or out of it */
			continue;
		count_record(tracer, branch->from, branch->to);
		if (!target_holds(&tracer->target, branch->to))
			tracer->target =
				target_holds(&first, branch->to) ? first : target_at(branch->to);
	}
	end_block(tracer, frame->rip, frame->rip, false);
}

static void next_batch(struct tracer *tracer, const struct trap_frame *frame)
{
	apic_write(APIC_EOI, 0);
	count_batch(tracer, frame);
	tracer->target = target_at(frame->rip);
	if (tracer->target.size) {
		lbr_batch_renew(&this_cpu()->pmc, &tracer->batch);
	} else {
		lbr_batch_stop(&this_cpu()->pmc);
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
	if (tracer->state == RECORDING && frame->vector == VECTOR_BRANCHES) {
		next_batch(tracer, frame);
		return true;
	}
	if (tracer->state == SHADOWED && is_shadow_trap(tracer, frame)) {
		start_following(tracer, frame);
		return true;
	}
	if (tracer->state == STEPPING)
		stop_stepping(tracer, frame);
	if (tracer->state == RECORDING) {
		lbr_batch_stop(&this_cpu()->pmc);
		count_batch(tracer, frame);
	}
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
		start_following(tracer, frame);
	else
		load_shadow_tables(tracer);
	kernel_unlock();
}
