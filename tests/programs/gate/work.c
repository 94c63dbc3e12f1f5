/*
 * Usage: work fixed|dozing|timed|marked|alarm ROUNDS, or work conditions. It does work in two
 * functions.
 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "bareprof.h"

#define BUDGET_US 2000

static volatile unsigned long sink;
static volatile sig_atomic_t is_over;

__attribute__((noinline)) static void steady(void)
{
	for (int i = 0; i < 2000; i++)
		sink++;
}

__attribute__((noinline)) static void changing(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sink--;
}

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void end(int number)
{
	is_over = number;
}

static void *doze(void *unused)
{
	while (!usleep(100))
		continue;
	return unused;
}

/* In the form of Go's results, so that `stat` lists the value of each run. */
static void show(const char *name, uintptr_t value)
{
	printf("Benchmark%s 1 %lu ns/op\n", name, value % (1UL << 24));
}

static int show_conditions(void)
{
	show("Stack", (uintptr_t)__builtin_frame_address(0));
	show("Heap", (uintptr_t)sbrk(0));
	show("Code", (uintptr_t)steady);
	show("Mapping", (uintptr_t)mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	show("Random", *(const uintptr_t *)getauxval(AT_RANDOM));
	return 0;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return show_conditions();
	long rounds = strtol(argv[2], NULL, 10), deadline = microseconds() + BUDGET_US;
	unsigned long done = 0;
	char mode = *argv[1];

	signal(SIGALRM, end);
	if (mode == 'a')
		ualarm(BUDGET_US, 0);
	if (mode == 'd')
		pthread_create(&(pthread_t){0}, NULL, doze, NULL);
	if (mode == 'm')
		bareprof_begin("work");
	for (; mode == 'f' || mode == 'd' ? done < 100
	       : mode == 'a'              ? !is_over
					  : microseconds() < deadline;
	     done++) {
		steady();
		changing(rounds);
	}
	bareprof_end(done);
	return 0;
}
