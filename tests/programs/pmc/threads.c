/* Each of N threads runs 40 million instructions, three quarters of them in `heavy`. */
#include <pthread.h>
#include <stdlib.h>

#define MAX_THREADS 16
#define ALONE       __attribute__((noinline, used))

static ALONE void heavy(unsigned long rounds)
{
	__asm__ volatile("1: nop; nop; nop; nop; dec %0; jnz 1b" : "+r"(rounds));
}

static ALONE void light(unsigned long rounds)
{
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds));
}

static ALONE void *work(void *unused)
{
	for (unsigned i = 0; i < 10000; i++) {
		heavy(500);
		light(500);
	}
	return unused;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) % MAX_THREADS : 1;
	pthread_t threads[MAX_THREADS];

	for (long i = 1; i < count; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	work(NULL);
	for (long i = 1; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
