/* Tells the PMU about single instructions. tracing.h explains the method. */
#include "tools/vpmu/plugin/tracing.h"

#include <limits.h>

#include "tools/vpmu/plugin/cpu.h"

#define RFLAGS_ALWAYS BIT(1)

void tracing_allow(struct cpu *cpu)
{
	const struct pmu *pmu = &cpu->pmu;
	struct tracing *tracing = &cpu->tracing;

	tracing->is_on = pmu->running & pmu->precise.counters;
	if (!pmu->precise.armed && !pmu->precise.due)
		tracing->has_culprit = false;
	FOR_EACH_BIT(i, pmu->running & pmu->precise.counters)
		if (event_follows_instruction(pmu->counters[i].event))
			cpu->watched = UINT_MAX;
}

void tracing_retire(struct cpu *cpu, size_t instructions)
{
	const struct block *block = cpu->block;
	struct tracing *tracing = &cpu->tracing;

	if (!instructions)
		return;
	tracing->last = cpu->start + block->steps[instructions - 1].offset;
	tracing->after_last = cpu->start + block->size;
	tracing->memory = block->steps[instructions - 1].memory;
	tracing->ending = instructions == block->instructions ? block->ending : 0;
}

void tracing_miss(struct cpu *cpu)
{
	const struct access *access = &cpu->timing.access;

	cpu->timing.pipeline->events[EVENT_SLOW_LOADS] +=
		access->kind != ACCESS_STORE &&
		access->latency > cpu->pmu.precise.latency_threshold;
}

void tracing_blame(struct cpu *cpu)
{
	if (!cpu->tracing.has_culprit)
		cpu->tracing.culprit = cpu->timing.access;
	cpu->tracing.has_culprit = true;
}

bool tracing_is_near(const struct cpu *cpu, const struct block *block)
{
	const uint64_t *events = cpu->timing.pipeline->events, *limits = cpu->timing.limits;
	uint64_t loads = limits[EVENT_LOADS] - events[EVENT_LOADS];
	uint64_t stores = limits[EVENT_STORES] - events[EVENT_STORES];

	if (min_u64(loads, stores) > block->instructions)
		return false;
	for (const struct step *step = block->steps; step < block->steps + block->instructions;
	     step++) {
		if (step->loads >= loads || step->stores >= stores)
			return true;
		loads -= step->loads;
		stores -= step->stores;
	}
	return false;
}

/* An instruction that cannot start again has run on, and only its access says where it was. */
static const struct access *find_access(const struct cpu *cpu, enum event event)
{
	const struct tracing *tracing = &cpu->tracing;

	if (tracing->has_culprit &&
	    (event_is_miss(event) || tracing->culprit.instruction == tracing->last))
		return &tracing->culprit;
	return cpu->timing.access.instruction == tracing->last ? &cpu->timing.access : NULL;
}

static enum branch_kind taken_branch(const struct cpu *cpu)
{
	unsigned branch = cpu->tracing.ending & ALL_BRANCHES;

	if (!branch || cpu->state->rip == cpu->tracing.after_last)
		return BRANCH_KINDS;
	return (enum branch_kind)__builtin_ctz(branch);
}

static bool access_linear(uint64_t address, void *bytes, size_t size, bool write)
{
	return tcg_access_linear(this_cpu->state, address, bytes, size, write);
}

void tracing_record(struct cpu *cpu)
{
	const struct tracing *tracing = &cpu->tracing;

	FOR_EACH_BIT(i, cpu->pmu.precise.due) {
		const struct access *access = find_access(cpu, cpu->pmu.counters[i].event);
		struct retirement retirement = {
			.instruction = access ? access->instruction : tracing->last,
			.next = cpu->state->rip,
			.flags = cpu->state->rflags | RFLAGS_ALWAYS,
			.tsc = tcg_tsc(cpu->state),
			.registers = x86_registers(cpu->state),
			.access = access,
			.access_size = tracing->access_size ? tracing->access_size : 1,
			.is_locked = tracing->memory == MEMORY_LOCKED,
			.branch = taken_branch(cpu),
		};

		precise_record(&cpu->pmu, (unsigned)i, &retirement, access_linear);
	}
	cpu_allow(cpu, 0);
}
