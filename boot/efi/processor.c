/* Saves and restores what the kernel changes in the boot CPU, besides what switch.asm does. */
#include <efi.h>
#include <efilib.h>

#include "arch/x86/instructions.h"
#include "arch/x86/msr.h"
#include "boot/efi/interrupts.h"
#include "boot/efi/processor.h"

#define CR4_FIVE_LEVELS   BIT(12)
#define CPUID_1_ECX_XSAVE BIT(26)

/* These are in switch.asm. */
extern const char trampoline_start[], trampoline_return[], trampoline_end[];
extern const char switch_to_kernel_end[];
void switch_to_kernel(void *trampoline, void *root, uint32_t entry, const void *information);

static const uint32_t msrs[] = {
	0xc0000080 /* EFER */, 0x277 /* PAT */, MSR_STAR,           MSR_LSTAR, MSR_SFMASK,
	MSR_FS_BASE,           MSR_GS_BASE,     MSR_KERNEL_GS_BASE,
};

struct registers {
	_Alignas(16) uint8_t fpu[512];
	uint64_t msrs[COUNT_OF(msrs)];
	uint32_t xcr0[2];
};

/* Maps the huge page that holds `code` at its own address. Returns how many tables are in use. */
static size_t map_code(struct trampoline *trampoline, size_t used, const void *code)
{
	uint64_t address = (uint64_t)code, *table = trampoline->tables[0];

	for (unsigned level = PAGING_ROOT_LEVEL + !!(read_cr4() & CR4_FIVE_LEVELS); level > 1;
	     level--) {
		uint64_t *entry = &table[paging_index(address, level)];

		if (!*entry)
			*entry = (uint64_t)trampoline->tables[used++] | PTE_PRESENT | PTE_WRITABLE;
		table = (uint64_t *)(*entry & PTE_ADDRESS);
	}
	table[paging_index(address, 1)] =
		align_down(address, HUGE_PAGE_SIZE) | PTE_PRESENT | PTE_WRITABLE | PTE_HUGE;
	return used;
}

/*
 * Under the firmware's page tables, only the loader's own code is ever executed. So it does not
 * matter what memory the firmware marks as no-execute, or whether it put the loader above 4 GiB.
 */
uint64_t trampoline_prepare(struct trampoline *trampoline)
{
	uint64_t start = (uint64_t)trampoline_start;

	ZeroMem(trampoline, sizeof(*trampoline));
	CopyMem(trampoline->code, trampoline_start, (uint64_t)trampoline_end - start);

	size_t used = map_code(trampoline, 1, trampoline->code);

	used = map_code(trampoline, used, (const void *)switch_to_kernel);
	map_code(trampoline, used, switch_to_kernel_end);
	return (uint64_t)trampoline->code + (uint64_t)trampoline_return - start;
}

/* XCR0 can be reached only while CR4 allows XSAVE, which the firmware may not. */
static void exchange_xcr0(uint32_t halves[2], bool is_restoring)
{
	uint64_t cr4 = read_cr4();

	if (!(cpuid(1, 0).ecx & CPUID_1_ECX_XSAVE))
		return;
	write_cr4(cr4 | CR4_OSXSAVE);
	if (is_restoring)
		__asm__ volatile("xsetbv" : : "a"(halves[0]), "d"(halves[1]), "c"(0));
	else
		__asm__ volatile("xgetbv" : "=a"(halves[0]), "=d"(halves[1]) : "c"(0));
	write_cr4(cr4);
}

static void save_registers(struct registers *saved)
{
	__asm__ volatile("fxsave64 %0" : "=m"(saved->fpu));
	for (size_t i = 0; i < COUNT_OF(msrs); i++)
		saved->msrs[i] = rdmsr(msrs[i]);
	exchange_xcr0(saved->xcr0, false);
}

static void restore_registers(struct registers *saved)
{
	exchange_xcr0(saved->xcr0, true);
	for (size_t i = 0; i < COUNT_OF(msrs); i++)
		wrmsr(msrs[i], saved->msrs[i]);
	__asm__ volatile("fxrstor64 %0" : : "m"(saved->fpu));
}

void processor_lend(struct trampoline *trampoline, uint32_t entry, const void *information)
{
	struct registers registers = {0};

	interrupts_suspend();
	save_registers(&registers);
	switch_to_kernel(trampoline->code, trampoline->tables[0], entry, information);
	restore_registers(&registers);
	interrupts_resume();
}
