/* Spins in turn on stacks that cannot be walked, with sound work between them. */
#include <stdio.h>

#define SPIN "mov $20000, %ecx\n1: dec %ecx\njnz 1b\n"

/* Each function has the instructions `before` and `after` around its spin. */
#define WILD(name, before, after)                                                        \
	void name(void);                                                                 \
	__asm__(".text\n.type " #name ", @function\n" #name ":\n" before "\n" SPIN after \
		"\n.size " #name ", . - " #name)

/* With no call-frame information, the walk follows RBP. */
#define WITH_RBP(name, set) WILD(name, "push %rbp\n" set, "pop %rbp\nret")
#define WITH_RSP(name, value)                                              \
	WILD(name, ".cfi_startproc\nmov %rsp, %rdx\nmov $" value ", %rsp", \
	     "mov %rdx, %rsp\nret\n.cfi_endproc")
#define WITH_CFI(name, directive) WILD(name, ".cfi_startproc\n" directive, "ret\n.cfi_endproc")

WITH_RBP(wild_rbp_unmapped, "mov $0x123456789000, %rbp");
WITH_RBP(wild_rbp_noncanonical, "mov $0x8000000000000000, %rbp");
WITH_RBP(wild_rbp_kernel, "mov $0xffffffff80200000, %rbp");
WITH_RBP(wild_rbp_odd, "lea 3(%rsp), %rbp");
WILD(wild_loop,
     "push %rbp\nlea 1f(%rip), %rax\npush %rax\npush %rax\nmov %rsp, (%rsp)\nmov %rsp, %rbp",
     "add $16, %rsp\npop %rbp\nret");
WITH_RSP(wild_rsp_zero, "0");
WITH_RSP(wild_rsp_unmapped, "0x123456789000");
WITH_RSP(wild_rsp_noncanonical, "0x8000000000000000");
WITH_RSP(wild_rsp_kernel, "0xffffffff80200000");
WITH_RSP(wild_rsp_top, "-4");
WITH_CFI(wild_cfi_far, ".cfi_def_cfa_offset 0x7ffffff0");
WITH_CFI(wild_cfi_below, ".cfi_escape 0x13, 0x10"); /* DW_CFA_def_cfa_offset_sf */
WITH_CFI(wild_cfi_still, ".cfi_def_cfa_offset 0");
WITH_CFI(wild_cfi_opcode, ".cfi_escape 0x3f");
WITH_CFI(wild_cfi_indirect, ".cfi_escape 0x0f, 3, 0x72, 0, 0x06"); /* CFA = *RCX */

static volatile long sink;

__attribute__((noinline)) static void sound(void)
{
	for (int i = 0; i < 10000; i++)
		sink = sink + i;
}

int main(void)
{
	static void (*const wild[])(void) = {
		wild_rbp_unmapped, wild_rbp_noncanonical, wild_rbp_kernel,   wild_rbp_odd,
		wild_loop,         wild_rsp_zero,         wild_rsp_unmapped, wild_rsp_noncanonical,
		wild_rsp_kernel,   wild_rsp_top,          wild_cfi_far,      wild_cfi_below,
		wild_cfi_still,    wild_cfi_opcode,       wild_cfi_indirect};

	for (size_t i = 0; i < sizeof(wild) / sizeof(wild[0]); i++) {
		wild[i]();
		sound();
	}
	printf("%ld\n", sink);
	return 0;
}
