/* Two threads on one CPU, which hand over after every few hundred instructions. */
#include <pthread.h>
#include <sched.h>

static void *take_turns(void *unused)
{
	for (int i = 0; i < 20000; i++)
		sched_yield();
	return unused;
}

int main(void)
{
	pthread_t other;

	pthread_create(&other, NULL, take_turns, NULL);
	take_turns(NULL);
	return pthread_join(other, NULL);
}
