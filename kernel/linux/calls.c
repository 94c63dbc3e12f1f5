/* Passes a system call to its handler, with the arguments taken from the saved registers. */
#include "kernel/linux/calls.h"

#include <linux/sched.h>

#include "kernel/linux/files/file.h"
#include "kernel/linux/linux.h"
#include "kernel/linux/process/signal.h"

/* These are the only types that an argument may have. Any other fails to compile. */
#define AS_void(name)
#define AS_int(name)      (int)frame->name
#define AS_unsigned(name) (unsigned)frame->name
#define AS_uint32_t(name) (uint32_t) frame->name
#define AS_long(name)     (long)frame->name
#define AS_size_t(name)   frame->name
#define AS_uint64_t(name) frame->name

/* Each argument comes from the next register of Linux's ABI. A seventh fails to compile. */
#define FROM_RDI(type, ...) AS_##type(rdi) __VA_OPT__(, FROM_RSI(__VA_ARGS__))
#define FROM_RSI(type, ...) AS_##type(rsi) __VA_OPT__(, FROM_RDX(__VA_ARGS__))
#define FROM_RDX(type, ...) AS_##type(rdx) __VA_OPT__(, FROM_R10(__VA_ARGS__))
#define FROM_R10(type, ...) AS_##type(r10) __VA_OPT__(, FROM_R8(__VA_ARGS__))
#define FROM_R8(type, ...)  AS_##type(r8) __VA_OPT__(, FROM_R9(__VA_ARGS__))
#define FROM_R9(type)       AS_##type(r9)

#define ARG(n, type) AS_##type(REGISTER_##n)
#define REGISTER_1   rdi
#define REGISTER_2   rsi
#define REGISTER_3   rdx
#define REGISTER_4   r10

// NOLINTBEGIN(bugprone-branch-clone): several calls share a handler.
#define CALL_AS(name, handler, ...) FORWARD(name, handler, FROM_RDI(__VA_ARGS__))
#define RETURN(name, result) \
	case __NR_##name:    \
		return result
// NOLINTEND(bugprone-branch-clone)

ALWAYS_INLINE long dispatch(const struct trap_frame *frame)
{
	uint32_t number = (uint32_t)frame->error;

	switch (number) {
#include "kernel/linux/calls.def"
	default:
		return call_absent(number, "");
	}
}

bool linux_system_call(struct trap_frame *frame)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	frame->rax = (uint64_t)dispatch(frame);
	return frame->error != NOT_A_CALL;
}
