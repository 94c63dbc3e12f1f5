/* Rewrites the function beside `traced` three times, and prints what it returns each time. */
#include <stdio.h>
#include <sys/mman.h>

#define PAGE 4096

extern char page[], constant[];
void traced(void);
int beside(void);

__asm__(".text; .p2align 12; page:\n"
	".type traced, @function; traced: ret; .size traced, 1\n"
	"beside: mov $0, %eax; constant = . - 4; ret; .p2align 12");

int main(void)
{
	for (char i = 1; i <= 3; i++) {
		mprotect(page, PAGE, PROT_READ | PROT_WRITE);
		*constant = i;
		mprotect(page, PAGE, PROT_READ | PROT_EXEC);
		traced();
		printf("%d", beside());
	}
	return 0;
}
