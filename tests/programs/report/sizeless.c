/*
 * Assembly with no sizes or call-frame information. Only `shown`, with a quarter of the work, is
 * exported.
 */
__asm__(".globl shown\n"
	".type shown, @function\n"
	"shown:	jmp 2f\n"
	"1:	inc %rax\n"
	"2:	dec %rdi\n"
	"	jz 3f\n"
	"	jmp 1b\n"
	"3:	ret\n"
	".p2align 4\n"
	"hidden: inc %rax; inc %rax; dec %rdi; jnz hidden\n"
	"	ret\n");

void shown(long rounds), hidden(long rounds);

int main(void)
{
	shown(1000000);
	hidden(3000000);
	return 0;
}
