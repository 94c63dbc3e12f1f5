/* Finds the pointer through which an instruction reaches memory. */
#include "tools/report/symbols/pointers.h"

#include <Zydis/Zydis.h>
#include <dwarf.h>

#include "tools/lib/binary.h"
#include "tools/lib/intern.h"
#include "tools/report/symbols/types.h"

struct operand {
	uint64_t instruction;
	unsigned base; /* as DWARF numbers the registers */
	uint64_t displacement;
};

static bool decode_operand(Elf *elf, struct operand *found)
{
	static const uint8_t dwarf_numbers[] = {0, 2, 1,  3,  7,  6,  4,  5,
						8, 9, 10, 11, 12, 13, 14, 15};
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	const uint8_t *bytes = binary_bytes(elf, found->instruction, ZYDIS_MAX_INSTRUCTION_LENGTH);
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!bytes ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, ZYDIS_MAX_INSTRUCTION_LENGTH,
					       &instruction, operands)))
		return false;
	for (size_t i = 0; i < instruction.operand_count_visible; i++) {
		const ZydisDecodedOperandMem *memory = &operands[i].mem;

		if (operands[i].type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    memory->index != ZYDIS_REGISTER_NONE ||
		    ZydisRegisterGetClass(memory->base) != ZYDIS_REGCLASS_GPR64)
			continue;
		found->base = dwarf_numbers[memory->base - ZYDIS_REGISTER_RAX];
		found->displacement = (uint64_t)memory->disp.value;
		return true;
	}
	return false;
}

/* The variable may be the register itself, or the register plus a constant. */
static bool offset_from(Dwarf_Die *variable, const struct operand *operand, uint64_t *offset)
{
	Dwarf_Attribute location;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation_addr(&location, operand->instruction, &steps, &count, 1) != 1)
		return false;
	*offset = operand->displacement - (count == 2 ? steps->number : 0);
	return (count == 1 && steps->atom == DW_OP_reg0 + operand->base) ||
	       (count == 2 && steps->atom == DW_OP_breg0 + operand->base &&
		steps[1].atom == DW_OP_stack_value);
}

static const char *field_through(Dwarf_Die *variable, const struct operand *operand)
{
	const char *name = dwarf_diename(variable);
	Dwarf_Die pointer, target;
	uint64_t offset;

	if (!name || !offset_from(variable, operand, &offset) || !type_of(variable, &pointer) ||
	    !type_of(&pointer, &target) || offset >= type_size(&target))
		return NULL;
	const char *field = type_field(target, offset);

	name = intern_safe(name);
	if (dwarf_tag(&pointer) == DW_TAG_reference_type)
		return intern_format("%s%s", name, field);
	if (dwarf_tag(&pointer) != DW_TAG_pointer_type)
		return NULL;
	return *field == '.' ? intern_format("%s->%s", name, field + 1)
			     : intern_format(*field ? "(*%s)%s" : "*%s%s", name, field);
}

static bool may_hold(Dwarf_Die *die, int tag, uint64_t instruction)
{
	if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
	    tag == DW_TAG_inlined_subroutine)
		return dwarf_haspc(die, instruction) == 1;
	return tag == DW_TAG_namespace;
}

/* Several pointers may share the register, so one to a structure is preferred to one to a scalar.
 */
static const char *search_scope(Dwarf_Die *scope, const struct operand *operand, int nesting)
{
	const char *best = NULL;
	Dwarf_Die die;

	for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		const char *field = NULL;

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			field = field_through(&die, operand);
		else if (nesting < MAX_DWARF_NESTING && may_hold(&die, tag, operand->instruction))
			field = search_scope(&die, operand, nesting + 1);
		if (field && (!best || (*best == '*' && *field != '*')))
			best = field;
	}
	return best;
}

const char *pointer_field(Elf *elf, Dwarf_Die *unit, uint64_t address)
{
	struct operand operand = {.instruction = address};

	return decode_operand(elf, &operand) ? search_scope(unit, &operand, 0) : NULL;
}
