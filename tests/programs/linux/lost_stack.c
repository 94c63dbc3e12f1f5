/*
 * lost_stack N: a thread spins with its stack pointer in a page, sleeps while another thread unmaps
 * that page and then N more, and spins there again. The stack walk must not read the page then.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#define PAGE 4096

static char *page;

static __attribute__((noinline)) void spin_on_page(void)
{
	char *stack = page + PAGE / 2;
	long rounds = 200000;

	__asm__ volatile("xchg %0, %%rsp; 1: dec %1; jnz 1b; xchg %0, %%rsp"
			 : "+r"(stack), "+r"(rounds));
}

static void *unmap(void *count)
{
	munmap(page, PAGE);
	for (long i = strtol(count, NULL, 10); i > 0; i--)
		munmap(page + i * PAGE, PAGE);
	return NULL;
}

int main(int count, char **words)
{
	pthread_t thread;

	page = mmap(NULL, 100L * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	*page = 1;
	spin_on_page();
	if (count != 2 || pthread_create(&thread, NULL, unmap, words[1]) ||
	    pthread_join(thread, NULL))
		return 1;
	spin_on_page();
	return 0;
}
