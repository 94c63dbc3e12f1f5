/*
 * Interprets CFA programs. libdw can do that too, but it starts again for each address, which is
 * too slow for whole binaries.
 */
#include "tools/unwind/program.h"

#include "tools/unwind/switches.h"

#define MAX_REMEMBERED 16
#define OPCODE_MASK    0xc0 /* the three commonest instructions have an operand in the low bits */

struct interpreter {
	const struct cie *cie;
	struct cursor code;
	struct cfa_state frame, initial;
	struct cfa_state remembered[MAX_REMEMBERED];
	unsigned depth;
};

static struct register_rule *register_rule_of(struct cfa_state *frame, uint64_t number)
{
	switch (number) {
	case UNWIND_RBX:
		return &frame->rbx;
	case UNWIND_RBP:
		return &frame->rbp;
	case UNWIND_RSP:
		return &frame->rsp;
	case DWARF_RETURN_ADDRESS:
		return &frame->rip;
	default:
		return NULL;
	}
}

static void set_register(struct interpreter *vm, uint64_t number, enum saved_kind kind,
			 int64_t value)
{
	struct cfa_state *frame = &vm->frame;
	struct register_rule *saved = register_rule_of(frame, number);

	if (kind == SAVED_PUSHED && frame->base == UNWIND_RSP && value <= ~frame->offset)
		kind = SAVED_RED_ZONE;
	if (saved)
		*saved = (struct register_rule){.kind = kind, .value = value};
}

static void restore_register(struct interpreter *vm, uint64_t number)
{
	struct register_rule *saved = register_rule_of(&vm->frame, number);

	if (saved)
		*saved = *register_rule_of(&vm->initial, number);
}

static uint64_t operand(struct interpreter *vm)
{
	return cursor_leb(&vm->code, false);
}

static int64_t factored(struct interpreter *vm, bool is_signed)
{
	return (int64_t)(cursor_leb(&vm->code, is_signed) * vm->cie->data_alignment);
}

static struct cursor block(struct interpreter *vm)
{
	return cursor_take(&vm->code, operand(vm));
}

static bool is_rbp(struct cursor expression)
{
	return expression.end - expression.at == 2 && expression.at[0] == DW_OP_breg6 &&
	       expression.at[1] == 0;
}

/* Executes an instruction whose first operand is a register of the caller. */
static void step_register(struct interpreter *vm, uint8_t opcode)
{
	uint64_t number = operand(vm);

	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_register(vm, number, SAVED_PUSHED,
			     factored(vm, opcode == DW_CFA_offset_extended_sf));
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_register(vm, number,
			     factored(vm, true) || number != UNWIND_RSP ? SAVED_OTHER : SAVED_SAME,
			     0);
		break;
	case DW_CFA_restore_extended:
		restore_register(vm, number);
		break;
	case DW_CFA_undefined:
		set_register(vm, number, SAVED_UNDEFINED, 0);
		break;
	case DW_CFA_same_value:
		set_register(vm, number, SAVED_SAME, 0);
		break;
	case DW_CFA_register:
		set_register(vm, number, SAVED_REGISTER, (int64_t)operand(vm));
		break;
	case DW_CFA_expression:
		set_register(vm, number, is_rbp(block(vm)) ? SAVED_AT_RBP : SAVED_OTHER, 0);
		break;
	case DW_CFA_val_expression:
		block(vm);
		set_register(vm, number, SAVED_OTHER, 0);
		break;
	default:
		vm->code.bad = true;
	}
}

static void set_base(struct interpreter *vm)
{
	vm->frame.base = operand(vm);
	vm->frame.expression.at = NULL;
}

static void step_frame(struct interpreter *vm, uint8_t opcode)
{
	struct cfa_state *frame = &vm->frame;

	switch (opcode) {
	case DW_CFA_nop:
		break;
	case DW_CFA_def_cfa:
		set_base(vm);
		/* fall through */
	case DW_CFA_def_cfa_offset:
		frame->offset = (int64_t)operand(vm);
		break;
	case DW_CFA_def_cfa_sf:
		set_base(vm);
		/* fall through */
	case DW_CFA_def_cfa_offset_sf:
		frame->offset = factored(vm, true);
		break;
	case DW_CFA_def_cfa_register:
		set_base(vm);
		break;
	case DW_CFA_def_cfa_expression:
		frame->expression = block(vm);
		break;
	case DW_CFA_remember_state:
		if (vm->depth == MAX_REMEMBERED)
			vm->code.bad = true;
		else
			vm->remembered[vm->depth++] = *frame;
		break;
	case DW_CFA_restore_state:
		if (!vm->depth)
			vm->code.bad = true;
		else
			*frame = vm->remembered[--vm->depth];
		break;
	case DW_CFA_GNU_args_size:
		operand(vm);
		break;
	default:
		step_register(vm, opcode);
	}
}

/* Runs one instruction, and returns how far it moves on in the code, in units of its alignment. */
static uint64_t step(struct interpreter *vm)
{
	uint8_t opcode = (uint8_t)cursor_fixed(&vm->code, 1);
	uint8_t low = opcode & (uint8_t)~OPCODE_MASK;

	if ((opcode & OPCODE_MASK) == DW_CFA_advance_loc)
		return low;
	if (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4)
		return cursor_fixed(&vm->code, (size_t)1 << (opcode - DW_CFA_advance_loc1));
	if ((opcode & OPCODE_MASK) == DW_CFA_offset)
		set_register(vm, low, SAVED_PUSHED, factored(vm, false));
	else if ((opcode & OPCODE_MASK) == DW_CFA_restore)
		restore_register(vm, low);
	else
		step_frame(vm, opcode);
	return 0;
}

bool program_add_rows(struct rows *rows, const struct cie *cie, struct cursor program,
		      uint64_t start, struct cursor code, bool is_switching)
{
	struct interpreter vm; /* clearing `remembered` would cost more than the rest */
	struct switch_search search = switches_start(code, is_switching);

	vm.cie = cie;
	vm.code = cie->program;
	vm.frame = vm.initial = (struct cfa_state){.base = UNWIND_REGISTERS};
	vm.depth = 0;
	while (cursor_has_more(&vm.code))
		step(&vm);
	vm.initial = vm.frame;
	if (!vm.code.bad)
		vm.code = program;

	while (cursor_has_more(&code) && cursor_has_more(&vm.code)) {
		uint64_t advance = min_u64(step(&vm) * cie->code_alignment, cursor_size(code));

		if (advance)
			switches_add_rows(rows, &vm.frame, start, cursor_take(&code, advance),
					  &search);
		start += advance;
	}
	if (vm.code.bad)
		rows_add(rows, start, start + cursor_size(code),
			 &(struct unwind_rule){.kind = UNWIND_UNSUPPORTED});
	else
		switches_add_rows(rows, &vm.frame, start, code, &search);
	return search.is_switching;
}
