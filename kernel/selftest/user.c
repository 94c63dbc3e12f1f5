/* Runs the checks' code in ring 3, in an address space of one page. */
#include "kernel/mm/memory.h"
#include "kernel/mm/space.h"
#include "kernel/profile/thread.h"
#include "kernel/selftest/harness.h"
#include "kernel/selftest/visit.h"

#define USER_PAGE UINT64_C(0x400000)

extern const char user_code[], user_rdpmc_code[], user_copy_end[];

static struct space space;

bool user_prepare(void)
{
	ASSERT(kernel_lock_is_held());

	char *page = page_zeroed();

	if (!page || !profile_init_space(&space))
		return false;
	__builtin_memcpy(page, user_code, (uintptr_t)user_copy_end - (uintptr_t)user_code);

	uint64_t *entry = paging_entry(space.root, USER_PAGE, 0, page_zeroed);

	if (entry)
		*entry = to_physical(page) | PTE_PRESENT | PTE_USER | PTE_ACCESSED;
	return entry;
}

bool user_holds(uint64_t address)
{
	return address - USER_PAGE < PAGE_SIZE;
}

static void visit(struct trap_frame *frame, const char *code)
{
	uint64_t kernel_space = read_cr3();

	ASSERT(space.root);
	frame->rip = USER_PAGE + ((uintptr_t)code - (uintptr_t)user_code);
	frame->cs = SELECTOR_USER_CODE;
	frame->ss = SELECTOR_USER_DATA;
	frame->rflags = RFLAGS_ALWAYS;
	write_cr3(to_physical(space.root));
	visit_user(frame);
	write_cr3(kernel_space);
}

void user_loop(uint64_t rounds)
{
	visit(&(struct trap_frame){.rdi = rounds}, user_code);
}

bool user_rdpmc(uint32_t index, uint64_t *value)
{
	struct trap_frame frame = {.rcx = index};

	visit(&frame, user_rdpmc_code);
	*value = frame.rdx << 32 | (uint32_t)frame.rax;
	return frame.vector == VECTOR_SYSTEM_CALL;
}
