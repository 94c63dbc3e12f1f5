/* Exceptions and interrupts: the guest's own, and the PMI. */
#include "tools/vpmu/plugin/clock.h"
#include "tools/vpmu/plugin/cpu.h"
#include "tools/vpmu/plugin/svm.h"

#define LVT_MESSAGE   0x7ffU /* vector and delivery mode, which lie as in an MSI */
#define MSI_TARGET_AT 12

static void on_enter(struct x86_state *state)
{
	this_cpu = cpus;
	while (this_cpu->state != state)
		this_cpu++;
	clock_enter(this_cpu);
}

/* QEMU's APIC stores LVTPC but never raises it, so the PMI is sent to this CPU as an MSI. */
static void send(struct cpu *cpu, uint32_t lvt)
{
	uint32_t apic_id = tcg_cpuid(cpu->state, 1, 0).ebx >> 24;

	tcg_write32(cpu->state, APIC_BASE | apic_id << MSI_TARGET_AT, lvt & LVT_MESSAGE);
	cpu->pmis++;
}

static void raise_pmi(struct cpu *cpu)
{
	uint32_t lvt = tcg_read32(cpu->state, APIC_LVTPC), ibs = pmu_take_ibs_interrupt(&cpu->pmu);

	if (ibs)
		send(cpu, ibs);
	if (pmu_pmi_due(&cpu->pmu) && pmu_take_pmi(&cpu->pmu, &lvt)) {
		tcg_write32(cpu->state, APIC_LVTPC, lvt);
		send(cpu, lvt);
	} else if (!ibs) {
		cpu->masked_pmis++;
	}
	cpu_allow(cpu, 0);
}

static bool stopped_at(const struct cpu *cpu, enum instruction_class class)
{
	return (cpu->block->ending & ENDING(class)) &&
	       cpu->state->rip == cpu->start + cpu->block->last;
}

static void deliver(struct cpu *cpu, bool by_software)
{
	uint64_t from = cpu->state->rip;
	enum ring from_ring = x86_ring(cpu->state);

	tcg_deliver_exception(cpu->state);
	cpu_interrupted(cpu, from, from_ring, by_software);
}

/* With BTF, the single-step traps after all but taken branches are dropped. */
static void debug_exception(struct cpu *cpu)
{
	uint64_t *dr6 = tcg_dr6(cpu->state);
	bool only_a_step = (*dr6 & (DR6_SINGLE_STEP | DR6_BREAKPOINTS)) == DR6_SINGLE_STEP;
	bool taken = cpu_finish_block(cpu);

	if (only_a_step && !taken && pmu_steps_on_branches(&cpu->pmu)) {
		*dr6 &= ~DR6_SINGLE_STEP;
		return;
	}
	cpu_report(cpu, 0);
	pmu_debug_exception(&cpu->pmu);
	cpu_allow(cpu, 0);
	deliver(cpu, false);
}

static void charge_up_to_fault(struct cpu *cpu)
{
	/* Outside the block, the fault came from fetching the next one. */
	if (cpu->state->rip - cpu->start < cpu->block->size)
		cpu_cut_block(cpu);
	else
		cpu_finish_block(cpu);
}

static void other_exception(struct cpu *cpu)
{
	bool by_software = stopped_at(cpu, CLASS_SOFTWARE_INTERRUPT);

	charge_up_to_fault(cpu);
	deliver(cpu, by_software);
}

static void exit_guest(struct cpu *cpu)
{
	charge_up_to_fault(cpu);
	tcg_deliver_exception(cpu->state);
	cpu_resume(cpu);
}

static void on_exception(int vector)
{
	struct cpu *cpu = this_cpu;

	if (vector == VECTOR_PLUGIN) {
		if (cpu->pmu.precise.due)
			tracing_record(cpu);
		if (pmu_pmi_due(&cpu->pmu))
			raise_pmi(cpu);
	} else if (vector == VECTOR_INVALID_OPCODE && stopped_at(cpu, CLASS_RDPMC)) {
		instruction_rdpmc(cpu);
	} else if (vector == VECTOR_DEBUG) {
		debug_exception(cpu);
	} else if (vector == VECTOR_VMEXIT) {
		exit_guest(cpu);
	} else {
		other_exception(cpu);
	}
	svm_after_exception(cpu);
}

static bool on_interrupt(int requests)
{
	struct cpu *cpu = this_cpu;
	struct x86_state *state = cpu->state;
	uint64_t from = state->rip, stack = x86_registers(state)[X86_RSP];
	enum ring from_ring = x86_ring(state);

	cpu_finish_block(cpu);
	bool handled = tcg_check_interrupt(state, requests);
	if (state->rip != from || x86_registers(state)[X86_RSP] != stack)
		cpu_interrupted(cpu, from, from_ring, false);
	else
		cpu_resume(cpu);
	return handled;
}

static void on_block_cut(void)
{
	cpu_cut_block(this_cpu);
}

const struct tcg_hooks trap_hooks = {on_enter, clock_leave, on_block_cut, on_exception,
				     on_interrupt};
