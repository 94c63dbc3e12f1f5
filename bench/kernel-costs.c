/*
 * Prints the TSC ticks of a system call, a page fault and a context switch, the least of 5 tries,
 * and how often 10^9 instructions are interrupted. It is made for QEMU's instruction clock.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base.h"

#define TRIES         5
#define REPEATS       2000
#define PAGE          4096
#define TURN          100000
#define TURN_OVERHEAD 20

static int there[2], back[2];
static char *fresh;

static void check(bool good, const char *what)
{
	if (!good) {
		perror(what);
		exit(1);
	}
}

static void system_call(void)
{
	syscall(SYS_getppid);
}

static void page_fault(void)
{
	*(volatile char *)fresh = 1;
	fresh += PAGE;
}

static void round_trip(void)
{
	char byte = 0;

	check(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1, "pipe");
}

static void start_echo(void)
{
	char byte;

	check(!pipe(there) && !pipe(back), "pipe");
	if (fork())
		return;
	close(there[1]);
	while (read(there[0], &byte, 1) == 1)
		check(write(back[1], &byte, 1) == 1, "pipe");
	_exit(0);
}

static void measure(const char *name, void (*action)(void), unsigned events)
{
	uint64_t least = UINT64_MAX;

	for (int try = 0; try < TRIES; try++) {
		uint64_t start = __builtin_ia32_rdtsc();

		for (int i = 0; i < REPEATS; i++)
			action();
		least = min_u64(least, __builtin_ia32_rdtsc() - start);
	}
	printf("%s %" PRIu64 "\n", name, least / REPEATS / events);
}

/* Every turn of the loop takes the same number of ticks, unless something else ran. */
static void count_interrupts(void)
{
	uint64_t start = __builtin_ia32_rdtsc(), last = start, count = 0;

	while (last - start < NS_PER_SECOND) {
		uint64_t left = TURN / 2;

		__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left));
		uint64_t now = __builtin_ia32_rdtsc();
		count += now - last > TURN + TURN_OVERHEAD;
		last = now;
	}
	printf("interrupts %" PRIu64 "\n", count);
}

int main(void)
{
	size_t size = (size_t)TRIES * REPEATS * PAGE;

	fresh = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	check(fresh != MAP_FAILED, "mmap");
	madvise(fresh, size, MADV_NOHUGEPAGE);
	count_interrupts();
	measure("call", system_call, 1);
	measure("fault", page_fault, 1);
	start_echo();
	measure("switch", round_trip, 2);
	return 0;
}
