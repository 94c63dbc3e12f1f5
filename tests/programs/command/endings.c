/* Does some work that a profile can show, and then ends in the way that its argument names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ROUNDS 1000000
#define MIB    (1 << 20)

static volatile unsigned long sink;

/* Exactly two instructions a round. */
#define SPIN(name, rounds)                                          \
	__attribute__((noinline)) static void name(void)            \
	{                                                           \
		unsigned long left = (rounds);                      \
		__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left)); \
	}

SPIN(quarter, ROUNDS)
SPIN(three_quarters, 3 * ROUNDS)

__attribute__((noinline)) static void write_nowhere(void)
{
	*(volatile char *)sink = 1;
}

__attribute__((noinline)) static void recurse(const volatile char *above)
{
	volatile char frame[256] = {0};

	if (!*above)
		recurse(frame);
	sink += (unsigned char)frame[1];
}

static _Noreturn void exhaust_memory(void)
{
	for (;;) {
		char *block = malloc(MIB);

		for (int i = 0; i < MIB; i += 4096)
			((volatile char *)block)[i] = 1;
		sink = (unsigned long)block;
	}
}

static _Noreturn void announce_and_loop(void)
{
	puts("looping");
	fflush(stdout);
	for (;;)
		quarter();
}

static void print_numbers(long count)
{
	for (long i = 1; i <= count; i++)
		printf("%ld\n", i);
}

int main(int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "";
	long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	quarter();
	three_quarters();
	if (!strcmp(how, "exit"))
		return (int)number;
	if (!strcmp(how, "crash"))
		write_nowhere();
	if (!strcmp(how, "overflow"))
		recurse("");
	if (!strcmp(how, "exhaust"))
		exhaust_memory();
	if (!strcmp(how, "loop"))
		announce_and_loop();
	if (!strcmp(how, "print"))
		print_numbers(number);
	if (!strcmp(how, "unknown"))
		printf("%ld\n", syscall(SYS_kexec_load, 0, 0, 0, 0));
	if (!strcmp(how, "avx512"))
		__asm__ volatile("vpxord %zmm0, %zmm0, %zmm0");
	if (!strcmp(how, "trap"))
		__builtin_trap();
	for (long i = 0; !strcmp(how, "more") && i < number; i++)
		quarter();
	return 0;
}
