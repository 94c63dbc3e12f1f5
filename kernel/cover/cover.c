#include "kernel/cover/cover.h"

#include "arch/x86/copy.h"
#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "kernel/core/lock.h"
#include "kernel/cover/branch.h"
#include "kernel/cover/shadow.h"
#include "kernel/cover/tally.h"
#include "kernel/cover/targets.h"
#include "kernel/mm/memory.h"
#include "kernel/profile/log.h"
#include "kernel/profile/thread.h"

#define BARRED (FAULT_PRESENT | FAULT_FETCH)

bool covering;

/* One for each CPU, which alone uses it. */
static struct tracer {
	bool by_branch;
	enum {
		UNWATCHED,
		FENCED,
		STEPPING
	} state;
	struct fence fence;

	/* While stepping. */
	struct place place;
	uint64_t run_start; /* the program has run straight on from here */
	uint64_t last;      /* where it was at the last step */
} * tracers;

static struct cover_step probed;

static void catch_probe(struct trap_frame *frame)
{
	probed = (struct cover_step){pmc_step_source(&this_cpu()->pmc, frame->rip), frame->rip};
	frame->rflags &= ~RFLAGS_TF;
}

/* KVM and QEMU accept DEBUGCTL.BTF and ignore it, so only a trial tells. */
static bool branches_trap(void)
{
	struct pmc *pmc = &this_cpu()->pmc;
	uint64_t from, to;

	if (!pmc_can_step(pmc))
		return false;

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
	return probed.from == from && probed.to == to;
}

static void probe_cpu(void *tracer)
{
	((struct tracer *)tracer)->by_branch = branches_trap();
}

void cover_start(const struct plan *plan)
{
	bool by_branch = true;

	cover_plan = plan;
	covering = true;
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

/* The next run starts at `to`. */
static void end_run(struct tracer *tracer, uint64_t end, uint64_t to, bool branched)
{
	const struct place *place = &tracer->place;

	if (place->file && (branched || end != tracer->run_start))
		tally_run(&(struct cover_run){.start = tracer->run_start - place->bias,
					      .end = end - place->bias,
					      .to = branched ? to - place->bias : 0,
					      .file = (uint32_t)(place->file - targets()->files),
					      .branched = branched});
	tracer->run_start = to;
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
	if (tracer->state == FENCED)
		write_cr3(to_physical(current_task()->space->root));
}

/* The tracer's place is that of the frame's instruction. */
static void start_stepping(struct tracer *tracer, struct trap_frame *frame)
{
	load_own_tables(tracer);
	tracer->state = STEPPING;
	tracer->run_start = frame->rip;
	if (tracer->place.size && current_task()->profile->traced_until != frame->rip)
		tally_step(0, frame->rip);
	step_on(tracer, frame);
}

static void stop_stepping(struct tracer *tracer, struct trap_frame *frame)
{
	end_run(tracer, frame->rip, frame->rip, false);
	current_task()->profile->traced_until = frame->rip;
	frame->rflags &= ~RFLAGS_TF;
	if (frame->vector == VECTOR_SYSTEM_CALL)
		frame->r11 &= ~RFLAGS_TF;
	tracer->state = UNWATCHED;
}

static void raise_fence(struct tracer *tracer)
{
	write_cr3(shadow_root(&tracer->fence));
	tracer->state = FENCED;
}

/* Another CPU may have taken the instruction's page away since it ran. */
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
		end_run(tracer, from, to, true);
		if (place_holds(&tracer->place, from) || place_at(from).size)
			tally_step(from, to);
	}
	if (!place_holds(&tracer->place, to)) {
		end_run(tracer, to, to, false);
		tracer->place = place_at(to);
	}
	if (tracer->place.size) {
		step_on(tracer, frame);
	} else {
		stop_stepping(tracer, frame);
		raise_fence(tracer);
	}
}

/* A fault or INT3 that is the program's own happens again once the fence is down. */
static bool hit_fence(struct tracer *tracer, struct trap_frame *frame)
{
	if (frame->vector == VECTOR_PAGE_FAULT && (frame->error & BARRED) == BARRED) {
		tracer->place = place_at(frame->rip);
		return true;
	}
	if (frame->vector != VECTOR_BREAKPOINT)
		return false;
	tracer->place = place_at(frame->rip - 1);
	frame->rip -= tracer->place.size != 0;
	return tracer->place.size;
}

/* Returns true if the trap was the tracer's own. */
static bool handle_trap(struct tracer *tracer, struct trap_frame *frame)
{
	if (frame->vector == VECTOR_DEBUG) {
		step(tracer, frame);
		return true;
	}
	if (tracer->state == FENCED && hit_fence(tracer, frame)) {
		start_stepping(tracer, frame);
		return true;
	}
	if (tracer->state == STEPPING)
		stop_stepping(tracer, frame);
	load_own_tables(tracer);
	tracer->state = UNWATCHED;
	shadow_forget(&tracer->fence);
	return false;
}

/* Takes the kernel lock, whose holder may be waiting for a flush that no interrupt can bring. */
static void lock_without_interrupts(struct tracer *tracer)
{
	while (!kernel_try_lock()) {
		if (this_cpu()->must_flush) {
			shadow_forget(&tracer->fence);
			tlb_answer_shootdown();
		}
		spin_pause();
	}
}

bool cover_trap(struct trap_frame *frame)
{
	struct tracer *tracer = &tracers[this_cpu()->index];

	/* The flag has come from a PUSHF that ran while stepping. */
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

	if (!meter_is_wanted())
		return;
	lock_without_interrupts(tracer);
	tracer->place = place_at(frame->rip);
	if (tracer->place.size)
		start_stepping(tracer, frame);
	else
		raise_fence(tracer);
	kernel_unlock();
}
