/* Works out the address of a CLFLUSH or CLFLUSHOPT, and takes its line from the caches. */
#include "tools/vpmu/plugin/flush.h"

#include <Zydis/Zydis.h>

#include "tools/vpmu/plugin/cpu.h"

#define NO_REGISTER UINT8_MAX

/* The operand fits in a callback's argument, so nothing needs freeing with the block. */
union address {
	struct {
		int32_t displacement;
		uint8_t base, index, scale;
		bool is_relative; /* to the instruction's own address */
	};
	void *argument;
};

static uint64_t value_of(struct x86_state *state, uint8_t number)
{
	return number == NO_REGISTER ? 0 : x86_registers(state)[number];
}

static void flush(unsigned cpu_index, void *argument)
{
	struct x86_state *state = this_cpu->state;
	union address operand = {.argument = argument};
	uint64_t base = operand.is_relative ? state->rip : value_of(state, operand.base);

	(void)cpu_index;
	hierarchy_flush_line(&this_cpu->timing.pipeline->hierarchy,
			     base + value_of(state, operand.index) * operand.scale +
				     (uint64_t)(int64_t)operand.displacement);
}

static uint8_t number_of(ZydisRegister name)
{
	return ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR64
		       ? (uint8_t)ZydisRegisterGetId(name)
		       : NO_REGISTER;
}

/* QEMU's registers are current only between blocks, so the instruction must begin a block. */
static void begin_new_block(unsigned cpu_index, void *unused)
{
	(void)cpu_index;
	(void)unused;
	tcg_raise(this_cpu->state, VECTOR_PLUGIN, __builtin_return_address(0));
}

void flush_instrument(struct qemu_plugin_insn *insn, const uint8_t *bytes, size_t size,
		      size_t index)
{
	ZydisDisassembledInstruction decoded;

	if (!memmem(bytes, size, "\x0f\xae", 2) ||
	    ZYAN_FAILED(
		    ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, bytes, size, &decoded)) ||
	    (decoded.info.mnemonic != ZYDIS_MNEMONIC_CLFLUSH &&
	     decoded.info.mnemonic != ZYDIS_MNEMONIC_CLFLUSHOPT))
		return;

	const ZydisDecodedOperandMem *memory = &decoded.operands[0].mem;
	bool is_relative = memory->base == ZYDIS_REGISTER_RIP;
	union address operand = {
		.displacement = (int32_t)(memory->disp.value + (is_relative ? (int64_t)size : 0)),
		.base = number_of(memory->base),
		.index = number_of(memory->index),
		.scale = memory->scale,
		.is_relative = is_relative,
	};

	qemu_plugin_register_vcpu_insn_exec_cb(insn, index ? begin_new_block : flush,
					       QEMU_PLUGIN_CB_R_REGS, operand.argument);
}
