/* Classifies an instruction by its prefixes and opcode. */
#include "tools/vpmu/plugin/classify.h"

#include <string.h>

#define BRANCH(kind) ((enum instruction_class)BRANCH_##kind)

/* Outside 64-bit mode 40h to 4Fh are whole instructions, and so never have a byte after them. */
static bool is_prefix(uint8_t byte)
{
	static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					 0x66, 0x67, 0xf0, 0xf2, 0xf3};

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

static enum instruction_class classify_escaped(uint8_t opcode)
{
	switch (opcode) {
	case 0x80 ... 0x8f:
		return BRANCH(CONDITIONAL);
	case 0x05: /* syscall */
	case 0x07: /* sysret */
	case 0x34: /* sysenter */
	case 0x35: /* sysexit */
		return BRANCH(FAR);
	case 0x30:
		return CLASS_WRMSR;
	case 0x32:
		return CLASS_RDMSR;
	case 0x33:
		return CLASS_RDPMC;
	case 0xa2:
		return CLASS_CPUID;
	default:
		return CLASS_PLAIN;
	}
}

static enum instruction_class classify_group_5(uint8_t modrm)
{
	switch ((modrm >> 3) & 7) {
	case 2:
		return BRANCH(INDIRECT_CALL);
	case 4:
		return BRANCH(INDIRECT_JUMP);
	case 3:
	case 5:
		return BRANCH(FAR);
	default:
		return CLASS_PLAIN;
	}
}

static enum instruction_class classify_opcode(uint8_t opcode, uint8_t next, bool repeated)
{
	switch (opcode) {
	case 0x0f:
		return classify_escaped(next);
	case 0xff:
		return classify_group_5(next);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3: /* loop and jrcxz */
		return BRANCH(CONDITIONAL);
	case 0xe8:
		return BRANCH(CALL);
	case 0xe9:
	case 0xeb:
		return BRANCH(JUMP);
	case 0xc2 ... 0xc3:
		return BRANCH(RETURN);
	case 0x9a:
	case 0xca ... 0xcb:
	case 0xcf: /* iret */
	case 0xea:
		return BRANCH(FAR);
	case 0xcc ... 0xcd:
		return CLASS_SOFTWARE_INTERRUPT;
	case 0x6c ... 0x6f: /* ins, outs */
	case 0xa4 ... 0xa7: /* movs, cmps */
	case 0xaa ... 0xaf: /* stos, lods, scas */
		return repeated ? CLASS_REPEATED : CLASS_PLAIN;
	default:
		return CLASS_PLAIN;
	}
}

enum instruction_class classify(const uint8_t *bytes, size_t size)
{
	bool repeated = false;
	size_t at = 0;

	if (size == 0)
		return CLASS_PLAIN;
	for (; at + 1 < size && is_prefix(bytes[at]); at++)
		repeated |= bytes[at] == 0xf2 || bytes[at] == 0xf3;
	return classify_opcode(bytes[at], at + 1 < size ? bytes[at + 1] : 0, repeated);
}
