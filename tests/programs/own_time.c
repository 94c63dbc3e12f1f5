/* Times itself in several ways, and prints what its clocks said, in nanoseconds. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define THREADS    4
#define SPINS      3000000
#define HANDOVERS  300
#define LINE       64
#define TABLE_SIZE (64 << 20)
#define LOADS      20000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static long latest, reversals, turn;

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void spin(long rounds)
{
	while (rounds--)
		__asm__ volatile("");
}

static void *compute(void *unused)
{
	spin(SPINS);
	return unused;
}

/* The caller holds the lock. */
static void check_order(void)
{
	long time = now(CLOCK_MONOTONIC);

	reversals += time < latest;
	latest = time;
}

/* First the threads meet at a lock, between naps. Then each wakes the next. */
static void *hand_over(void *number)
{
	for (long i = 0; i < HANDOVERS; i++) {
		spin(300 * (intptr_t)number + i);
		pthread_mutex_lock(&lock);
		check_order();
		pthread_mutex_unlock(&lock);
		if (i % 100 == 0)
			nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
	}
	pthread_mutex_lock(&lock);
	for (long i = 0; i < HANDOVERS / 20; i++, turn++) {
		while (turn % THREADS != (intptr_t)number)
			pthread_cond_wait(&changed, &lock);
		check_order();
		pthread_cond_broadcast(&changed);
	}
	pthread_mutex_unlock(&lock);
	return NULL;
}

static void run_threads(void *(*function)(void *))
{
	pthread_t threads[THREADS];

	for (intptr_t i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, function, (void *)i);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

/* Each address depends on the load before it. The instructions are the same for every `mask`. */
static long time_loads(const volatile uint8_t *table, size_t mask)
{
	long start = now(CLOCK_MONOTONIC);

	for (size_t i = 0, at = 0; i < LOADS; i++)
		at = (at * 1664525 + 1013904223 * (size_t)LINE + table[at]) & mask;
	return now(CLOCK_MONOTONIC) - start;
}

static void compare_tables(void)
{
	uint8_t *table = malloc(TABLE_SIZE);

	for (size_t at = 0; at < TABLE_SIZE; at += 4096)
		((volatile uint8_t *)table)[at] = 0;
	printf("small %ld\n", time_loads(table, 4095));
	printf("large %ld\n", time_loads(table, TABLE_SIZE - 1));
	free(table);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long start = now(CLOCK_MONOTONIC), used = now(CLOCK_PROCESS_CPUTIME_ID);

	if (!strcmp(mode, "compute"))
		run_threads(compute);
	else if (!strcmp(mode, "order"))
		run_threads(hand_over);
	else if (!strcmp(mode, "sleep"))
		nanosleep(&(struct timespec){.tv_sec = 100}, NULL);
	else
		compare_tables();
	used = now(CLOCK_PROCESS_CPUTIME_ID) - used;
	printf("wall %ld\ncpu %ld\nreversals %ld\n", now(CLOCK_MONOTONIC) - start, used, reversals);
}
