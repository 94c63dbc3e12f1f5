/* Two threads draw random numbers. glibc keeps one generator for all, behind one lock. */
#include <stdlib.h>

#include "bench/memory/threads.h"

static void *draw(void *unused)
{
	for (int i = 0; i < 100000; i++)
		random();
	return unused;
}

int main(void)
{
	return run_twice(draw);
}
