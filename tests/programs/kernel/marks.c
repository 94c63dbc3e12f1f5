/* Uses each mark of bareprof.h around loops of two instructions a round. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "bareprof.h"

#define SPIN(rounds) __asm__ volatile("mov $" #rounds ", %%ecx; 1: dec %%ecx; jnz 1b" : : : "rcx")
#define ALONE        __attribute__((noipa))

static ALONE void *measured(void *unused)
{
	bareprof_begin("outer");
	SPIN(1000000);
	for (int i = 0; i < 3; i++) {
		bareprof_begin("inner");
		SPIN(500000);
		bareprof_end(500000);
	}
	bareprof_end(1);
	return unused;
}

static ALONE void hidden(void)
{
	SPIN(20000000);
}

static ALONE void announce(void)
{
	for (int i = 0; i < 25; i++)
		bareprof_event("Tick");
	bareprof_event("other");
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 1 && strcmp(argv[1], "bad-name") == 0)
		bareprof_begin((const char *)16);
	while (argc > 1 && strcmp(argv[1], "unclosed") == 0)
		bareprof_begin("again");
	if (argc > 1 && strcmp(argv[1], "open") == 0) {
		bareprof_begin("open");
		SPIN(300000);
		return 0;
	}
	pthread_create(&thread, NULL, measured, NULL);
	measured(NULL);
	pthread_join(thread, NULL);
	bareprof_pause();
	hidden();
	announce();
	bareprof_resume();
	announce();
	bareprof_data(0xc0ffee);
	puts("done");
	return 0;
}
