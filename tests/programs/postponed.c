/* Children and context switches put many records between the samples of a deep stack. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef PANIC
/* The entry point in ring 0. PANIC is the address of the kernel's panic function. */
void spin_and_panic(void)
{
	long rounds = 500000;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
	((void (*)(const char *pattern, ...))PANIC)("on purpose");
}
#else
/* NOLINTNEXTLINE(misc-no-recursion): the depth makes the samples large */
__attribute__((noinline)) static void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	for (volatile int i = 0; !depth && i < 20000; i++)
		continue;
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	for (long children = argc > 1 ? strtol(argv[1], NULL, 10) : 1; children--;) {
		pid_t child = fork();

		descend(200);
		if (!child)
			_exit(0);
		wait(NULL);
	}
	return 0;
}
#endif
