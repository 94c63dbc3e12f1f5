/* Entering and leaving a handler. The stack is laid out as by Linux, which unwinders rely on. */
#include "arch/x86/fpu.h"
#include "arch/x86/instructions.h"
#include "kernel/linux/calls.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"
#include "kernel/profile/thread.h"

// clang-format off
#include <asm/sigcontext.h>
#include <asm/ucontext.h> /* needs the one above, and the types of signals */
// clang-format on

#define RED_ZONE          128
#define RFLAGS_ARITHMETIC 0x8d5
#define RFLAGS_PROGRAMS   (RFLAGS_ARITHMETIC | RFLAGS_TF | RFLAGS_DF | RFLAGS_RF | RFLAGS_AC)

#define SAVED_REGISTERS(X) \
	X(r8)              \
	X(r9)              \
	X(r10)             \
	X(r11)             \
	X(r12) X(r13) X(r14) X(r15) X(rdi) X(rsi) X(rbp) X(rbx) X(rdx) X(rax) X(rcx) X(rsp) X(rip)

struct signal_frame {
	uint64_t return_address;
	struct ucontext context;
	siginfo_t info;
};

union vector_state {
	_Alignas(FPU_ALIGNMENT) struct _fpstate legacy;
	char bytes[FPU_MAX_SIZE + FP_XSTATE_MAGIC2_SIZE];
};

/* As on Linux, only a thread that uses AMX needs room for it on its signal stack. */
static size_t vector_state_size(uint64_t features)
{
	return fpu_size_of(features) + FP_XSTATE_MAGIC2_SIZE;
}

size_t signal_frame_size(void)
{
	return align_up(sizeof(struct signal_frame) + vector_state_size(fpu_features()), 16) +
	       2 * FPU_ALIGNMENT;
}

static bool on_alternate_stack(uint64_t pointer)
{
	const stack_t *stack = &current_thread()->signals.stack;

	return pointer - 1 - (uint64_t)stack->ss_sp < stack->ss_size;
}

static void describe_stack(stack_t *description, uint64_t pointer)
{
	const stack_t *stack = &current_thread()->signals.stack;

	description->ss_sp = stack->ss_sp;
	description->ss_size = stack->ss_size;
	description->ss_flags = !stack->ss_size               ? SS_DISABLE
				: on_alternate_stack(pointer) ? SS_ONSTACK
							      : 0;
}

static long save_vector_state(uint64_t address, uint64_t features)
{
	static const uint32_t end_mark = FP_XSTATE_MAGIC2;
	size_t size = fpu_size_of(features);
	union vector_state state;

	memset(&state, 0, size);
	fpu_save(&state);
	if (features)
		state.legacy.sw_reserved = (struct _fpx_sw_bytes){
			.magic1 = FP_XSTATE_MAGIC1,
			.extended_size = (uint32_t)vector_state_size(features),
			.xfeatures = features,
			.xstate_size = (uint32_t)size,
		};
	memcpy(state.bytes + size, &end_mark, sizeof(end_mark));
	return copy_out(address, &state, vector_state_size(features));
}

static bool load_vector_state(uint64_t address)
{
	size_t least = fpu_size_of(0);
	union vector_state state;

	if (!address) {
		fpu_reset();
		return true;
	}
	return !copy_in(&state, address, least) &&
	       !copy_in(state.bytes + least, address + least,
			fpu_size_of(fpu_features_saved(&state)) - least) &&
	       fpu_load(&state);
}

static void save_context(struct ucontext *context, const struct trap_frame *frame, uint64_t vectors)
{
	const struct thread_signals *signals = &current_thread()->signals;
	struct sigcontext *saved = &context->uc_mcontext;

#define SAVE(name) saved->name = frame->name;
	SAVED_REGISTERS(SAVE)
	saved->eflags = frame->rflags;
	saved->cs = (uint16_t)frame->cs;
	saved->ss = (uint16_t)frame->ss;
	saved->trapno = signals->trap.vector;
	saved->err = signals->trap.error;
	saved->cr2 = signals->trap.address;
	saved->fpstate = (struct _fpstate *)vectors;
	context->uc_flags = UC_SIGCONTEXT_SS | (fpu_features() ? UC_FP_XSTATE : 0);
	context->uc_sigmask = signals->has_saved_mask ? signals->saved_mask : signals->blocked;
	describe_stack(&context->uc_stack, frame->rsp);
}

bool signal_enter_handler(const struct trap_frame *frame, const siginfo_t *info)
{
	const struct sigaction *action = &current_process()->signals.actions[info->si_signo];
	const stack_t *stack = &current_thread()->signals.stack;
	uint64_t top = frame->rsp - RED_ZONE, features = fpu_features_in_use();
	struct signal_frame contents;

	if (action->sa_flags & SA_ONSTACK && stack->ss_size && !on_alternate_stack(frame->rsp))
		top = (uint64_t)stack->ss_sp + stack->ss_size;
	uint64_t vectors = align_down(top - vector_state_size(features), FPU_ALIGNMENT);
	uint64_t address = align_down(vectors - sizeof(contents), 16) - sizeof(uint64_t);

	memset(&contents, 0, sizeof(contents));
	contents.return_address = (uint64_t)action->sa_restorer;
	contents.info = *info;
	save_context(&contents.context, frame, vectors);
	if ((uint64_t)action->sa_handler >= USER_END ||
	    (on_alternate_stack(top) && !on_alternate_stack(address)) ||
	    save_vector_state(vectors, features) || copy_out(address, &contents, sizeof(contents)))
		return false;
	fpu_reset();
	struct trap_frame entry = *frame;

	entry.rdi = (uint64_t)info->si_signo;
	entry.rsi = address + offsetof(struct signal_frame, info);
	entry.rdx = address + offsetof(struct signal_frame, context);
	entry.rax = 0;
	entry.rsp = address;
	entry.rip = (uint64_t)action->sa_handler;
	entry.rflags &= ~(RFLAGS_TF | RFLAGS_DF | RFLAGS_RF);
	thread_set_registers(&entry);
	return true;
}

long sys_rt_sigreturn(void)
{
	struct trap_frame frame = *current_task()->frame;
	struct ucontext context;
	const struct sigcontext *saved = &context.uc_mcontext;

	/* IRET to an address that is not canonical would fault in the kernel. */
	if (copy_in(&context, frame.rsp, sizeof(context)) || saved->rip >= USER_END ||
	    !load_vector_state((uint64_t)saved->fpstate)) {
		siginfo_t info = signal_from_kernel(SIGSEGV, SI_KERNEL);

		signal_force(&info);
		return 0;
	}
#define LOAD(name) frame.name = saved->name;
	SAVED_REGISTERS(LOAD)
	frame.rflags = (frame.rflags & ~RFLAGS_PROGRAMS) | (saved->eflags & RFLAGS_PROGRAMS);
	frame.error = NOT_A_CALL;
	thread_set_registers(&frame);
	signal_set_mask(context.uc_sigmask);
	return (long)frame.rax;
}

static long set_alternate_stack(uint64_t address)
{
	stack_t stack;

	if (copy_in(&stack, address, sizeof(stack)))
		return -EFAULT;
	if (on_alternate_stack(current_task()->frame->rsp))
		return -EPERM;
	if ((unsigned)stack.ss_flags > SS_DISABLE)
		return -EINVAL;
	if (stack.ss_flags != SS_DISABLE && stack.ss_size < MINSIGSTKSZ)
		return -ENOMEM;
	current_thread()->signals.stack = stack.ss_flags == SS_DISABLE ? (stack_t){0} : stack;
	return 0;
}

long sys_sigaltstack(uint64_t address, uint64_t old_address)
{
	stack_t old;

	memset(&old, 0, sizeof(old));
	describe_stack(&old, current_task()->frame->rsp);
	return (address ? set_alternate_stack(address) : 0)
		       ?: copy_out_optional(old_address, &old, sizeof(old));
}
