/* What /proc costs in memory, and in time among many descriptors, threads and processes. */
#include <pthread.h>

#include "bareprof.h"
#include "show.h"

static void look_at(const char *pattern, long number)
{
	char path[100];

	snprintf(path, sizeof(path), pattern, number);
	if (access(path, F_OK))
		abort();
}

static void *rest(void *unused)
{
	pause();
	return unused;
}

static void look_among(long count)
{
	pthread_t thread;

	for (long i = 0; i < count; i++)
		if (fork() == 0)
			pause();
	for (long i = 0; i < count; i++)
		if (dup(STDIN_FILENO) < 0 || pthread_create(&thread, NULL, rest, NULL))
			abort();
	usleep(100000);
	bareprof_begin("lookups");
	for (int i = 0; i < 10; i++) {
		look_at("/proc/self/fd/%ld", STDIN_FILENO);
		look_at("/proc/self/task/%ld/cwd", getpid());
		look_at("/proc/%ld/exe", getpid());
	}
	bareprof_end(10);
}

static int large_file(void)
{
	int file = memfd_create("large", MFD_CLOEXEC);

	for (long i = 0; i < MEGA; i += PAGE)
		if (pwrite(file, "x", 1, MEGA + i) != 1)
			abort();
	return file;
}

static void close_after_look(void)
{
	int file = large_file();

	look_at("/proc/self/fd/%ld", file);
	close(file);
}

static void exit_after_look(void)
{
	for (int i = 0; i < 100; i++) {
		if (fork() == 0) {
			look_at("/proc/thread-self/fd/%ld", STDIN_FILENO);
			_exit(0);
		}
		wait(NULL);
	}
}

/* Runs a large copy of this program that has no name, which then runs this one again. */
static void replace_after_look(char *program)
{
	int copy = large_file();
	char *arguments[] = {program, "copy", NULL};

	if (copy_file_range(open(program, O_RDONLY), NULL, copy, NULL, 2 * MEGA, 0) > 0)
		fexecve(copy, arguments, environ);
	abort();
}

static long free_kib(void)
{
	return sysconf(_SC_AVPHYS_PAGES) * PAGE / 1024;
}

int main(int count, char **arguments)
{
	const char *what = count > 1 ? arguments[1] : "";

	if (!strcmp(what, "among")) {
		look_among(strtol(arguments[2], NULL, 10));
		return 0;
	}
	if (!strcmp(what, "copy")) {
		look_at("/proc/%ld/exe", getpid());
		return execl(arguments[0], arguments[0], NULL);
	}
	if (!strcmp(what, "close"))
		close_after_look();
	if (!strcmp(what, "exit"))
		exit_after_look();
	if (!strcmp(what, "exec"))
		replace_after_look(arguments[0]);
	printf("%ld\n", free_kib());
	return 0;
}
