/* A loop of ten instructions, with no library. */
__asm__(".globl _start; _start: mov $500000, %ecx;"
	"1: .rept 8; nop; .endr; dec %ecx; jnz 1b;"
	"mov $60, %eax; xor %edi, %edi; syscall");
