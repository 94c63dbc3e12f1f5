/*
 * A program with no library, whose every instruction is known. With ROUNDS as R, it runs
 * 26 R + 4 instructions: 19 R in `heavy` and 3 R in `light`. Of them 5 R + 1 are branches.
 */
#ifndef ROUNDS
#define ROUNDS 200000
#endif

#define TEXT(value)    #value
#define AS_TEXT(value) TEXT(value)

#define FUNCTION(name, body)                                                          \
	".globl " name "; .type " name ", @function; " name ": .cfi_startproc; " body \
	"; .cfi_endproc; .size " name ", . - " name "\n"

__asm__(FUNCTION("_start", ".cfi_undefined rip; mov $" AS_TEXT(
				   ROUNDS) ", %ebx;"
					   "1: call heavy; call light; dec %ebx; jnz 1b;"
					   "mov $60, %eax; xor %edi, %edi; syscall")
		FUNCTION("heavy", ".rept 18; nop; .endr; ret") FUNCTION("light", "nop; nop; ret"));
