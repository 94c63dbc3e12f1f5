/* Interprets the effect of one instruction on the stack. */
#include "tools/unwind/stack.h"

#define MAX_DEPTH (INT32_MAX / 4)
#define NOWHERE   ((struct stack_address){0})

static bool same(struct stack_address a, struct stack_address b)
{
	return a.origin && a.origin == b.origin && a.depth == b.depth;
}

static struct stack_address plus(struct stack_address address, int64_t bytes)
{
	int64_t depth = address.depth - bytes;

	if (!address.origin || depth > MAX_DEPTH || depth < -MAX_DEPTH)
		return NOWHERE;
	return (struct stack_address){address.origin, (int32_t)depth};
}

static struct stack_address held_in(const struct stack_state *stack, ZydisRegister name)
{
	if (name == ZYDIS_REGISTER_RSP)
		return stack->rsp;
	if (name == ZYDIS_REGISTER_RBP)
		return stack->rbp;
	return name == stack->copy_in ? stack->copy : NOWHERE;
}

static ZydisRegister register_of(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value
							    : ZYDIS_REGISTER_NONE;
}

static struct stack_address address_of(const struct stack_state *stack,
				       const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index)
		return NOWHERE;
	return plus(held_in(stack, operand->mem.base), operand->mem.disp.value);
}

/* RSP has moved by an unknown amount, so addresses relative to its last such move are lost. */
static void move_origin(struct stack_state *stack)
{
	stack->rsp = (struct stack_address){ORIGIN_MOVED, 0};
	stack->kept_at = NOWHERE;
	if (stack->rbp.origin == ORIGIN_MOVED)
		stack->rbp = NOWHERE;
}

static void assign(struct stack_state *stack, ZydisRegister name, struct stack_address value)
{
	if (name == ZYDIS_REGISTER_RSP && !value.origin) {
		move_origin(stack);
	} else if (name == ZYDIS_REGISTER_RSP) {
		stack->rsp = value;
	} else if (name == ZYDIS_REGISTER_RBP) {
		stack->rbp = value;
	} else if (value.origin == ORIGIN_CFA && stack->rsp.origin == ORIGIN_CFA) {
		stack->copy_in = name;
		stack->copy = value;
	} else if (name == stack->copy_in) {
		stack->copy = NOWHERE;
	}
}

static void store(struct stack_state *stack, struct stack_address at, ZydisRegister name)
{
	bool is_own = at.origin == ORIGIN_MOVED || at.depth > WORD;

	if (name == ZYDIS_REGISTER_RBP && !stack->saved_rbp.origin && is_own)
		stack->saved_rbp = at;
	if (name == ZYDIS_REGISTER_RBX && !stack->saved_rbx.origin && is_own)
		stack->saved_rbx = at;
	if (at.origin == ORIGIN_MOVED && !stack->kept_at.origin && name == stack->copy_in &&
	    stack->copy.origin) {
		stack->kept_at = at;
		stack->kept = stack->copy;
	}
}

static void load(struct stack_state *stack, ZydisRegister name, struct stack_address from)
{
	if (name == ZYDIS_REGISTER_RBP && same(from, stack->saved_rbp))
		stack->saved_rbp = NOWHERE;
	if (name == ZYDIS_REGISTER_RBX && same(from, stack->saved_rbx))
		stack->saved_rbx = NOWHERE;
	if (same(from, stack->kept_at) && name != ZYDIS_REGISTER_RSP &&
	    name != ZYDIS_REGISTER_RBP) {
		stack->copy_in = name;
		stack->copy = stack->kept;
	} else {
		assign(stack, name, same(from, stack->kept_at) ? stack->kept : NOWHERE);
	}
}

static void pop(struct stack_state *stack, ZydisRegister name)
{
	struct stack_address top = stack->rsp;

	assign(stack, ZYDIS_REGISTER_RSP, plus(top, WORD));
	load(stack, name, top);
}

static void forget_written(struct stack_state *stack, const struct decoded *done)
{
	for (unsigned i = 0; i < done->is.operand_count; i++)
		if (register_of(&done->operands[i]) &&
		    done->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			assign(stack,
			       ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
								done->operands[i].reg.value),
			       NOWHERE);
}

/* Tracks a stack address through MOV, LEA, ADD or SUB. Returns false for other instructions. */
static bool carry(struct stack_state *stack, const struct decoded *done)
{
	const ZydisDecodedOperand *source = &done->operands[1];
	ZydisRegister to = register_of(done->operands);
	ZydisMnemonic name = done->is.mnemonic;

	if (done->is.operand_count_visible != 2 || done->operands->size != 64 ||
	    (to && ZydisRegisterGetClass(to) != ZYDIS_REGCLASS_GPR64))
		return false;
	if (name == ZYDIS_MNEMONIC_MOV && !to)
		store(stack, address_of(stack, done->operands), register_of(source));
	else if (name == ZYDIS_MNEMONIC_MOV && register_of(source))
		assign(stack, to, held_in(stack, register_of(source)));
	else if (name == ZYDIS_MNEMONIC_MOV)
		load(stack, to, address_of(stack, source));
	else if (name == ZYDIS_MNEMONIC_LEA)
		assign(stack, to, plus(address_of(stack, source), 0));
	else if (to && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		 (name == ZYDIS_MNEMONIC_ADD || name == ZYDIS_MNEMONIC_SUB))
		assign(stack, to,
		       plus(held_in(stack, to), name == ZYDIS_MNEMONIC_ADD ? source->imm.value.s
									   : -source->imm.value.s));
	else
		return false;
	return true;
}

bool stack_is_empty(const struct stack_state *stack)
{
	return same(stack->rsp, STACK_AT_ENTRY.rsp);
}

bool stack_apply(struct stack_state *stack, const struct decoded *done)
{
	switch (done->is.mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return true;
	case ZYDIS_MNEMONIC_RET:
		return stack_is_empty(stack);
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		assign(stack, ZYDIS_REGISTER_RSP, plus(stack->rsp, -WORD));
		store(stack, stack->rsp, register_of(done->operands));
		break;
	case ZYDIS_MNEMONIC_POP:
		pop(stack, register_of(done->operands));
		break;
	case ZYDIS_MNEMONIC_POPFQ:
		pop(stack, ZYDIS_REGISTER_NONE);
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		assign(stack, ZYDIS_REGISTER_RSP, stack->rbp);
		pop(stack, ZYDIS_REGISTER_RBP);
		break;
	default:
		if (!carry(stack, done))
			forget_written(stack, done);
	}
	if (stack->rsp.origin == ORIGIN_CFA && stack->rsp.depth < WORD)
		return false;
	return stack_rule(stack).kind != UNWIND_UNKNOWN;
}

static int16_t slot(struct stack_address saved)
{
	if (!saved.origin)
		return UNWIND_UNCHANGED;
	return (int16_t)(saved.origin != ORIGIN_CFA || saved.depth > INT16_MAX ? UNWIND_LOST
									       : -saved.depth);
}

static struct unwind_rule rule_from(ZydisRegister base, int32_t offset)
{
	static const uint8_t numbers[] = {UNWIND_RAX, UNWIND_RCX, UNWIND_RDX, UNWIND_RBX,
					  UNWIND_RSP, UNWIND_RBP, UNWIND_RSI, UNWIND_RDI};
	struct unwind_rule rule = rule_for_depth(offset);
	unsigned index = base - ZYDIS_REGISTER_RAX;

	rule.base = (uint8_t)(index < COUNT_OF(numbers) ? numbers[index] : index);
	return rule;
}

static struct unwind_rule rule_through_slot(const struct stack_state *stack, ZydisRegister base)
{
	struct unwind_rule rule =
		rule_from(base, held_in(stack, base).depth - stack->kept_at.depth);

	rule.kind = UNWIND_INDIRECT;
	rule.addend = stack->kept.depth;
	return rule;
}

/* RBP is preferred only as a frame pointer: any other value in it may differ from path to path. */
static struct unwind_rule find_cfa(const struct stack_state *stack)
{
	if (stack->rsp.origin == ORIGIN_CFA && !same(stack->rbp, stack->saved_rbp))
		return rule_from(ZYDIS_REGISTER_RSP, stack->rsp.depth);
	if (stack->kept_at.origin && stack->rsp.origin == ORIGIN_MOVED)
		return rule_through_slot(stack, ZYDIS_REGISTER_RSP);
	if (stack->rbp.origin == ORIGIN_CFA)
		return rule_from(ZYDIS_REGISTER_RBP, stack->rbp.depth);
	if (stack->copy.origin)
		return rule_from(stack->copy_in, stack->copy.depth);
	return (struct unwind_rule){.kind = UNWIND_UNKNOWN};
}

struct unwind_rule stack_rule(const struct stack_state *stack)
{
	struct unwind_rule rule = find_cfa(stack);

	rule.rbp = slot(stack->saved_rbp);
	rule.rbx = slot(stack->saved_rbx);
	return rule;
}
