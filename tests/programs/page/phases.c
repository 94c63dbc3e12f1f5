/* Two processes and three threads whose work changes over time. -DPARSE=N changes one part. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef PARSE
#define PARSE 3
#endif
#define UNIT  200000UL
#define DEPTH 70

static volatile unsigned long sink;

static __attribute__((noipa)) void spin(unsigned long count)
{
	__asm__ volatile("1: nop; nop; dec %0; jnz 1b" : "+r"(count));
}

static __attribute__((noipa)) void parse(void)
{
	for (unsigned long i = 0; i < PARSE * UNIT; i++)
		sink += i;
	spin(UNIT); /* the call in parse */
	sink++;
}

static __attribute__((noipa)) void parse_header(void)
{
	spin(UNIT / 2);
	sink++;
}

static __attribute__((noipa)) void needle(void)
{
	spin(UNIT / 50);
	sink++;
}

static __attribute__((noipa)) void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		needle();
	for (int i = 0; i < 100; i++) /* enough samples of its own to be among the first rows */
		sink++;
}

static void *work(void *unused)
{
	parse_header();
	descend(DEPTH);
	spin(UNIT);
	return unused;
}

int main(void)
{
	pthread_t thread;

	parse();
	pthread_create(&thread, NULL, work, NULL);
	if (fork() == 0) {
		parse_header();
		return 0;
	}
	spin(2 * UNIT);
	wait(NULL);
	return pthread_join(thread, NULL);
}
