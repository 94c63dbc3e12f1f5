/* What an instruction means for the flow of control. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>

/* Whether the next instruction in memory never runs after this one. */
static inline bool ends_path(const ZydisDecodedInstruction *done)
{
	ZydisMnemonic name = done->mnemonic;

	return name == ZYDIS_MNEMONIC_JMP || name == ZYDIS_MNEMONIC_RET ||
	       name == ZYDIS_MNEMONIC_HLT || name == ZYDIS_MNEMONIC_UD2 ||
	       name == ZYDIS_MNEMONIC_INT3;
}

static inline bool is_padding(const ZydisDecodedInstruction *done)
{
	return done->mnemonic == ZYDIS_MNEMONIC_NOP || done->mnemonic == ZYDIS_MNEMONIC_INT3;
}
