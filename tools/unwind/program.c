/* libdw runs a function's program again for each address, which is too slow for whole binaries. */
#include "tools/unwind/program.h"

#include "tools/unwind/switches.h"

#define MAX_REMEMBERED 16
#define OPCODE_MASK    0xc0 /* the three commonest instructions have an operand in the low bits */

struct machine {
	const struct cie *cie;
	struct cursor code;
	struct frame frame, initial;
	struct frame remembered[MAX_REMEMBERED];
	unsigned depth;
};

static struct place *place_of(struct frame *frame, uint64_t number)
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

static void set_place(struct machine *machine, uint64_t number, enum place_kind kind, int64_t value)
{
	struct frame *frame = &machine->frame;
	struct place *place = place_of(frame, number);

	if (kind == PLACE_PUSHED && frame->base == UNWIND_RSP && value <= ~frame->offset)
		kind = PLACE_RED_ZONE;
	if (place)
		*place = (struct place){.kind = kind, .value = value};
}

static void restore_place(struct machine *machine, uint64_t number)
{
	struct place *place = place_of(&machine->frame, number);

	if (place)
		*place = *place_of(&machine->initial, number);
}

static uint64_t operand(struct machine *machine)
{
	return cursor_leb(&machine->code, false);
}

static int64_t factored(struct machine *machine, bool is_signed)
{
	return (int64_t)(cursor_leb(&machine->code, is_signed) * machine->cie->data_alignment);
}

static struct cursor block(struct machine *machine)
{
	return cursor_take(&machine->code, operand(machine));
}

static bool is_rbp(struct cursor expression)
{
	return expression.end - expression.at == 2 && expression.at[0] == DW_OP_breg6 &&
	       expression.at[1] == 0;
}

/* Instructions whose first operand is a register of the caller. */
static void step_register(struct machine *machine, uint8_t opcode)
{
	uint64_t number = operand(machine);

	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_place(machine, number, PLACE_PUSHED,
			  factored(machine, opcode == DW_CFA_offset_extended_sf));
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_place(machine, number,
			  factored(machine, true) || number != UNWIND_RSP ? PLACE_OTHER
									  : PLACE_SAME,
			  0);
		break;
	case DW_CFA_restore_extended:
		restore_place(machine, number);
		break;
	case DW_CFA_undefined:
		set_place(machine, number, PLACE_UNDEFINED, 0);
		break;
	case DW_CFA_same_value:
		set_place(machine, number, PLACE_SAME, 0);
		break;
	case DW_CFA_register:
		set_place(machine, number, PLACE_REGISTER, (int64_t)operand(machine));
		break;
	case DW_CFA_expression:
		set_place(machine, number, is_rbp(block(machine)) ? PLACE_AT_RBP : PLACE_OTHER, 0);
		break;
	case DW_CFA_val_expression:
		block(machine);
		set_place(machine, number, PLACE_OTHER, 0);
		break;
	default:
		machine->code.bad = true;
	}
}

static void set_base(struct machine *machine)
{
	machine->frame.base = operand(machine);
	machine->frame.expression.at = NULL;
}

static void step_frame(struct machine *machine, uint8_t opcode)
{
	struct frame *frame = &machine->frame;

	switch (opcode) {
	case DW_CFA_nop:
		break;
	case DW_CFA_def_cfa:
		set_base(machine);
		/* fall through */
	case DW_CFA_def_cfa_offset:
		frame->offset = (int64_t)operand(machine);
		break;
	case DW_CFA_def_cfa_sf:
		set_base(machine);
		/* fall through */
	case DW_CFA_def_cfa_offset_sf:
		frame->offset = factored(machine, true);
		break;
	case DW_CFA_def_cfa_register:
		set_base(machine);
		break;
	case DW_CFA_def_cfa_expression:
		frame->expression = block(machine);
		break;
	case DW_CFA_remember_state:
		if (machine->depth == MAX_REMEMBERED)
			machine->code.bad = true;
		else
			machine->remembered[machine->depth++] = *frame;
		break;
	case DW_CFA_restore_state:
		if (!machine->depth)
			machine->code.bad = true;
		else
			*frame = machine->remembered[--machine->depth];
		break;
	case DW_CFA_GNU_args_size:
		operand(machine);
		break;
	default:
		step_register(machine, opcode);
	}
}

/* Runs one instruction, and returns how far it moves on in the code, in units of its alignment. */
static uint64_t step(struct machine *machine)
{
	uint8_t opcode = (uint8_t)cursor_fixed(&machine->code, 1);
	uint8_t low = opcode & (uint8_t)~OPCODE_MASK;

	if ((opcode & OPCODE_MASK) == DW_CFA_advance_loc)
		return low;
	if (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4)
		return cursor_fixed(&machine->code, (size_t)1 << (opcode - DW_CFA_advance_loc1));
	if ((opcode & OPCODE_MASK) == DW_CFA_offset)
		set_place(machine, low, PLACE_PUSHED, factored(machine, false));
	else if ((opcode & OPCODE_MASK) == DW_CFA_restore)
		restore_place(machine, low);
	else
		step_frame(machine, opcode);
	return 0;
}

bool program_run(struct rows *rows, const struct cie *cie, struct cursor program, uint64_t start,
		 struct cursor code, bool is_switching)
{
	struct machine machine; /* clearing `remembered` would cost more than the rest */
	struct switch_search search = switches_start(code, is_switching);

	machine.cie = cie;
	machine.code = cie->program;
	machine.frame = machine.initial = (struct frame){.base = UNWIND_REGISTERS};
	machine.depth = 0;
	while (cursor_has_more(&machine.code))
		step(&machine);
	machine.initial = machine.frame;
	if (!machine.code.bad)
		machine.code = program;

	while (cursor_has_more(&code) && cursor_has_more(&machine.code)) {
		uint64_t advance = min_u64(step(&machine) * cie->code_alignment, cursor_size(code));

		if (advance)
			switches_add_rows(rows, &machine.frame, start, cursor_take(&code, advance),
					  &search);
		start += advance;
	}
	if (machine.code.bad)
		rows_add(rows, start, start + cursor_size(code),
			 &(struct unwind_rule){.kind = UNWIND_UNSUPPORTED});
	else
		switches_add_rows(rows, &machine.frame, start, code, &search);
	return search.is_switching;
}
