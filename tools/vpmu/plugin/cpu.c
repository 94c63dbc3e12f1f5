/* Charges each translated block's events to the emulated PMU. cpu.h explains the method. */
#include "tools/vpmu/plugin/cpu.h"

#include "tools/vpmu/plugin/overflow.h"

struct cpu cpus[CPUS_MAX];
_Thread_local struct cpu *this_cpu __attribute__((tls_model("initial-exec")));

/*
 * A stand-in block for the instruction at `start`, while it is not known whether that will run. It
 * has run if the CPU is next seen elsewhere. This also catches an access to a device, which QEMU
 * runs a second time, alone and without callbacks.
 */
static struct block undecided = {
	.steps = &(struct step){0}, .instructions = 1, .ending = ENDS_OPEN, .size = 1, .slots = 1};

void cpu_resume(struct cpu *cpu)
{
	if (unlikely(cpu->reply_registers))
		instruction_reply(cpu);
	cpu->block = &undecided;
	cpu->start = cpu->state->rip;
}

void cpu_report(struct cpu *cpu, int64_t begun)
{
	uint64_t events[EVENT_NONE];

	cpu->allowed[EVENT_INSTRUCTIONS] += begun;
	for (size_t event = 0; event < ARCHITECTURAL_EVENTS; event++) {
		events[event] = (uint64_t)(cpu->allowed[event] - cpu->left[event]);
		cpu->totals[cpu->ring][event] += events[event];
		cpu->allowed[event] = cpu->left[event];
	}
	cpu->allowed[EVENT_INSTRUCTIONS] -= begun;
	if (cpu->timing.pipeline)
		overflow_report(&cpu->timing, events);
	pmu_count(&cpu->pmu, cpu->ring, events);
}

void cpu_allow(struct cpu *cpu, int64_t begun)
{
	int64_t room[EVENT_NONE];

	pmu_room(&cpu->pmu, cpu->ring, room);
	for (size_t event = 0; event < ARCHITECTURAL_EVENTS; event++)
		cpu->left[event] = cpu->allowed[event] = room[event];
	cpu->left[EVENT_INSTRUCTIONS] += begun; /* they are charged again with their block */
	cpu->watched = pmu_watched_branches(&cpu->pmu, cpu->ring) | ENDS_OPEN | ENDS_WITH_REPLY;
	if (cpu->timing.pipeline) {
		overflow_allow(&cpu->timing, room);
		cpu->timing.counts_frequent = pmu_counted_events(&cpu->pmu) & FREQUENT_EVENTS;
		cpu->watched |= overflow_watched_endings(&cpu->timing);
	}
	tracing_allow(cpu);
}

uint64_t cpu_instructions(const struct cpu *cpu)
{
	return cpu->totals[RING_KERNEL][EVENT_INSTRUCTIONS] +
	       cpu->totals[RING_USER][EVENT_INSTRUCTIONS] +
	       (uint64_t)(cpu->allowed[EVENT_INSTRUCTIONS] - cpu->left[EVENT_INSTRUCTIONS]);
}

uint64_t cpu_cycles(const struct cpu *cpu)
{
	return cpu->timing.pipeline ? pipeline_cycles(cpu->timing.pipeline) : cpu_instructions(cpu);
}

static bool follow_branch(struct cpu *cpu, const struct block *block, bool mispredicted)
{
	struct branch branch = {
		.from = cpu->start + block->last,
		.to = cpu->state->rip,
		.next = cpu->start + block->size,
		.time = cpu_cycles(cpu),
		.kind = (enum branch_kind)__builtin_ctz(block->ending),
		.from_ring = cpu->ring,
		.to_ring = x86_ring(cpu->state),
		.mispredicted = mispredicted,
	};

	if (branch.kind == BRANCH_CONDITIONAL && branch.to == branch.next)
		return false;
	cpu->left[EVENT_TAKEN_BRANCHES]--;
	pmu_branch_taken(&cpu->pmu, &branch);
	return true;
}

static void charge_part(struct cpu *cpu, size_t instructions)
{
	cpu->left[EVENT_INSTRUCTIONS] -= (int64_t)instructions;
	if (unlikely(cpu->tracing.is_on))
		tracing_retire(cpu, instructions);
	if (cpu->timing.pipeline)
		timing_cut_block(cpu, instructions);
}

bool cpu_finish_block(struct cpu *cpu)
{
	const struct block *block = cpu->block;
	unsigned ending = block->ending & cpu->watched;
	bool taken = false;

	if ((ending & ENDS_OPEN) && cpu->state->rip == cpu->start + block->last) {
		charge_part(cpu, block->instructions - 1U);
	} else {
		bool mispredicted = cpu->timing.pipeline && timing_finish_block(cpu);

		cpu_charge_whole(cpu);
		if (unlikely(cpu->tracing.is_on))
			tracing_retire(cpu, block->instructions);
		taken = (ending & ALL_BRANCHES) && follow_branch(cpu, block, mispredicted);
	}
	cpu_resume(cpu);
	return taken;
}

void cpu_cut_block(struct cpu *cpu)
{
	const struct block *block = cpu->block;
	uint64_t reached = cpu->state->rip - cpu->start;
	size_t retired = 0;

	while (retired + 1 < block->instructions && block->steps[retired + 1].offset <= reached)
		retired++;
	charge_part(cpu, retired);
	cpu_resume(cpu);
}

void cpu_interrupted(struct cpu *cpu, uint64_t from, enum ring from_ring, bool by_software)
{
	for (size_t event = 0; by_software && event < ARCHITECTURAL_EVENTS; event++)
		cpu->left[event]--;
	if (cpu->timing.pipeline)
		pipeline_drain(cpu->timing.pipeline, 0);

	struct branch branch = {
		.from = from,
		.to = cpu->state->rip,
		.time = cpu_cycles(cpu),
		.kind = BRANCH_FAR,
		.from_ring = from_ring,
		.to_ring = x86_ring(cpu->state),
		.is_interrupt = true,
	};
	pmu_branch_taken(&cpu->pmu, &branch);
	cpu_resume(cpu);
}

bool cpu_may_run(const struct cpu *cpu, const struct block *block)
{
	return cpu->ring == x86_ring(cpu->state) &&
	       (cpu->left[EVENT_INSTRUCTIONS] >= INSTRUCTIONS_MAX ||
		cpu->left[EVENT_INSTRUCTIONS] >= block->instructions) &&
	       cpu->left[EVENT_BRANCHES] > 0 && cpu->left[EVENT_TAKEN_BRANCHES] > 0;
}

__attribute__((noinline)) void cpu_renew_allowance(struct cpu *cpu, const struct block *block,
						   void *host_address)
{
	cpu->pmu.precise.is_stopped = cpu->timing.predicted;
	cpu_report(cpu, 0);
	cpu->ring = x86_ring(cpu->state);
	cpu_allow(cpu, 0);

	bool due = pmu_pmi_due(&cpu->pmu) || cpu->pmu.precise.due, fits = cpu_may_run(cpu, block);
	tcg_single_instructions(!fits && !due);
	if (!fits)
		tcg_raise(cpu->state, VECTOR_PLUGIN, host_address);
}

__attribute__((noinline, flatten)) static void enter_with_care(struct cpu *cpu, struct block *block,
							       void *host_address)
{
	cpu_finish_block(cpu);
	if (unlikely(!cpu_may_run(cpu, block)))
		cpu_renew_allowance(cpu, block, host_address);
	cpu->block = block;
}

void cpu_charge_whole(struct cpu *cpu)
{
	cpu->left[EVENT_INSTRUCTIONS] -= cpu->block->instructions;
	cpu->left[EVENT_BRANCHES] -= cpu->block->branches;
}

bool cpu_is_usual(const struct cpu *cpu)
{
	const struct block *block = cpu->block;

	return !(block->ending & cpu->watched) &&
	       cpu->left[EVENT_INSTRUCTIONS] - block->instructions >= INSTRUCTIONS_MAX &&
	       cpu->left[EVENT_BRANCHES] - block->branches > 0 && cpu->ring == x86_ring(cpu->state);
}

/*
 * This runs for every five or so guest instructions. The new block is seldom in the host's cache,
 * so it is left unread until it is charged.
 */
__attribute__((flatten)) void cpu_enter_block(unsigned cpu_index, void *data)
{
	struct cpu *cpu = this_cpu;

	(void)cpu_index;
	__builtin_prefetch(&((const struct block *)data)->instructions);
	if (unlikely(!cpu_is_usual(cpu))) {
		enter_with_care(cpu, data, __builtin_return_address(0));
		return;
	}
	cpu_charge_whole(cpu);
	cpu->block = data;
	cpu->start = cpu->state->rip;
}
