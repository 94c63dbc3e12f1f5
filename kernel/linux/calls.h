/*
 * System calls. Each file lists those that it implements. A handler takes up to six arguments of
 * 32 or 64 bits, with the program's pointers as uint64_t, and returns a long.
 */
#pragma once

#include <asm/unistd.h>

#include "kernel/linux/abi.h"

/* In frame->error once every register has been replaced, as by execve. */
#define NOT_A_CALL UINT64_MAX

struct call {
	unsigned number;
	void (*handler)(void); /* NULL ends a list */
};

// clang-format off
#define CALL_AS(name, handler) {__NR_##name, (void (*)(void))(handler)}
#define CALL(name)             CALL_AS(name, sys_##name)
#define END_OF_CALLS           {0, NULL}
// clang-format on

extern const struct call absent_calls[], alarm_calls[], clock_calls[], counter_calls[],
	descriptor_calls[], epoll_calls[], exec_calls[], exit_calls[], fork_calls[], futex_calls[],
	identity_calls[], io_calls[], lock_calls[], mapping_calls[], name_calls[], open_calls[],
	pipe_calls[], poll_calls[], protection_calls[], reap_calls[], schedule_calls[],
	signal_calls[], signal_frame_calls[], socket_calls[], status_calls[], system_calls[];

void calls_start(void);

/* For calls that have nothing to do here. */
long call_succeed(void);

/*
 * Returns -ENOSYS, and tells the user the first time. `operation` is a string constant that names
 * the part of the call that is missing, or is empty if all of it is.
 */
long call_absent(uint32_t number, const char *operation);
