/* Two threads hand a number back and forth. They wait with no system call and no PAUSE. */
#include <pthread.h>
#include <stdio.h>

#define ROUNDS 200

static _Atomic long ball;

static void *play(void *first)
{
	for (long mine = (long)first; mine < ROUNDS; mine += 2) {
		while (ball != mine)
			;
		ball++;
	}
	return NULL;
}

int main(void)
{
	pthread_t other;

	pthread_create(&other, NULL, play, (void *)1);
	play(NULL);
	pthread_join(other, NULL);
	printf("%ld\n", ball);
}
