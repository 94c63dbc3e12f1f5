/* Disassembles the instruction to name the CPU feature that it needs. */
#include "tools/bareprof/run/illegal.h"

#include <Zydis/Zydis.h>

#include "tools/lib/host.h"

char *illegal_explain(const uint8_t *code, size_t size, bool emulated)
{
	ZydisDisassembledInstruction decoded;

	if (!ZYAN_SUCCESS(
		    ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, code, size, &decoded)))
		return format_text("the illegal instruction begins %02x %02x %02x %02x, which no "
				   "known CPU accepts",
				   code[0], code[1], code[2], code[3]);
	ZydisMnemonic mnemonic = decoded.info.mnemonic;
	if (mnemonic == ZYDIS_MNEMONIC_UD0 || mnemonic == ZYDIS_MNEMONIC_UD1 ||
	    mnemonic == ZYDIS_MNEMONIC_UD2)
		return format_text(
			"the program trapped on purpose, with %s, as __builtin_trap does",
			ZydisMnemonicGetString(mnemonic));
	return format_text("'%s' needs the CPU feature %s, which this machine lacks; build the "
			   "program for an older CPU (say -march=x86-64-v%d)%s",
			   decoded.text, ZydisISASetGetString(decoded.info.meta.isa_set),
			   emulated ? 3 : 2, emulated ? ", or use --machine kvm or --image" : "");
}
