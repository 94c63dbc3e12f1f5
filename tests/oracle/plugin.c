/* The oracle's dealings with QEMU: options, instructions as they are translated, and results. */
#include <Zydis/Zydis.h>
#include <assert.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

#include "tests/oracle/oracle.h"
#include "tools/vpmu/plugin/qemu.h"

#define MEMORY_READ_OR_WRITE 3

typedef void memory_fn(unsigned cpu, uint32_t access, uint64_t address, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn, memory_fn *function,
				      enum qemu_plugin_cb_flags flags, int kinds, void *data);
bool qemu_plugin_mem_is_store(uint32_t access);

QEMU_PLUGIN_DECLARE

struct options options;
static FILE *out;
static int version;
static void *known; /* a tree of the instructions */
static struct instruction *newest;

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	if (decoded->mnemonic == ZYDIS_MNEMONIC_IRETQ)
		return FLOW_TRAP_RETURN;
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_CONDITIONAL;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	case ZYDIS_CATEGORY_SYSCALL:
		return FLOW_SYSTEM_CALL;
	case ZYDIS_CATEGORY_SYSRET:
		return FLOW_TRAP_RETURN;
	default:
		return FLOW_ONWARD;
	}
}

static int compare(const void *left, const void *right)
{
	return memcmp(left, right, offsetof(struct instruction, count));
}

/* QEMU may translate an instruction many times. They all share one record. */
static struct instruction *intern(const struct qemu_plugin_insn *insn)
{
	uint8_t bytes[X86_INSTRUCTION_MAX];
	size_t size = qemu_instruction_bytes(insn, version, bytes);
	struct instruction *fresh = calloc(1, sizeof(*fresh));
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	assert(fresh);
	fresh->address = qemu_plugin_insn_vaddr(insn);
	fresh->next = fresh->address + size;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &decoded))) {
		fresh->flow = flow_of(&decoded);
		if (decoded.raw.imm[0].is_relative)
			fresh->target = fresh->next + decoded.raw.imm[0].value.u;
	}
	struct instruction *found = *(struct instruction **)tsearch(fresh, &known, compare);
	if (found != fresh) {
		free(fresh);
		return found;
	}
	fresh->older = newest;
	return newest = fresh;
}

static void on_execute(unsigned cpu, void *instruction)
{
	(void)cpu;
	flow_step(instruction);
}

static void on_memory(unsigned cpu, uint32_t access, uint64_t address, void *data)
{
	const struct instruction *instruction = data;

	(void)cpu;
	if (qemu_plugin_mem_is_store(access) == (instruction->flow == FLOW_CALL))
		flow_use_stack(address);
}

static void on_translate(qemu_plugin_id_t id, struct qemu_plugin_tb *block)
{
	static struct instruction unwatched = {.address = UINT64_MAX};

	(void)id;
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(block, i);
		bool watched = options.nmi || qemu_plugin_insn_vaddr(insn) <= UINT32_MAX;
		struct instruction *instruction = watched ? intern(insn) : &unwatched;

		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_execute, QEMU_PLUGIN_CB_NO_REGS,
						       instruction);
		if (!watched)
			return;
		if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_RETURN)
			qemu_plugin_register_vcpu_mem_cb(insn, on_memory, QEMU_PLUGIN_CB_NO_REGS,
							 MEMORY_READ_OR_WRITE, instruction);
	}
}

static void print_results(qemu_plugin_id_t id, void *data)
{
	(void)id, (void)data;
	stack_print_samples(out);
	for (const struct instruction *each = newest; each; each = each->older) {
		if (each->count)
			fprintf(out, "count %" PRIx64 " %" PRIu64 " %" PRIu64 "\n", each->address,
				each->count, each->nmi_count);
		for (const struct edge *edge = each->edges; edge; edge = edge->next)
			fprintf(out, "edge %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", each->address,
				edge->to, edge->count);
	}
	fclose(out);
}

static bool take_option(const char *option)
{
	static const struct {
		const char *prefix;
		uint64_t *value;
	} addresses[] = {{"nmi=", &options.nmi},           {"syscall=", &options.system_call},
			 {"stubs=", &options.stubs},       {"handler=", &options.handler},
			 {"restorer=", &options.restorer}, {"context=", &options.context}};
	const char *value = strchr(option, '=') + 1;

	for (size_t i = 0; i < COUNT_OF(addresses); i++) {
		if (!strncmp(option, addresses[i].prefix, (size_t)(value - option))) {
			*addresses[i].value = strtoull(value, NULL, 16);
			return true;
		}
	}
	return !strncmp(option, "out=", 4) && (out = fopen(value, "w"));
}

int qemu_plugin_install(qemu_plugin_id_t id, const struct qemu_info *info, int argc, char **argv)
{
	bool good = info->cpus == 1;

	for (int i = 0; i < argc; i++)
		good = good && take_option(argv[i]);
	if (!good || !out) {
		fputs("oracle: needs one CPU, and the options in tests/oracle/oracle.h\n", stderr);
		return 1;
	}
	version = info->version;
	qemu_on_translate(id, on_translate);
	qemu_plugin_register_atexit_cb(id, print_results, NULL);
	return 0;
}
