/* A freestanding ELF file, run in ring 0. docs/ring0.md says what it may touch. */
#include <asm/errno.h>
#include <asm/signal.h>
#include <asm/unistd.h>
#include <elf.h>
#include <string.h>

#include "arch/x86/copy.h"
#include "arch/x86/instructions.h"
#include "kernel/core/lock.h"
#include "kernel/link/link.h"
#include "kernel/link/print.h"
#include "kernel/mm/memory.h"
#include "kernel/profile/bareprof_calls.h"
#include "kernel/profile/log.h"
#include "kernel/profile/profile.h"
#include "kernel/profile/thread.h"
#include "kernel/run/panic.h"
#include "kernel/run/program.h"
#include "kernel/sched/watchdog.h"

#define PID         1
#define STACK_TOP   USER_END
#define STACK_SIZE  (8 * MIB)
#define OUTPUT_STEP KIB

static struct space space;
static struct task task;
static const struct plan *plan;
static const struct plan_file *file;
static bool is_loaded;

static const char *file_path(void)
{
	return plan_at(plan, file->path);
}

static const struct plan_file *find_file(void)
{
	const struct plan_file *files = plan_at(plan, plan->files);

	for (size_t i = 0; i < plan->files.size / sizeof(*files); i++)
		if (strcmp(plan_at(plan, files[i].path), plan_at(plan, plan->program)) == 0)
			return &files[i];
	return NULL;
}

/* Everything is present from the start: privileged code does not expect page faults. */
static void map(uint64_t start, uint64_t end, uint64_t flags, const char *data, uint64_t size)
{
	for (uint64_t at = start, next; at < end; at = next) {
		uint64_t *entry = paging_entry(space.root, at, 0, page_zeroed);
		char *page = !entry   ? NULL
			     : *entry ? to_virtual(*entry & PTE_ADDRESS)
				      : page_zeroed();

		if (!page)
			run_end(RUN_NO_MEMORY, 0);
		next = align_down(at, PAGE_SIZE) + PAGE_SIZE;
		*entry |= to_physical(page) | PTE_PRESENT | flags;
		if (at - start < size)
			memcpy(page + at % PAGE_SIZE, data + (at - start),
			       min_u64(next - at, size - (at - start)));
	}
}

static void load_segment(const char *image, const Elf64_Phdr *segment, struct code *code)
{
	uint64_t end = segment->p_vaddr + segment->p_memsz;

	if (segment->p_vaddr < PAGE_SIZE || end < segment->p_vaddr ||
	    end > STACK_TOP - STACK_SIZE - PAGE_SIZE)
		run_fail("%s has a segment at %#lx; link a ring-0 program in the lower half, above "
			 "the first page",
			 file_path(), segment->p_vaddr);
	if (segment->p_offset > file->data.size ||
	    segment->p_filesz > file->data.size - segment->p_offset)
		run_end(RUN_CANNOT_EXECUTE, ENOEXEC);
	map(segment->p_vaddr, end, segment->p_flags & PF_W ? PTE_WRITABLE : 0,
	    image + segment->p_offset, min_u64(segment->p_filesz, segment->p_memsz));
	if (!(segment->p_flags & PF_X))
		return;
	code->start = segment->p_vaddr;
	code->end = end;
	if (!code->log_address) {
		code->log_address = align_down(segment->p_vaddr, max_u64(segment->p_align, 1));
		profile_exec(code, 0, strrchr(file_path(), '/') + 1);
	}
	if (!profile_map_code(code))
		run_end(RUN_NO_MEMORY, 0);
}

static uint64_t load(void)
{
	const char *image = plan_at(plan, file->data);
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
	const Elf64_Phdr *segments = (const Elf64_Phdr *)(image + header->e_phoff);
	struct code code = {.path = file_path(), .image = &file->image};

	if (file->data.size < sizeof(*header) || memcmp(image, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff > file->data.size ||
	    header->e_phnum > (file->data.size - header->e_phoff) / sizeof(*segments))
		run_end(RUN_CANNOT_EXECUTE, ENOEXEC);
	for (size_t i = 0; i < header->e_phnum; i++)
		if (header->e_type != ET_EXEC || segments[i].p_type == PT_INTERP)
			run_fail("%s is not a freestanding program; link it with -static -no-pie "
				 "-nostdlib",
				 file_path());
	for (size_t i = 0; i < header->e_phnum; i++)
		if (segments[i].p_type == PT_LOAD)
			load_segment(image, &segments[i], &code);
	map(STACK_TOP - STACK_SIZE, STACK_TOP, PTE_WRITABLE | PTE_NO_EXECUTE, NULL, 0);
	return header->e_entry;
}

/*
 * The entry point is called as a function, with a return address of 0. GS is the kernel's on both
 * sides of SWAPGS, so the entry code need not know which ring SYSCALL came from.
 */
static void do_pending_work(struct trap_frame *frame)
{
	if (watchdog_has_expired())
		run_request_end(RUN_TIMED_OUT);
	if (is_loaded)
		return;
	is_loaded = true;
	profile_pause();
	if (!file)
		run_end(RUN_CANNOT_EXECUTE, ENOENT);
	*frame = (struct trap_frame){
		.rip = load(),
		.cs = SELECTOR_KERNEL_CODE,
		.rflags = RFLAGS_ALWAYS | RFLAGS_IF,
		.rsp = STACK_TOP - sizeof(uint64_t),
		.ss = SELECTOR_KERNEL_DATA,
	};
	task_set_bases(0, (uint64_t)this_cpu());
	profile_resume();
}

static bool start(const struct plan *run_plan)
{
	plan = run_plan;
	file = find_file();
	is_loaded = false;
	task = (struct task){.pid = PID, .tid = PID, .pending_work = PENDING_PROGRAM};
	if (!profile_init_space(&space) || !task_init(&task, &space, NULL) ||
	    !profile_spawn(&task, NULL, "ring0"))
		return false;
	task_start(&task);
	watchdog_start(&task, cpu_at(plan->first_cpu), this_cpu()->alarms[ALARM_TIME_LIMIT]);
	return true;
}

static _Noreturn void end(enum run_end how, uint32_t status)
{
	profile_exit(true);
	run_end(how, status);
}

static uint64_t write_output(enum wire_channel channel, const char *bytes, uint64_t size)
{
	char buffer[OUTPUT_STEP];
	uint64_t done = 0;

	profile_pause();
	for (size_t part; (part = min_u64(size - done, sizeof(buffer))) &&
			  !copy_checked(buffer, bytes + done, part);
	     done += part)
		if (run_is_shown())
			link_send(channel, buffer, part);
	profile_resume();
	return done || !size ? done : (uint64_t)-EFAULT;
}

static void serve(struct trap_frame *frame)
{
	if (frame->error == __NR_exit || frame->error == __NR_exit_group)
		end(RUN_EXITED, (uint8_t)frame->rdi);
	if (frame->error != __NR_write || (frame->rdi != 1 && frame->rdi != 2))
		run_fail("the program made system call %lu; in ring 0 there are only bareprof.h's, "
			 "and write to standard output or error",
			 frame->error);
	frame->rax = write_output(frame->rdi == 1 ? WIRE_STDOUT : WIRE_STDERR,
				  (const char *)frame->rsi, frame->rdx);
}

/* SYSCALL keeps no record of the ring that it came from, and SYSRET can only go to ring 3. */
static bool ring0_system_call(struct trap_frame *frame)
{
	task.frame = frame;
	frame->cs = SELECTOR_KERNEL_CODE;
	frame->ss = SELECTOR_KERNEL_DATA;
	if (is_bareprof_call(frame->error)) {
		serve_bareprof_call(frame);
	} else {
		kernel_lock();
		serve(frame);
		kernel_unlock();
	}
	program_return(&task);
	return false;
}

/* The program may keep interrupts off, so a diverted NMI does the work of their handlers. */
static void trap(struct trap_frame *frame)
{
	if (frame->vector == VECTOR_DIVERTED) {
		log_work();
		link_service();
	}
	program_trap(frame);
}

static bool page_fault(const struct trap_frame *frame, uint64_t address)
{
	(void)frame;
	(void)address;
	return false;
}

static void exception(struct trap_frame *frame, uint64_t address)
{
	static const uint8_t signals[VECTOR_EXCEPTIONS] = {
		[VECTOR_DIVIDE] = SIGFPE,      [VECTOR_DEBUG] = SIGTRAP,
		[VECTOR_BREAKPOINT] = SIGTRAP, [VECTOR_INVALID_OPCODE] = SIGILL,
		[VECTOR_X87] = SIGFPE,         [VECTOR_SIMD] = SIGFPE,
	};
	uint32_t signal = signals[frame->vector] ? signals[frame->vector] : SIGSEGV;
	char message[128];

	if (!frame->rip && frame->rsp == STACK_TOP)
		end(RUN_EXITED, (uint8_t)frame->rax);
	if (frame->vector != VECTOR_PAGE_FAULT)
		format(message, sizeof(message), "%s in ring 0 (error code %#lx)",
		       exception_name(frame->vector), frame->error);
	else if (STACK_TOP - STACK_SIZE - address <= MIB)
		format(message, sizeof(message), "stack overflow in ring 0");
	else
		format(message, sizeof(message), "page fault in ring 0 at address %#lx", address);
	profile_crash(signal, message);
	end(RUN_KILLED, signal);
}

/* A program in ring 0 is trusted with any registers. */
static void prepare_return(struct trap_frame *frame)
{
	(void)frame;
}

const struct program_kind ring0_program = {
	.start = start,
	.page_fault = page_fault,
	.exception = exception,
	.do_pending_work = do_pending_work,
	.finish = watchdog_stop,
	.trap = trap,
	.system_call = ring0_system_call,
	.prepare_return = prepare_return,
};
