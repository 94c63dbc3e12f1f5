/*
 * CPUID, RDMSR, WRMSR and RDPMC. QEMU still runs the first three, to no effect on the PMU's
 * registers, so that its clock and single-stepping see them. Their results are replaced afterwards.
 * QEMU keeps the guest's registers in memory around each of them.
 */
#include "tools/vpmu/plugin/cpu.h"

#define RFLAGS_TRAP BIT(8)

static void prepare_reply(struct cpu *cpu, unsigned index, uint32_t value)
{
	cpu->reply[index] = value;
	cpu->reply_registers |= 1U << index;
}

static void prepare_wide_reply(struct cpu *cpu, uint64_t value)
{
	prepare_reply(cpu, X86_RAX, (uint32_t)value);
	prepare_reply(cpu, X86_RDX, (uint32_t)(value >> 32));
}

void instruction_reply(struct cpu *cpu)
{
	FOR_EACH_BIT(i, cpu->reply_registers)
		x86_registers(cpu->state)[i] = cpu->reply[i];
	cpu->reply_registers = 0;
}

void instruction_after_reply(unsigned cpu_index, void *unused)
{
	(void)cpu_index;
	(void)unused;
	instruction_reply(this_cpu);
}

void instruction_cpuid(unsigned cpu_index, void *index)
{
	struct cpu *cpu = this_cpu;
	uint32_t leaf = pmu_cpuid_leaf(&cpu->pmu, (uint32_t)x86_registers(cpu->state)[X86_RAX]);
	uint32_t subleaf = (uint32_t)x86_registers(cpu->state)[X86_RCX];
	struct cpuid answer = tcg_cpuid(cpu->state, leaf, subleaf);

	(void)cpu_index;
	(void)index;
	if (x86_in_guest(cpu->state))
		return; /* the hypervisor answers */
	pmu_cpuid(&cpu->pmu, leaf, subleaf, &answer);
	prepare_reply(cpu, X86_RAX, answer.eax);
	prepare_reply(cpu, X86_RBX, answer.ebx);
	prepare_reply(cpu, X86_RCX, answer.ecx);
	prepare_reply(cpu, X86_RDX, answer.edx);
}

static void access_msr(struct cpu *cpu, int64_t index, bool write, void *host_address)
{
	const uint64_t *registers = x86_registers(cpu->state);
	struct msr_access access = {
		.msr = (uint32_t)registers[X86_RCX],
		.write = write,
		.value = registers[X86_RDX] << 32 | (uint32_t)registers[X86_RAX],
	};

	if (cpu->ring != RING_KERNEL || x86_in_guest(cpu->state))
		return; /* QEMU raises the fault, or exits to the hypervisor */
	cpu_report(cpu, index);
	enum outcome outcome = pmu_access(&cpu->pmu, &access);
	if (outcome == ACCESS_FAULT)
		tcg_raise(cpu->state, VECTOR_GENERAL_PROTECTION, host_address);
	if (outcome == ACCESS_DONE && write)
		cpu_allow(cpu, index);
	if (outcome == ACCESS_DONE && !write)
		prepare_wide_reply(cpu, access.value);
}

void instruction_rdmsr(unsigned cpu_index, void *index)
{
	(void)cpu_index;
	access_msr(this_cpu, (intptr_t)index, false, __builtin_return_address(0));
}

void instruction_wrmsr(unsigned cpu_index, void *index)
{
	(void)cpu_index;
	access_msr(this_cpu, (intptr_t)index, true, __builtin_return_address(0));
}

void instruction_rdpmc(struct cpu *cpu)
{
	struct x86_state *state = cpu->state;
	const struct block *block = cpu->block;
	uint64_t next = cpu->start + block->size, value;

	cpu_cut_block(cpu);
	cpu_report(cpu, 0);
	if (!pmu_rdpmc(&cpu->pmu, (uint32_t)x86_registers(state)[X86_RCX], &value))
		tcg_raise(state, VECTOR_GENERAL_PROTECTION, NULL);
	if (cpu->timing.pipeline) /* the stand-in for its block takes one slot more */
		pipeline_run(cpu->timing.pipeline, NULL, NULL,
			     block->slots - block->steps[block->instructions - 1].slots - 1);
	prepare_wide_reply(cpu, value);
	instruction_reply(cpu);
	state->rip = next;
	if (state->rflags & RFLAGS_TRAP) {
		*tcg_dr6(state) |= DR6_SINGLE_STEP;
		tcg_raise(state, VECTOR_DEBUG, NULL);
	}
}
