/* Two threads on one CPU keep different values in ZMM31 and K7, across many switches. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

static __attribute__((target("avx512f"))) void *keep(void *pattern)
{
	long lanes[8], mask, harm = 0;

	__asm__ volatile("vpbroadcastq %0, %%zmm31; kmovw %k0, %%k7" : : "r"(pattern));
	for (int i = 0; i < 100; i++)
		sched_yield();
	__asm__ volatile("vmovdqu64 %%zmm31, %0; kmovw %%k7, %k1" : "=m"(lanes), "=r"(mask));
	for (int i = 0; i < 8; i++)
		harm |= lanes[i] ^ (long)pattern;
	return (void *)(harm | (mask ^ (long)pattern));
}

int main(void)
{
	pthread_t other;
	void *theirs = NULL;

	pthread_create(&other, NULL, keep, (void *)0x1234);

	void *ours = keep((void *)0x4321);

	pthread_join(other, &theirs);
	printf("harm %ld %ld\n", (long)ours, (long)theirs);
	return 0;
}
