/* Claims the free RAM in the firmware's memory map, and keeps a list of what is not in use. */
#include <efi.h>
#include <efilib.h>

#include "boot/efi/memory.h"

#define FIRMWARE_RESERVE (16 * MIB) /* left to its drivers, and for AllocatePool */
#define SPECIFIC_PURPOSE 0x40000    /* EFI_MEMORY_SP: memory that is set aside, such as CXL */
#define LOW_END          (4 * GIB - PAGE_SIZE) /* so that the end of a range fits in 32 bits */

static struct free_memory pool;

static uint64_t whole_pages(size_t size)
{
	return align_up(max_u64(size, 1), PAGE_SIZE);
}

static struct memory_range take_range(size_t index)
{
	struct memory_range range = pool.ranges[index];

	for (pool.count--; index < pool.count; index++)
		pool.ranges[index] = pool.ranges[index + 1];
	return range;
}

/* If the list is full, the range is lost. */
static void add_range(uint64_t start, uint64_t end)
{
	size_t index = 0;

	while (index < pool.count && pool.ranges[index].end < start)
		index++;
	if (index < pool.count && pool.ranges[index].end == start)
		start = take_range(index).start;
	if (index < pool.count && pool.ranges[index].start == end)
		end = take_range(index).end;
	if (start == end || pool.count == MAX_FREE_RANGES)
		return;
	for (size_t i = pool.count++; i > index; i--)
		pool.ranges[i] = pool.ranges[i - 1];
	pool.ranges[index] = (struct memory_range){start, end};
}

/* Page 0 is left out, and so is any range above 1 MiB that is too short to hold a huge page. */
static void claim(const EFI_MEMORY_DESCRIPTOR *entry)
{
	EFI_PHYSICAL_ADDRESS start = max_u64(entry->PhysicalStart, PAGE_SIZE);
	uint64_t end = entry->PhysicalStart + entry->NumberOfPages * PAGE_SIZE;

	if (entry->Type == EfiConventionalMemory && entry->Attribute & EFI_MEMORY_WB &&
	    !(entry->Attribute & SPECIFIC_PURPOSE) &&
	    end >= start + (start < MIB ? PAGE_SIZE : HUGE_PAGE_SIZE) &&
	    !EFI_ERROR(BS->AllocatePages(AllocateAddress, EfiLoaderData, (end - start) / PAGE_SIZE,
					 &start)))
		add_range(start, end);
}

/* At TPL_NOTIFY, no driver can allocate between the reading of the map and the claims. */
static void claim_all(void)
{
	EFI_TPL level = BS->RaiseTPL(TPL_NOTIFY);
	EFI_PHYSICAL_ADDRESS reserve = LOW_END;
	EFI_STATUS status = BS->AllocatePages(AllocateMaxAddress, EfiLoaderData,
					      FIRMWARE_RESERVE / PAGE_SIZE, &reserve);
	UINTN count = 0, key, stride;
	UINT32 version;
	char *map = (char *)LibMemoryMap(&count, &key, &stride, &version);

	if (!EFI_ERROR(status))
		BS->FreePages(reserve, FIRMWARE_RESERVE / PAGE_SIZE);
	for (size_t i = 0; map && i < count; i++)
		claim((const EFI_MEMORY_DESCRIPTOR *)(map + i * stride));
	if (map)
		FreePool(map);
	BS->RestoreTPL(level);
}

const struct free_memory *memory_unallocated(void)
{
	static bool has_claimed;

	if (!has_claimed)
		claim_all();
	has_claimed = true;
	return &pool;
}

uint64_t memory_free(void)
{
	uint64_t total = 0;

	for (size_t i = 0; i < memory_unallocated()->count; i++)
		total += pool.ranges[i].end - pool.ranges[i].start;
	return total;
}

static struct bytes cut_out(size_t index, uint64_t start, size_t size)
{
	struct memory_range range = take_range(index);

	add_range(range.start, start);
	add_range(start + whole_pages(size), range.end);
	return (struct bytes){(void *)start, size};
}

/* The first MiB is kept for the kernel, which starts the other CPUs there. */
static struct bytes allocate_highest(size_t size, uint64_t limit)
{
	for (size_t i = size < limit ? memory_unallocated()->count : 0; i--;) {
		uint64_t end = min_u64(pool.ranges[i].end, limit);

		if (end >= max_u64(pool.ranges[i].start, MIB) + whole_pages(size))
			return cut_out(i, end - whole_pages(size), size);
	}
	return (struct bytes){0};
}

struct bytes pages_allocate(size_t size)
{
	return allocate_highest(size, LOW_END);
}

struct bytes pages_allocate_anywhere(size_t size)
{
	return allocate_highest(size, INT64_MAX);
}

struct bytes pages_allocate_lowest(size_t size, uint64_t alignment)
{
	for (size_t i = 0; i < memory_unallocated()->count; i++) {
		uint64_t start = align_up(pool.ranges[i].start, alignment);

		if (start + whole_pages(size) <= min_u64(pool.ranges[i].end, LOW_END))
			return cut_out(i, start, size);
	}
	return (struct bytes){0};
}

void pages_free(struct bytes pages)
{
	if (pages.data)
		add_range((uint64_t)pages.data, (uint64_t)pages.data + whole_pages(pages.size));
}

/* For the kernel's UART driver. The firmware maps every device at its own address. */
volatile void *paging_map_device(uint64_t physical, uint64_t size)
{
	(void)size;
	return (volatile void *)physical;
}
