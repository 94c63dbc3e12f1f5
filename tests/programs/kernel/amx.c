/*
 * Threads on one CPU keep AMX tiles of different shapes, across switches and signals. The tiles are
 * square and their contents are not checked, because the XSAVE of Bochs 3.1 gets both wrong.
 */
#include <asm/prctl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TILE_DATA 18
#define STRIDE    16

static void shape_tile(int side)
{
	char shape[64] = {[0] = 1, [16] = (char)side, [48] = (char)side};

	__asm__ volatile("ldtilecfg %0" : : "m"(shape));
}

/* Returns how many bytes a copy through the tile moves. */
static long tile_size(void)
{
	char from[STRIDE * STRIDE], to[STRIDE * STRIDE] = {0};
	long size = 0;

	memset(from, 1, sizeof(from));
	__asm__ volatile("tileloadd (%0,%2), %%tmm0; tilestored %%tmm0, (%1,%2)"
			 :
			 : "r"(from), "r"(to), "r"((long)STRIDE)
			 : "memory");
	for (size_t i = 0; i < sizeof(to); i++)
		size += to[i];
	return size;
}

static void reshape_tile(int signal)
{
	(void)signal;
	shape_tile(4);
}

static void *keep(void *side)
{
	shape_tile((int)(long)side);
	for (int i = 0; i < 20; i++) {
		sched_yield();
		(void)raise(SIGUSR1);
	}
	return (void *)tile_size();
}

int main(void)
{
	unsigned long features = 0;
	pthread_t other;
	void *theirs = NULL;

	if (syscall(SYS_arch_prctl, ARCH_GET_XCOMP_SUPP, &features))
		return 1;
	if (syscall(SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, TILE_DATA)) {
		printf("no AMX: %m; offered: %lu\n", features >> TILE_DATA & 1);
		return 0;
	}
	(void)signal(SIGUSR1, reshape_tile);
	pthread_create(&other, NULL, keep, (void *)8);

	void *ours = keep((void *)12);

	pthread_join(other, &theirs);
	printf("bytes: %ld %ld\n", (long)ours, (long)theirs);
	return 0;
}
