/* What /proc says of other processes and threads. */
#include <dirent.h>
#include <pthread.h>
#include <stdarg.h>

#include "show.h"

static char text[PAGE];
static int wake[2];

/* Leaves the start of a file, or the target of a link, in `text`. */
__attribute__((format(printf, 1, 2))) static long load(const char *pattern, ...)
{
	char path[100];
	va_list arguments;

	va_start(arguments, pattern);
	vsnprintf(path, sizeof(path), pattern, arguments);
	va_end(arguments);
	memset(text, 0, sizeof(text));
	long size = readlink(path, text, sizeof(text) - 1);
	int file = size < 0 ? open(path, O_RDONLY) : -1;

	return file < 0 ? size : read(file, text, sizeof(text) - 1);
}

static void await_state(pid_t id, const char *state)
{
	while (load("/proc/%d/stat", id) > 0 && !strstr(text, state))
		usleep(1000);
}

static long count_names(const char *path)
{
	DIR *folder = opendir(path);
	long count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static void links(void)
{
	long before = count_names("/proc/self/fd");

	SHOW(dup2(STDOUT_FILENO, 88) + count_names("/proc/self/fd") - before);
	SHOW(access("/proc/self/fd/088", F_OK));
	SHOW(access("/proc/self/fd/4294967384", F_OK));
	SHOW(access("/proc/0", F_OK));
	SHOW(access("/proc/self/task/0", F_OK));
	int link = open("/proc/self/fd/88", O_PATH | O_NOFOLLOW);

	SHOW(dup2(link, 88) + close(88));
	SHOW(readlinkat(link, "", text, sizeof(text)));
	SHOW(close(link) ?: count_names("/proc/self/fd") - before);
	SHOW(load("/proc/self/fd/88"));
}

static void read_again(void)
{
	int file = open("/proc/self/comm", O_RDONLY);

	SHOW(pread(file, text, 99, 1));
	SHOW(pthread_setname_np(pthread_self(), "a longer name") ?: pread(file, text, 99, 0));
	SHOW(pthread_setname_np(pthread_self(), "proc") ?: read(file, text, 2));
	SHOW(read(file, text, 99));
	file = open("/proc/uptime", O_RDONLY);
	double first = read(file, text, 99) > 0 ? strtod(text, NULL) : 0;

	SHOW(usleep(30000) ?: lseek(file, 0, SEEK_SET));
	SHOW(read(file, text, 99) > 0 && strtod(text, NULL) > first);
}

static void boot_time(void)
{
	FILE *file = fopen("/proc/stat", "r");
	struct timespec up, now;

	clock_gettime(CLOCK_BOOTTIME, &up);
	clock_gettime(CLOCK_REALTIME, &now);
	long booted = now.tv_sec - up.tv_sec - (now.tv_nsec < up.tv_nsec);

	while (fgets(text, sizeof(text), file))
		if (!strncmp(text, "btime", 5))
			SHOW(strtol(text + 5, NULL, 10) - booted);
	fclose(file);
}

static void other_process(void)
{
	pid_t child = fork();

	if (child == 0) {
		dup2(open("/dev/zero", O_RDONLY), 77);
		if (chdir("/dev") == 0)
			execl("/proc/self/exe", "other", "argument", NULL);
		_exit(1);
	}
	await_state(child, "(exe) S");
	SHOW(load("/proc/%d/cmdline", child));
	SHOW(strcmp(text + strlen("other") + 1, "argument"));
	SHOW(load("/proc/%d/cwd", child));
	SHOW(strcmp(text, "/dev"));
	SHOW(load("/proc/%d/fd/77", child));
	SHOW(strcmp(text, "/dev/zero"));
	SHOW(load("/proc/self/fd/77"));
	SHOW(load("/proc/%d/status", child) &&
	     strtol(strstr(text, "PPid:") + 5, NULL, 10) == getpid());
	kill(child, SIGSTOP);
	await_state(child, ") T");

	snprintf(text, sizeof(text), "/proc/%d", child);
	int folder = open(text, O_RDONLY);
	SHOW(faccessat(folder, "maps", R_OK, 0));
	int file = openat(folder, "stat", O_RDONLY);
	kill(child, SIGKILL);
	SHOW(status_of(child));
	SHOW(read(file, text, 1));
	SHOW(load("/proc/%d/stat", child));
	SHOW(openat(folder, "maps", O_RDONLY) < 0);
}

static void *work(void *unused)
{
	SHOW(read(wake[0], text, 1));
	SHOW(load("/proc/thread-self/comm"));
	SHOW(strcmp(text, "named worker\n"));
	return unused;
}

static void other_thread(void)
{
	pthread_t thread;

	SHOW(pipe(wake));
	SHOW(pthread_create(&thread, NULL, work, NULL));
	SHOW(pthread_setname_np(thread, "named worker"));
	SHOW(pthread_getname_np(thread, text, 16));
	SHOW(strcmp(text, "named worker"));
	SHOW(load("/proc/self/comm"));
	SHOW(strcmp(text, "proc\n"));
	SHOW(count_names("/proc/self/task"));
	SHOW(close(wake[1]) ?: pthread_join(thread, NULL));
}

int main(int argument_count, char **arguments)
{
	if (argument_count > 1)
		return pause() + !arguments;
	SHOW(load("/proc/self") && strtol(text, NULL, 10) == getpid());
	SHOW(load("/proc/loadavg") > 0);
	links();
	read_again();
	boot_time();
	other_process();
	other_thread();
	return 0;
}
