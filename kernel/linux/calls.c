#include "kernel/linux/calls.h"

#include "kernel/linux/linux.h"

#define CALL_LIMIT 512

typedef long call_handler(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

static call_handler *handlers[CALL_LIMIT];

long call_succeed(void)
{
	return 0;
}

static long call_unsupported(void)
{
	return -EOPNOTSUPP;
}

/* Programs expect these to fail on some systems, and do the same work without them. */
static const struct call optional_calls[] = {
	CALL_AS(getxattr, call_unsupported),
	CALL_AS(lgetxattr, call_unsupported),
	CALL_AS(fgetxattr, call_unsupported),
	CALL_AS(setxattr, call_unsupported),
	CALL_AS(lsetxattr, call_unsupported),
	CALL_AS(fsetxattr, call_unsupported),
	CALL_AS(listxattr, call_unsupported),
	CALL_AS(llistxattr, call_unsupported),
	CALL_AS(flistxattr, call_unsupported),
	CALL_AS(removexattr, call_unsupported),
	CALL_AS(lremovexattr, call_unsupported),
	CALL_AS(fremovexattr, call_unsupported),
	END_OF_CALLS,
};

static const struct call *const lists[] = {
	absent_calls,   alarm_calls,    clock_calls,  counter_calls,      descriptor_calls,
	epoll_calls,    exec_calls,     exit_calls,   fork_calls,         futex_calls,
	identity_calls, io_calls,       lock_calls,   mapping_calls,      name_calls,
	open_calls,     optional_calls, pipe_calls,   poll_calls,         protection_calls,
	reap_calls,     schedule_calls, signal_calls, signal_frame_calls, socket_calls,
	status_calls,   system_calls,
};

void calls_start(void)
{
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (const struct call *call = lists[i]; call->handler; call++)
			handlers[call->number] = (call_handler *)call->handler;
}

bool linux_system_call(struct trap_frame *frame)
{
	uint32_t number = (uint32_t)frame->error;

	if (unlikely(number >= CALL_LIMIT || !handlers[number])) {
		frame->rax = (uint64_t)call_absent(number, "");
		return true;
	}
	frame->rax = (uint64_t)handlers[number](frame->rdi, frame->rsi, frame->rdx, frame->r10,
						frame->r8, frame->r9);
	return frame->error != NOT_A_CALL;
}
