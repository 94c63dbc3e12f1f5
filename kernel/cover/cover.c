#include "kernel/cover/cover.h"

#include "arch/x86/instructions.h"
#include "arch/x86/paging.h"
#include "kernel/cover/branch.h"
#include "kernel/cover/fence.h"
#include "kernel/cover/tally.h"
#include "kernel/cover/targets.h"
#include "kernel/profile/log.h"
#include "kernel/profile/thread.h"

#define BARRED (FAULT_PRESENT | FAULT_FETCH)

bool covering;

static bool by_branch;
static enum {
	UNWATCHED,
	FENCED,
	STEPPING
} state;

/* While stepping. */
static struct place place;
static uint64_t run_start; /* the program has run straight on from here */
static uint64_t last;      /* where it was at the last step */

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

void cover_start(void)
{
	covering = true;
	by_branch = branches_trap();
	fence_start();
	tally_start(by_branch ? COVER_BY_BRANCH : COVER_BY_INSTRUCTION);
	log_note(NOTE_COVERAGE, targets(), run_plan()->details.size);
}

void cover_finish(void)
{
	tally_finish();
}

static void end_run(uint64_t end, uint64_t to, bool branched)
{
	if (place.file && (branched || end != run_start))
		tally_run(&(struct cover_run){.start = run_start - place.bias,
					      .end = end - place.bias,
					      .to = branched ? to - place.bias : 0,
					      .file = (uint32_t)(place.file - targets()->files),
					      .branched = branched});
}

static void step_on(struct trap_frame *frame)
{
	last = frame->rip;
	frame->rflags |= RFLAGS_TF;
	if (by_branch)
		pmc_step(&this_cpu()->pmc, true);
}

static void load_own_tables(void)
{
	if (state == FENCED)
		write_cr3(to_physical(current_task()->space->root));
}

/* `place` is that of the frame's instruction. */
static void start_stepping(struct trap_frame *frame)
{
	load_own_tables();
	state = STEPPING;
	run_start = frame->rip;
	if (place.size && current_task()->profile->traced_until != frame->rip)
		tally_step(0, frame->rip);
	step_on(frame);
}

static void stop_stepping(struct trap_frame *frame)
{
	end_run(frame->rip, 0, false);
	current_task()->profile->traced_until = frame->rip;
	frame->rflags &= ~RFLAGS_TF;
	if (frame->vector == VECTOR_SYSTEM_CALL)
		frame->r11 &= ~RFLAGS_TF;
	state = UNWATCHED;
}

static void raise_fence(void)
{
	write_cr3(fence_root());
	state = FENCED;
}

static void step(struct trap_frame *frame)
{
	uint64_t to = frame->rip, from = by_branch ? pmc_step_source(&this_cpu()->pmc, to) : last;

	if (from && branch_was_taken((const uint8_t *)from, (int64_t)(to - from))) {
		end_run(from, to, true);
		run_start = to;
		if (place_holds(&place, from) || place_at(from).size)
			tally_step(from, to);
	}
	if (!place_holds(&place, to)) {
		end_run(to, 0, false);
		run_start = to;
		place = place_at(to);
	}
	if (place.size) {
		step_on(frame);
	} else {
		stop_stepping(frame);
		raise_fence();
	}
}

/* A fault or INT3 that is the program's own happens again once the fence is down. */
static bool hit_fence(struct trap_frame *frame)
{
	if (frame->vector == VECTOR_PAGE_FAULT && (frame->error & BARRED) == BARRED) {
		place = place_at(frame->rip);
		return true;
	}
	if (frame->vector != VECTOR_BREAKPOINT)
		return false;
	place = place_at(frame->rip - 1);
	frame->rip -= place.size != 0;
	return place.size;
}

bool cover_trap(struct trap_frame *frame)
{
	if (frame->vector == VECTOR_DEBUG) {
		/* Elsewhere, the flag has come from a PUSHF that ran while stepping. */
		if (state == STEPPING)
			step(frame);
		else
			frame->rflags &= ~RFLAGS_TF;
		return true;
	}
	if (state == FENCED && hit_fence(frame)) {
		start_stepping(frame);
		return true;
	}
	if (state == STEPPING)
		stop_stepping(frame);
	load_own_tables();
	state = UNWATCHED;
	fence_forget();
	return false;
}

void cover_return(struct trap_frame *frame)
{
	if (!meter_is_wanted())
		return;
	place = place_at(frame->rip);
	if (place.size)
		start_stepping(frame);
	else
		raise_fence();
}
