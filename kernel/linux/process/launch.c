/* The part of execve that cannot fail. It lays out memory as Linux does without ASLR. */
#include "kernel/linux/process/launch.h"

#include "arch/x86/fpu.h"
#include "arch/x86/tsc.h"
#include "kernel/linux/calls.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/vdso/data.h"
#include "kernel/profile/profile.h"
#include "kernel/profile/thread.h"
#include "kernel/sched/run.h"

#define PIE_BASE        UINT64_C(0x555555554000)
#define FIRST_STACK     (128 * KIB) /* besides the strings and their pointers */
#define LEAST_STACK_GAP (128 * MIB)
#define MOST_STACK_GAP  (1024 * GIB)
#define STACK_ALIGNMENT 16
#define RANDOM_BYTES    16

static struct node *vdso_node, *vvar_node;

static void choose_layout(struct vm *vm, struct launch *launch)
{
	struct elf *program = &launch->program, *loader = &launch->loader;
	uint64_t stack_limit =
		min_u64(current_process()->limits[RLIMIT_STACK].rlim_cur, MOST_STACK_GAP);

	vm->map_top = USER_END -
		      max_u64(align_up(stack_limit + 2 * MIB, PAGE_SIZE), LEAST_STACK_GAP) -
		      current_run.variation.mappings;
	if (program->header.e_type == ET_DYN)
		program->bias =
			align_down(PIE_BASE + current_run.variation.program, program->alignment);
	if (loader->node && loader->header.e_type == ET_DYN)
		loader->bias = align_down(vm->map_top - loader->high, loader->alignment);
	vm->heap_start = vm->heap_end = program->bias + program->high + current_run.variation.heap;
}

static struct code first_code(const struct elf *elf)
{
	struct area area = elf_area(elf, elf_first_code(elf));

	return area_code(&area);
}

static void replace_memory(struct launch *launch)
{
	struct thread *thread = current_thread();
	struct process *process = thread->process;
	struct vm *old = process->vm;
	bool first = !process->program;

	process->vm = vm_create();
	choose_layout(process->vm, launch);
	if (first && !profile_spawn(&thread->task, NULL, thread->name))
		out_of_memory();
	thread_set_space(&process->vm->space);
	profile_pause();
	struct code code = first_code(&launch->program);
	uint64_t loader_address = launch->loader.node ? first_code(&launch->loader).log_address : 0;

	profile_resume();
	profile_exec(&code, loader_address, thread->name);
	node_get(launch->program.node);
	node_put(process->program);
	process->program = launch->program.node;
	vm_put(old);
}

static void map_read_only(struct node *node, uint64_t start, uint32_t protection)
{
	vm_map(current_process()->vm, &(struct area){.start = start,
						     .end = start + align_up(node->size, PAGE_SIZE),
						     .protection = protection,
						     .node = node});
}

void vdso_start(const struct plan *plan)
{
	if (!plan->vdso.data.size)
		return;
	struct vdso_data *page = need(page_zeroed());

	*page = (struct vdso_data){run_start_tsc(),
				   tsc_multiplier() << current_run.variation.clock_shift,
				   plan->wall_clock};
	vvar_node = node_create_packed(page, PAGE_SIZE);
	vvar_node->label = "[vvar]";
	vdso_node = node_create_packed(plan_at(plan, plan->vdso.data), plan->vdso.data.size);
	vdso_node->label = "[vdso]";
	vdso_node->image = &plan->vdso.image;
}

/* Returns the address of the vDSO's ELF header, or 0 if the plan has no vDSO. */
static uint64_t map_vdso(void)
{
	if (!vdso_node)
		return 0;
	uint64_t size = PAGE_SIZE + align_up(vdso_node->size, PAGE_SIZE);
	uint64_t start = areas_find_gap(current_process()->vm, size, PAGE_SIZE);

	map_read_only(vvar_node, start, PROT_READ);
	map_read_only(vdso_node, start + PAGE_SIZE, PROT_READ | PROT_EXEC);
	return start + PAGE_SIZE;
}

static uint64_t push(uint64_t *top, const void *data, size_t size)
{
	*top -= size;
	copy_out(*top, data, size);
	return *top;
}

/* Stores `count` string pointers and a null one, and advances `*to` and `*offset` past them. */
static void put_pointers(uint64_t *to, const struct launch *launch, size_t *offset, unsigned count)
{
	for (unsigned i = 0; i <= count; i++, *to += sizeof(uint64_t)) {
		uint64_t pointer = i < count ? current_process()->vm->arguments + *offset : 0;

		copy_out(*to, &pointer, sizeof(pointer));
		if (i < count)
			*offset += strlen(launch->strings + *offset) + 1;
	}
}

/* Writes the arguments, environment and auxiliary vector, and returns the stack pointer. */
static uint64_t fill_stack(struct vm *vm, const struct launch *launch, uint64_t vdso)
{
	static const char platform[] = "x86_64";
	const struct elf *program = &launch->program;
	uint64_t top = USER_END - sizeof(uint64_t), count = launch->argument_count;
	const struct credentials *ids = &current_process()->credentials;
	uint8_t random[RANDOM_BYTES];

	random_fill(random, sizeof(random));
	vm->strings_end = push(&top, launch->path, strlen(launch->path) + 1);
	vm->arguments = push(&top, launch->strings, launch->size);
	top -= current_run.variation.stack;
	uint64_t platform_address = push(&top, platform, sizeof(platform));
	const uint64_t auxiliary[][2] = {
		{vdso ? AT_SYSINFO_EHDR : AT_IGNORE, vdso},
		{AT_MINSIGSTKSZ, signal_frame_size()},
		{AT_HWCAP, cpuid(1, 0).edx},
		{AT_PAGESZ, PAGE_SIZE},
		{AT_CLKTCK, CLOCK_TICKS_PER_SECOND},
		{AT_PHDR, elf_headers_address(program)},
		{AT_PHENT, sizeof(Elf64_Phdr)},
		{AT_PHNUM, program->header.e_phnum},
		{AT_BASE, launch->loader.bias},
		{AT_ENTRY, program->bias + program->header.e_entry},
		{AT_UID, ids->user.real},
		{AT_EUID, ids->user.effective},
		{AT_GID, ids->group.real},
		{AT_EGID, ids->group.effective},
		{AT_SECURE, 0},
		{AT_RANDOM, push(&top, random, sizeof(random))},
		{AT_EXECFN, vm->strings_end},
		{AT_PLATFORM, platform_address},
		{AT_NULL, 0},
	};
	size_t words = 1 + (count + 1) + (launch->environment_count + 1), offset = 0;
	uint64_t bottom =
		align_down(top - sizeof(auxiliary) - words * sizeof(uint64_t), STACK_ALIGNMENT);
	uint64_t next = bottom + sizeof(count);

	copy_out(bottom, &count, sizeof(count));
	put_pointers(&next, launch, &offset, launch->argument_count);
	vm->environment = vm->arguments + offset;
	put_pointers(&next, launch, &offset, launch->environment_count);
	copy_out(next, auxiliary, sizeof(auxiliary));
	return bottom;
}

static void map_stack(struct vm *vm, const struct launch *launch)
{
	const Elf64_Phdr *stack_segment = elf_segment(&launch->program, PT_GNU_STACK);
	uint64_t pointers = (launch->argument_count + launch->environment_count) * sizeof(uint64_t);

	vm_map(vm, &(struct area){
			   .start = align_down(USER_END - launch->size - pointers - FIRST_STACK,
					       PAGE_SIZE),
			   .end = USER_END,
			   .protection = stack_segment && stack_segment->p_flags & PF_X
						 ? PROT_ANY
						 : PROT_READ | PROT_WRITE,
			   .flags = AREA_STACK,
		   });
}

void launch_enter(struct launch *launch)
{
	ASSERT(current_process()->thread_count == 1);
	const struct elf *first = launch->loader.node ? &launch->loader : &launch->program;

	replace_memory(launch);
	struct vm *vm = current_process()->vm;

	map_stack(vm, launch);
	elf_load(&launch->program);
	if (launch->loader.node)
		elf_load(&launch->loader);
	uint64_t stack = fill_stack(vm, launch, map_vdso());

	process_log_arguments(current_process());
	fpu_reset();
	task_set_bases(0, 0);
	thread_set_registers(&(struct trap_frame){
		.vector = VECTOR_SYSTEM_CALL,
		.error = NOT_A_CALL,
		.rip = first->bias + first->header.e_entry,
		.cs = SELECTOR_USER_CODE,
		.rflags = RFLAGS_ALWAYS | RFLAGS_IF,
		.rsp = stack,
		.ss = SELECTOR_USER_DATA,
	});
}
