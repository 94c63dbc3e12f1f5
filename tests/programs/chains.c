/* usage: chains KIND. Spends its time on one kind of stack that is hard to walk. */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline, used))
#define STACK (256 << 10)

static volatile long sink, size = 40;
static ucontext_t caller, coroutine;
static jmp_buf escape;

APART static long leaf(long x)
{
	return 3 * x + sink;
}

APART static long saver(long x)
{
	return leaf(x) * leaf(x + 1) + leaf(x + 2);
}

APART static void work(long turns)
{
	while (turns--)
		sink = saver(turns) & 1;
}

static void leaves(void)
{
	work(40000);
}

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void library(void)
{
	static char words[64][32], copy[sizeof(words)];

	for (int round = 0; round < 12; round++) {
		for (int i = 0; i < 64; i++)
			snprintf(words[i], sizeof(words[i]), "%g %x", i / 7.0, i * 40503);
		qsort(words, 64, sizeof(words[0]), compare);
		memcpy(copy, words, (size_t)size * 32);
		sink = (long)strtod(words[round], NULL) + (long)strlen(copy);
	}
}

static void stubs(void)
{
	for (int i = 0; i < 3000; i++)
		sink = strchr("stub", (int)size) != NULL;
}

/* An over-aligned local beside one of variable size makes GCC find the frame through memory. */
APART static long realign(long depth)
{
	volatile char aligned[64] __attribute__((aligned(64))), variable[size];

	aligned[0] = variable[0] = (char)saver(depth);
	return (depth ? realign(depth - 1) : 0) + aligned[0] + variable[0];
}

static void realigned(void)
{
	for (int i = 0; i < 4000; i++)
		sink = realign(3) & 1;
}

APART static void handler(int number)
{
	work(number);
	sink = 0;
}

static void signals(void)
{
	stack_t other = {.ss_sp = malloc(STACK), .ss_size = STACK};

	sigaltstack(&other, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
	sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK},
		  NULL);
	for (int i = 0; i < 1000; i++)
		raise(i % 2 ? SIGUSR1 : SIGUSR2);
}

static void generate(void)
{
	for (;;) {
		work(30);
		swapcontext(&coroutine, &caller);
	}
}

static void coroutines(void)
{
	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){.ss_sp = malloc(STACK), .ss_size = STACK};
	makecontext(&coroutine, generate, 0);
	for (int i = 0; i < 600; i++) {
		swapcontext(&caller, &coroutine);
		work(10);
	}
}

APART static void descend(long depth, void (*bottom)(void))
{
	if (depth)
		descend(depth - 1, bottom);
	else
		bottom();
	sink = 0;
}

static void a_little(void)
{
	work(100);
}

static void deep(void)
{
	for (long depth = 0; depth < 700; depth += 7)
		descend(depth, a_little);
}

static void leave(void)
{
	_longjmp(escape, 1);
}

static void jumps(void)
{
	for (volatile int i = 0; i < 3000; i++) {
		if (!_setjmp(escape))
			descend(i % 9, leave);
		work(5);
	}
}

static void *take_turns(void *unused)
{
	for (int i = 0; i < 100; i++) {
		a_little();
		sched_yield();
	}
	return unused;
}

static void threads(void)
{
	pthread_t other;

	pthread_create(&other, NULL, take_turns, NULL);
	take_turns(NULL);
	pthread_join(other, NULL);
}

static void kernel(void)
{
	for (int i = 0; i < 1000; i++) {
		char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*(volatile char *)page = (char)getppid();
		munmap(page, 1);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {{"leaves", leaves},       {"library", library}, {"stubs", stubs},
		     {"realigned", realigned}, {"signals", signals}, {"coroutines", coroutines},
		     {"deep", deep},           {"jumps", jumps},     {"threads", threads},
		     {"kernel", kernel}};

	for (int i = 1; i < argc; i++)
		for (size_t k = 0; k < sizeof(kinds) / sizeof(kinds[0]); k++)
			if (!strcmp(argv[i], kinds[k].name))
				kinds[k].run();
	puts("done");
	return 0;
}
