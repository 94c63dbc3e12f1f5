/* Walks the kernel's stack, then each trap frame on it, and last the program's stack. */
#include <string.h>

#include "arch/x86/entry.h"
#include "kernel/core/assert.h"
#include "kernel/profile/chain.h"
#include "kernel/profile/code.h"
#include "kernel/sched/run.h"

extern const char kernel_image_start[];

void chain_start(struct cpu *cpu)
{
	ASSERT(cpu == this_cpu());
	meter_of(cpu)->kernel_unwinder.map = code_kernel_map();
	unwind_forget(&meter_of(cpu)->kernel_unwinder);
}

static bool lies_in(uint64_t frame, const char *start, const char *end)
{
	return frame > (uint64_t)start && frame <= (uint64_t)end;
}

static const struct entry_row *find_row(uint64_t address)
{
	const struct entry_row *low = entry_rows_start, *high = entry_rows_end;

	while (high - low > 1) {
		const struct entry_row *middle = low + (high - low) / 2;

		if (middle->address <= address)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/*
 * Entry or exit code was interrupted, so its trap frame is partly on the stack and partly in
 * registers. This puts the whole frame together.
 */
static void rebuild_trap_frame(struct trap_frame *whole, const struct trap_frame *live,
			       const struct cpu *cpu)
{
	const struct entry_row *row = find_row(live->rip);
	const char *stack = (const char *)live->rsp;

	*whole = *live;
	if (row->kind != ENTRY_TRAP) {
		whole->cs = SELECTOR_USER_CODE;
		whole->rip = whole->rcx;
		if (row->kind == ENTRY_SYSTEM_CALL)
			whole->rsp = cpu->entry.user_rsp;
	}
	memcpy((char *)whole + row->missing, stack, sizeof(*whole) - row->missing);
	whole->vector = row->kind == ENTRY_TRAP ? VECTOR_NMI : VECTOR_SYSTEM_CALL;
}

/* After SYSCALL, RIP is already one past the instruction, unless a signal has since moved it. */
static uint64_t frame_of(const struct trap_frame *registers)
{
	return registers->rip +
	       !(registers->vector == VECTOR_SYSTEM_CALL && registers->rip == registers->rcx);
}

static struct unwind_result walk_kernel(struct unwinder *unwinder,
					const struct trap_frame *registers, uint64_t first,
					uint64_t *out, uint64_t *limit)
{
	unwinder->windows[0].start = align_down(registers->rsp, KERNEL_STACK_SIZE);
	unwinder->windows[0].end = unwinder->windows[0].start + KERNEL_STACK_SIZE;
	if ((int64_t)registers->rsp >= 0)
		unwinder->windows[0].end = 0;
	return unwind(unwinder, registers, first, out, limit);
}

static struct unwind_result walk_all(struct cpu *cpu, const struct thread_profile *thread,
				     const struct trap_frame *registers, uint64_t *out)
{
	struct unwinder *kernel = &meter_of(cpu)->kernel_unwinder;
	uint64_t *start = out, *limit = out + PMCLOG_MAX_FRAMES, first = registers->rip + 1;
	struct trap_frame rebuilt;

	for (; !program_owns(registers) && out < limit; first = frame_of(registers)) {
		if (lies_in(first, start_exceptions, end_exceptions)) {
			*out++ = first;
			rebuild_trap_frame(&rebuilt, registers, cpu);
			registers = &rebuilt;
			continue;
		}
		struct unwind_result result = walk_kernel(kernel, registers, first, out, limit);

		if (result.why != CHAIN_NOT_CODE || result.end == limit)
			return result;
		if (lies_in(kernel->stray_frame, kernel_image_start, start_exceptions))
			return (struct unwind_result){result.end, CHAIN_COMPLETE};
		if (!lies_in(kernel->stray_frame, start_exceptions, end_exceptions))
			return result;
		out = result.end;
		*out++ = kernel->stray_frame;
		registers = (const struct trap_frame *)kernel->stray_sp;
	}
	if (out == limit)
		return (struct unwind_result){out, CHAIN_CUT};
	if (!thread || !thread->unwinder || thread->is_loading)
		return (struct unwind_result){out == start ? out + 1 : out, CHAIN_COMPLETE};
	if (thread->new_registers) {
		registers = thread->new_registers;
		first = registers->rip + 1;
	}
	return unwind(thread->unwinder, registers, first, out, limit);
}

struct unwind_result chain_walk(struct cpu *cpu, const struct thread_profile *thread,
				const struct trap_frame *frame, uint64_t *frames)
{
	struct unwind_result result = walk_all(cpu, thread, frame, frames);

	frames[0] = frame->rip;
	return result;
}
