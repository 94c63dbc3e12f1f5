/* Two threads that count in the same cache line. */
#include <pthread.h>

#define ROUNDS 200000

static volatile struct {
	unsigned long first, second;
} counters __attribute__((aligned(64)));

static void *count_second(void *unused)
{
	for (int i = 0; i < ROUNDS; i++)
		counters.second++;
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, count_second, NULL);
	for (int i = 0; i < ROUNDS; i++)
		counters.first++;
	return pthread_join(thread, NULL);
}
