/* fork, exec, wait, threads and futexes. */
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/stat.h>

#include "show.h"

#define THREADS 6

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static _Thread_local long own;
static long total;

static void write_program(const char *path, const char *text, mode_t mode)
{
	int file = creat(path, mode);

	dprintf(file, "%s", text);
	close(file);
}

static void executing(void)
{
	char *arguments[] = {"name", "two words", "", NULL}, *long_one = calloc(1, 3 * MEGA);
	pid_t child;

	write_program("inner", "#! ./processes  a b \nrest\n", 0755);
	write_program("outer", "#!inner", 0755);
	write_program("text", "no program\n", 0755);
	write_program("plain", "#!inner\n", 0644);
	write_program("circle", "#!circle\n", 0755);
	SHOW_CHILD(execve("outer", arguments, (char *[]){"A=b", NULL}));
	SHOW_CHILD(fexecve(open("processes", O_RDONLY | O_CLOEXEC), arguments, (char *[]){NULL}));
	SHOW(execv("text", arguments));
	SHOW(execv("plain", arguments));
	SHOW(execv("circle", arguments));
	SHOW(execv(".", arguments));
	SHOW(execv("processes", (char *[]){memset(long_one, 'x', 3 * MEGA - 1), NULL}));
	SHOW(posix_spawn(&child, "absent", NULL, NULL, arguments, NULL));
	SHOW(posix_spawn(&child, "processes", NULL, NULL, arguments, NULL) ?: status_of(child));
}

static void waiting(void)
{
	siginfo_t info;
	int status;
	pid_t child = fork();

	if (child == 0)
		_exit(pause());
	SHOW(waitpid(child, &status, WNOHANG));
	SHOW(kill(child, SIGSTOP) ?: waitpid(child, &status, WUNTRACED) == child ? status : -2);
	SHOW(kill(child, SIGCONT) ?: waitpid(child, &status, WCONTINUED) == child ? status : -2);
	SHOW(kill(child, SIGTERM) ?: waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT) ?: info.si_code * 100 + info.si_status);
	SHOW(status_of(child));
	SHOW(kill(child, 0));
	SHOW(wait(&status));
	SHOW_CHILD(signal(SIGCHLD, SIG_IGN); if (fork()) SHOW(wait(&status)));
	SHOW_CHILD(SHOW(setsid() == getpgrp()); kill(0, SIGHUP));
}

static void *count(void *unused)
{
	pthread_barrier_wait(&barrier);
	for (own = 0; own < 20000; own++) {
		pthread_mutex_lock(&mutex);
		if (++total % 1000 == 0)
			sched_yield();
		pthread_mutex_unlock(&mutex);
	}
	return (char *)unused + own;
}

static void *spin(void *unused)
{
	for (;;)
		peek((char *)&total);
	return unused;
}

static void *replace(void *path)
{
	execve(path, (char *[]){"from", "a thread", NULL}, (char *[]){NULL});
	return NULL;
}

static void *outlive(void *main_thread)
{
	pthread_join(*(pthread_t *)main_thread, NULL);
	exit(9);
}

static void threads(void)
{
	static pthread_t all[THREADS];
	void *result;

	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&all[i], NULL, count, NULL);
	for (int i = 0; i < THREADS; i++)
		SHOW(pthread_join(all[i], &result) ?: (long)result);
	SHOW(total + own);
	SHOW_CHILD(pthread_create(all, NULL, spin, NULL); usleep(1000); exit(3));
	SHOW_CHILD(pthread_create(all, NULL, replace, "processes"); spin(NULL));
	SHOW_CHILD(all[1] = pthread_self(); pthread_create(all, NULL, outlive, &all[1]);
		   pthread_exit(NULL));
}

static void between_processes(void)
{
	struct {
		sem_t semaphore;
		pthread_mutex_t mutex;
	} *shared = (void *)map(PAGE, MAP_SHARED);
	pthread_mutexattr_t robust;

	sem_init(&shared->semaphore, 1, 0);
	pthread_mutexattr_init(&robust);
	pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&shared->mutex, &robust);
	SHOW(sem_timedwait(&shared->semaphore, &(struct timespec){.tv_sec = 1}));
	if (fork() == 0) {
		pthread_mutex_lock(&shared->mutex);
		usleep(2000);
		sem_post(&shared->semaphore);
		usleep(2000);
		_exit(0);
	}
	SHOW(sem_wait(&shared->semaphore));
	SHOW(pthread_mutex_lock(&shared->mutex));
	SHOW(status_of(-1));
}

int main(int argument_count, char **arguments)
{
	if (argument_count > 1) {
		while (*arguments)
			printf("[%s]", *arguments++);
		printf(" %s\n", *environ ?: "no environment");
		SHOW(gettid() == getpid());
		SHOW(tgkill(getpid(), getpid(), 0));
		return argument_count;
	}
	executing();
	waiting();
	threads();
	between_processes();
	return 0;
}
