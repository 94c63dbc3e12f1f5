/*
 * Children make system calls with seeded random arguments. Prints how many succeeded.
 * That would harm a real system, so this refuses to run anywhere but on bareprof's kernel.
 */
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/utsname.h>

#include "show.h"

#define CALLS_EACH  300
#define LAST_CALL   450
#define ARENA_PAGES 8

static unsigned long state;
static char *arena;

static unsigned long below(unsigned long limit)
{
	state = state * 6364136223846793005UL + 1442695040888963407UL;
	return (state >> 24) % limit;
}

static long argument(void)
{
	static const char *const paths[] = {"a",
					    "b",
					    "a/b",
					    "a/..",
					    ".",
					    "",
					    "/",
					    "/proc/self/fd/3",
					    "/proc/self/cwd/a",
					    "/proc/self/maps",
					    "/dev/zero"};
	static const long edges[] = {-1,        AT_FDCWD, UINT16_MAX, INT32_MIN,      INT64_MAX,
				     INT64_MIN, PAGE,     3 * PAGE,   0x7ffffffff000, -0x7fe00000};

	switch (below(8)) {
	case 0:
		return (long)paths[below(sizeof(paths) / sizeof(*paths))];
	case 1:
		return edges[below(sizeof(edges) / sizeof(*edges))];
	case 2:
		return (long)arena + (long)below(ARENA_PAGES) * PAGE;
	case 3:
		return 1L << below(13) | 1L << below(7);
	case 4:
		return 0;
	default:
		return (long)below(12);
	}
}

static void make_calls(long *successes)
{
	int ends[2];

	closefrom(0);
	arena = map((ARENA_PAGES + 1) * PAGE, MAP_PRIVATE);
	mprotect(arena + ARENA_PAGES * PAGE, PAGE, PROT_NONE);
	for (long i = 0; i < ARENA_PAGES * PAGE / 8; i++)
		((long *)arena)[i] = argument();
	if (pipe2(ends, O_NONBLOCK) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends))
		abort();
	epoll_create1(0);
	eventfd(1, EFD_NONBLOCK);
	open(".", O_RDONLY);
	open("file", O_RDWR | O_CREAT, 0700);
	for (int i = 0; i < CALLS_EACH; i++) {
		long number = (long)below(LAST_CALL), values[6];

		for (int j = 0; j < 6; j++)
			values[j] = argument();
		if (number != SYS_kill && number != SYS_exit && number != SYS_exit_group &&
		    number != SYS_pause && number != SYS_rt_sigreturn)
			*successes += syscall(number, values[0], values[1], values[2], values[3],
					      values[4], values[5]) != -1;
	}
	_exit(0);
}

int main(int count, char **arguments)
{
	long *successes = (long *)map(PAGE, MAP_SHARED);
	struct utsname system;

	if (count < 2 || uname(&system) || !strstr(system.release, "bareprof"))
		return 2;
	for (long rounds = strtol(arguments[1], NULL, 10); rounds > 0; rounds--) {
		if (getrandom(&state, sizeof(state), 0) > 0 && fork() == 0)
			make_calls(successes);
		usleep(3000);
		kill(-1, SIGKILL);
		while (wait(NULL) > 0)
			continue;
	}
	printf("%ld\n", *successes);
	return 0;
}
