/*
 * A QEMU plugin that counts the instructions of a one-CPU machine, whatever its clock and counters
 * do. It writes the count so far at each RDTSC of a static program, and last when QEMU exits.
 * Its one option is out=FILE.
 */
#include <inttypes.h>
#include <stdio.h>

#include "common/base.h"
#include "tools/vpmu/plugin/qemu.h"

#define PROGRAM_START 0x400000
#define PROGRAM_END   0x800000

QEMU_PLUGIN_DECLARE

static FILE *out;
static int version;
static uint64_t instructions;

/* One that runs again at once is a round of a REP, or was abandoned by the emulated PMU. */
static void count(unsigned cpu, void *address)
{
	static void *last;

	(void)cpu;
	instructions += address != last;
	last = address;
}

static void mark(unsigned cpu, void *address)
{
	uint64_t before = instructions;

	count(cpu, address);
	if (instructions != before)
		fprintf(out, "%" PRIu64 "\n", instructions);
}

static void on_translate(qemu_plugin_id_t id, struct qemu_plugin_tb *block)
{
	(void)id;
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(block, i);
		uint8_t bytes[X86_INSTRUCTION_MAX];
		uint64_t address = qemu_plugin_insn_vaddr(insn);
		bool is_mark = address >= PROGRAM_START && address < PROGRAM_END &&
			       qemu_instruction_bytes(insn, version, bytes) == 2 &&
			       bytes[0] == 0x0f && bytes[1] == 0x31;

		qemu_plugin_register_vcpu_insn_exec_cb(insn, is_mark ? mark : count,
						       QEMU_PLUGIN_CB_NO_REGS, (void *)address);
	}
}

static void finish(qemu_plugin_id_t id, void *unused)
{
	(void)id, (void)unused;
	fprintf(out, "%" PRIu64 "\n", instructions);
	fclose(out);
}

int qemu_plugin_install(qemu_plugin_id_t id, const struct qemu_info *info, int argc, char **argv)
{
	if (info->cpus != 1 || argc != 1 || strncmp(argv[0], "out=", 4) != 0 ||
	    !(out = fopen(argv[0] + 4, "w"))) {
		fputs("marks: needs one CPU, and out=FILE\n", stderr);
		return 1;
	}
	version = info->version;
	qemu_on_translate(id, on_translate);
	qemu_plugin_register_atexit_cb(id, finish, NULL);
	return 0;
}
