/* usage: data_layout places|false|true|padded|heap. Each loses its cycles on data that is known. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define ROUNDS 30000
#define WORDS  (1U << 20)
#define APART  __attribute__((noinline))

static struct {
	long limit;
	struct {
		int id;
		atomic_long hits;
	} workers[2];
	_Alignas(64) atomic_long far_hits;
} statistics;

static unsigned big_table[WORDS];

/* Each address depends on the load before it, so no miss hides behind another. */
APART static unsigned wander(const volatile unsigned *words, unsigned count, unsigned steps)
{
	unsigned at = 1;

	while (steps--)
		at = at * 1664525 + 1013904223 + words[(at >> 8) % count];
	return at;
}

static unsigned *touched(unsigned *words, unsigned count)
{
	if (!words || words == MAP_FAILED)
		exit(1);
	for (unsigned at = 0; at < count; at += 1024)
		((volatile unsigned *)words)[at] = 0;
	return words;
}

APART static unsigned *make_index(void)
{
	return touched(malloc(WORDS * sizeof(unsigned)), WORDS);
}

APART static void *use_stack(void *result)
{
	unsigned words[WORDS / 4];

	*(unsigned *)result = wander(touched(words, WORDS / 4), WORDS / 4, ROUNDS / 8);
	return NULL;
}

static void use_places(void)
{
	unsigned *index = make_index(), *small = touched(malloc(100000), 25000), result;
	pthread_t thread;

	wander(touched(big_table, WORDS), WORDS, 2 * ROUNDS);
	wander(index, WORDS, ROUNDS / 2);
	wander(small, 25000, ROUNDS / 8);
	use_stack(&result);
	pthread_create(&thread, NULL, use_stack, &result);
	pthread_join(thread, NULL);
	free(index);
	free(small);
}

static pthread_barrier_t start;

APART static void *count_hits(void *counter)
{
	pthread_barrier_wait(&start);
	for (int i = 0; i < ROUNDS; i++)
		atomic_fetch_add((atomic_long *)counter, 1);
	return NULL;
}

static void count_beside(atomic_long *counter)
{
	pthread_t thread;

	pthread_barrier_init(&start, NULL, 2);
	pthread_create(&thread, NULL, count_hits, counter);
	count_hits(&statistics.workers[0].hits);
	pthread_join(thread, NULL);
}

struct queue {
	volatile long head, tail;
};

APART static void *consume(void *argument)
{
	struct queue *queue = argument;

	pthread_barrier_wait(&start);
	for (int i = 0; i < ROUNDS; i++)
		queue->tail++;
	return NULL;
}

APART static void produce(struct queue *queue)
{
	pthread_t thread;

	pthread_barrier_init(&start, NULL, 2);
	pthread_create(&thread, NULL, consume, queue);
	pthread_barrier_wait(&start);
	for (int i = 0; i < ROUNDS; i++)
		queue->head++;
	pthread_join(thread, NULL);
	free(queue);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	if (strcmp(argv[1], "places") == 0)
		use_places();
	else if (strcmp(argv[1], "heap") == 0)
		produce(calloc(1, sizeof(struct queue)));
	else if (strcmp(argv[1], "padded") == 0)
		count_beside(&statistics.far_hits);
	else
		count_beside(&statistics.workers[strcmp(argv[1], "false") == 0].hits);
	return 0;
}
