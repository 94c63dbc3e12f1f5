/* A program that is about to replace the current one. */
#pragma once

#include "kernel/linux/process/elf.h"

#define MAX_STRINGS_SIZE (2 * MIB) /* Linux's limit with an 8 MiB stack */

struct launch {
	char path[PATH_MAX]; /* as execve got it */
	char *strings;       /* the arguments, then the environment */
	size_t size, room;
	unsigned argument_count, environment_count;
	struct elf program;
	struct elf loader; /* its node is NULL for a static program */
};

/* Creates the nodes of the vDSO and of its data page, which every program maps. */
void vdso_start(const struct plan *plan);

/* Replaces the memory and registers of the current thread, which must be its process's last. */
void launch_enter(struct launch *launch);
