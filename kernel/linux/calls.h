/*
 * The prototypes of the system calls' handlers. They come from the table in calls.def, so a handler
 * that disagrees with the table does not compile. A handler takes the program's pointers as
 * uint64_t, and returns the call's result or a negated errno.
 */
#pragma once

#include <asm/unistd.h>

#include "kernel/linux/process/credentials.h"

/* Replaces the call's number in frame->error once all registers are replaced, as by execve. */
#define NOT_A_CALL UINT64_MAX

#define CALL(name, ...)             CALL_AS(name, sys_##name, __VA_ARGS__)
#define CALL_AS(name, handler, ...) long handler(__VA_ARGS__)
#define FORWARD(name, handler, ...) RETURN(name, handler(__VA_ARGS__))
#define RETURN(name, result)        _Static_assert(__NR_##name >= 0, "it needs no prototype")
#include "kernel/linux/calls.def"
#undef CALL_AS
#undef RETURN

/*
 * Returns -ENOSYS, and tells the user the first time. `operation` is a string constant that names
 * the part of the call that is missing, or is empty if all of it is.
 */
long call_absent(uint32_t number, const char *operation);
