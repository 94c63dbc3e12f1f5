/* Turns an instruction into the operations that carry its dependencies. */
#include "tools/vpmu/core/costs.h"
#include "tools/vpmu/core/operation.h"

#define STRING_START_CYCLES 20
#define REPEATED            (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)
#define STATUS_FLAGS                                                                 \
	(ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | \
	 ZYDIS_CPUFLAG_OF)

/* An instruction that has more operands than fit loses the last ones. */
struct operands {
	uint8_t list[3];
	unsigned count;
};

struct uses {
	struct operands inputs, results, address;
	bool loads, stores, updates, pops, pushes;
};

/* The stack pointer is left out: a core keeps track of it before it issues operations. */
static uint8_t operand_of(ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 &&
	    whole != ZYDIS_REGISTER_RSP)
		return (uint8_t)(OPERAND_GENERAL + whole - ZYDIS_REGISTER_RAX);
	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15)
		return (uint8_t)(OPERAND_VECTOR + whole - ZYDIS_REGISTER_ZMM0);
	return name >= ZYDIS_REGISTER_ST0 && name <= ZYDIS_REGISTER_ST7 ? OPERAND_X87
									: OPERAND_NONE;
}

static void add(struct operands *operands, uint8_t operand)
{
	for (unsigned i = 0; i < operands->count; i++)
		if (operands->list[i] == operand)
			return;
	if (operand != OPERAND_NONE && operands->count < COUNT_OF(operands->list))
		operands->list[operands->count++] = operand;
}

static uint8_t input(const struct operands *operands, unsigned index)
{
	return index < operands->count ? operands->list[index] : OPERAND_NONE;
}

static uint8_t result(const struct operands *operands, unsigned index)
{
	return index < operands->count ? operands->list[index] : OPERAND_DISCARD;
}

static void use_register(struct uses *uses, const ZydisDecodedOperand *operand)
{
	bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	bool merges = operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE || operand->size < 32;

	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ || merges)
		add(&uses->inputs, operand_of(operand->reg.value));
	if (writes)
		add(&uses->results, operand_of(operand->reg.value));
}

static void use_memory(struct uses *uses, const ZydisDecodedOperand *operand)
{
	bool only_computed = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
	bool loads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
	bool stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

	if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
	    operand->mem.segment == ZYDIS_REGISTER_SS) {
		uses->pops = loads;
		uses->pushes = stores;
		return;
	}
	add(only_computed ? &uses->inputs : &uses->address, operand_of(operand->mem.base));
	add(only_computed ? &uses->inputs : &uses->address, operand_of(operand->mem.index));
	uses->loads |= loads;
	uses->stores |= stores;
	uses->updates |= loads && stores;
}

/* Such as `xor eax, eax`, whose result does not depend on its input. */
static bool is_zero_idiom(const ZydisDecodedInstruction *instruction,
			  const ZydisDecodedOperand *operands)
{
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_XOR:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_PXOR:
	case ZYDIS_MNEMONIC_XORPS:
	case ZYDIS_MNEMONIC_XORPD:
	case ZYDIS_MNEMONIC_VPXOR:
	case ZYDIS_MNEMONIC_VXORPS:
	case ZYDIS_MNEMONIC_VXORPD:
		operands += instruction->operand_count_visible - 2;
		return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       operands[0].reg.value == operands[1].reg.value;
	default:
		return false;
	}
}

static struct uses find_uses(const ZydisDecodedInstruction *instruction,
			     const ZydisDecodedOperand *operands)
{
	const ZydisAccessedFlags *flags = instruction->cpu_flags;
	ZydisInstructionCategory category = instruction->meta.category;
	struct uses uses = {0};

	if (category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_NOP ||
	    category == ZYDIS_CATEGORY_PREFETCH)
		return uses;
	if (flags && flags->tested & STATUS_FLAGS)
		add(&uses.inputs, OPERAND_FLAGS);
	for (unsigned i = 0; i < instruction->operand_count; i++) {
		if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
			use_register(&uses, &operands[i]);
		if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			use_memory(&uses, &operands[i]);
	}
	if (flags && (flags->modified | flags->set_0) & STATUS_FLAGS)
		add(&uses.results, OPERAND_FLAGS);
	if (is_zero_idiom(instruction, operands))
		uses.inputs.count = 0;
	return uses;
}

static enum memory_use memory_use(const ZydisDecodedInstruction *instruction,
				  const struct uses *uses)
{
	if (instruction->attributes & REPEATED)
		return uses->stores ? MEMORY_FAST_STRING : MEMORY_SLOW_STRING;
	if (instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
	    (instruction->mnemonic == ZYDIS_MNEMONIC_XCHG && uses->updates))
		return MEMORY_LOCKED;
	if (uses->loads + uses->stores + (uses->pops || uses->pushes) > 1)
		return uses->updates ? MEMORY_UPDATE : MEMORY_COPY;
	if (uses->loads || uses->stores)
		return uses->loads ? MEMORY_LOAD : MEMORY_STORE;
	return uses->pops || uses->pushes ? MEMORY_STACK : MEMORY_NONE;
}

static enum tlb_effect tlb_effect(const ZydisDecodedInstruction *instruction,
				  const ZydisDecodedOperand *first)
{
	if (instruction->mnemonic == ZYDIS_MNEMONIC_INVLPG)
		return operand_of(first->mem.base) == OPERAND_NONE || first->mem.index ||
				       first->mem.disp.value
			       ? TLB_FLUSH_ALL
			       : TLB_FLUSH_PAGE;
	if (instruction->mnemonic != ZYDIS_MNEMONIC_MOV ||
	    first->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return TLB_KEPT;
	if (first->reg.value == ZYDIS_REGISTER_CR0 || first->reg.value == ZYDIS_REGISTER_CR4)
		return TLB_FLUSH_ALL;
	return first->reg.value == ZYDIS_REGISTER_CR3 ? TLB_FLUSH_LOCAL : TLB_KEPT;
}

/* One that is relative to RIP or RSP is ignored. */
static void describe_prefetch(struct decoded *decoded, const ZydisDecodedOperandMem *address)
{
	if (address->base != ZYDIS_REGISTER_NONE && operand_of(address->base) == OPERAND_NONE)
		return;
	decoded->memory = MEMORY_PREFETCH;
	decoded->address[0] = operand_of(address->base);
	decoded->address[1] = operand_of(address->index);
	decoded->scale = address->scale;
	decoded->displacement = (int32_t)address->disp.value;
}

static struct operation *emit(struct decoded *decoded, const struct operands *inputs,
			      const struct operands *results, unsigned latency)
{
	struct operation *operation = &decoded->operations[decoded->count++];

	*operation = (struct operation){.inputs = {input(inputs, 0), input(inputs, 1)},
					.wide_input = input(inputs, 2),
					.result = result(results, 0),
					.wide_result = result(results, 1),
					.latency = (uint8_t)latency};
	return operation;
}

/* Emits an operation whose result becomes an input of the instruction's last one. */
static struct operation *emit_step(struct decoded *decoded, const struct operands *inputs,
				   uint8_t step, unsigned latency, struct uses *uses)
{
	struct operation *operation = emit(decoded, inputs, &(struct operands){{step}, 1}, latency);

	uses->inputs.count -= uses->inputs.count == COUNT_OF(uses->inputs.list);
	add(&uses->inputs, step);
	return operation;
}

static void emit_all(struct decoded *decoded, struct uses *uses, struct cost cost,
		     unsigned load_latency, unsigned index)
{
	unsigned latency = cost.is_move && (uses->loads || uses->stores) ? 0 : cost.latency;

	if (uses->loads && !uses->inputs.count && !cost.divider) {
		emit(decoded, &uses->address, &uses->results, load_latency + latency)->wide_input =
			(uint16_t)LOAD_OPERAND(index);
	} else {
		if (cost.divider)
			emit_step(decoded, &(struct operands){{OPERAND_DIVIDER}, 1},
				  OPERAND_DIVIDER, cost.divider, uses);
		if (uses->loads)
			emit_step(decoded, &uses->address, OPERAND_TEMPORARY, load_latency, uses)
				->wide_input = (uint16_t)LOAD_OPERAND(index);
		if (uses->stores || uses->results.count)
			emit(decoded, &uses->inputs, &uses->results, latency);
	}
	if (uses->stores)
		decoded->operations[decoded->count - 1].wide_result =
			(uint16_t)STORE_OPERAND(index);
}

struct decoded decode(const struct uarch *uarch, const uint8_t *bytes, size_t size, unsigned index)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction, operands)))
		return (struct decoded){.slots = 1, .decider = OPERAND_NONE};

	struct uses uses = find_uses(&instruction, operands);
	struct cost cost = instruction_cost(uarch, &instruction);
	struct decoded decoded = {
		.slots = cost.slots + uses.updates,
		.memory = memory_use(&instruction, &uses),
		.loads = uses.loads || uses.pops,
		.stores = uses.stores || uses.pushes,
		.tlb = tlb_effect(&instruction, operands),
		.decider = input(&uses.inputs, 0),
		.address = {input(&uses.address, 0), input(&uses.address, 1)},
	};
	if (decoded.tlb == TLB_FLUSH_PAGE)
		decoded.decider = decoded.address[0];
	if (instruction.meta.category == ZYDIS_CATEGORY_PREFETCH)
		describe_prefetch(&decoded, &operands[0].mem);
	if (instruction.attributes & REPEATED) {
		decoded.is_plain_string =
			uses.stores && instruction.meta.category == ZYDIS_CATEGORY_STRINGOP &&
			!(instruction.attributes &
			  (ZYDIS_ATTRIB_HAS_ADDRESSSIZE | ZYDIS_ATTRIB_HAS_SEGMENT));
		decoded.slots = STRING_START_CYCLES * uarch->width;
		return decoded;
	}
	if (instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE && uses.loads)
		add(&uses.results, decoded.decider = OPERAND_TEMPORARY);
	emit_all(&decoded, &uses, cost, uarch->latency[SOURCE_L1], index);
	return decoded;
}
