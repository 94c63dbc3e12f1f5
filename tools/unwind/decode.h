/* Reads instructions from a cursor. */
#pragma once

#include "tools/lib/flow.h"
#include "tools/unwind/cursor.h"

struct decoded {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* False at the end, or at bytes that are no instruction. */
static inline bool decode(struct cursor *code, struct decoded *next)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!cursor_has_more(code) ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code->at, cursor_size(*code), &next->is,
					       next->operands)))
		return false;
	cursor_take(code, next->is.length);
	return true;
}

static inline bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

/* Whether RSP is the instruction's destination, which is not so for a push, a call or a return. */
static inline bool writes_rsp(const struct decoded *done)
{
	return done->is.operand_count_visible && is_register(done->operands, ZYDIS_REGISTER_RSP) &&
	       (done->operands->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
}
