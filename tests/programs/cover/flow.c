/* usage: flow KIND. Each kind calls `traced` a known number of times. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bareprof.h"

#define PAGE  4096UL
#define APART __attribute__((noinline, used))

static volatile long sink, ticks;
static sigjmp_buf escape;

/* Its one conditional jump is taken 9 times in each call. */
APART static void traced(void)
{
	long turns = 10;

	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
}

APART static void neighbour(long turns)
{
	while (turns--)
		sink = turns;
}

static void *repeat(void *times)
{
	for (long i = 0; i < (long)times; i++)
		traced();
	return NULL;
}

static void handler(int number)
{
	traced();
	if (number == SIGSEGV)
		siglongjmp(escape, 1);
}

static void signals(void)
{
	signal(SIGUSR1, handler);
	signal(SIGTRAP, handler);
	signal(SIGSEGV, handler);
	for (volatile int i = 0; i < 10; i++) {
		raise(SIGUSR1);
		__asm__ volatile("int3");
		if (!sigsetjmp(escape, 1))
			sink = *(volatile long *)(sink & 8);
	}
}

static void tick(int number)
{
	ticks += number > 0;
}

static void timers(void)
{
	signal(SIGALRM, tick);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 137}, {0, 137}}, NULL);
	repeat((void *)3000);
	if (ticks < 20)
		abort();
}

static void run_twice_at_once(void *(*work)(void *), long times)
{
	pthread_t others[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&others[i], NULL, work, (void *)times);
	for (int i = 0; i < 2; i++)
		pthread_join(others[i], NULL);
}

static void threads(void)
{
	run_twice_at_once(repeat, 4000);
}

/* Takes the page of `traced` away, also from the other thread as it runs there. */
static void *repeat_and_unmap(void *times)
{
	for (long i = 0; i < (long)times; i++) {
		madvise((void *)((size_t)traced & -PAGE), PAGE, MADV_DONTNEED);
		traced();
	}
	return NULL;
}

static void unmaps(void)
{
	run_twice_at_once(repeat_and_unmap, 500);
}

static void *repeat_once_told(void *times)
{
	for (ticks = 1; ticks == 1;)
		continue;
	return repeat(times);
}

/* The other thread starts while tracing is paused, and makes no system call to learn of its end. */
static void resumes(void)
{
	pthread_t other;

	bareprof_pause();
	pthread_create(&other, NULL, repeat_once_told, (void *)6);
	while (!ticks)
		continue;
	bareprof_resume();
	ticks = 2;
	pthread_join(other, NULL);
}

static void processes(void)
{
	pid_t child = fork();

	repeat((void *)20);
	if (!child)
		execl("/proc/self/exe", "flow", "signals", NULL);
	wait(NULL);
}

static void pauses(void)
{
	repeat((void *)2);
	bareprof_pause();
	repeat((void *)100);
	bareprof_resume();
	repeat((void *)3);
}

static void outside(void)
{
	for (int i = 0; i < 5; i++) {
		neighbour(2000000);
		traced();
	}
}

static void crash(void)
{
	traced();
	__builtin_trap();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {{"signals", signals},     {"timers", timers}, {"threads", threads},
		     {"processes", processes}, {"pauses", pauses}, {"outside", outside},
		     {"crash", crash},         {"unmaps", unmaps}, {"resumes", resumes}};

	for (size_t i = 0; argc > 1 && i < sizeof(kinds) / sizeof(kinds[0]); i++)
		if (!strcmp(argv[1], kinds[i].name))
			kinds[i].run();
	return 0;
}
