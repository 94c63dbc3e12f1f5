/*
 * usage: counted EVENTS PROGRAM [ARGUMENT...]
 *
 * Runs a program under Linux, and prints its counts in ring 3 of some raw events, such as
 * r0151:u,r0280:u. It starts in far fewer instructions than `perf stat`.
 *
 * If `perf record --control fifo:control,ack` is running, this also prints the ticks that perf
 * needs for the samples which the program left in its buffer. A longer program would have paid for
 * them.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_EVENTS 8

static int open_counter(const char *name)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(event),
		.config = strtoull(name + 1, NULL, 16),
		.disabled = 1,
		.inherit = 1,
		.exclude_kernel = 1,
		.enable_on_exec = 1,
	};
	long counter = syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);

	if (counter < 0)
		err(1, "cannot count %s", name);
	return (int)counter;
}

/* perf empties its buffer after each answer, so the second answer shows that it has done so. */
static uint64_t flush_perf(int control, int ack)
{
	uint64_t start = __builtin_ia32_rdtsc();
	char answer[16];

	for (int i = 0; i < 2 && ack >= 0; i++)
		if (write(control, "ping\n", 5) < 0 || read(ack, answer, sizeof(answer)) < 0)
			err(1, "perf does not answer");
	return __builtin_ia32_rdtsc() - start;
}

/* perf adds to the environment, which would move the stack and so change the misses. */
static void run(char **command)
{
	int status;

	if (fork() == 0) {
		execve(command[0], command, (char *[]){NULL});
		err(1, "cannot run %s", command[0]);
	}
	if (wait(&status) < 0 || status)
		errx(1, "%s failed", command[0]);
}

int main(int argc, char **argv)
{
	int control = open("control", O_WRONLY), ack = open("ack", O_RDONLY);
	int counters[MAX_EVENTS], count = 0;

	if (argc < 3)
		errx(2, "usage: counted EVENTS PROGRAM [ARGUMENT...]");
	for (const char *name; count < MAX_EVENTS && (name = strsep(&argv[1], ","));)
		counters[count++] = open_counter(name);
	flush_perf(control, ack);
	run(argv + 2);

	uint64_t full = flush_perf(control, ack), empty = flush_perf(control, ack);

	printf("counted %" PRIu64, full > empty ? full - empty : 0);
	for (int i = 0; i < count; i++) {
		uint64_t value;

		if (read(counters[i], &value, sizeof(value)) < 0)
			err(1, "cannot read a counter");
		printf(" %" PRIu64, value);
	}
	putchar('\n');
	return 0;
}
