/* Turns CPU exceptions into signals, and describes fatal signals for the user. */
#include "kernel/core/format.h"
#include "kernel/linux/linux.h"
#include "kernel/linux/memory/vm.h"
#include "kernel/linux/process/process.h"
#include "kernel/profile/profile.h"

/* How far above the stack pointer a frame's first access may lie. */
#define LARGEST_FRAME (64 * MIB)

static const struct {
	int signal, code;
	const char *cause;
} exceptions[VECTOR_EXCEPTIONS] = {
	[VECTOR_DIVIDE] = {SIGFPE, FPE_INTDIV, "integer division by zero, or overflow"},
	[VECTOR_DEBUG] = {SIGTRAP, TRAP_TRACE, "debug trap"},
	[VECTOR_BREAKPOINT] = {SIGTRAP, SI_KERNEL, "breakpoint"},
	[VECTOR_INVALID_OPCODE] = {SIGILL, ILL_ILLOPN, "illegal instruction"},
	[VECTOR_STACK_FAULT] = {SIGBUS, SI_KERNEL, "stack or frame pointer is not a valid address"},
	[VECTOR_PROTECTION] =
		{SIGSEGV, SI_KERNEL,
		 "protection fault: a wild or misaligned pointer, or a privileged instruction"},
	[VECTOR_X87] = {SIGFPE, FPE_FLTUNK, "floating-point exception"},
	[VECTOR_ALIGNMENT] = {SIGBUS, BUS_ADRALN, "misaligned access"},
	[VECTOR_SIMD] = {SIGFPE, FPE_FLTUNK, "floating-point exception"},
};

static siginfo_t page_fault_signal(const struct trap_frame *frame, uint64_t address)
{
	const struct area *area = area_at(current_process()->vm, address);

	if (!area)
		return signal_from_kernel(SIGSEGV, SEGV_MAPERR);
	if (area_allows(area, frame->error))
		return signal_from_kernel(SIGBUS, BUS_ADRERR);
	return signal_from_kernel(SIGSEGV, SEGV_ACCERR);
}

void linux_exception(struct trap_frame *frame, uint64_t address)
{
	ASSERT(kernel_lock_is_held());
	ASSERT(frame->vector < VECTOR_EXCEPTIONS);
	struct thread_signals *signals = &current_thread()->signals;
	siginfo_t info = signal_from_kernel(SIGSEGV, SI_KERNEL);

	if (frame->vector == VECTOR_PAGE_FAULT)
		info = page_fault_signal(frame, address);
	else if (exceptions[frame->vector].signal)
		info = signal_from_kernel(exceptions[frame->vector].signal,
					  exceptions[frame->vector].code);
	if (info.si_code != SI_KERNEL)
		info.si_addr = (void *)(frame->vector == VECTOR_PAGE_FAULT ? address : frame->rip);
	signals->trap.vector = frame->vector;
	signals->trap.error = frame->error;
	signals->trap.address = address;
	signal_force(&info);
}

/* The fault must be near the stack pointer, and the lower of the two must be inaccessible. */
static bool is_stack_overflow(uint64_t address, uint64_t stack_pointer)
{
	const struct area *area = area_at(current_process()->vm, min_u64(address, stack_pointer));

	return address + PAGE_SIZE - stack_pointer < LARGEST_FRAME && !(area && area->protection);
}

static void describe_page_fault(char *message, size_t size, const siginfo_t *info,
				const struct trap_frame *frame)
{
	uint64_t address = (uint64_t)info->si_addr;
	const char *access = frame->error & FAULT_WRITE   ? "write to"
			     : frame->error & FAULT_FETCH ? "jump to"
							  : "read of";

	if (info->si_signo == SIGBUS)
		format(message, size, "bus error: %s 0x%lx, past the end of a mapped file", access,
		       address);
	else if (is_stack_overflow(address, frame->rsp))
		format(message, size, "stack overflow: %s 0x%lx, past the end of the stack", access,
		       address);
	else
		format(message, size, "segmentation fault: %s 0x%lx, %s", access, address,
		       info->si_code == SEGV_MAPERR ? "where nothing is mapped"
						    : "which its mapping does not allow");
}

void signal_report_crash(const siginfo_t *info, const struct trap_frame *frame)
{
	char message[sizeof(((struct note_backtrace *)NULL)->message)];
	const char *text = message;
	bool by_kernel = info->si_code > 0;

	if (by_kernel && frame->vector == VECTOR_PAGE_FAULT && info->si_code != SI_KERNEL)
		describe_page_fault(message, sizeof(message), info, frame);
	else if (by_kernel && frame->vector < VECTOR_EXCEPTIONS &&
		 exceptions[frame->vector].signal == info->si_signo)
		text = exceptions[frame->vector].cause;
	else if (by_kernel)
		text = "a signal handler's frame does not fit on the stack, or is damaged";
	else if (info->si_signo == SIGABRT)
		text = "aborted";
	else
		format(message, sizeof(message), "signal sent by process %d", info->si_pid);
	profile_crash((uint32_t)info->si_signo, text);
}
