/* Feeds blocks to the core model. timing.h explains the method. */
#include "tools/vpmu/plugin/timing.h"

#include "tools/vpmu/plugin/clock.h"
#include "tools/vpmu/plugin/cpu.h"
#include "tools/vpmu/plugin/paging.h"

#define HIDDEN_64_BIT_CODE BIT(15)

#define STACK_BRANCHES (ENDING(BRANCH_CALL) | ENDING(BRANCH_INDIRECT_CALL) | ENDING(BRANCH_RETURN))

void timing_attach(const struct processor *processor)
{
	static struct package package;

	package_init(&package, processor->model.uarch, processor->prefetches, paging_of_this_cpu);
	for (struct cpu *cpu = cpus; cpu < cpus + processor->cpus; cpu++) {
		unsigned width = cpu->pmu.core->issue_width;

		paging_check(cpu->state);
		cpu->timing.pipeline = pipeline_new(&package, width ? width : package.uarch->width);
	}
}

void timing_report(struct timing *timing, uint64_t events[EVENT_NONE])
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

void timing_allow(struct timing *timing, const int64_t room[EVENT_NONE])
{
	timing->limited = 0;
	for (size_t event = ARCHITECTURAL_EVENTS; event < EVENT_NONE; event++) {
		timing->limits[event] = timing->reported[event] + (uint64_t)room[event];
		if (event > EVENT_SLOTS && room[event] != ROOM_UNLIMITED)
			timing->limited |= BIT(event);
	}
	timing->deadline = min_u64(as_slots(timing, timing->limits[EVENT_CYCLES]),
				   timing->limits[EVENT_SLOTS]);
	timing->attention = 0; /* the next block works it out */
}

unsigned timing_watched_endings(const struct timing *timing)
{
	if (timing->counts_frequent || timing->limited & BIT(EVENT_MISPREDICTS))
		return ~0U;
	return ENDING(BRANCH_FAR); /* it may return to an instruction that was stopped for a PMI */
}

bool timing_overflows(struct timing *timing, uint64_t time)
{
	if (timing->limited % BIT(FIRST_DISCRETE_EVENT))
		pipeline_count(timing->pipeline);
	FOR_EACH_BIT(event, timing->limited)
		if (timing->pipeline->events[event] >= timing->limits[event])
			return true;
	return time >= timing->deadline;
}

void timing_catch_up(struct cpu *cpu, size_t instructions)
{
	const struct block *block = cpu->block;
	struct timing *timing = &cpu->timing;
	size_t end = max_u64(block->steps[instructions].operations, timing->operations_run);

	pipeline_run(timing->pipeline, block->operations + timing->operations_run,
		     block->operations + end);
	timing->operations_run = end;
}

static void count_frequent_events(struct cpu *cpu, size_t instructions)
{
	uint64_t *events = cpu->timing.pipeline->events;

	for (size_t i = 0; cpu->timing.counts_frequent && i < instructions; i++) {
		const struct step *step = &cpu->block->steps[i];
		uint64_t line = (cpu->start + step->offset) >> LINE_SHIFT;

		events[EVENT_LOADS] += step->loads;
		events[EVENT_STORES] += step->stores;
		events[EVENT_FETCHES] += line != cpu->timing.fetched_line;
		cpu->timing.fetched_line = line;
	}
	events[EVENT_DATA_ACCESSES] = events[EVENT_LOADS] + events[EVENT_STORES];
}

void timing_cut_block(struct cpu *cpu, size_t instructions)
{
	count_frequent_events(cpu, instructions);
	timing_catch_up(cpu, instructions);
	cpu->timing.pipeline->pending += cpu->block->steps[instructions].slots;
	cpu->timing.operations_run = 0;
}

__attribute__((noinline)) static void flush_tlb(struct cpu *cpu, const struct block *block)
{
	struct hierarchy *hierarchy = &cpu->timing.pipeline->hierarchy;

	if (block->tlb == TLB_FLUSH_PAGE)
		hierarchy_flush_page(hierarchy,
				     x86_registers(cpu->state)[block->decider - OPERAND_GENERAL]);
	else
		hierarchy_flush_tlb(hierarchy, block->tlb == TLB_FLUSH_LOCAL);
}

__attribute__((noinline)) static void miss_stack(struct cpu *cpu, uint64_t address, bool returns)
{
	struct pipeline *pipeline = cpu->timing.pipeline;
	struct access access = {.kind = returns ? ACCESS_LOAD : ACCESS_STORE, .address = address};
	struct completion completion =
		pipeline_access(pipeline, &access, (uint8_t[]){OPERAND_NONE, OPERAND_NONE});

	pipeline_wait(pipeline, returns ? completion.arrived : completion.started);
}

/* The line of the return address stands for all of a function's pushes and pops. */
static void use_stack(struct cpu *cpu, bool returns)
{
	uint64_t address = x86_registers(cpu->state)[X86_RSP] - (returns ? sizeof(uint64_t) : 0);

	if (!shortcut_use(&cpu->timing.pipeline->hierarchy.data, address, address))
		miss_stack(cpu, address, returns);
}

static bool predict(struct cpu *cpu)
{
	const struct block *block = cpu->block;

	return block->branches && pipeline_predict(cpu->timing.pipeline,
						   (enum branch_kind)__builtin_ctz(block->ending),
						   cpu->start + block->size, cpu->state->rip);
}

static void charge(struct cpu *cpu, bool mispredicted)
{
	const struct block *block = cpu->block;
	struct pipeline *pipeline = cpu->timing.pipeline;

	pipeline_run(pipeline, block->operations + cpu->timing.operations_run,
		     block->operations + block->operation_count);
	cpu->timing.operations_run = 0;
	pipeline->pending += block->slots;
	if (unlikely(!block->branches)) {
		if (block->tlb != TLB_KEPT)
			flush_tlb(cpu, block);
		return;
	}
	if (block->ending & STACK_BRANCHES)
		use_stack(cpu, block->ending & ENDING(BRANCH_RETURN));
	pipeline_branch(pipeline, mispredicted, block->decider);
}

static bool was_predicted(const struct cpu *cpu)
{
	return cpu->block->branches && cpu->timing.predicted == cpu->start + cpu->block->size;
}

bool timing_finish_block(struct cpu *cpu)
{
	bool mispredicted = cpu->timing.mispredicted;

	if (was_predicted(cpu))
		cpu->timing.predicted = 0;
	else
		mispredicted = predict(cpu);
	charge(cpu, mispredicted);
	count_frequent_events(cpu, cpu->block->instructions);
	if (cpu->block->ending & ENDING(BRANCH_FAR))
		pipeline_drain(cpu->timing.pipeline, 0);
	return mispredicted;
}

/* Most branches change only RIP and, by eight, RSP. `loop` and `ret N` do more. */
static bool can_undo_branch(const struct cpu *cpu, const struct block *block)
{
	if (!block->branches || block->ending & ENDS_OPEN ||
	    !(cpu->state->hidden_flags & HIDDEN_64_BIT_CODE))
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
	    was_predicted(cpu) || !can_undo_branch(cpu, block))
		return;
	timing->mispredicted = predict(cpu);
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

/* Lets time pass up to the overflow, if the block's one instruction would retire only after it. */
static void wait_for_overflow(struct cpu *cpu, const struct block *block)
{
	struct timing *timing = &cpu->timing;

	if (cpu->start == timing->stopped_at ||
	    pipeline_foresee(timing->pipeline, block->operations,
			     block->operations + block->operation_count,
			     block->slots) <= timing->deadline)
		return;
	pipeline_wait(timing->pipeline, timing->deadline);
	timing->stopped_at = cpu->start;
}

static bool may_overflow_in(const struct timing *timing, const struct block *block)
{
	FOR_EACH_BIT(event, timing->limited & FREQUENT_EVENTS)
		if (timing->pipeline->events[event] + UINT64_C(2) * block->instructions >=
		    timing->limits[event])
			return true;
	return pipeline_time(timing->pipeline) + block->longest >= timing->deadline;
}

/* Abandons the block if a counter may overflow before its last instruction has retired. */
static void stop_at_overflow(struct cpu *cpu, const struct block *block, void *host_address)
{
	struct timing *timing = &cpu->timing;
	bool is_near = may_overflow_in(timing, block) || block->longest == MUST_BE_STEPPED;

	if (is_near && block->instructions == 1)
		wait_for_overflow(cpu, block);
	if (timing_overflows(timing, pipeline_time(timing->pipeline))) {
		cpu_renew_allowance(cpu, block, host_address);
	} else if (block->instructions > 1 &&
		   (is_near || (timing->counts_frequent && tracing_is_near(cpu, block)))) {
		tcg_single_instructions(true);
		tcg_raise(cpu->state, VECTOR_PLUGIN, host_address);
	}
}

__attribute__((noinline, flatten)) static void
enter_with_care(struct cpu *cpu, const struct block *block, void *host_address)
{
	struct timing *timing = &cpu->timing;

	stop_at_mispredict(cpu);
	cpu_finish_block(cpu);
	if (unlikely(!cpu_may_run(cpu, block)))
		cpu_renew_allowance(cpu, block, host_address);
	pipeline_fetch(timing->pipeline, cpu->start, cpu->start + block->size - 1);
	stop_at_overflow(cpu, block, host_address);

	uint64_t slice_end = as_slots(timing, clock_slice_end);
	if (pipeline_time(timing->pipeline) >= slice_end)
		clock_end_slice();
	timing->attention = timing->limited ? 0 : min_u64(timing->deadline, slice_end);
	timing->attention =
		min_u64(timing->attention, pipeline_time(timing->pipeline) + MUST_BE_STEPPED);
	if (cpu->start == timing->stopped_at) {
		timing->stopped_at = 0;
		timing->spared = cpu_instructions(cpu);
	}
	cpu->block = block;
}

/* QEMU enters a `rep` instruction's block for each round, and then there is nothing to charge. */
static bool is_next_round(const struct cpu *cpu, const struct block *block)
{
	return block == cpu->block && block->ending & ENDS_OPEN && block->instructions == 1 &&
	       cpu->state->rip == cpu->start &&
	       pipeline_time(cpu->timing.pipeline) + block->longest < cpu->timing.attention;
}

__attribute__((flatten)) void timing_enter_block(unsigned cpu_index, void *data)
{
	struct cpu *cpu = this_cpu;
	struct pipeline *pipeline = cpu->timing.pipeline;
	const struct block *block = data;

	(void)cpu_index;
	__builtin_prefetch(block);
	__builtin_prefetch((const char *)block + LINE_SIZE);
	if (likely(cpu_charge_quickly(cpu))) {
		charge(cpu, predict(cpu));
		cpu->start = cpu->state->rip;
		pipeline_fetch(pipeline, cpu->start, cpu->start + block->size - 1);
		if (likely(pipeline_time(pipeline) + block->longest < cpu->timing.attention)) {
			cpu->block = block;
			return;
		}
		cpu_resume(cpu);
	} else if (is_next_round(cpu, block)) {
		return;
	}
	enter_with_care(cpu, block, __builtin_return_address(0));
}
