/* many KIND N: makes N threads, processes or mappings, and does the same little work for each. */
#include <assert.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096L
#define MOST 20000

static long count;
static pthread_barrier_t barrier;
static sem_t turns[MOST], started;
static char *pages[MOST];

static char *map(long size, int protection, int flags, int file)
{
	char *start = mmap(NULL, (size_t)size, PROT_READ | protection, flags, file, 0);

	assert(start != MAP_FAILED);
	return start;
}

static char *map_private(long size, int protection)
{
	return map(size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

/* Runs `between` once all the threads have been made, and then joins them. */
static void run_threads(void *(*work)(void *), void (*between)(void))
{
	static pthread_t threads[MOST];

	pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
	for (long i = 0; i < count; i++)
		assert(!pthread_create(&threads[i], NULL, work, &turns[i]));
	between();
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void meet(void)
{
	pthread_barrier_wait(&barrier);
}

static void *meet_and_spin(void *unused)
{
	meet();
	for (volatile int i = 0; i < 1000; i++)
		continue;
	return unused;
}

static void threads(void)
{
	run_threads(meet_and_spin, meet);
}

static void *meet_and_map_code(void *unused)
{
	meet();
	munmap(map_private(PAGE, PROT_EXEC), PAGE);
	return unused;
}

static void compilers(void)
{
	run_threads(meet_and_map_code, meet);
}

/* Each thread waits on a futex of its own, with a deadline later than all those before it. */
static void *sleep_until_turn(void *turn)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += 1000;
	sem_post(&started);
	assert(!sem_timedwait(turn, &deadline));
	return NULL;
}

static void give_turns(void)
{
	for (long i = 0; i < count; i++)
		sem_wait(&started);
	for (long i = count; i--;)
		sem_post(&turns[i]);
}

static void sleepers(void)
{
	run_threads(sleep_until_turn, give_turns);
}

static void *meet_and_read_clock(void *unused)
{
	meet();
	for (int i = 0; i < 4; i++)
		assert(clock() > 0);
	return unused;
}

static void clocks(void)
{
	run_threads(meet_and_read_clock, meet);
}

static int shared_pipe[2], events[MOST];

static void *read_token(void *unused)
{
	char token;

	meet();
	assert(read(shared_pipe[0], &token, 1) == 1);
	sem_post(&started);
	return unused;
}

static void write_tokens(void)
{
	meet();
	for (long i = 0; i < count; i++) {
		sched_yield();
		assert(write(shared_pipe[1], "x", 1) == 1);
		sem_wait(&started);
	}
}

static void readers(void)
{
	assert(!pipe(shared_pipe));
	run_threads(read_token, write_tokens);
}

static void *poll_own_event(void *turn)
{
	struct pollfd wanted = {events[(sem_t *)turn - turns], POLLIN, 0};

	meet();
	assert(poll(&wanted, 1, -1) == 1);
	sem_post(&started);
	return NULL;
}

static void signal_events(void)
{
	meet();
	for (long i = 0; i < count; i++) {
		sched_yield();
		assert(!eventfd_write(events[i], 1));
		sem_wait(&started);
	}
}

static void pollers(void)
{
	rlim_t files = (rlim_t)count + 16;

	assert(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){files, files}));
	for (long i = 0; i < count; i++)
		events[i] = eventfd(0, 0);
	run_threads(poll_own_event, signal_events);
}

/* Each child sets an alarm and waits. The parent looks for news often, and ends them one by one. */
static void processes(void)
{
	static pid_t children[MOST];

	for (long i = 0; i < count; i++) {
		children[i] = fork();
		assert(children[i] >= 0);
		if (!children[i]) {
			alarm(1000);
			pause();
		}
		sched_yield();
	}
	for (long i = 0; i < count; i++) {
		for (int look = 0; look < 20; look++)
			assert(waitpid(-1, NULL, WNOHANG) == 0);
		kill(children[i], SIGKILL);
		assert(wait(NULL) == children[i]);
	}
}

/* Neighbours differ in their protection, so they cannot be joined. */
static void mappings(void)
{
	for (long i = 0; i < count; i++)
		*(pages[i] = map_private(PAGE, PROT_WRITE | (i % 2 ? PROT_EXEC : 0))) = 1;
	for (long i = 0; i < count; i++)
		munmap(pages[i], PAGE);
}

/* The hole at the top is filled first, and the next mapping belongs below all the others. */
static void holes(void)
{
	char *top = map_private(PAGE, 0), *lowest = top;

	for (long i = 0; i < count; i++) {
		munmap(top, PAGE);
		assert(map_private(PAGE, 0) == top);
		pages[i] = map_private(2 * PAGE, i % 2 ? PROT_WRITE : 0);
		assert(i == 0 || pages[i] == lowest - 2 * PAGE);
		lowest = pages[i];
	}
}

static void truncations(void)
{
	for (long i = 0; i < count; i++) {
		int file = memfd_create("", 0);

		assert(!ftruncate(file, 2 * PAGE));
		pages[i] = map(2 * PAGE, PROT_WRITE, MAP_SHARED, file);
		pages[i][PAGE] = 1;
		assert(!ftruncate(file, PAGE) && !ftruncate(file, 2 * PAGE) && !pages[i][PAGE]);
		close(file);
	}
}

int main(int word_count, char **words)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {{"threads", threads},        {"compilers", compilers}, {"sleepers", sleepers},
		     {"clocks", clocks},          {"readers", readers},     {"pollers", pollers},
		     {"processes", processes},    {"mappings", mappings},   {"holes", holes},
		     {"truncations", truncations}};

	assert(word_count == 3);
	count = strtol(words[2], NULL, 10);
	assert(count <= MOST);
	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++) {
		if (strcmp(words[1], kinds[i].name) == 0) {
			kinds[i].run();
			return 0;
		}
	}
	return 2;
}
