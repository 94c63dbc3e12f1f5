/* Stops a CPU for a modelled event's PMI. overflow.h explains the method. */
#include "tools/vpmu/plugin/overflow.h"

#include <limits.h>

#include "tools/vpmu/plugin/clock.h"
#include "tools/vpmu/plugin/cpu.h"

void overflow_report(struct timing *timing, uint64_t events[EVENT_NONE])
{
	const uint64_t *totals = timing->pipeline->events;

	pipeline_count(timing->pipeline);
	for (size_t event = ARCHITECTURAL_EVENTS; event < EVENT_NONE; event++) {
		events[event] = totals[event] - timing->reported[event];
		timing->reported[event] = totals[event];
	}
}

/* A time that is too far off to be counted in slots never comes. */
static uint64_t as_slots(const struct timing *timing, uint64_t cycles)
{
	uint64_t slots;

	return __builtin_mul_overflow(cycles, timing->pipeline->width, &slots) ? UINT64_MAX : slots;
}

void overflow_allow(struct timing *timing, const int64_t room[EVENT_NONE])
{
	timing->limited = 0;
	for (size_t event = ARCHITECTURAL_EVENTS; event < EVENT_NONE; event++) {
		timing->limits[event] = timing->reported[event] + (uint64_t)room[event];
		if (event > EVENT_SLOTS && room[event] != ROOM_UNLIMITED)
			timing->limited |= BIT(event);
	}
	timing->deadline = min_u64(as_slots(timing, timing->limits[EVENT_CYCLES]),
				   timing->limits[EVENT_SLOTS]);
	/* The next block works these out. */
	timing->attention = 0;
	timing->unusual = UINT_MAX;
}

unsigned overflow_watched_endings(const struct timing *timing)
{
	if (timing->counts_frequent || timing->limited & BIT(EVENT_MISPREDICTS))
		return ~0U;
	return ENDING(BRANCH_FAR); /* it may return to an instruction that was stopped for a PMI */
}

bool overflow_is_due(struct timing *timing, uint64_t time)
{
	if (timing->limited % BIT(FIRST_DISCRETE_EVENT))
		pipeline_count(timing->pipeline);
	FOR_EACH_BIT(event, timing->limited)
		if (timing->pipeline->events[event] >= timing->limits[event])
			return true;
	return time >= timing->deadline;
}

/* Most branches change only RIP and, by eight, RSP. `loop` and `ret N` do more. */
static bool can_undo_branch(const struct cpu *cpu, const struct block *block)
{
	if (!block->branches || block->ending & ENDS_OPEN || !x86_in_64_bit_code(cpu->state))
		return false;
	if (block->ending & ENDING(BRANCH_CONDITIONAL))
		return block->steps[block->instructions - 1].operations == block->operation_count;
	return !(block->ending & ENDING(BRANCH_RETURN)) || block->size - block->last <= 2;
}

/* Takes the CPU back to the current block's branch, if mispredicting it makes a counter overflow.
 */
static void stop_at_mispredict(struct cpu *cpu)
{
	struct timing *timing = &cpu->timing;
	const struct block *block = cpu->block;
	uint64_t *stack = &x86_registers(cpu->state)[X86_RSP];

	if (timing->pipeline->events[EVENT_MISPREDICTS] + 1 != timing->limits[EVENT_MISPREDICTS] ||
	    timing_has_predicted(cpu) || !can_undo_branch(cpu, block))
		return;
	timing->mispredicted = timing_predict(cpu);
	timing->predicted = cpu->start + block->size;
	if (!timing->mispredicted)
		return;
	if (block->ending & ENDING(BRANCH_INDIRECT_CALL))
		*stack += sizeof(uint64_t);
	if (block->ending & ENDING(BRANCH_RETURN))
		*stack -= sizeof(uint64_t);
	cpu->state->rip = cpu->start + block->last;
	cpu_cut_block(cpu);
	tcg_raise(cpu->state, VECTOR_PLUGIN, NULL);
}

/* Whether a counter overflows before the block's last instruction has retired, if it hits L1. */
static bool will_pass_deadline(const struct timing *timing, const struct block *block)
{
	return timing->pipeline->retired + block->longest >= timing->deadline &&
	       pipeline_foresee(timing->pipeline, block->operations,
				block->operations + block->operation_count,
				block->slots) > timing->deadline;
}

static bool may_overflow_frequent(const struct cpu *cpu, const struct block *block)
{
	const struct timing *timing = &cpu->timing;

	FOR_EACH_BIT(event, timing->limited & FREQUENT_EVENTS)
		if (timing->pipeline->events[event] + UINT64_C(2) * block->instructions >=
		    timing->limits[event])
			return true;
	return timing->counts_frequent && tracing_is_near(cpu, block);
}

/*
 * Abandons the block if a counter overflows before its last instruction has retired. The block then
 * runs one instruction at a time, and time passes up to the overflow before the one to blame.
 */
static void stop_at_overflow(struct cpu *cpu, const struct block *block, void *host_address)
{
	struct timing *timing = &cpu->timing;
	bool passes = will_pass_deadline(timing, block);

	if (passes && block->instructions == 1 && cpu->start != timing->stopped_at) {
		pipeline_wait(timing->pipeline, timing->deadline);
		timing->stopped_at = cpu->start;
	}
	if (overflow_is_due(timing, timing->pipeline->retired)) {
		cpu_renew_allowance(cpu, block, host_address);
	} else if (block->instructions > 1 && (passes || block->longest == MUST_BE_STEPPED ||
					       may_overflow_frequent(cpu, block))) {
		timing->is_stepping = true;
		tcg_single_instructions(true);
		tcg_raise(cpu->state, VECTOR_PLUGIN, host_address);
	}
}

/* A block below `attention` needs nothing but its time. */
static void set_attention(struct cpu *cpu)
{
	struct timing *timing = &cpu->timing;
	/* Two instructions take at least one slot. */
	uint64_t architectural = min_u64((uint64_t)cpu->left[EVENT_INSTRUCTIONS],
					 (uint64_t)cpu->left[EVENT_BRANCHES]) /
				 2;
	uint64_t now = timing->pipeline->retired, slice_end = as_slots(timing, clock_slice_end);

	if (now >= slice_end)
		clock_end_slice();
	timing->attention = min_u64(min_u64(timing->deadline, slice_end),
				    now + min_u64(architectural, MUST_BE_STEPPED));
	if (timing->limited || timing->is_stepping || architectural < INSTRUCTIONS_MAX)
		timing->attention = 0;
}

void overflow_check_block(struct cpu *cpu, struct block *block, void *host_address)
{
	struct timing *timing = &cpu->timing;

	stop_at_mispredict(cpu);
	cpu_finish_block(cpu);
	if (unlikely(!cpu_may_run(cpu, block)))
		cpu_renew_allowance(cpu, block, host_address);
	pipeline_fetch(timing->pipeline, cpu->start, cpu->start + block->size - 1);
	stop_at_overflow(cpu, block, host_address);
	if (timing->is_stepping && (block->branches || block->instructions > 1)) {
		timing->is_stepping = false;
		tcg_single_instructions(false);
	}
	set_attention(cpu);
	if (cpu->start == timing->stopped_at) {
		timing->stopped_at = 0;
		timing->spared = cpu_instructions(cpu);
	}
}
