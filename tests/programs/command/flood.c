/* Writes more noise than the host's pipe holds, and then the time to standard error. */
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

int main(void)
{
	static char noise[4096];
	struct timespec now;

	for (int i = 0; i < 70; i++)
		if (getrandom(noise, sizeof(noise), 0) < 0 ||
		    !fwrite(noise, sizeof(noise), 1, stdout))
			return 1;
	fflush(stdout);
	clock_gettime(CLOCK_MONOTONIC, &now);
	fprintf(stderr, "clock %ld.%09ld\n", now.tv_sec, now.tv_nsec);
	return 0;
}
