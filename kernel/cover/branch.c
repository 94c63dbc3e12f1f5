/* Decodes just enough of an x86-64 instruction to tell whether it was a taken branch. */
#include "kernel/cover/branch.h"

#define MAX_PREFIXES 14

static bool is_prefix(uint8_t byte)
{
	switch (byte) {
	case 0x26: /* ES, CS, SS and DS, which also serve as hints and as NOTRACK */
	case 0x2e:
	case 0x36:
	case 0x3e:
	case 0x40 ... 0x4f: /* REX */
	case 0x64 ... 0x67: /* FS, GS, operand size, address size */
	case 0xf2 ... 0xf3: /* BND, REP */
		return true;
	default:
		return false;
	}
}

bool branch_was_taken(const uint8_t *code, int64_t distance)
{
	int64_t at = 0;

	while (at < MAX_PREFIXES && is_prefix(code[at]))
		at++;
	switch (code[at]) {
	case 0x70 ... 0x7f: /* Jcc rel8 */
	case 0xe0 ... 0xe3: /* LOOPcc, JRCXZ */
		return distance != at + 2;
	case 0x0f: /* Jcc rel32 */
		return code[at + 1] >= 0x80 && code[at + 1] <= 0x8f && distance != at + 6;
	case 0xc2 ... 0xc3: /* RET */
	case 0xca ... 0xcb: /* RETF */
	case 0xcf:          /* IRET */
	case 0xe8 ... 0xe9: /* CALL rel32, JMP rel32 */
	case 0xeb:          /* JMP rel8 */
		return true;
	case 0xff: /* of this group, /2 to /5 are CALL and JMP, near and far */
		return (code[at + 1] >> 3 & 7) >= 2 && (code[at + 1] >> 3 & 7) <= 5;
	default:
		return false;
	}
}
