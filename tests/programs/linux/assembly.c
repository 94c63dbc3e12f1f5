/* The ways in which hand-written kernels treat the stack. Each spoils RBP, and spins. */
typedef void kernel(long rounds);

kernel saves_by_mov, keeps_rsp_in_register, keeps_rsp_on_stack, pops_rsp, jumps_by_table;

__asm__(".macro spin\n"
	"	mov %rdi, %rbp\n"
	"1:	dec %rbp\n"
	"	jnz 1b\n"
	".endm\n"
	".text\n"

	"saves_by_mov:\n"
	"	lea -24(%rsp), %rsp\n"
	"	mov %rbp, 8(%rsp)\n"
	"	spin\n"
	"	mov 8(%rsp), %rbp\n"
	"	add $24, %rsp\n"
	"	ret\n"

	"keeps_rsp_in_register:\n"
	"	push %rbp\n"
	"	mov %rsp, %r9\n"
	"	sub $4096, %rsp\n"
	"	and $-4096, %rsp\n"
	"	spin\n"
	"	mov %r9, %rsp\n"
	"	pop %rbp\n"
	"	ret\n"
	"	.skip 3\n"

	"keeps_rsp_on_stack:\n"
	"	push %rbp\n"
	"	mov %rsp, %rax\n"
	"	and $-64, %rsp\n"
	"	sub $128, %rsp\n"
	"	mov %rax, 72(%rsp)\n"
	"	xor %eax, %eax\n"
	"	spin\n"
	"	mov 72(%rsp), %rsp\n"
	"	pop %rbp\n"
	"	ret\n"

	"pops_rsp:\n"
	"	push %rbp\n"
	"	mov %rsp, %rax\n"
	"	and $-32, %rsp\n"
	"	push %rax\n"
	"	lea -64(%rsp), %rsp\n"
	"	xor %eax, %eax\n"
	"	spin\n"
	"	add $64, %rsp\n"
	"	pop %rsp\n"
	"	pop %rbp\n"
	"	ret\n"

	"jumps_by_table:\n"
	"	push %rbp\n"
	"	lea 2f(%rip), %rax\n"
	"	jmp *%rax\n"
	"2:	spin\n"
	"	pop %rbp\n"
	"	ret\n");

int main(void)
{
	static kernel *const volatile kernels[] = {saves_by_mov, keeps_rsp_in_register,
						   keeps_rsp_on_stack, pops_rsp, jumps_by_table};

	for (unsigned i = 0; i < sizeof(kernels) / sizeof(*kernels); i++)
		kernels[i](3000000);
	return 0;
}
