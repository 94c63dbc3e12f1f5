/* Privileged code, with interrupts off, that calls `traced` 7 times. */
static volatile unsigned long sink;

__attribute__((noinline)) static void traced(void)
{
	unsigned long value;

	__asm__ volatile("mov %%cr0, %0" : "=r"(value));
	for (int i = 0; i < 10; i++)
		sink += value;
}

int start(void)
{
	__asm__ volatile("cli");
	for (volatile int i = 0; i < 7; i++)
		traced();
	return 3;
}
