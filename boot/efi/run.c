/* Loads the kernel afresh for each run, so that it needs no code to reset itself. */
#include <efi.h>
#include <efilib.h>
#include <elf.h>
#include <string.h>

#include "arch/x86/paging.h"
#include "boot/efi/information.h"
#include "boot/efi/memory.h"
#include "boot/efi/processor.h"
#include "boot/efi/run.h"

#define MAX_KERNEL_END (32 * MIB)
#define MAX_STREAM     GIB
#define RAM_SHARE      8 /* the stream's buffer takes one part in this many of free memory */

/* What the kernel and the way into it need below 4 GiB. */
struct low_memory {
	struct trampoline trampoline;
	struct loader_call call;
	struct information information;
};

static struct low_memory *low;
static struct bytes buffer;

struct loaded_kernel {
	struct bytes pages;
	uint32_t entry;
};

static const Elf32_Phdr *segment_at(const Elf32_Ehdr *header, size_t index)
{
	return (const Elf32_Phdr *)((const char *)header + header->e_phoff) + index;
}

/* The entry point's physical address, as linked. */
static uint32_t entry_of(const Elf32_Ehdr *header)
{
	return (uint32_t)(header->e_entry - KERNEL_BASE);
}

/* Returns the physical address where the kernel ends as linked, or 0 if the file is not sound. */
static uint64_t kernel_end(struct bytes file)
{
	const Elf32_Ehdr *header = file.data;
	uint64_t end = 0;
	bool has_entry = false;

	if (file.size < sizeof(*header) || CompareMem(header->e_ident, ELFMAG "\1", SELFMAG + 1) ||
	    header->e_machine != EM_386 || header->e_phentsize != sizeof(Elf32_Phdr) ||
	    header->e_phoff + header->e_phnum * sizeof(Elf32_Phdr) > file.size)
		return 0;
	for (size_t i = 0; i < header->e_phnum; i++) {
		const Elf32_Phdr *segment = segment_at(header, i);

		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_paddr < HUGE_PAGE_SIZE || segment->p_filesz > segment->p_memsz ||
		    (uint64_t)segment->p_offset + segment->p_filesz > file.size)
			return 0;
		end = max_u64(end, (uint64_t)segment->p_paddr + segment->p_memsz);
		has_entry |= entry_of(header) - segment->p_paddr < segment->p_filesz;
	}
	return has_entry && end <= MAX_KERNEL_END ? end : 0;
}

static const char *load_kernel(struct bytes file, struct loaded_kernel *kernel)
{
	const Elf32_Ehdr *header = file.data;
	uint64_t end = kernel_end(file);

	if (!end)
		return "the kernel's file is damaged";
	kernel->pages = pages_allocate_lowest(end - HUGE_PAGE_SIZE, HUGE_PAGE_SIZE);
	if (!kernel->pages.data)
		return "there is no room for the kernel below 4 GiB";

	uint64_t offset = (uint64_t)kernel->pages.data - HUGE_PAGE_SIZE;

	memset(kernel->pages.data, 0, kernel->pages.size);
	for (size_t i = 0; i < header->e_phnum; i++) {
		const Elf32_Phdr *segment = segment_at(header, i);

		if (segment->p_type == PT_LOAD)
			memcpy((void *)(segment->p_paddr + offset),
			       (char *)file.data + segment->p_offset, segment->p_filesz);
	}
	kernel->entry = (uint32_t)(entry_of(header) + offset);
	return NULL;
}

static bool allocate_once(void)
{
	if (!low)
		low = pages_allocate(sizeof(*low)).data;
	for (uint64_t size = buffer.data ? 0 : min_u64(memory_free() / RAM_SHARE, MAX_STREAM);
	     !buffer.data && size >= MIB; size /= 2)
		buffer = pages_allocate_anywhere(size);
	return low && buffer.data;
}

static void call_kernel(const struct run_request *request, uint32_t entry)
{
	low->call = (struct loader_call){.return_address = trampoline_prepare(&low->trampoline),
					 .buffer = (uint64_t)buffer.data,
					 .capacity = buffer.size,
					 .may_use_uart = request->may_use_uart};
	information_build(&low->information, memory_unallocated(), request->plan, &low->call);
	processor_lend(&low->trampoline, entry, &low->information);
}

const char *run_plan(const struct run_request *request, struct run_result *result)
{
	struct loaded_kernel kernel;

	if (!allocate_once())
		return "the machine has too little memory";

	const char *problem = load_kernel(request->kernel, &kernel);

	if (problem)
		return problem;
	BS->SetWatchdogTimer(0, 0, 0, NULL);
	call_kernel(request, kernel.entry);
	pages_free(kernel.pages);

	uint64_t kept = min_u64(low->call.stream_size, buffer.size);

	*result = (struct run_result){.stream = {buffer.data, kept},
				      .lost = low->call.stream_size - kept,
				      .uart = low->call.uart};
	return NULL;
}
