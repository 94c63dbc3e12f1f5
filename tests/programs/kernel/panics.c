/* Ring-0 programs that make the kernel panic. The test picks one as the entry point. */
#define KERNEL_STACK_SIZE 32768

#ifndef PANIC
#define PANIC 1
#endif

/* Moves the top of the kernel stack, which is at GS:8, near its bottom, and makes a system call. */
void overflow(void)
{
	__asm__ volatile("subq %0, %%gs:8; syscall" : : "i"(KERNEL_STACK_SIZE - 64));
}

/* PANIC is the address of the kernel's panic function. */
void call_panic(void)
{
	((void (*)(const char *pattern, ...))PANIC)("the answer is %d", 42);
}
