/* Feeds blocks to the core model. timing.h explains the method. */
#include "tools/vpmu/plugin/timing.h"

#include <limits.h>

#include "tools/vpmu/plugin/cpu.h"
#include "tools/vpmu/plugin/overflow.h"
#include "tools/vpmu/plugin/paging.h"
#include "tools/vpmu/plugin/rep.h"

#define STACK_BRANCHES (ENDING(BRANCH_CALL) | ENDING(BRANCH_INDIRECT_CALL) | ENDING(BRANCH_RETURN))

void timing_attach(const struct processor *processor)
{
	static struct package package;

	accesses_attach();
	package_init(&package, processor->model.uarch, processor->prefetches, paging_of_this_cpu);
	for (struct cpu *cpu = cpus; cpu < cpus + processor->cpus; cpu++) {
		unsigned width = cpu->pmu.core->issue_width;

		paging_check(cpu->state);
		cpu->timing.pipeline = pipeline_new(&package, width ? width : package.uarch->width);
		cpu->timing.previous = cpu->block;
	}
}

void timing_catch_up(struct cpu *cpu, size_t instructions)
{
	const struct block *block = cpu->block;
	struct timing *timing = &cpu->timing;
	const struct step *from = &block->steps[timing->steps_run],
			  *to = &block->steps[instructions];

	if (to <= from)
		return;
	pipeline_run(timing->pipeline, block->operations + from->operations,
		     block->operations + to->operations, to->slots - from->slots);
	timing->steps_run = instructions;
	timing->unusual = UINT_MAX;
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
	cpu->timing.steps_run = 0;
}

__attribute__((noinline)) static void flush_tlb(struct cpu *cpu, const struct block *block)
{
	struct hierarchy *hierarchy = &cpu->timing.pipeline->hierarchy;

	if (block->tlb == TLB_FLUSH_PAGE)
		hierarchy_flush_page(
			hierarchy, x86_registers(cpu->state)[block->deciders[0] - OPERAND_GENERAL]);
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

bool timing_predict(struct cpu *cpu)
{
	struct block *block = cpu->block;
	uint64_t to = cpu->state->rip;

	if (to == block->usual_target)
		return false;

	enum verdict verdict = predictor_judge(&cpu->timing.pipeline->predictor,
					       (enum branch_kind)__builtin_ctz(block->ending),
					       cpu->start + block->size, to);
	uint64_t usual_target = verdict == VERDICT_STEADY ? to : 0;

	if (unlikely(block->usual_target != usual_target))
		block->usual_target = usual_target;
	if (likely(verdict != VERDICT_WRONG))
		return false;
	cpu->timing.pipeline->events[EVENT_MISPREDICTS]++;
	return true;
}

static uint64_t decided_at(const struct pipeline *pipeline, const struct block *block)
{
	return max_u64(pipeline->ready[block->deciders[0]], pipeline->ready[block->deciders[1]]);
}

__attribute__((noinline)) static void mispredict(struct cpu *cpu)
{
	struct pipeline *pipeline = cpu->timing.pipeline;
	uint64_t resolved = decided_at(pipeline, cpu->block);

	if (cpu->block->inherits_flags)
		resolved = max_u64(resolved, decided_at(pipeline, cpu->timing.previous));
	pipeline_mispredict(pipeline, resolved);
}

static void run_from(struct cpu *cpu, const struct step *step)
{
	const struct block *block = cpu->block;

	pipeline_run(cpu->timing.pipeline, block->operations + step->operations,
		     block->operations + block->operation_count, block->slots - step->slots);
}

static void end_with_branch(struct cpu *cpu, bool mispredicted)
{
	const struct block *block = cpu->block;

	if (block->ending & STACK_BRANCHES)
		use_stack(cpu, block->ending & ENDING(BRANCH_RETURN));
	if (unlikely(mispredicted))
		mispredict(cpu);
}

bool timing_has_predicted(const struct cpu *cpu)
{
	return cpu->block->branches && cpu->timing.predicted == cpu->start + cpu->block->size;
}

bool timing_finish_block(struct cpu *cpu)
{
	const struct block *block = cpu->block;
	bool mispredicted = cpu->timing.mispredicted;

	if (timing_has_predicted(cpu))
		cpu->timing.predicted = 0;
	else
		mispredicted = block->branches && timing_predict(cpu);
	run_from(cpu, &block->steps[cpu->timing.steps_run]);
	cpu->timing.steps_run = 0;
	end_with_branch(cpu, mispredicted);
	cpu->timing.previous = block;
	if (block->tlb != TLB_KEPT)
		flush_tlb(cpu, block);
	count_frequent_events(cpu, block->instructions);
	if (block->ending & ENDING(BRANCH_FAR))
		pipeline_drain(cpu->timing.pipeline, 0);
	return mispredicted;
}

static void note_unusual(struct cpu *cpu)
{
	cpu->timing.unusual =
		cpu->timing.attention ? cpu->watched | ~(unsigned)ALL_BRANCHES : UINT_MAX;
}

__attribute__((noinline, flatten)) static void enter_with_care(struct cpu *cpu, struct block *block,
							       void *host_address)
{
	overflow_check_block(cpu, block, host_address);
	note_unusual(cpu);
	cpu->block = block;
}

static bool is_far_from_attention(const struct cpu *cpu, const struct block *block)
{
	return cpu->timing.pipeline->retired + block->longest < cpu->timing.attention;
}

/* QEMU enters a `rep` instruction's block for each round, and then there is nothing to charge. */
__attribute__((noinline)) static void enter_after_watched(struct cpu *cpu, struct block *block,
							  void *host_address)
{
	if (block == cpu->block && block->ending & ENDS_OPEN && block->instructions == 1 &&
	    cpu->state->rip == cpu->start && is_far_from_attention(cpu, block))
		rep_skip_rounds(cpu);
	else
		enter_with_care(cpu, block, host_address);
}

/* The last block has been charged. */
__attribute__((noinline)) static void begin_slowly(struct cpu *cpu, struct block *block,
						   void *host_address)
{
	pipeline_fetch(cpu->timing.pipeline, cpu->start, cpu->start + block->size - 1);
	if (likely(is_far_from_attention(cpu, block))) {
		cpu->block = block;
		return;
	}
	cpu_resume(cpu);
	enter_with_care(cpu, block, host_address);
}

ALWAYS_INLINE void begin(struct cpu *cpu, struct block *block, void *host_address)
{
	uint64_t start = cpu->start = cpu->state->rip;

	cpu_charge_whole(cpu);
	cpu->timing.previous = cpu->block;
	if (likely(is_far_from_attention(cpu, block) &&
		   pipeline_fetch_quickly(cpu->timing.pipeline, start, start + block->size - 1)))
		cpu->block = block;
	else
		begin_slowly(cpu, block, host_address);
}

/* The last block has run, and its branch was not steady. */
__attribute__((noinline, flatten)) static void
enter_after_unsteady(struct cpu *cpu, struct block *block, void *host_address)
{
	end_with_branch(cpu, timing_predict(cpu));
	begin(cpu, block, host_address);
}

/* The last block was watched, had a miss, or did not end in a branch. */
__attribute__((noinline, flatten)) static void
enter_after_unusual(struct cpu *cpu, struct block *block, void *host_address)
{
	if (!cpu_is_usual(cpu)) {
		enter_after_watched(cpu, block, host_address);
		return;
	}
	timing_finish_block(cpu);
	note_unusual(cpu);
	begin(cpu, block, host_address);
}

/*
 * This runs for every five or so guest instructions. Most blocks end in a steady branch, and for
 * those it calls nothing, so that it has few registers to save.
 */
__attribute__((flatten)) void timing_enter_block(unsigned cpu_index, void *data)
{
	struct cpu *cpu = this_cpu;
	const struct block *last = cpu->block;

	(void)cpu_index;
	__builtin_prefetch((const char *)data + offsetof(struct block, operations));
	if (unlikely(last->ending & cpu->timing.unusual)) {
		enter_after_unusual(cpu, data, __builtin_return_address(0));
		return;
	}
	run_from(cpu, &(struct step){0});
	if (cpu->state->rip == last->usual_target)
		begin(cpu, data, __builtin_return_address(0));
	else
		enter_after_unsteady(cpu, data, __builtin_return_address(0));
}
