/* Forks, exits and unmaps on every CPU, of the very stacks and code that NMIs are walking. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define THREADS    4
#define STACK_SIZE 65536

static long rounds;

static __attribute__((noipa)) int descend(int depth)
{
	volatile char room[700];

	for (int i = 0; i < 100; i++)
		room[i] = (char)depth;
	return depth ? descend(depth - 1) + room[0] : 0;
}

static void coroutine(void)
{
	descend(30);
}

static void *fresh(int protection)
{
	return mmap(NULL, STACK_SIZE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void run_on_fresh_stack(void)
{
	ucontext_t here, there;

	getcontext(&there);
	there.uc_stack = (stack_t){.ss_sp = fresh(PROT_READ | PROT_WRITE), .ss_size = STACK_SIZE};
	there.uc_link = &here;
	makecontext(&there, coroutine, 0);
	swapcontext(&here, &there);
	munmap(there.uc_stack.ss_sp, STACK_SIZE);
}

/* The code points RBP at `bait`, which another thread may be unmapping, and then spins. */
static void run_fresh_code(void *bait)
{
	static const unsigned char spin[] = {0x55, 0x48, 0x89, 0xfd, 0xb9, 0x00, 0x10, 0,
					     0,    0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3};
	void *code = memcpy(fresh(PROT_READ | PROT_WRITE | PROT_EXEC), spin, sizeof(spin));

	((void (*)(void *))code)(bait);
	munmap(code, STACK_SIZE);
}

static void run_child(void)
{
	int status = 0;
	pid_t child = fork();

	if (child == 0)
		_exit(descend(10) == 55 ? 3 : 4);
	if (waitpid(child, &status, 0) != child || WEXITSTATUS(status) != 3)
		abort();
}

static void *work(void *unused)
{
	static void *volatile bait;
	unsigned char choice = 0;

	for (long i = 0; i < rounds && getrandom(&choice, 1, 0) == 1; i++) {
		void *mine = memset(fresh(PROT_READ | PROT_WRITE), choice, 8192);

		bait = mine;
		if (choice % 3 == 0)
			run_on_fresh_stack();
		else if (choice % 3 == 1)
			run_fresh_code(bait);
		else
			run_child();
		munmap(mine, STACK_SIZE);
		run_fresh_code(bait);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	puts("finished");
	return 0;
}
