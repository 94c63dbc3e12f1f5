/* Runs one function on two threads at once. */
#pragma once

#include <pthread.h>

static inline int run_twice(void *(*work)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, work, NULL))
		return 1;
	work(NULL);
	return pthread_join(thread, NULL);
}
