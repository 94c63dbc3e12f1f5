/* Short scenes, chosen by the first argument, whose outcome the tests know. */
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/socket.h>

#include "show.h"

static long amount;

static long descend(long depth)
{
	volatile char frame[256];

	frame[0] = (char)depth;
	return depth == amount ? 0 : descend(depth + 1) + frame[0];
}

static void *recurse_in_thread(void *unused)
{
	return (char *)unused + descend(1);
}

static void recurse(void)
{
	descend(1);
}

static void thread_recurse(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, recurse_in_thread, NULL);
	pthread_join(thread, NULL);
}

static void write_pages(void)
{
	char *pages = map((amount + 1) * PAGE, MAP_PRIVATE);

	for (long i = 0; i < amount; i++)
		poke(pages + i * PAGE, 1);
}

static void read_pages(void)
{
	const char *pages = map((amount + 1) * PAGE, MAP_PRIVATE);

	for (long i = 0; i < amount; i++)
		peek(pages + i * PAGE);
}

static void huge_pages(void)
{
	char *pages = map(8 * MEGA, MAP_PRIVATE);

	madvise(pages, 8 * MEGA, MADV_HUGEPAGE);
	for (long i = 0; i < amount; i++)
		poke(pages + i * PAGE, 1);
}

static void wild_write(void)
{
	poke((char *)amount, 1);
}

static void fork_many(void)
{
	int ends[2];
	pid_t child = pipe(ends);

	for (long i = 0; i < amount && child >= 0; i++) {
		child = fork();
		if (child == 0)
			_exit(close(ends[1]) + (int)read(ends[0], &child, 1));
	}
	SHOW(child);
	close(ends[1]);
	while (wait(NULL) > 0)
		continue;
	SHOW_CHILD(_exit(1));
}

static void use_everything(long rounds)
{
	for (long i = 0; i < rounds; i++) {
		pthread_t thread;
		int ends[2], file = open("scratch", O_RDWR | O_CREAT | O_TRUNC, 0600);

		if (pipe(ends) || write(ends[1], "x", 1) != 1 ||
		    pwrite(file, "x", 1, 9 * MEGA) != 1)
			abort();
		if (fork() == 0)
			execl("/proc/self/exe", "scenes", "thread_recurse", "100", NULL);
		if (status_of(-1) || pthread_create(&thread, NULL, recurse_in_thread, NULL))
			abort();
		pthread_join(thread, NULL);
		close(ends[0]);
		close(ends[1]);
		close(file);
		unlink("scratch");
	}
}

/* Prints how many KiB of the machine's memory the rounds did not give back. */
static void churn(void)
{
	use_everything(10);
	long before = sysconf(_SC_AVPHYS_PAGES);

	use_everything(amount);
	printf("%ld\n", (before - sysconf(_SC_AVPHYS_PAGES)) * PAGE / 1024);
}

static void deadlock(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&mutex);
	pthread_mutex_lock(&mutex);
}

static void leave_children(void)
{
	int ends[2];
	char byte;

	if (pipe(ends) || fork() == 0) {
		close(ends[1]);
		SHOW(read(ends[0], &byte, 1));
		pause();
	}
}

static void *echo_input(void *unused)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) == 1)
		SHOW(byte);
	return unused;
}

/* Standard input says nothing until the test has seen the first two lines. */
static void await_input(void)
{
	pthread_t thread;

	SHOW(poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 5));
	pthread_create(&thread, NULL, echo_input, NULL);
	SHOW(usleep(20000));
	pthread_join(thread, NULL);
}

static void ask_too_much(void)
{
	SHOW(syscall(SYS_io_uring_setup, 1, NULL));
	SHOW(socket(AF_PACKET, SOCK_DGRAM, 0));
}

static void identify(void)
{
	unsigned long random = 0;

	printf("%d %p %p %p %ld\n", getpid(), (void *)&random, (void *)map(PAGE, MAP_PRIVATE),
	       sbrk(0), milliseconds(CLOCK_MONOTONIC));
	if (getrandom(&random, sizeof(random), 0) > 0)
		printf("%lx %lx\n", random, *(unsigned long *)getauxval(AT_RANDOM));
}

static void read_clocks(void)
{
	for (long i = 0; i < amount; i++)
		if (milliseconds(CLOCK_REALTIME) / 1000 > time(NULL))
			abort();
}

static void visit_cpus(void)
{
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		printf("%d", sched_setaffinity(0, sizeof(set), &set) ?: sched_getcpu());
	}
}

// clang-format off
#define SCENE(name) {#name, name}
// clang-format on

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	SCENE(recurse),    SCENE(thread_recurse), SCENE(write_pages),    SCENE(read_pages),
	SCENE(huge_pages), SCENE(wild_write),     SCENE(fork_many),      SCENE(churn),
	SCENE(deadlock),   SCENE(await_input),    SCENE(leave_children), SCENE(ask_too_much),
	SCENE(identify),   SCENE(read_clocks),    SCENE(visit_cpus),     SCENE(abort),
};

int main(int count, char **arguments)
{
	amount = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
	for (size_t i = 0; count > 1 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (!strcmp(arguments[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
