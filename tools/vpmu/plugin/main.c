/* The plugin's entry points: installation, the translation of a block, and the totals at exit. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/vpmu/plugin/clock.h"
#include "tools/vpmu/plugin/cpu.h"
#include "tools/vpmu/plugin/extended_lvt.h"
#include "tools/vpmu/plugin/flush.h"
#include "tools/vpmu/plugin/options.h"
#include "tools/vpmu/plugin/qemu.h"
#include "tools/vpmu/plugin/svm.h"

#define PAGE_SIZE (4 * KIB)

QEMU_PLUGIN_DECLARE

static struct options options;
static FILE *stats;
static int interface_version;
static bool attached;

static void reset_cpus(void *unused)
{
	(void)unused;
	if (options.processor.model.traits & TRAIT_IBS)
		extended_lvt_attach();
	for (unsigned i = 0; attached && i < options.processor.cpus; i++) {
		cpu_report(&cpus[i], 0);
		pmu_reset(&cpus[i].pmu, &options.processor, i);
		cpu_allow(&cpus[i], 0);
	}
}

static void call_before(struct qemu_plugin_insn *insn, qemu_execute_fn *function, size_t index)
{
	qemu_plugin_register_vcpu_insn_exec_cb(insn, function, QEMU_PLUGIN_CB_R_REGS,
					       (void *)index);
}

static void raise_first_exception(unsigned cpu_index, void *unused)
{
	static bool raised;

	(void)cpu_index;
	(void)unused;
	if (raised)
		return;
	raised = true;
	tcg_raise(this_cpu->state, VECTOR_PLUGIN, __builtin_return_address(0));
}

/* The CPUs do not exist yet when the plugin is installed. */
static void attach(struct qemu_plugin_tb *first)
{
	tcg_attach(&trap_hooks);
	for (unsigned i = 0; i < options.processor.cpus; i++) {
		cpus[i].state = tcg_cpu_state(i);
		pmu_reset(&cpus[i].pmu, &options.processor, i);
		cpu_resume(&cpus[i]);
	}
	if (options.processor.modelled)
		timing_attach(&options.processor);
	for (unsigned i = 0; i < options.processor.cpus; i++)
		cpu_allow(&cpus[i], 0);
	call_before(qemu_plugin_tb_get_insn(first, 0), raise_first_exception, 0);
	this_cpu = &cpus[0];
	attached = true;
	if (options.processor.modelled)
		clock_attach(options.processor.cpus);
}

static void instrument(struct qemu_plugin_insn *insn, size_t index, enum instruction_class class,
		       enum instruction_class previous)
{
	if (previous == CLASS_CPUID || previous == CLASS_RDMSR)
		call_before(insn, instruction_after_reply, index);
	if (class == CLASS_CPUID)
		call_before(insn, instruction_cpuid, index);
	if (class == CLASS_RDMSR)
		call_before(insn, instruction_rdmsr, index);
	if (class == CLASS_WRMSR)
		call_before(insn, instruction_wrmsr, index);
}

/*
 * QEMU leaves an instruction that crosses a page for the next block. Older versions still list it
 * in this one, with the bytes that came before the field that crossed.
 */
static bool may_list_too_much(const struct qemu_plugin_tb *tb, const struct block *block)
{
	uint64_t end = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(tb, 0)) + block->size;

	return block->instructions > 1 && align_up(end, PAGE_SIZE) - end < sizeof(uint64_t);
}

static void on_translate(qemu_plugin_id_t id, struct qemu_plugin_tb *tb)
{
	const struct uarch *uarch =
		options.processor.modelled ? options.processor.model.uarch : NULL;
	struct draft draft;
	enum instruction_class class = CLASS_PLAIN;
	uint8_t bytes[X86_INSTRUCTION_MAX];

	(void)id;
	if (!attached)
		attach(tb);
	block_begin(&draft);
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		size_t size = qemu_instruction_bytes(insn, interface_version, bytes);
		enum instruction_class previous = class;

		class = classify(bytes, size);
		instrument(insn, i, class, previous);
		clock_instrument(insn, bytes, size, i);
		if (uarch)
			flush_instrument(insn, bytes, size, i);
		if (svm_is_vmrun(bytes, size))
			call_before(insn, svm_vmrun, i);
		block_add(&draft, uarch, bytes, size);
	}

	struct block *block = block_keep(&draft);
	block->ending = (uint16_t)(ENDING(class) | (may_list_too_much(tb, block) ? ENDS_OPEN : 0));
	block->branches = (block->ending & ALL_BRANCHES) != 0;
	for (size_t i = 0; i < block->instructions; i++)
		accesses_instrument(qemu_plugin_tb_get_insn(tb, i), block, i);
	qemu_plugin_register_vcpu_tb_exec_cb(tb, uarch ? timing_enter_block : cpu_enter_block,
					     QEMU_PLUGIN_CB_NO_REGS, block);
}

/* QEMU has dropped all translations, with every CPU between two blocks. */
static void on_flush(qemu_plugin_id_t id)
{
	(void)id;
	for (unsigned i = 0; attached && i < options.processor.cpus; i++)
		cpu_finish_block(&cpus[i]);
	block_free_all();
}

static void write_stats(qemu_plugin_id_t id, void *unused)
{
	uint64_t pmis = 0, masked = 0, overflows = 0,
		 totals[RING_COUNT][ARCHITECTURAL_EVENTS] = {0};

	(void)id;
	(void)unused;
	for (struct cpu *cpu = cpus; attached && cpu < cpus + options.processor.cpus; cpu++) {
		cpu_report(cpu, 0);
		pmis += cpu->pmis;
		masked += cpu->masked_pmis;
		overflows += cpu->pmu.overflows;
		for (size_t ring = 0; ring < RING_COUNT; ring++)
			for (size_t event = 0; event < ARCHITECTURAL_EVENTS; event++)
				totals[ring][event] += cpu->totals[ring][event];
	}
	fprintf(stats, "pmis %" PRIu64 "\noverflows %" PRIu64 "\nmasked %" PRIu64 "\n", pmis,
		overflows, masked);
	for (size_t ring = 0; ring < RING_COUNT; ring++)
		fprintf(stats, "instructions:%c %" PRIu64 "\nbranches:%c %" PRIu64 "\n", "ku"[ring],
			totals[ring][EVENT_INSTRUCTIONS], "ku"[ring], totals[ring][EVENT_BRANCHES]);
	if (fclose(stats) != 0)
		perror("vpmu: cannot write the stats file");
}

static bool machine_fits(const struct qemu_info *info)
{
	if (info->cpus == info->max_cpus && info->cpus <= CPUS_MAX)
		return true;
	fprintf(stderr, "vpmu: needs at most %d CPUs, none hot-plugged\n", CPUS_MAX);
	return false;
}

int qemu_plugin_install(qemu_plugin_id_t id, const struct qemu_info *info, int argc, char **argv)
{
	if (!tcg_is_supported() || !machine_fits(info) || !options_parse(&options, argc, argv))
		return 1;
	if (options.stats) {
		stats = fopen(options.stats, "we");
		if (!stats) {
			fprintf(stderr, "vpmu: cannot write %s: %s\n", options.stats,
				strerror(errno));
			return 1;
		}
		qemu_plugin_register_atexit_cb(id, write_stats, NULL);
	}
	options.processor.cpus = (unsigned)info->cpus;
	interface_version = info->version;
	tcg_on_reset(reset_cpus);
	qemu_on_translate(id, on_translate);
	qemu_plugin_register_flush_cb(id, on_flush);
	return 0;
}
