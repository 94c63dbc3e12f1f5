/*
 * Two threads store to one address, where first one file is mapped and then another. Each thread
 * has a function for each file, and makes too few stores to fill a batch of PEBS records.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define STORES 1000
#define PAGE   4096

#define STORER(name)                                  \
	static __attribute__((noipa)) void name(void) \
	{                                             \
		for (int i = 0; i < STORES; i++)      \
			*page = 1;                    \
	}

static volatile char *page;
static atomic_int stage;

STORER(main_first)
STORER(main_second)
STORER(other_first)
STORER(other_second)

static void map(const char *path)
{
	int file = open(path, O_RDWR | O_CREAT, 0600);

	if (file < 0 || ftruncate(file, PAGE) != 0)
		exit(1);
	page = mmap((void *)page, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | (page ? MAP_FIXED : 0),
		    file, 0);
	if (page == MAP_FAILED)
		exit(1);
}

/* It spins, so a thread that has a CPU to itself does not enter the kernel. */
static void await(int wanted)
{
	while (stage != wanted)
		__builtin_ia32_pause();
}

static void *other(void *unused)
{
	other_first();
	stage = 1;
	await(2);
	other_second();
	return unused;
}

int main(void)
{
	pthread_t thread;

	map("/tmp/first");
	if (pthread_create(&thread, NULL, other, NULL) != 0)
		return 1;
	main_first();
	await(1);
	map("/tmp/second");
	stage = 2;
	main_second();
	return pthread_join(thread, NULL);
}
