/*
 * These programs print what system calls return. The tests compare that with Linux's own answers.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096L
#define MEGA (1L << 20)

static inline void show(const char *text, long result)
{
	dprintf(STDOUT_FILENO, "%s = %ld, errno %d\n", text, result, result == -1 ? errno : 0);
}

#define SHOW(expression) show(#expression, (long)(expression))

static inline int status_of(pid_t child)
{
	int status = -1;

	waitpid(child, &status, 0);
	return WIFSIGNALED(status) ? WTERMSIG(status) : status;
}

/* The wait status of a child that runs the statements. */
#define SHOW_CHILD(...)                                \
	do {                                           \
		pid_t child_ = fork();                 \
		if (child_ == 0) {                     \
			__VA_ARGS__;                   \
			_exit(0);                      \
		}                                      \
		show(#__VA_ARGS__, status_of(child_)); \
	} while (0)

static inline char *map(long size, int flags)
{
	return mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);
}

static inline char peek(const char *address)
{
	return *(const volatile char *)address;
}

static inline void poke(char *address, char value)
{
	*(volatile char *)address = value;
}

static inline long milliseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
