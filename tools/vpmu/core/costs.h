/* The costs of instructions, apart from their accesses to memory. Only decode.c uses it. */
#pragma once

#include <Zydis/Zydis.h>

#include "tools/vpmu/core/uarch.h"

struct cost {
	unsigned latency, slots;
	unsigned divider; /* the cycles for which it keeps the divider busy */
	bool is_move;     /* with an operand in memory, it is only a load or a store */
};

struct cost instruction_cost(const struct uarch *uarch, const ZydisDecodedInstruction *instruction);
